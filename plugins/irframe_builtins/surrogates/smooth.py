"""Contributions of an image's or a text's concepts, from fewer masks than there are concepts if need be."""

from collections.abc import Callable
from itertools import combinations
from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Design, Fit, Floats, Formula, Ints, Pair
from irframe.api.arrays import largest_first
from irframe_builtins.samplers._splits import chances_of
from irframe_builtins.surrogates import _shapley
from irframe_builtins.surrogates._formulas import Solver

_MATERIAL = 0.25  # of the largest weight, or of the outputs' deviation if that is larger
_LEADING, _GROUPS = 4, 4  # in which pairs are looked for
_CONTEXTS = 64


@attrs.frozen(kw_only=True)
class Smooth:
    """Shapley values, which lead from the output with everything hidden to the prediction.

    If every mask was tried they are the model's own. Otherwise they are those of a fit in which neighbours have like
    weights, unless the answers plainly show a few concepts, or groups of which all are needed or any is enough.

    reach: how many neighbours away a concept still has a like weight. With 0, each has its own.
    pairs: the most pairs of concepts to report that matter only together.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    anchored: ClassVar[bool] = True
    least_points: ClassVar[int] = 8

    reach: int = attrs.field(default=3, validator=[validators.ge(0), validators.le(64)])
    pairs: int = attrs.field(default=3, validator=validators.ge(0))

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        assert design.baseline is not None
        count, total = design.concepts.shape[1], design.prediction - design.baseline
        solver = Solver(design, self.reach, rng)
        formula = solver.best.formula
        held_out, folds = formula.predict(design.concepts), []
        for part in () if design.interim else design.replicates:
            folds.append(solver.without(part, solver.best))
            held_out[part] = folds[-1].predict(design.concepts[part])

        def find_pairs() -> list[Pair]:
            def refitted() -> list[Formula]:
                if solver.paired is solver.best:
                    return folds
                return [solver.without(part, solver.paired) for part in design.replicates]

            return self._pairs(design, weights, solver.paired.formula, refitted, rng) if self.pairs else []

        table = _table(design)
        values = _shapley.of_formula(formula, count) if table is None else _shapley.of_table(table)
        weights = _shapley.adding_up(values, total)
        # What no concept accounts for is shared at random in the refits, so that it makes none significant.
        refits = [
            _shapley.adding_up(_shapley.of_formula(each, count), total, rng.exponential(size=count))
            for each in folds
        ]
        return Fit(
            intercept=design.baseline,
            weights=weights,
            used=np.argsort(-np.abs(weights), kind="stable")[: design.top],
            refits=np.array(refits or [weights] * len(design.replicates)).reshape(-1, count),
            held_out=held_out,
            formula=formula,
            find_pairs=find_pairs,
        )

    def _pairs(
        self,
        design: Design,
        weights: Floats,
        formula: Formula,
        refitted: Callable[[], list[Formula]],
        rng: np.random.Generator,
    ) -> list[Pair]:
        """The largest Shapley interactions, in the model's own units."""
        count, pairs = len(weights), _candidates(weights, formula)
        if not pairs.size:
            return []
        contexts: Bools
        if (table := _table(design)) is None:
            contexts = rng.random((_CONTEXTS, count)) < (np.arange(_CONTEXTS)[:, None] + 0.5) / _CONTEXTS
            found = _shapley.corners(formula.predict, contexts, np.ones(_CONTEXTS), pairs)
        else:
            contexts = design.concepts
            chances = chances_of(count, contexts.sum(axis=1))
            found = _shapley.corners(lambda masks: table[_shapley.codes(masks)], contexts, chances, pairs)

        sizes = np.abs(found[:, 2])
        least = _MATERIAL * max(np.abs(weights).max(), design.target.std()) + 1e-12 * abs(design.prediction)
        best = largest_first(sizes)[: min(self.pairs, (sizes > least).sum())]
        if not best.size:
            return []
        refits = [
            _shapley.corners(each.predict, contexts, np.ones(_CONTEXTS), pairs[best])[:, 2]
            for each in refitted()
        ]
        return [
            Pair(concepts=(one, other), weight=weight, refits=folds, alone=(first, second))
            for (one, other), (first, second, weight), folds in zip(
                pairs[best].tolist(), found[best].tolist(), np.reshape(refits, (-1, len(best))).T, strict=True
            )
        ]


def _candidates(weights: Floats, formula: Formula) -> Ints:
    """Pairs within a formula's largest groups, and among the leading concepts, which a link makes act together."""
    sizes, terms = np.abs(weights), [*formula.terms.items(), *formula.alternatives.items()]
    groups = sorted((term for term in terms if len(term[0]) > 1), key=lambda term: -abs(term[1]))[:_GROUPS]
    pools = [sorted(members, key=lambda member: -sizes[member])[:3] for members, _ in groups]
    pools.append(np.argsort(-sizes, kind="stable")[:_LEADING].tolist())
    return np.array(sorted({pair for pool in pools for pair in combinations(sorted(pool), 2)}))


def _table(design: Design) -> Floats | None:
    """The target for every mask, by its code, if all were tried."""
    if design.replicates or len(design.concepts) != 2 ** design.concepts.shape[1]:
        return None
    return design.target[_shapley.codes(design.concepts).argsort()]
