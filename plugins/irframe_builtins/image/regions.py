"""Joining neighbouring segments into the few regions that the views speak of.

A sample often shows that an area matters, and not which of its segments does. So each weight is moved towards those
around it, as far as its interval allows. A region is then a connected part that lies above one level.
"""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from scipy.sparse import coo_array, csgraph

from irframe import Effect, Explanation, Floats, Ints
from irframe.api.arrays import largest_first
from irframe.api.records import Packed
from irframe_builtins.image.records import Picture, Region, place

MOST = 3
FEW = 16  # so few segments are parts that someone chose, and each stands alone
_EDGE = 0.33  # of the deepest colour: where a region ends
_LARGEST = 0.3  # of the image: the level rises until no more than this is above it
_LEAST = 0.15  # of the largest region's weight
_NEAR = 0.06  # of the image's side: the reach of that average
_FITS = 0.05  # a surrogate that captures less of held-out answers has found nothing to join


def label_map(picture: Picture, regions: Sequence[Region]) -> Ints:
    """For each pixel of the preview, its place among `regions`, or -1. No full-size mask is made."""
    height, width, _ = picture.preview.array.shape
    if not regions:
        return np.full((height, width), -1)
    step = picture.step
    pixels = step * (np.arange(height)[:, None] * picture.shape[1] + np.arange(width))
    runs = np.concatenate([region.runs.array for region in regions])
    order = runs[:, 0].argsort()
    owners = np.repeat(np.arange(len(regions)), [len(region.runs.array) for region in regions])[order]
    starts, lengths = runs[order].T
    run = starts.searchsorted(pixels, "right") - 1
    labels = np.where((run >= 0) & (pixels < (starts + lengths)[run]), owners[run], -1)
    for lost in np.flatnonzero(np.bincount(labels.ravel() + 1, minlength=len(regions) + 1)[1:] == 0).tolist():
        row, column = divmod(int(regions[lost].runs.array[0, 0]), picture.shape[1])
        labels[min(row // step, height - 1), min(column // step, width - 1)] = lost  # it fell between pixels
    return labels


def segments_of(explanation: Explanation) -> list[Region]:
    return [cast(Region, effect.concept) for effect in explanation.effects]


def strengths(explanation: Explanation) -> Floats:
    """Each effect's colour, from -1 to 1: by its weight for its area or, if there are few, by its weight."""
    weights, areas = np.array([effect.weight for effect in explanation.effects]), _areas(explanation)
    if not weights.any() or _stand_alone(explanation):
        return np.asarray(weights / (np.abs(weights).max(initial=0) or 1))
    return _scaled(weights / areas, areas, explanation.subject.size)


def find(
    explanation: Explanation, total: Callable[[list[int]], tuple[float, float]] | None = None
) -> list[tuple[Effect, list[int]]]:
    """The leading regions, each with its places in `effects`. `total` gives the weight and error of some of those."""
    effects, segments = explanation.effects, segments_of(explanation)
    alone = _stand_alone(explanation)
    groups = [[rank] for rank in range(len(effects))] if alone else _connected(explanation)
    weighed = [(sum(effects[rank].weight for rank in group), group) for group in groups]
    weighed = [weighed[place] for place in largest_first(np.array([weight for weight, _ in weighed]))]
    found: list[tuple[float, float, list[int]]] = []
    for weight, group in weighed:
        if len(found) == MOST or abs(weight) <= (0.02 if alone else _LEAST) * abs(weighed[0][0]):
            break
        error = (
            total(group)[1] if total and group[1:] else math.hypot(*(effects[rank].stderr for rank in group))
        )
        if abs(weight) > 2 * error:
            found.append((weight, error, group))
    regions = [_joined([segments[rank] for rank in group]) for *_, group in found]
    return [
        (Effect(label=_name(region, regions), weight=weight, stderr=error, concept=region), group)
        for region, (weight, error, group) in zip(regions, found, strict=True)
    ]


def coordinates(region: Region) -> str:
    down, across = region.centre
    return f"{across:.0%} across, {down:.0%} down"


def _stand_alone(explanation: Explanation) -> bool:
    """A tree's effects are the answers to its questions, each of which is about one segment."""
    return len(explanation.effects) <= FEW or bool(explanation.tree)


def _areas(explanation: Explanation) -> Ints:
    return np.array([segment.area for segment in segments_of(explanation)])


def _scaled(densities: Floats, areas: Ints, size: int) -> Floats:
    """To -1..1, where a speck does not set the scale for the rest."""
    deepest = _level(np.abs(densities), areas * (densities != 0), 0.01 * size)
    return np.asarray(densities / (deepest or 1)).clip(-1, 1)


def _evened(explanation: Explanation) -> Floats:
    """The strengths, each as near to those around it as its interval allows."""
    picture, areas = cast(Picture, explanation.subject), _areas(explanation)
    centres = np.array([segment.centre for segment in segments_of(explanation)]) * picture.shape
    weights, (low, high) = (
        np.array([each.weight for each in explanation.effects]),
        np.transpose([each.interval for each in explanation.effects]),
    )
    side = math.sqrt(areas[weights != 0].sum())
    near = np.exp(-0.5 * sum(np.subtract.outer(each, each) ** 2 for each in centres.T) / (_NEAR * side) ** 2)
    return _scaled((near @ weights / (near @ areas)).clip(low / areas, high / areas), areas, picture.size)


def _level(sizes: Floats, areas: Ints, area: float) -> float:
    """The size that the largest reach, if they are to cover so much."""
    order = np.argsort(-sizes)
    covered = areas[order].cumsum()
    return float(sizes[order[covered.searchsorted(min(area, covered[-1]))]])


def _connected(explanation: Explanation) -> list[list[int]]:
    if explanation.fidelity.r2 < _FITS or not any(effect.weight for effect in explanation.effects):
        return []
    picture, strength = cast(Picture, explanation.subject), _evened(explanation)
    crowded = _level(np.abs(strength), _areas(explanation), _LARGEST * picture.size)
    # The margin keeps segments together that are equal but for rounding.
    signs = np.sign(strength) * (np.abs(strength) >= 0.999 * max(_EDGE, crowded))
    labels = label_map(picture, segments_of(explanation))
    signed = np.append(signs, 0).astype(np.int8)[labels]
    some, others = [], []
    for one, other in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        touch = (labels[one] != labels[other]) & (signed[one] * signed[other] > 0)
        some += labels[one][touch].tolist()
        others += labels[other][touch].tolist()
    graph = coo_array((np.ones(len(some)), (some, others)), shape=(len(signs), len(signs)))
    groups: dict[int, list[int]] = {}
    for rank, island in enumerate(csgraph.connected_components(graph, directed=False)[1].tolist()):
        if signs[rank]:
            groups.setdefault(island, []).append(rank)
    return list(groups.values())


def _name(region: Region, regions: list[Region]) -> str:
    near = place(region.centre)
    rivals = [other.area for other in regions if other is not region and place(other.centre) == near]
    if not rivals:
        return f"{near} region"
    if len(rivals) == 1 and max(rivals[0], region.area) > 1.3 * min(rivals[0], region.area):
        return f"{'larger' if region.area > rivals[0] else 'smaller'} {near} region"
    return f"region at {coordinates(region)}"


def _joined(segments: list[Region]) -> Region:
    runs = np.concatenate([segment.runs.array for segment in segments])
    return Region(segments[0].shape, Packed(runs[runs[:, 0].argsort()]))
