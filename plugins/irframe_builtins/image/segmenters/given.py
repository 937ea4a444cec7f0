"""The user's own segments."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from PIL import Image, ImageOps

from irframe import Floats, Ints, IrframeError


def _labels(value: Any) -> Ints:
    """A read-only copy, in the smallest integer type that holds it."""
    if isinstance(value, str | os.PathLike):
        value = _read(Path(value))
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError("the rows of labels must be equally long") from error
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    elif array.ndim == 3 and array.shape[2] in (3, 4) and array.dtype == np.uint8:
        array = _colour_codes(array)
    if array.ndim != 2 or not array.size:
        raise ValueError(f"labels must have the image's height and width, not the shape {array.shape}")
    kind = array.dtype.kind
    if kind not in "biuf" or (kind == "f" and not ((array == array.round()) & (abs(array) < 2**53)).all()):
        raise ValueError("labels must be whole numbers, one for each segment")
    low, high = int(array.min()), int(array.max())
    compact: Ints = array.astype(np.min_scalar_type(high if low >= 0 else min(low, -high - 1)), order="C")
    compact.flags.writeable = False
    return compact


def _read(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        with Image.open(path) as opened:
            if opened.format in ("JPEG", "MPO"):
                raise ValueError("JPEG blurs the labels at each edge")
            picture = ImageOps.exif_transpose(opened)
            return np.asarray(picture if len(picture.getbands()) == 1 else picture.convert("RGBA"))
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read labels from {path}: {error}. Give a .npy file or a PNG") from error


def _colour_codes(pixels: Ints) -> Ints:
    """0xRRGGBB, with any transparency in the byte above."""
    codes = np.zeros(pixels.shape[:2], np.uint32)
    if pixels.shape[2] == 4:
        codes += 255 - pixels[..., 3].astype(np.uint8)
    for channel in range(3):
        codes <<= 8
        codes += pixels[..., channel].astype(np.uint8)
    return codes


def _groups(groups: Iterable[Iterable[int]]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(group) for group in groups)


@attrs.frozen(kw_only=True)
class Given:
    """Your own segments, such as a semantic mask. Pixels with one label are one segment, touching or not.

    labels: Whole numbers of the image's height and width: an array, nested lists, or the path of a .npy
        file or a PNG. In a colour-coded PNG each colour is a label, with the value 0xRRGGBB.
    merge: Groups of labels that each become one segment, as in [[1, 2], [5, 6, 7]].
    """

    labels: Ints = attrs.field(converter=_labels, eq=attrs.cmp_using(eq=np.array_equal), hash=False)
    merge: tuple[tuple[int, ...], ...] = attrs.field(default=(), converter=_groups)
    _merged: Ints = attrs.field(init=False, eq=False, repr=False)

    @_merged.default
    def _apply_merge(self) -> Ints:
        if not self.merge:
            return self.labels
        named = Counter(label for group in self.merge for label in set(group))
        present = np.unique(self.labels).tolist()
        if unknown := sorted(set(named) - set(present)):
            known = ", ".join(map(str, present[:20])) + (", ..." if len(present) > 20 else "")
            raise ValueError(f"merge names {unknown}, which no pixel has. The labels are: {known}")
        if twice := [label for label, count in named.items() if count > 1]:
            raise ValueError(f"merge has {twice} in more than one group. Join those groups")
        merged = self.labels.copy()
        for group in filter(None, self.merge):
            merged[np.isin(self.labels, group)] = group[0]
        merged.flags.writeable = False
        return merged

    def segment(self, image: Floats) -> Ints:
        if self.labels.shape != image.shape[:2]:
            raise IrframeError(
                f"The segmenter 'given' has labels of height and width {self.labels.shape}, and the image's "
                f"are {image.shape[:2]}. Give one label for each pixel."
            )
        return self._merged
