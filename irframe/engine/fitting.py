"""Fitting the surrogate for one target to the neighbourhood so far."""

from typing import NamedTuple

import attrs
import numpy as np

from irframe.composition.choice import Choice
from irframe.engine.inference import Ranking
from irframe.engine.ledger import Asking, Order
from irframe.engine.neighbourhood import Neighbourhood
from irframe.engine.plan import check_enough
from irframe.engine.repeats import discount_copies
from irframe.engine.representation import check_cells
from irframe.errors import InputError, SpecError
from irframe.modalities.space import Concepts
from irframe.modalities.table.privacy import anonymised, without_others
from irframe.values.arrays import Bools, Floats, read_only
from irframe.values.cells import Evidence
from irframe.values.fitting import Design, Fit, Node, Pair


class Fitted(NamedTuple):
    concepts: Concepts
    encoded: Bools
    design: Design
    fit: Fit
    ranking: Ranking


def fit_target(around: Neighbourhood, concepts: Concepts, column: int) -> Asking[Fitted]:
    spec, locality = around.spec, around.space.locality
    assert spec.surrogate and spec.top
    raw = around.learns_from == "nothing"
    if not raw and not len(concepts):
        raise InputError(
            "There are no concepts to explain with: the discretiser found no column that varies."
        )
    if not around.exact:
        check_enough(len(around.points), len(concepts), spec, around.space, around.exhausted)
    encoded = read_only(concepts.encode(around.points))
    wanted = getattr(spec.surrogate.component, "reads_decisions", False)
    decisions = (yield from around.decide(around.points, around.outputs, column)) if wanted else None
    weights = _weights(around, encoded, column)
    design = Design(
        concepts=encoded,
        outputs=around.outputs,
        column=column,
        probabilities=around.run.model.probabilities,
        decisions=decisions,
        weights=weights,
        replicates=around.replicates,
        top=spec.top,
        raw=Evidence(
            table=locality.table,
            instance=locality.instance,
            rows=anonymised(around.points, locality),
            weights=weights,
        )
        if raw and locality.table
        else None,
    )
    fit = yield Order(_Fitter(spec.surrogate), (around, design))
    spec.surrogate.expect(isinstance(fit, Fit), "return an irframe.Fit")
    if design.raw:
        check_cells(fit.cells, design.raw.table, design.raw.instance, spec.surrogate)
        concepts = around.space.concepts(without_others(fit.cells, locality))
        encoded = concepts.encode(around.points)
    with spec.surrogate.running():
        _check(fit, design, len(concepts), spec.surrogate)
    return Fitted(concepts, encoded, design, fit, Ranking(fit, design, encoded))


@attrs.frozen
class _Fitter:
    """Fills the orders for one surrogate."""

    surrogate: Choice

    def __call__(self, items: list[tuple[Neighbourhood, Design]]) -> list[Fit]:
        component = self.surrogate.component
        with self.surrogate.running():
            if hasattr(component, "fit_many"):
                fits = list(component.fit_many([design for _, design in items]))
            else:
                fits = [component.fit(design, around.rng) for around, design in items]
        self.surrogate.expect(len(fits) == len(items), "return a Fit for each design from fit_many()")
        return fits


def _weights(around: Neighbourhood, encoded: Bools, column: int) -> Floats:
    """The sampler's weights times its kernel's, scaled to add up to the number of points that count."""
    weights = discount_copies(around.weights, around.points, around.outputs[:, column], around.space.locality)
    if (kernel := around.rounds[0].sample.kernel) and encoded.shape[1]:
        with around.choice.running():
            weights = weights * around.checked_weights(kernel(encoded), len(weights))
    largest = weights.max()
    weights = weights / largest if largest else weights
    effective = weights.sum() ** 2 / (weights @ weights) if largest else 0.0
    if not largest or (not around.exact and effective < min(100, len(weights) / 8)):
        raise SpecError(
            f"Too few samples count: under the weights of the sampler {around.choice.name!r}, {len(weights):,} are "
            f"worth {effective:.1f}. Widen its kernel, or raise samples=."
        )
    return read_only(weights * (effective / weights.sum()))


def _check(fit: Fit, design: Design, concepts: int, surrogate: Choice) -> None:
    points, replicates = len(design.weights), len(design.replicates)
    for name, shape in (
        ("weights", (concepts,)),
        ("refits", (replicates, concepts)),
        ("held_out", (points,)),
    ):
        surrogate.expect(
            getattr(getattr(fit, name), "shape", None) == shape, f"give Fit.{name} the shape {shape}"
        )
    surrogate.expect(
        np.isfinite(fit.intercept + fit.weights.sum() + fit.refits.sum()), "return finite weights"
    )
    surrogate.expect(np.isfinite(fit.held_out).any(), "predict some points in Fit.held_out")
    used = np.asarray(fit.used).tolist()
    surrogate.expect(
        len(set(used)) == len(used) <= design.top
        and all(type(index) is int and 0 <= index < concepts for index in used),
        f"list at most top={design.top} different concepts in Fit.used",
    )
    surrogate.expect(
        all(
            isinstance(node, Node)
            and node.values.shape == design.outputs.shape[1:]
            and np.isfinite(node.values).all()
            and (
                node.concept is None
                or (
                    0 <= node.concept < concepts
                    and all(place < child < len(fit.tree) for child in (node.present, node.absent))
                )
            )
            for place, node in enumerate(fit.tree)
        ),
        "give each node of Fit.tree a value for each output, and put it before its children",
    )


def pairs_of(fitted: Fitted, surrogate: Choice) -> list[Pair]:
    """The last fit's pairs, largest first."""
    with surrogate.running():
        pairs = list(fitted.fit.find_pairs())
        surrogate.expect(
            all(
                isinstance(pair, Pair)
                and np.isfinite(pair.weight)
                and pair.refits.shape == (len(fitted.design.replicates),)
                and set(pair.concepts) <= set(range(len(fitted.concepts)))
                for pair in pairs
            ),
            "give each pair two concepts, a finite weight and its refits",
        )
    return sorted(pairs, key=lambda pair: -abs(pair.weight))
