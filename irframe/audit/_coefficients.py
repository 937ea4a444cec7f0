"""What a linear explanation is made of (Sokol & Flach, Appendix C and section 3.3)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from irframe.api.arrays import Array, Bools, Floats
from irframe.api.cells import encode
from irframe.api.sampling import component_rng
from irframe.audit._cells import cells_of, cover, patterns
from irframe.audit._probe import Probe
from irframe.audit._result import Audit, counted
from irframe.errors import InputError
from irframe.explainer import Explainer

_FACTORS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
_LISTED = 8
_PRINTED_CONCEPTS = 12
_MERGE_POINTS = 1000


def coefficients(
    model: Any, instance: Any, data: Any = None, *, target: Any = None, **settings: Any
) -> Audit:
    """Explain an instance, and `decompose` the least-squares fit of its concepts. `settings` are `Explainer`'s.

    A row's contributions are no such fit, so its conditions are taken in their place.
    """
    probe = Probe(Explainer(model, data, **settings), instance)
    if probe.table and probe.spec.surrogate and probe.spec.surrogate.can.anchored:
        probe = probe.changed(discretiser="interval", sampler="local", surrogate="ols")
    explanation, _, concepts, design, _, order = probe.explain(target)
    assert probe.spec.surrogate
    if not order.size:
        raise InputError("The explanation uses no concept, so there is nothing to take apart.")
    result = decompose(
        design.concepts[:, order],
        design.target,
        design.weights,
        labels=[effect.label for effect in explanation.effects[: len(order)]],
        intercept=probe.spec.surrogate.options.get("intercept", True),
    )
    notes, values = list(result.notes), dict(result.values)
    own = [effect.weight for effect in explanation.effects[: len(order)]]
    if not np.allclose(result.weights, own, atol=1e-4 * np.abs(own).max() + 1e-12):
        notes.append(
            f"These are least-squares weights. Those of the surrogate {probe.spec.surrogate} differ."
        )
    if (evidence := concepts.evidence) and probe.spec.discretiser:
        points = probe.sample(min(_MERGE_POINTS, len(design.weights)) + 1).points
        concepts_of = partial(cells_of, probe.spec.discretiser, evidence, component_rng(probe.spec.seed))
        binary = patterns(encode(concepts_of(evidence.instance), points))
        # Each cell costs a run of the discretiser, and a row with an encoding of its own merges with none.
        cells, shared = np.zeros(len(points), int), np.bincount(binary)[binary] > 1
        if shared.any():
            cells[shared] = cover(points[shared], concepts_of)
        pairs = np.unique(np.stack([binary, cells]), axis=1)
        merged = np.bincount(pairs[0])
        values |= {"cells": pairs.shape[1], "encodings": len(merged), "most_merged": int(merged.max())}
        notes.append(
            f"{len(points):,} sampled rows fall in {pairs.shape[1]:,} of the discretiser's cells. The binary encoding, "
            f"before any concept is left out, merges those into {len(merged):,}: up to {merged.max():,} in one."
        )
    return attrs.evolve(result, notes=notes, values=values)


def decompose(
    concepts: Any,
    outputs: Any,
    counts: Any = None,
    *,
    labels: Sequence[str] | None = None,
    intercept: bool = True,
) -> Audit:
    """Least-squares weights as inv(M) m, where M[j, k] = P(k present | j present) and m[j] = mean(y | j present).

    `concepts` is an (n, d) matrix of 0 and 1. Its rows are points or whole cells, each counted `counts` times.
    """
    present, targets, counts = _checked(concepts, outputs, counts)
    names = (
        [f"z{index + 1}" for index in range(present.shape[1])] if labels is None else list(map(str, labels))
    )
    if len(names) != present.shape[1]:
        raise InputError(f"There are {len(names)} labels for {present.shape[1]} concepts.")
    cell = patterns(present)
    shares = np.bincount(cell, counts) / counts.sum()
    means = np.bincount(cell, counts * targets) / np.bincount(cell, counts)
    cells = present[np.unique(cell, return_index=True)[1]]
    spelt = np.array(["".join(row) for row in np.where(cells, "1", "0").tolist()])
    terms, design = (
        ["intercept"] * intercept + names,
        np.hstack([np.ones((len(cells), int(intercept))), cells]),
    )

    solution, proportions, averages = _solve(design, shares, means)
    table = pd.DataFrame({"concept": terms, "weight": solution, "present": shares @ design, "mean": averages})
    columns = [f"z{index + 1}" for index in range(-int(intercept), len(names))]
    table.insert(0, "term", columns)
    matrix = pd.DataFrame(proportions, columns=columns)
    matrix.insert(0, "given", columns)

    # The instance's own cell, then the largest.
    order = np.lexsort((-shares, ~cells.all(axis=1)))
    shifts: list[tuple[Any, ...]] = []
    for index in order[:_LISTED].tolist():
        for factor in _FACTORS:
            scaled = shares * np.where(np.arange(len(shares)) == index, factor, 1)
            if scaled.any():
                moved = zip(terms, _solve(design, scaled, means)[0].tolist(), strict=True)
                shifts += [(spelt[index], factor, scaled[index] / scaled.sum(), *pair) for pair in moved]
    moves = pd.DataFrame(shifts, columns=["cell", "factor", "share", "concept", "weight"])
    doubled = moves.loc[moves["factor"] == 2, "weight"].to_numpy().reshape(-1, len(terms)) - solution
    slopes = np.where(np.abs(doubled) > 1e-12 * np.abs(solution).max(), doubled, 0)[:, int(intercept) :]
    most = np.abs(slopes).argmax(axis=1)
    every = pd.DataFrame({"cell": spelt, "share": shares, "mean": means}).iloc[order].reset_index(drop=True)
    listed = every.head(_LISTED).assign(
        moves=[f"z{index + 1}" for index in most], by=slopes[np.arange(len(most)), most]
    )

    notes = [
        "weight = inv(M) m. m is the mean output where a concept is present, and M[j, k] is the share of the sample "
        "with concept j that also has k.",
        f"The sample has {len(cells):,} binary cells. moves, by: the weight that changes most if a cell's share is "
        "doubled, though the model is the same.",
    ]
    if np.linalg.matrix_rank(proportions) < len(terms):
        notes.append(
            "Some concepts always go together in this sample, so other weights would fit it as well."
        )
    few = len(names) <= _PRINTED_CONCEPTS
    return Audit(
        kind="coefficients",
        title=f"What the weights of {counted(len(names), 'concept')} are made of",
        tables={"weights": table, **({"proportions": matrix} if few else {}), "largest": listed},
        details={**({} if few else {"proportions": matrix}), "cells": every, "shifts": moves},
        values={
            "weights": solution[int(intercept) :].tolist(),
            "intercept": float(solution[0]) if intercept else 0.0,
        },
        notes=notes,
    )


def _solve(design: Floats, shares: Floats, means: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights, M and m."""
    given = design.T * shares
    totals = given.sum(axis=1, keepdims=True)
    given /= np.where(totals > 0, totals, 1)
    proportions, averages = given @ design, given @ means
    return np.linalg.lstsq(proportions, averages, rcond=1e-10)[0], proportions, averages


def _checked(concepts: Any, outputs: Any, counts: Any) -> tuple[Bools, Floats, Floats]:
    try:
        given: list[Array] = [np.asarray_chkfinite(each, float) for each in (concepts, outputs)]
        present, targets = given
        weights = np.ones(targets.shape) if counts is None else np.asarray_chkfinite(counts, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The concepts, outputs and counts must be finite numbers: {error}.") from error
    if present.ndim != 2 or not present.size or not np.isin(present, (0, 1)).all():
        raise InputError("The concepts must be a matrix of 0 and 1, with a row for each point or cell.")
    if not targets.shape == weights.shape == present.shape[:1] or weights.min() < 0 or not weights.any():
        raise InputError(
            f"Give each of the {len(present):,} rows one output, and one count that is not negative."
        )
    return present[weights > 0] > 0, targets[weights > 0], weights[weights > 0]
