"""Contributions of an image's or a text's concepts, from fewer masks than there are concepts if need be."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Design, Fit, Floats, Formula, Pair
from irframe_builtins.surrogates import _shapley
from irframe_builtins.surrogates._formulas import Solver

_MATERIAL = 0.25  # of the largest weight, or of the outputs' deviation if that is larger
_LEADING, _GROUPS = 4, 4
_CONTEXTS = 64


@attrs.frozen(kw_only=True)
class Smooth:
    """Shapley values, which lead from the output with everything hidden to the prediction.

    If every mask was tried they are the model's own. Otherwise they are those of a fit in which neighbours have like
    weights, and any concept, or group that acts together, stands out as far as the answers show that it does.

    pairs: the most pairs of concepts to report that matter only together.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    anchored: ClassVar[bool] = True
    least_points: ClassVar[int] = 8

    pairs: int = attrs.field(default=3, validator=validators.ge(0))

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        assert design.baseline is not None
        count, total = design.concepts.shape[1], design.prediction - design.baseline
        solver = Solver(design, rng)
        formula = solver.formula
        held_out = formula.predict(design.concepts)
        folds = [] if design.interim else [solver.without(part) for part in design.replicates]
        for fold, part in zip(folds, design.replicates, strict=False):
            held_out[part] = fold.predict(design.concepts[part])

        weights = _shapley.adding_up(_shapley.of_formula(formula, count), total)
        refits = [
            _shapley.adding_up(_shapley.of_formula(each, count), total, rng.exponential(size=count))
            for each in folds
        ]
        if _complete(design):
            weights = _shapley.of_table(design.concepts, design.target)
            weights = (
                _shapley.adding_up(weights, total)
                if abs(weights.sum() - total) > 1e-9 * np.abs(weights).sum()
                else weights
            )
        return Fit(
            intercept=design.baseline,
            weights=weights,
            used=np.argsort(-np.abs(weights), kind="stable")[: design.top],
            refits=np.array(refits or [weights] * len(design.replicates)).reshape(-1, count),
            held_out=held_out,
            formula=formula,
            find_pairs=partial(self._pairs, design, weights, [formula, *folds], rng),
        )

    def _pairs(
        self, design: Design, weights: Floats, formulas: list[Formula], rng: np.random.Generator
    ) -> list[Pair]:
        """Shapley interactions: among the leading concepts, and within the fit's largest groups."""
        sizes = np.abs(weights)
        groups = {**formulas[0].terms, **formulas[0].alternatives}
        largest = sorted((each for each in groups if len(each) > 1), key=lambda each: -abs(groups[each]))
        pools = [sorted(each, key=lambda member: -sizes[member])[:3] for each in largest[:_GROUPS]]
        pools.append(np.argsort(-sizes, kind="stable")[:_LEADING].tolist())
        candidates = np.array(sorted({pair for pool in pools for pair in combinations(sorted(pool), 2)}))
        if not self.pairs or not candidates.size:
            return []

        predictors: list[Callable[[Bools], Floats]] = [each.predict for each in formulas]
        if _complete(design):
            bits = 1 << np.arange(len(weights))
            table = design.target[np.argsort(design.concepts @ bits)]
            predictors = [lambda masks: table[masks @ bits]]
            contexts, chances = design.concepts, design.weights
        else:
            shares = (np.arange(_CONTEXTS)[:, None] + 0.5) / _CONTEXTS
            contexts, chances = rng.random((_CONTEXTS, len(weights))) < shares, np.ones(_CONTEXTS)
        found = _shapley.corners(predictors[0], contexts, chances, candidates)
        joint = np.abs(found[:, 2])
        least = _MATERIAL * max(sizes.max(), design.target.std()) + 1e-12 * abs(design.prediction)
        best = [
            each
            for each in np.argsort(-joint.astype(np.float32), kind="stable")[: self.pairs]
            if joint[each] > least
        ]
        if not best:
            return []
        refits = [
            _shapley.corners(each, contexts, chances, candidates[best])[:, 2] for each in predictors[1:]
        ]
        return [
            Pair(concepts=(one, other), weight=weight, refits=folds, alone=(first, second))
            for (one, other), (first, second, weight), folds in zip(
                candidates[best].tolist(),
                found[best].tolist(),
                np.reshape(refits, (-1, len(best))).T,
                strict=True,
            )
        ]


def _complete(design: Design) -> bool:
    return not design.replicates and len(design.concepts) == 2 ** design.concepts.shape[1]
