"""Measuring and painting segments a strip at a time."""

from collections.abc import Callable, Iterable

import numpy as np

from irframe import Bools, Floats, Ints
from irframe_builtins.image.forms import strips


def averages(image: Floats, segments: Ints, measure: Callable[[Floats], Iterable[Floats | Bools]]) -> Floats:
    """The (measures, segments) means of `measure`, which maps (n, C) pixels to some (n,) arrays."""
    count = int(segments.max()) + 1
    totals: Floats = np.zeros((1, count))
    for rows in strips(segments):
        labels = segments[rows].ravel().astype(np.intp, copy=False)
        measures = [None, *measure(image[rows].reshape(labels.size, -1))]
        totals = totals + np.array([np.bincount(labels, values, count) for values in measures])
    means: Floats = totals[1:] / np.maximum(totals[0], 1)
    return means


def paint(colours: Floats, segments: Ints) -> Floats:
    """The image in which each segment has its row of the (segments, C) `colours`."""
    palette = np.ascontiguousarray(colours, np.float32)
    painted = np.empty((*segments.shape, palette.shape[1]), np.float32)
    for rows in strips(segments):
        palette.take(segments[rows], axis=0, out=painted[rows], mode="clip")  # "raise" would buffer `out`
    return painted
