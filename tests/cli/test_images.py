import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import irframe
from irframe import limits
from irframe.cli.readers.images import find_images, read_image

PIXELS = np.random.default_rng(0).integers(256, size=(12, 20, 3), dtype=np.uint8)


def saved(image, path, **settings):
    image.save(path, **settings)
    return read_image(path)


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp", "bmp"])
def test_lossless_files_give_their_pixels(tmp_path, suffix):
    assert np.array_equal(saved(Image.fromarray(PIXELS), tmp_path / f"a.{suffix}", lossless=True), PIXELS)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_an_orientation_tag_is_followed(tmp_path, suffix):
    upright = np.zeros((32, 16, 3), np.uint8)
    upright[:16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    read = saved(Image.fromarray(np.rot90(upright)), tmp_path / f"a.{suffix}", exif=exif)
    assert np.array_equal(read > 127, upright > 127)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_sixteen_bits_keep_their_levels(tmp_path, suffix):
    deep = np.arange(240, dtype=np.uint16).reshape(12, 20) * 270
    read = saved(Image.fromarray(deep), tmp_path / f"a.{suffix}")
    assert read.dtype == np.uint16
    assert np.array_equal(read, deep)


def test_a_palette_gives_colours_and_what_is_see_through_is_white(tmp_path):
    paletted = Image.fromarray(PIXELS).quantize(8)
    assert np.array_equal(saved(paletted, tmp_path / "a.png"), paletted.convert("RGB"))
    alpha = np.where(np.arange(20) < 10, 255, 0).astype(np.uint8) * np.ones((12, 1), np.uint8)
    read = saved(Image.fromarray(np.dstack([PIXELS, alpha])), tmp_path / "b.png")
    assert np.array_equal(read[:, :10], PIXELS[:, :10])
    assert (read[:, 10:] == 255).all()


@pytest.mark.parametrize("side", [9_000, 10_000, 100_000])
def test_too_many_pixels_are_refused_before_they_are_decoded(tmp_path, side):
    path = tmp_path / "a.png"
    Image.fromarray(PIXELS).save(path)
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    tracemalloc.start()
    with pytest.raises(irframe.IrframeError, match=f"{limits.PIXELS:,}"):
        read_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def test_damaged_and_oversized_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.png"
    Image.fromarray(PIXELS).save(path)
    for content in (path.read_bytes()[:200], b"not an image"):
        path.write_bytes(content)
        with pytest.raises(irframe.IrframeError, match=r"a\.png"):
            read_image(path)
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    with pytest.raises(irframe.IrframeError, match="limit"):
        read_image(path)


def test_a_folder_gives_its_images_in_order(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "notes.txt", "cats/c.webp", ".cache/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.relative_to(tmp_path) for path in find_images(tmp_path)] == [
        *map(Path, ["a.png", "b.JPG", "cats/c.webp"])
    ]
