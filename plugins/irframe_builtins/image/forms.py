"""Between the many ways to hold an image and the one that components see."""

import math
from typing import Any

import numpy as np

from irframe import limits
from irframe.api.arrays import Array, Floats
from irframe.api.libraries import is_a
from irframe.errors import InputError, blame
from irframe_builtins.image.batches import Container, ImageForm

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])
_PIL_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "I;16", "F")
_LEVELS = 65535
_STRIP_PIXELS = 2**16
_RINGING = 0.25  # how far below 0 resizing or noise can take an image in 0..1
_SMALLER = "Reduce the image, as the model will."


def open_image(
    image: Any, channels: str | None = None, value_range: tuple[float, float] | None = None
) -> tuple[Array, ImageForm]:
    """An image's pixels in its own layout and dtype, and its form."""
    pixels, container, detail = _pixels(image)
    if pixels.ndim == 4 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "biuf" or not pixels.size:
        found = f"a {type(image).__name__}" + (
            f" of {pixels.dtype} and shape {pixels.shape}" if pixels.size > 1 else ""
        )
        raise InputError(
            f"Cannot explain {found} as an image, which is numbers of shape (H, W), (H, W, C) or (C, H, W). "
            "For a row of a table, pass the reference rows as data=. For several instances, use explain_many."
        )
    first = pixels.ndim == 3 and container != "pil" and _channels_first(pixels.shape, channels)
    view = channels_last(pixels, first)
    limits.check("pixels in the image", view.shape[0] * view.shape[1], limits.PIXELS, _SMALLER)
    limits.check("values in the image", view.size, limits.IMAGE_VALUES, _SMALLER)
    *ends, guessed = _range(view, value_range)
    low, high = (np.broadcast_to(end, view.shape[2]) for end in ends)
    form = ImageForm(
        container=container,
        shape=pixels.shape,
        dtype=pixels.dtype,
        channels_first=first,
        low=tuple(low.tolist()),
        high=tuple(high.tolist()),
        guessed=guessed,
        detail=detail,
    )
    return np.ascontiguousarray(pixels), form


def to_unit(pixels: Array, form: ImageForm, step: int = 1) -> Floats:
    """(H, W, C) floats in 0..1, from every `step`-th pixel."""
    low, high = _ends(form)
    view = channels_last(pixels, form.channels_first)[::step, ::step]
    exact = np.float32 if view.itemsize <= 2 or view.dtype == np.float32 else np.float64
    unit: Floats = np.subtract(view, low, dtype=exact, order="C")
    unit /= np.asarray(high - low, exact)
    np.clip(unit, 0, 1, out=unit)
    if view.dtype.kind == "f":  # so that rounding in the caller's own scaling cannot move a segment's edge
        unit *= _LEVELS
        np.rint(unit, out=unit)
        unit /= _LEVELS
    return unit.astype(np.float32, copy=False)


def to_bytes(pixels: Array, form: ImageForm, step: int) -> Array:
    """(H, W, 3) bytes for a person to look at, from every `step`-th pixel."""
    if form.dtype == np.uint8 and {*form.low, *form.high} == {0, 255}:
        view = channels_last(pixels, form.channels_first)[::step, ::step]
    else:
        view = (to_unit(pixels, form, step) * 255 + 0.5).astype(np.uint8)
    return view[..., :3].copy() if view.shape[2] >= 3 else np.repeat(view[..., :1], 3, axis=2)


def from_unit(unit: Floats, form: ImageForm, opaque: bool = False) -> Array:
    """Pixels in the caller's form, from floats in 0..1 that broadcast to (H, W, C)."""
    low, high = _ends(form)
    exact = np.float32 if form.dtype.itemsize <= 2 else np.float64
    pixels = np.empty(form.shape, form.dtype)
    view, unit = channels_last(pixels, form.channels_first), np.array(unit, copy=None, ndmin=3)
    for rows in strips(view) if len(unit) > 1 else [slice(None)]:
        values = np.multiply(unit[rows], high - low, dtype=exact)
        values += np.asarray(low, exact)
        view[rows] = values if form.dtype.kind == "f" else np.rint(values, out=values)
    if opaque:
        view[..., -1] = form.high[-1]
    return pixels


