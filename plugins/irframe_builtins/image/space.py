"""The masks over one image's segments, and the images that they make."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from msgspec.structs import replace

from irframe import Adapter, Effect, Oracle, Spec, Task, Trace, limits
from irframe.api.arrays import Array, Bools, Floats, Ints, read_only
from irframe.api.choice import Choice
from irframe.api.records import Packed, fingerprint
from irframe.api.sampling import Geometry
from irframe.api.space import MaskSpace
from irframe_builtins.image import regions
from irframe_builtins.image.batches import ImageBatch, ImageForm, contain
from irframe_builtins.image.forms import from_unit, open_image, to_bytes, to_unit
from irframe_builtins.image.occlusion import DeviceOcclusion, Occlusion
from irframe_builtins.image.preparation import Network
from irframe_builtins.image.records import Picture, Region, Regions, place
from irframe_builtins.image.runs import Runs

# On a CPU, a network is slower for each photo of a larger batch. Any other device needs a large one to be busy.
_HOST_PHOTOS, _DEVICE_PHOTOS, _PHOTO = 8, 128, 224 * 224 * 3
_MOST_BYTES = 2**28
_PREVIEW_SIDE = 512


class ImageSpace(MaskSpace):
    """Its concepts are the segments that the model sees. Any that a network crops away are numbered after them."""

    form: ImageForm
    states = ("hidden", "shown")
    coarser = "Use a segmenter with fewer segments, such as segmenter='slic:segments=100'."

    def __init__(self, image: Any, spec: Spec, adapter: Adapter | None = None) -> None:
        assert spec.segmenter and spec.occluder and spec.surrogate
        self.pixels, self.form = open_image(image, spec.channels, spec.value_range)
        self.form = attrs.evolve(self.form, torch_resizes=spec.preprocess == "torch")
        unit = read_only(to_unit(self.pixels, self.form))
        self.shape = (unit.shape[0], unit.shape[1])
        self.runs = Runs.of(_segment(unit, spec.segmenter))
        limits.check("segments in the image", self.runs.count, limits.SEGMENTS, self.coarser)

        self.spec, self.occluder, self.seed = spec, spec.occluder, spec.seed
        self.fill = self._filled(unit, read_only(self.runs.labels()))
        """The image with every segment hidden."""

        self.network = Network.of(adapter, self.pixels, self.form)
        self.window, self._prepared = None, None
        seen = np.ones(self.runs.count, bool)
        if (
            self.network
            and spec.preprocess in (None, "once")
            and (once := self.network.prepare_once(self.fill))
        ):
            self.window, (seen, resolved) = once.window, once.sees(self.runs)
            self.runs = self.runs.renumbered(np.argsort(~seen, kind="stable").argsort())
            # A counterfactual is only just past the decision, so it must be the very image that is saved.
            if resolved and not self.occluder.can.per_mask and not spec.surrogate.can.reads_decisions:
                self._prepared = once.occlusion(self.runs, self.network.device)
        super().__init__(int(seen.sum()))

        self.reserve = 2 * spec.surrogate.can.anchored  # any other recipe keeps the sample that it always had
        if spec.surrogate.can.anchored and len(self) > regions.FEW:
            self.tolerance = 0.4  # the views join segments into regions, whose weights are far better known
        self.batch_key = self.form
        self.input_bytes, self.batch_size = self.pixels.nbytes, self._batch_size()
        self.first_round = max(128, 4 * len(self))
        self.budget = 256 if len(self) <= 8 else max(160, 5 * len(self))  # 8 segments can be exact

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> ImageBatch:
        def maker(method: Any) -> Any:
            return lambda: _joined([method(space, masks) for space, masks in parts])

        on_device = self.form.container == "tensor" and not self.occluder.can.per_mask
        return ImageBatch(
            self.form,
            maker(ImageSpace.inputs),
            maker(ImageSpace._tensor) if on_device else None,
            maker(ImageSpace._network_input) if self.network else None,
        )

    def inputs(self, masks: Array) -> Array:
        """The pixels of each mask's image."""
        masks = self._whole(masks)
        if self.occluder.can.per_mask:
            return np.array([self._inpainted(mask) for mask in masks])
        return self._occlusion(masks)

    def label(self, index: int) -> str:
        return f"segment {index + 1} ({place(self.runs.centres[index] / self.shape)})"

    def record(self, index: int) -> Region:
        return Region(self.shape, Packed(self.runs.by_segment[index]))

    def changes(self, point: Array) -> list[str]:
        return super().changes(point.astype(bool))

    def subject(self, point: Array | None = None) -> Picture:
        if point is None:
            hidden = None if self.occluder.can.per_mask else self._preview(self.fill)
            return Picture(self.shape, self._preview(self.pixels), hidden, window=self.window)
        pixels = self.inputs(point[None])[0]
        detail = self.form.detail.partition(" ")[0]  # a saved tensor opens on the CPU
        return Picture(self.shape, self._preview(pixels), None, Packed(pixels), self.form.container, detail)

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        unseen = [
            Effect(label=self.label(index), weight=0.0, stderr=0.0, concept=self.record(index))
            for index in range(len(self), self.runs.count)
        ]
        made = replace(trace.explanation, effects=[*trace.explanation.effects, *unseen][: self.spec.top])
        found = regions.find(made, lambda ranks: trace.total(trace.order[ranks]))
        outputs = []
        if found and oracle.queries + 2 <= min(budget, self.spec.samples or budget):
            shown = np.isin(self.units, trace.order[[rank for _, ranks in found for rank in ranks]])
            masks = np.array([shown, ~shown], float if self._prepared else bool)
            outputs = oracle.in_units((yield from oracle.outputs(masks)))[:, trace.design.column].tolist()
        return {"effects": made.effects, "details": Regions([effect for effect, _ in found], *outputs)}

    def fingerprint(self) -> str:
        return fingerprint(f"{self.pixels.shape} {self.pixels.dtype}", self.pixels)

    def owners(self) -> Ints:
        labels = self.runs.labels().ravel()
        return np.where(labels < len(self), labels, -1)

    def refilled(self, fill: Any) -> dict[str, Any]:
        return {"segmenter": {"name": "given", "labels": self.runs.labels()}, "occluder": fill}

    def geometry(self) -> Geometry:
        pairs, count = self.runs.neighbours, len(self)
        return Geometry(self.runs.sizes[:count], self.runs.centres[:count], pairs[pairs[:, 1] < count])

    def _batch_size(self) -> int:
        device = self.network.device.type if self.network else self.form.detail.partition(" ")[2] or "cpu"
        values = self.network.own.numel() if self.network else self.pixels.size
        photos = (_HOST_PHOTOS if device == "cpu" else _DEVICE_PHOTOS) * _PHOTO // values
        return max(1, photos if self._prepared else min(photos, _MOST_BYTES // self.pixels.nbytes))

    def _whole(self, masks: Array) -> Bools:
        """With the unseen segments, which stay as they are."""
        whole = np.ones((len(masks), self.runs.count), bool)
        whole[:, : len(self)] = masks
        return whole

    def _tensor(self, masks: Array) -> Any:
        return self._device_occlusion(self._whole(masks))

    def _network_input(self, masks: Array) -> Any:
        """Masks that are floats ask about the very images that a reader could make, each prepared on its own."""
        assert self.network
        if self._prepared and masks.dtype == bool:
            return self._prepared(masks)
        return self.network.input_for(self.inputs(masks))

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
        segments = np.where(mask, -1, np.arange(len(mask)))[self.runs.labels()]
        fill = self._filled(read_only(to_unit(self.pixels, self.form)), read_only(segments))
        return np.where(self._spread(segments < 0), self.pixels, fill)

    def _spread(self, plane: Array) -> Array:
        """An (H, W) array with an axis for the image's channels."""
        return plane if self.pixels.ndim == 2 else np.expand_dims(plane, 0 if self.form.channels_first else 2)

    @cached_property
    def _occlusion(self) -> Occlusion:
        """Made on first use, when the floats that components saw have been freed."""
        planes = len(self.pixels) if self.form.channels_first else 1
        return Occlusion(self.pixels, self.fill, self.runs.lengths, self.runs.owners, planes)

    @cached_property
    def _device_occlusion(self) -> DeviceOcclusion:
        image, fill = contain(np.stack([self.pixels, self.fill]), "tensor", self.form.detail).split(1)
        return DeviceOcclusion(image, fill, self._spread(self.runs.labels()), image.device)

    def _preview(self, pixels: Array) -> Packed:
        return Packed(to_bytes(pixels, self.form, -(-max(self.shape) // _PREVIEW_SIDE)))


def _joined(parts: list[Any]) -> Any:
    if len(parts) == 1 or isinstance(parts[0], np.ndarray):
        return parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=parts[0].dtype)
    import torch

    return torch.cat(parts)


def _segment(unit: Floats, segmenter: Choice) -> Array:
    with segmenter.running():
        labels = np.asarray(segmenter.component.segment(unit))
    segmenter.expect(
        labels.shape == unit.shape[:2] and labels.dtype.kind in "biu",
        f"return integer labels of shape {unit.shape[:2]}, not {labels.dtype} of shape {labels.shape}",
    )
    return labels


def _fill(unit: Floats, segments: Ints, occluder: Choice, seed: int) -> Floats:
    with occluder.running():
        fill = np.asarray(occluder.component.fill(unit, segments, np.random.default_rng([seed, 2])))
    fits = fill.ndim <= 3 and all(
        a in (1, b) for a, b in zip(fill.shape[::-1], unit.shape[::-1], strict=False)
    )
    occluder.expect(fits, f"return an image of shape {unit.shape}, not {fill.shape}")
    occluder.expect(fill.dtype.kind in "biuf", "return values in 0..1")
    beyond = np.maximum(-float(fill.min()), float(fill.max()) - 1)
    occluder.expect(bool(beyond <= 1e-3), "return values in 0..1")
    return np.atleast_1d(np.clip(fill, 0, 1) if beyond > 0 else fill)


def _without_grey(fill: Floats, unit: Floats, segments: Ints) -> Floats:
    """An image of two levels has no mid-grey. Rounded down, it would leave a black segment as it was."""
    dark = np.bincount(segments.ravel(), unit.mean(axis=2).ravel() - 0.5) < 0
    return np.where(np.abs(fill - 0.5) < 0.01, dark[segments, None], fill)
