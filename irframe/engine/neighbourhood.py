"""The labelled points around an instance, with each replicate's together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints, read_only
from irframe.api.sampling import REPLICATES, Answers, Sample, replicate_of
from irframe.api.space import Oracle


class Round(NamedTuple):
    sample: Sample
    outputs: Floats

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.outputs)) if self.sample.weights is None else self.sample.weights

    @property
    def points(self) -> Array:
        return self.sample.points


class Neighbourhood(NamedTuple):
    own: Floats
    """The model's outputs for the instance."""
    points: Array
    outputs: Floats
    weights: Floats
    scoring: Floats | None
    sources: Ints | None
    replicates: tuple[slice, ...]
    kernel: Callable[[Bools], Floats] | None
    exact: bool

    @classmethod
    def of(cls, own: Floats, rounds: Sequence[Round]) -> "Neighbourhood":
        first = rounds[0].sample
        scoring = [each.scoring for each, _ in rounds if each.scoring is not None]
        sources = [each.sources for each, _ in rounds if each.sources is not None]
        labels = np.concatenate(
            [
                replicate_of(len(outputs)) if each.replicates is None else each.replicates
                for each, outputs in rounds
            ]
        )
        order = None if (labels[:-1] <= labels[1:]).all() else labels.argsort(kind="stable")
        sizes = np.bincount(labels, minlength=REPLICATES)
        ends = np.cumsum(sizes if first.replicates is None else sizes[sizes > 0]).tolist()

        def merged(arrays: list[Array]) -> Array:
            """Transposed and back, since rows are held column by column."""
            whole = arrays[0].T if len(arrays) == 1 else np.concatenate([each.T for each in arrays], axis=-1)
            return read_only((whole if order is None else whole.take(order, axis=-1)).T)

        return cls(
            own,
            merged([each.sample.points for each in rounds]),
            merged([each.outputs for each in rounds]),
            merged([each.weights for each in rounds]),
            merged(scoring) if len(scoring) == len(rounds) else None,
            merged(sources) if len(sources) == len(rounds) else None,
            () if first.exact else tuple(map(slice, [0, *ends[:-1]], ends)),
            first.kernel,
            first.exact,
        )


def answers(labelled: Round | Neighbourhood, column: int, oracle: Oracle) -> Answers:
    return Answers(labelled.points, oracle.in_units(labelled.outputs[:, column]), labelled.weights)
