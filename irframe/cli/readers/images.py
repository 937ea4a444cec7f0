"""Image files, as upright arrays of their own depth."""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from irframe import limits
from irframe.api.arrays import Array
from irframe.cli.readers import check_file
from irframe.errors import InputError

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif")
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")
_SMALLER = "Reduce the image, as the model will."
_WHITE = 2**16 - 1
_FLIPPED_AXES = [(), (1,), (0, 1), (0,)]  # for the orientations 1 to 4, and for 5 to 8 once rows are columns


def find_images(folder: Path) -> list[Path]:
    """The images in a folder and below it, in order of name. Hidden files and folders are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES) and name[0] != "."]
    if not found:
        raise InputError(f"There are no images in {folder}. Their names must end in {', '.join(SUFFIXES)}.")
    return sorted(found)


def read_image(path: Path) -> Array:
    """(H, W) for a grey image and (H, W, 3) for any other. What is see-through is laid on white."""
    check_file(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is the lower limit
            image = Image.open(path, formats=_FORMATS)
        with image:
            limits.check(f"pixels in {path}", image.width * image.height, limits.PIXELS, _SMALLER)
            if _has_deep_colour(image):
                return _deep_pixels(path, image)
            ImageOps.exif_transpose(image, in_place=True)
            return _pixels(image)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over the limit of {limits.PIXELS:,} pixels. {_SMALLER}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is damaged, or is not one of: {', '.join(_FORMATS)}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot read the image {path}: {error}.") from error


def _pixels(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):  # converting these would clip them to 8 bits
        deep = np.asarray(image)
        return deep.astype(deep.dtype.newbyteorder("="))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image if image.mode == mode else image.convert(mode))


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether the file has 16 bits in each of several channels, of which Pillow would keep 8."""
    if image.format == "PNG":
        return image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B")
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, ())
    return image.mode in ("RGB", "RGBA") and 16 in bits


def _deep_pixels(path: Path, image: Image.Image) -> Array:
    import imagecodecs

    tags = image.getexif()
    decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
    pixels: Array = decode(path.read_bytes())
    if image.format == "TIFF" and tags.get(ExifTags.Base.PlanarConfiguration) == 2:
        pixels = np.moveaxis(pixels, 0, -1)
    colours = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    if image.has_transparency_data:
        opacity = pixels[..., -1:] / np.float32(_WHITE)
        premultiplied = tags.get(ExifTags.Base.ExtraSamples) == 1
        shown = colours * (1 if premultiplied else opacity) + _WHITE * (1 - opacity)
        colours = np.rint(shown.clip(max=_WHITE)).astype(np.uint16)
    swapped, flip = divmod((tags.get(ExifTags.Base.Orientation) or 1) - 1, 4)
    upright = np.flip(colours.swapaxes(0, 1) if swapped == 1 else colours, _FLIPPED_AXES[flip])
    return np.ascontiguousarray(upright if upright.shape[2] == 3 else upright[..., 0])
