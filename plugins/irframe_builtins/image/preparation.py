"""Resizing and cropping an image for a network once, and not for every mask.

The preparation is the library's or the user's own, and nothing is assumed of it. A white square on black goes
through it, and the square's edges tell where each prepared pixel comes from. Then a corner of that probe is pasted
into the image: if pasting before and after preparing give the same, segments can be hidden afterwards too.
"""

from typing import Any, NamedTuple

import numpy as np

from irframe import Adapter, Array, Bools, Floats, Ints
from irframe.errors import ModelError, blame
from irframe_builtins._devices import send
from irframe_builtins.image.batches import ImageBatch, ImageForm
from irframe_builtins.image.forms import channels_last, white_on_black
from irframe_builtins.image.occlusion import DeviceOcclusion
from irframe_builtins.image.runs import Runs

_REACH = 4  # pixels over which a resize may spread an edge
_ROUNDING = 1e-4  # of the step from black to white


class Axis(NamedTuple):
    """Which part of one side of an image its prepared copy shows."""

    start: float
    step: float
    """The image's pixels to each prepared one."""
    length: int
    side: int

    @property
    def sources(self) -> Ints:
        """The pixel under each prepared one. Padding gets the nearest."""
        return (self.start + self.step * (np.arange(self.length) + 0.5)).clip(0, self.side - 1).astype(int)

    @property
    def seen(self) -> tuple[int, int]:
        """A margin of under half a prepared pixel is no crop."""
        start, end = self.start, self.start + self.step * self.length
        return round(start) * (
            start > self.step / 2
        ), self.side if end > self.side - self.step / 2 else round(end)

    def beyond(self, edge: int) -> Floats:
        """How far each prepared pixel is past an edge, in whichever pixels are larger."""
        return (self.sources + 0.5 - edge) / max(1, self.step)


class Prepared(NamedTuple):
    image: Any
    """(1, C, h, w), as is `fill`."""
    fill: Any
    rows: Axis
    columns: Axis

    @property
    def window(self) -> tuple[int, int, int, int] | None:
        window = (*self.rows.seen, *self.columns.seen)
        return None if window == (0, self.rows.side, 0, self.columns.side) else window

    def labels(self, runs: Runs) -> Ints:
        return runs.at(self.rows.sources[:, None] * self.columns.side + self.columns.sources)

    def sees(self, runs: Runs) -> tuple[Bools, bool]:
        """Which segments the network sees, and whether all of them are thick enough to be hidden at its size."""
        owned = np.bincount(self.labels(runs).ravel(), minlength=runs.count) > 0
        inside = runs.sizes_within(*self.rows.seen, *self.columns.seen) >= runs.sizes / 2
        thick = runs.thicker_than(int(self.rows.step / 2), int(self.columns.step / 2))
        return owned | inside, bool((owned & thick)[inside].all())

    def occlusion(self, runs: Runs, device: Any) -> DeviceOcclusion:
        return DeviceOcclusion(self.image, self.fill, self.labels(runs)[None], device)


class Network:
    """One image, and an adapter that prepares images."""

    def __init__(self, adapter: Adapter, pixels: Array, form: ImageForm) -> None:
        self._adapter, self._pixels, self._form, self.device = adapter, pixels, form, adapter.device
        self.own = self._prepare(pixels[None].copy())
        """What the user's own call would give the network."""

    @classmethod
    def of(cls, adapter: Adapter | None, pixels: Array, form: ImageForm) -> "Network | None":
        if adapter is None or adapter.device is None or ImageBatch not in adapter.builds:
            return None
        network = cls(adapter, pixels, form)
        return None if network.own is None else network

    def input_for(self, images: Array) -> Any:
        return send(self._prepare(images), self.device)

    def prepare_once(self, fill: Array) -> Prepared | None:
        """None unless the preparation only scales, crops, pads and recolours."""
        first = self._form.channels_first
        sides = channels_last(self._pixels, first).shape[:2]
        reach = max(1, min(sides) // 4)
        square = [slice(max(0, side // 2 - reach), side // 2 + reach) for side in sides]
        corner = sides[0] // 2, sides[1] // 2 - reach // 2  # lopsided, so that a flip or a turn shows
        probe, pasted = white_on_black(self._form, *square), self._pixels.copy()
        patch = np.s_[: corner[0], : corner[1]]
        channels_last(pasted, first)[patch] = channels_last(probe, first)[patch]
        try:
            made = [self._prepare(each[None]) for each in (fill.copy(), probe, pasted)]
        except ModelError:  # as from a transform that looks for a face, and finds none
            return None
        if self.own.ndim != 4 or any(each.shape != self.own.shape for each in made):
            return None

        own, probed, found = (each[0].float().numpy(force=True) for each in (self.own, *made[1:]))
        lines = probed[:, :, probed.shape[2] // 2], probed[:, probed.shape[1] // 2]
        rows, columns = map(_axis, (line.mean(axis=0) for line in lines), square, sides)
        if not rows or not columns:
            return None
        outside = np.maximum(rows.beyond(corner[0])[:, None], columns.beyond(corner[1]))
        errors = np.abs(found - np.where(outside < 0, probed, own)).max(axis=0)[np.abs(outside) > _REACH]
        agrees = errors.size and errors.max() <= _ROUNDING * np.ptp(probed)
        return Prepared(self.own, made[0], rows, columns) if agrees else None

    def _prepare(self, images: Array) -> Any:
        """A transform may write into `images`."""
        with blame(f"The model {self._adapter.name}", ModelError):
            return self._adapter.prepare(ImageBatch(self._form, lambda: images))


def _axis(line: Floats, square: slice, side: int) -> Axis | None:
    """From a line through the middle of the prepared probe."""
    middle = len(line) // 2
    darkness = np.abs(line - line[middle])
    darkness /= darkness.max() or 1
    before, after = np.flatnonzero(darkness[:middle] > 0.5), middle + np.flatnonzero(darkness[middle:] > 0.5)
    if not before.size or not after.size:
        return None
    first, last = (  # rounded, so that another machine's arithmetic picks the same pixels
        round(0.5 + float(np.interp(0.5, darkness[[white, black]], [white, black])), 2)
        for white, black in ((before[-1] + 1, before[-1]), (after[0] - 1, after[0]))
    )
    step = (square.stop - square.start) / (last - first)
    return Axis(square.start - first * step, step, len(line), side)
