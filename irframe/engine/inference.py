"""The noise in a fit: standard errors, tied ranks, and whether the leading concepts have settled."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import stdtrit

from irframe.api.arrays import Bools, Floats, Ints, largest_first
from irframe.api.fitting import Design, Fit
from irframe.results.parts import Z95

LEADING = 5
_ROUNDING = 1e-10  # of the outputs' size: weights below it are floating-point error


def jackknife(refits: Floats) -> Floats:
    """Standard errors from the estimates that each leave one replicate out."""
    count = len(refits)
    if not count:
        return np.zeros(refits.shape[1:])
    deviations = refits - refits.sum(axis=0) / count
    errors: Floats = np.sqrt((deviations * deviations).sum(axis=0) * ((count - 1) / count))
    return errors


@lru_cache(maxsize=1024)
def quantile(replicates: int, level: float = 0.05) -> float:
    """How many standard errors make half an interval. A few replicates call for Student's t."""
    return float(stdtrit(replicates - 1, 1 - level / 2)) if replicates else 0.0


def stderr(refits: Floats) -> Floats:
    """Standard errors, widened so that 1.96 of them make half a 95% interval."""
    return jackknife(refits) * (quantile(len(refits)) / Z95)


class Ranking:
    """A fit's concepts by the size of their weights."""

    def __init__(self, fit: Fit, design: Design, encoded: Bools, tolerance: float) -> None:
        self.encoded, self.by_size, self.tolerance = encoded, fit.shapley, tolerance
        self.followed = target = design.target if fit.followed is None else fit.followed
        spread = float(np.ptp(target))
        self.floor = _ROUNDING * spread + 1e-14 * float(abs(target[0]))
        self.weights = np.where(np.abs(fit.weights) > self.floor, fit.weights, 0.0)
        self.refits = fit.refits
        self.t = quantile(len(self.refits))
        self.errors = jackknife(self.refits)
        used = np.sort(np.asarray(fit.used, np.intp))
        self.order: Ints = used[largest_first(self.weights[used])]

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        """The difference between the sizes of each two neighbouring ranks, and half its 95% interval."""
        weights = self.weights[self.order]
        sizes, refits = np.abs(weights), self.refits[:, self.order] * np.sign(weights)
        return sizes[:-1] - sizes[1:], self.t * jackknife(refits[:, :-1] - refits[:, 1:])

    @property
    def settled(self) -> bool:
        """Whether the leading weights are precise, and each is apart from the next or too near it to matter."""
        if not self.order.size:
            return True
        tolerance = self.tolerance * abs(self.weights[self.order[0]]) + self.floor
        gaps, margins = (values[:LEADING] for values in self._gaps)
        precise = self.t * self.errors[self.order[:LEADING]] <= tolerance
        return bool(precise.all() and (margins <= np.maximum(gaps, tolerance)).all())

    @cached_property
    def contested(self) -> tuple[Ints, Ints]:
        """The used concepts that noise could have left out, and the unused ones that it could have let in."""
        unused = (self.errors > self.floor) & (self.weights != 0)
        unused[self.order] = False
        if not unused.any() or not self.order.size:
            return self.order[:0], self.order[:0]
        share = np.add.reduce(self.encoded.view(np.uint8), axis=0, dtype=np.int32) / len(self.encoded)
        spread = np.ones(len(share)) if self.by_size else np.sqrt(share * (1 - share))
        scores = np.abs(self.weights) * spread  # what selection goes by
        cut = (scores[self.order].min() + scores[unused].max()) / 2
        near = np.abs(scores - cut) <= self.t * self.errors * spread
        rivals = np.flatnonzero(near & unused)
        return self.order[near[self.order]], rivals[np.argsort(-scores[rivals], kind="stable")]

    @property
    def stderrs(self) -> Floats:
        """For each concept. Those picked from among rivals owe part of their size to luck, so their intervals
        are widened to keep the false coverage rate at 5%."""
        errors = np.where(self.errors > self.floor, stderr(self.refits), self.floor * self.refits.any(axis=0))
        winners, rivals = self.contested
        if winners.size and rivals.size:
            errors[winners] *= (
                quantile(len(self.refits), 0.05 * len(winners) / (len(winners) + len(rivals))) / self.t
            )
        return errors

    @property
    def ties(self) -> list[list[int]]:
        """Runs of places in `order`, from a real effect on, of which noise could swap any two."""
        weights = self.weights[self.order]
        sizes, refits = np.abs(weights), self.refits[:, self.order] * np.sign(weights)
        real = sizes > self.t * self.errors[self.order]
        runs: list[list[int]] = []
        start = 0
        # Two that are further apart than their own intervals allow cannot swap, whatever they share.
        reach = self.t * self.errors[self.order] + self.floor
        near = (sizes[:-1] - sizes[1:] <= reach[:-1] + reach[1:]) & real[:-1]
        for place in (np.flatnonzero(near) + 1).tolist():
            start = start if runs and runs[-1][-1] == place - 1 else place - 1
            margins = self.t * jackknife(refits[:, start:place] - refits[:, [place]]) + self.floor
            (apart,) = np.nonzero((sizes[start:place] - sizes[place] > margins) | ~real[start:place])
            start += int(apart[-1]) + 1 if apart.size else 0
            if start < place and runs and runs[-1][0] == start:
                runs[-1].append(place)
            elif start < place:
                runs.append(list(range(start, place + 1)))
        return runs