def strips(image: Array) -> list[slice]:
    """Runs of rows to work on in turn, so that no temporary is as large as the image."""
    step = max(1, _STRIP_PIXELS // image.shape[1])
    return [slice(top, top + step) for top in range(0, len(image), step)]


def white_on_black(form: ImageForm, rows: slice, columns: slice) -> Array:
    """Pixels in the caller's form that show a rectangle."""
    pixels = np.empty(form.shape, form.dtype)
    view, (low, high) = channels_last(pixels, form.channels_first), _ends(form)
    view[...], view[rows, columns] = low, high
    return pixels


def _ends(form: ImageForm) -> tuple[Any, Any]:
    """Black and white: scalars where the channels agree, since NumPy is several times quicker with those."""
    if len(set(form.low)) == len(set(form.high)) == 1:
        return form.low[0], form.high[0]
    return np.array(form.low), np.array(form.high)


def _pixels(image: Any) -> tuple[Array, Container, str]:
    if is_a(image, "PIL.Image", "Image"):
        from PIL import ImageOps

        limits.check("pixels in the image", math.prod(image.size), limits.PIXELS, _SMALLER)
        with blame("Decoding the image", InputError):
            image = ImageOps.exif_transpose(image)
            if image.mode not in _PIL_MODES and not image.mode.startswith("I;16"):
                image = image.convert("RGBA" if image.has_transparency_data else "RGB")
            return np.asarray(image), "pil", image.mode
    if is_a(image, "torch", "Tensor"):
        limits.check("values in the image", image.numel(), limits.IMAGE_VALUES, _SMALLER)
        tensor = image.detach().cpu()
        tensor = tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor
        return tensor.numpy(), "tensor", f"{image.dtype} {image.device}"
    try:
        return np.empty(0) if hasattr(image, "columns") else np.asarray(image), "array", ""
    except ValueError:
        return np.empty(0), "array", ""


def channels_last(pixels: Array, first: bool) -> Array:
    return pixels[..., None] if pixels.ndim == 2 else np.moveaxis(pixels, 0, -1) if first else pixels


def _channels_first(shape: tuple[int, ...], channels: str | None) -> bool:
    if channels:
        return channels == "first"
    front, middle, back = shape
    usual = (front in (1, 3, 4), back in (1, 3, 4))
    much_shorter = (2 * front <= min(middle, back), 2 * back <= min(front, middle))
    leaves_a_square = (middle == back, front == middle)
    for first, last in [usual] if all(usual) else [usual, much_shorter, leaves_a_square]:
        if first != last:
            return first
    raise InputError(
        f"An image of shape {shape} could have its channels first or last. Pass channels='first' or 'last'."
    )


def _range(view: Array, stated: tuple[float, float] | None) -> tuple[Any, Any, bool]:
    """Black and white, and whether they are a guess: a usual scale that the pixels fill, or their extremes."""
    if stated and view.dtype.kind in "iu":
        bounds = np.iinfo(view.dtype)
        if stated[0] < bounds.min or stated[1] > bounds.max:
            raise InputError(f"value_range={stated} goes beyond what an image of {view.dtype} can hold.")
    if view.dtype.kind == "b" or view.dtype == np.uint8:
        low, high = stated or (0.0, 255.0 if view.dtype == np.uint8 and view.max() != 1 else 1.0)
        return low, high, False
    least, most = float(view.min()), float(view.max())
    if not math.isfinite(most - least):
        raise InputError("The image holds NaN or infinity. Replace those values first.")
    if stated:
        return *stated, False
    whole, deep = view.dtype.kind != "f", view.dtype.kind == "u" and view.itemsize == 2
    if least >= -1e-6:
        if (most == 0 or most > 1 / 32) and most <= 1 + 1e-6:
            return 0.0, 1.0, False
        if 1 < most <= 255 and view.dtype != np.int8 and (whole or most > 128 or (view % 1 == 0).all()):
            return 0.0, 255.0, deep and most <= 128
        if 4095 < most <= 65535 and (deep or most > 32768):
            return 0.0, 65535.0, False
    if not whole and view.shape[2] == 3 and max(-least, most) > 1 + 1e-6:
        black, white = -_IMAGENET_MEAN / _IMAGENET_DEVIATION, (1 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        within = (view.min(axis=(0, 1)) >= black - 0.01) & (view.max(axis=(0, 1)) <= white + 0.01)
        if least < 0 and (least < -_RINGING or most > 1 + _RINGING) and within.all():
            return black, white, False
    if not whole and -1 - 1e-6 <= least < -_RINGING and most <= 1 + 1e-6:
        return -1.0, 1.0, False
    return (least, most, True) if most > least else (min(least, 0.0), max(most, 0.0), True)
