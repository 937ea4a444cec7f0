"""The masks over one image's segments, and the images that they make."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from irframe import Spec, limits
from irframe.api.arrays import Array, Bools, Floats, Ints, cut, read_only
from irframe.api.choice import Choice
from irframe.api.records import Packed, fingerprint
from irframe.api.sampling import Geometry
from irframe.api.space import MaskSpace
from irframe_builtins.image.batches import ImageBatch, ImageForm
from irframe_builtins.image.forms import from_unit, open_image, to_bytes, to_unit
from irframe_builtins.image.occlusion import Occlusion, occluded
from irframe_builtins.image.records import Picture, Region

# 8 photos of 224 x 224: on a CPU, a network is slower for each photo of a larger batch.
_BATCH_BYTES = 1_300_000
_PREVIEW_SIDE = 512
_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


class ImageSpace(MaskSpace):
    form: ImageForm
    states = ("hidden", "shown")
    coarser = "Use a segmenter with fewer segments, such as segmenter='slic:segments=100'."

    def __init__(self, image: Any, spec: Spec) -> None:
        assert spec.segmenter and spec.occluder
        self.pixels, self.form = open_image(image, spec.channels, spec.value_range)
        unit = read_only(to_unit(self.pixels, self.form))
        self.shape = (unit.shape[0], unit.shape[1])
        self.starts, self.lengths, self.run_owners = _runs(_segment(unit, spec.segmenter))
        super().__init__(int(self.run_owners.max()) + 1)
        limits.check("segments in the image", len(self), limits.SEGMENTS, self.coarser)

        segments = read_only(np.repeat(self.run_owners, self.lengths).reshape(self.shape))
        self.occluder, self.seed = spec.occluder, spec.seed
        self.fill = self._filled(unit, segments)
        """The image with every segment hidden."""

        self.batch_key = self.form
        self.input_bytes = self.pixels.nbytes
        self.batch_size = max(1, _BATCH_BYTES // self.input_bytes)
        self.first_round = max(128, 4 * len(self))
        self.budget = 256 if len(self) <= 8 else max(160, 5 * len(self))  # 8 segments can be exact

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> ImageBatch:
        return ImageBatch(self.form, partial(self._occluded, parts))

    def inputs(self, masks: Array) -> Array:
        """The pixels of each mask's image."""
        return self._occluded([(self, masks)])

    def label(self, index: int) -> str:
        return f"segment {index + 1} ({self._places[index]})"

    def record(self, index: int) -> Region:
        return Region(self.shape, Packed(self._segment_runs[index]))

    def subject(self, point: Array | None = None) -> Picture:
        if point is None:
            hidden = None if self.occluder.can.per_mask else self._preview(self.fill)
            return Picture(self.shape, self._preview(self.pixels), hidden)
        pixels = self.inputs(point[None])[0]
        detail = self.form.detail.partition(" ")[0]  # a saved tensor opens on the CPU
        return Picture(self.shape, self._preview(pixels), None, Packed(pixels), self.form.container, detail)

    def fingerprint(self) -> str:
        return fingerprint(f"{self.pixels.shape} {self.pixels.dtype}", self.pixels)

    def owners(self) -> Ints:
        return np.repeat(self.run_owners, self.lengths)

    def refilled(self, fill: Any) -> dict[str, Any]:
        return {"segmenter": {"name": "given", "labels": self.owners().reshape(self.shape)}, "occluder": fill}

    def geometry(self) -> Geometry:
        labels = self.owners().reshape(self.shape)
        some, others = np.append(labels[:-1], labels[:, :-1]), np.append(labels[1:], labels[:, 1:])
        return Geometry(*self._sizes_and_centres, Geometry.pairs(some, others))

    def _occluded(self, parts: Sequence[tuple[Self, Array]]) -> Array:
        if self.occluder.can.per_mask:
            return np.array([space._inpainted(mask) for space, masks in parts for mask in masks])
        flat = occluded([(space._occlusion, masks) for space, masks in parts])
        return flat.view(self.pixels.dtype).reshape(-1, *self.pixels.shape)

    def _filled(self, unit: Floats, segments: Ints) -> Array:
        fill = _fill(unit, segments, self.occluder, self.seed)
        if self.form.dtype.kind != "f" and self.form.high[0] - self.form.low[0] == 1:
            fill = _without_grey(fill, unit, segments.clip(0))
        # A see-through fill would leave the backdrop to the model.
        alpha = self.form.detail in ("LA", "RGBA") or (unit.shape[2] == 4 and unit[..., 3].min() == 1)
        return from_unit(fill, self.form, opaque=alpha)

    def _inpainted(self, mask: Bools) -> Array:
        """One mask's image, from an occluder that sees which segments are shown."""
        if mask.all():
            return self.pixels
        segments = np.where(mask, -1, self.units)[self.owners()].reshape(self.shape)
        fill = self._filled(read_only(to_unit(self.pixels, self.form)), read_only(segments))
        shown = segments < 0
        return np.where(
            shown if self.form.channels_first or fill.ndim == 2 else shown[..., None], self.pixels, fill
        )

    @cached_property
    def _occlusion(self) -> Occlusion:
        """Made on first use, when the floats that components saw have been freed."""
        area, planes = math.prod(self.shape), len(self.pixels) if self.form.channels_first else 1
        starts = (self.starts + area * np.arange(planes)[:, None]).ravel()
        return Occlusion(self.pixels, self.fill, starts, np.tile(self.run_owners, planes), area * planes)

    @cached_property
    def _sizes_and_centres(self) -> tuple[Floats, Floats]:
        rows, columns = np.divmod(self.starts, self.shape[1])
        down, across, size = (
            np.bincount(self.run_owners, self.lengths * each)
            for each in (rows + 0.5, columns + self.lengths / 2, 1)
        )
        return size.astype(float), np.column_stack([down, across]) / size[:, None]

    @cached_property
    def _places(self) -> list[str]:
        thirds = (3 * self._sizes_and_centres[1] / self.shape).astype(int)
        return [_PLACES[row][column] for row, column in thirds.tolist()]

    @cached_property
    def _segment_runs(self) -> list[Ints]:
        order = self.run_owners.astype(np.int16).argsort(kind="stable")  # NumPy sorts short integers by radix
        runs = np.column_stack([self.starts, self.lengths]).astype(np.int32).take(order, axis=0)
        return cut(runs, np.bincount(self.run_owners).tolist())

    def _preview(self, pixels: Array) -> Packed:
        return Packed(to_bytes(pixels, self.form, -(-max(self.shape) // _PREVIEW_SIDE)))


def _segment(unit: Floats, segmenter: Choice) -> Array:
    with segmenter.running():
        labels = np.asarray(segmenter.component.segment(unit))
    segmenter.expect(
        labels.shape == unit.shape[:2] and labels.dtype.kind in "biu",
        f"return integer labels of shape {unit.shape[:2]}, not {labels.dtype} of shape {labels.shape}",
    )
    return labels


def _runs(labels: Array) -> tuple[Ints, Ints, Ints]:
    """The start, length and segment of each run along a row. Segments are numbered in reading order."""
    begins = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    _, first, owners = np.unique(labels[begins], return_index=True, return_inverse=True)
    return starts, np.diff(starts, append=labels.size), np.argsort(np.argsort(first)).astype(np.int32)[owners]


def _fill(unit: Floats, segments: Ints, occluder: Choice, seed: int) -> Floats:
    with occluder.running():
        fill = np.asarray(occluder.component.fill(unit, segments, np.random.default_rng([seed, 2])))
    fits = fill.ndim <= 3 and all(
        a in (1, b) for a, b in zip(fill.shape[::-1], unit.shape[::-1], strict=False)
    )
    occluder.expect(fits, f"return an image of shape {unit.shape}, not {fill.shape}")
    occluder.expect(
        fill.dtype.kind in "biuf" and fill.min() >= -1e-3 and fill.max() <= 1 + 1e-3, "return values in 0..1"
    )
    return np.atleast_1d(np.clip(fill, 0, 1))


def _without_grey(fill: Floats, unit: Floats, segments: Ints) -> Floats:
    """An image of two levels has no mid-grey. Rounded down, it would leave a black segment as it was."""
    dark = np.bincount(segments.ravel(), unit.mean(axis=2).ravel() - 0.5) < 0
    return np.where(np.abs(fill - 0.5) < 0.01, dark[segments, None], fill)
