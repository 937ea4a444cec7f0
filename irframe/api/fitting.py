"""What a surrogate is given, and what it gives back."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Literal, TypeVar

import attrs
import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints
from irframe.api.cells import Cell, Evidence, Spline
from irframe.api.sampling import Locality

Link = Literal["identity", "logit", "log"]
_Result = TypeVar("_Result")


def linked(values: Floats, link: Link) -> Floats:
    """From the scale on which terms add up to the model's own."""
    from scipy.special import expit

    outputs: Floats = expit(values) if link == "logit" else np.exp(values) if link == "log" else values
    return outputs


def answered(asking: Generator[Array, Floats, _Result], predict: Callable[[Array], Floats]) -> _Result:
    """Run a generator that yields points and is sent their outputs, where there is a model to hand."""
    try:
        points = next(asking)
        while True:
            points = asking.send(predict(points))
    except StopIteration as end:
        result: _Result = end.value
        return result


@attrs.frozen(eq=False)
class Formula:
    """A sum of terms under a link. A term is a concept, or a group that counts where all are present."""

    intercept: float
    terms: Mapping[tuple[int, ...], float]
    link: Link = "identity"
    splines: tuple[Spline, ...] = ()
    """Further terms, of a table's columns themselves."""
    alternatives: Mapping[tuple[int, ...], float] = attrs.field(factory=dict, kw_only=True)
    """Further terms, each of which counts where any of its concepts is present."""

    def predict(self, concepts: Bools | Floats, points: Array | None = None) -> Floats:
        """The `points` are needed for splines."""
        total = np.full(len(concepts), self.intercept)
        for spline in self.splines:
            assert points is not None
            total += spline.at(points[:, spline.column])
        slopes = np.zeros(concepts.shape[1])
        for members, weight in self.terms.items():
            if len(members) == 1:
                slopes[members[0]] = weight
            else:
                total += weight * concepts[:, list(members)].prod(axis=1)
        for members, weight in self.alternatives.items():
            total += weight * (1 - (1 - concepts[:, list(members)]).prod(axis=1))
        return linked(total + concepts @ slopes, self.link)


@attrs.frozen(kw_only=True, eq=False)
class Design:
    """A labelled neighbourhood. The instance has every concept present."""

    concepts: Bools
    """(n, d) presence of each concept at each point."""
    outputs: Floats
    """(n, c) outputs of the model."""
    column: int = 0
    """Which output is being explained."""
    probabilities: bool = False
    """The outputs are class probabilities."""
    decisions: Ints | None = None
    """(n,) the model's decision at each point, for a surrogate that sets `reads_decisions`, if it makes any.
    It is the column of a class or, for a score with a cut-off, 0 or 1."""
    weights: Floats
    replicates: tuple[slice, ...]
    """Like parts of the sample, whose disagreement measures its noise. An exact sample has none."""
    top: int
    raw: Evidence | None = None
    """The points as a table's rows, in place of concepts, with the discretiser `none`."""
    around: Locality | None = None
    """The instance, with its table or its concepts' geometry."""
    points: Array | None = None
    """The sampler's own points, of which `concepts` is the encoding."""
    prediction: float = 0.0
    """The target for the instance."""
    interim: bool = False
    """Another round will follow, so only the fit's `weights` are read. Its refits may be copies of them."""
    baseline: float | None = None
    """For an anchored surrogate: the target with every concept hidden, or its mean over the reference rows."""
    scoring: Floats | None = None
    """The sampler's weights for fidelity."""
    sources: Ints | None = None
    """The sampler's `Sample.sources`."""
    room: int = 0
    """The further points that a surrogate may ask about, if its `fit` is a generator."""

    @property
    def target(self) -> Floats:
        return self.outputs[:, self.column]

    def fit_linear(self, solve: Callable[[Bools, Floats, Floats], tuple[float, Floats]]) -> "Fit":
        """Make a whole fit from `solve(concepts, target, weights) -> (intercept, coefficients)`.

        It is called once on all points and once without each replicate. Concepts with a coefficient of
        zero count as unused.
        """
        intercept, coefficients = solve(self.concepts, self.target, self.weights)
        held_out = intercept + self.concepts @ coefficients
        refits = np.empty((len(self.replicates), len(coefficients)))
        for index, part in enumerate(self.replicates):
            rest = np.delete(np.arange(len(self.weights)), part)
            base, refits[index] = solve(self.concepts[rest], self.target[rest], self.weights[rest])
            held_out[part] = base + self.concepts[part] @ refits[index]
        used = np.flatnonzero(coefficients)
        return Fit(intercept=intercept, weights=coefficients, used=used, refits=refits, held_out=held_out)


@attrs.frozen(kw_only=True, eq=False)
class Node:
    """A node of a tree surrogate. A split names a concept, and the positions of its two children."""

    values: Floats
    """The (c,) outputs that the tree predicts here."""
    concept: int | None = None
    present: int = 0
    absent: int = 0


@attrs.frozen(kw_only=True, eq=False)
class Pair:
    """Two concepts whose joint presence adds `weight` to the sum of their separate effects."""

    concepts: tuple[int, int]
    weight: float
    refits: Floats
    """The weight without each replicate."""
    alone: tuple[float, float] | None = None
    """The effect of each where the other is absent. If left out, it is measured on the design."""


@attrs.frozen(kw_only=True, eq=False)
class Fit:
    """A fitted surrogate. An explanation shows `intercept` and `weights[used]`."""

    intercept: float
    weights: Floats
    """(d,) effects of presence. For a concept that was passed over: what it would get, or zero."""
    used: Ints
    refits: Floats
    """(replicates, d) weights, each time fitted without one replicate. With `plausible`, any number of rows whose
    jackknife error is the weights' own."""
    held_out: Floats
    """(n,) predictions by a fit that did not see the point, or NaN. For an exact sample, by the fit itself."""
    followed: Floats | None = None
    """(n,) values that the surrogate follows in place of the target, such as crisp classes."""
    find_pairs: Callable[[], Sequence[Pair]] = tuple
    """Called once, if this is the last fit."""
    tree: tuple[Node, ...] = ()
    """The nodes of a tree, the root first and each parent before its children."""
    cells: tuple[Cell, ...] = ()
    """The concepts that the surrogate chose for itself from `Design.raw`."""
    formula: Formula | None = None
    """What predicts, in `held_out` and in `Explanation.predict`, if that is not the plain sum of the weights."""
    scoring: Floats | None = None
    """(n,) weights to measure fidelity under, in place of the design's."""
    plausible: Callable[[Bools], Floats] | None = None
    """From (n, d) concepts to (k, n) predictions, by k fits that the answers allow. An adaptive sampler sees it."""
    shapley: bool = False
    """The weights estimate the model's own Shapley values, so a poor formula adds noise but cannot bias them."""
    least_share: float = attrs.Factory(lambda self: 0.5 * bool(self.tree), takes_self=True)
    """Of the budget, before it may count as settled. A tree's splits have noise that no interval shows."""
    wants_counterfactuals: bool = attrs.Factory(lambda self: bool(self.tree), takes_self=True)
