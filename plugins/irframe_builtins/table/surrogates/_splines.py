"""An additive surrogate of a table's model: a spline for each column, added up as they are or under a logistic link.

The splines are straight between a few knots, so fitting them is a regression on tent functions, by iteratively
reweighted least squares. A penalty on each spline's steps, in proportion to what is left unexplained, steadies them
where the points are few and vanishes where the fit is exact. Each iteration raises it for the splines that came out
flat, and lowers it for the steep, as in automatic relevance determination: most of a wide table's columns do little.
"""

from collections.abc import Sequence

import numpy as np

from irframe import Bools, Column, Floats, Formula, Ints, Spline, Table
from irframe.api.fitting import Link, linked

_TERMS = 600  # in all, which bounds the time that a fit takes
_KNOTS, _LEVELS = 12, 40  # for one column
_PENALTY = 30.0
_FLAT = 1e-4  # of the sums' variance: the mean square step below which a spline's penalty rises no more
_ITERATIONS = 8


def fit_splines(table: Table, columns: Ints, points: Floats, target: Floats) -> Formula:
    """Splines of some columns. A private column gets none, as its spline would name other rows' values."""
    columns = np.array([place for place in columns if not table.columns[place].private], np.intp)
    if not np.ptp(target) or not columns.size:
        return Formula(float(target.mean()), {})
    terms = max(2, min(_TERMS, len(points) // 4))
    columns = _leading(columns, points, target, terms // 2)
    most = terms // len(columns)
    knots = [knots_for(table.columns[place], table.rows[:, place], most) for place in columns]
    ordered = table.ordered[columns].tolist()
    blocks = [
        _tents(points[:, place], each, table.ordered[place])
        for place, each in zip(columns, knots, strict=True)
    ]
    basis, penalty = np.concatenate([*blocks, np.ones((1, len(points)))]), _penalty(knots, ordered)

    links: list[Link] = ["identity", "logit"] if 0 <= target.min() <= target.max() <= 1 else ["identity"]
    owners = np.repeat(np.arange(len(blocks) + 1), [*map(len, blocks), 1])
    fits = {link: _solve(basis, penalty, owners, target, link) for link in links}
    link = min(links, key=lambda link: np.square(linked(fits[link] @ basis, link) - target).sum())
    *values, intercept = np.split(fits[link], np.cumsum([len(block) for block in blocks]))
    splines = [
        Spline(int(place), each, heights[:-1], float(heights[-1]), in_order)
        for place, each, heights, in_order in zip(columns, knots, values, ordered, strict=True)
    ]
    return Formula(float(intercept[0]), {}, link, tuple(splines))


def fit_own_values(present: Bools, sums: Floats, target: Floats, link: Link) -> Floats:
    """A weight for each of some (n, concepts) flags, for what the splines' `sums` leave unexplained."""
    count = present.shape[1]
    return _solve(present.T.astype(float), np.eye(count), np.arange(count), target, link, sums)


def sum_by_unit(formula: Formula, rows: Floats, table: Table) -> Floats:
    """(units, n) sums of each unit's splines."""
    parts = np.zeros((table.unit_count, len(rows)))
    for spline in formula.splines:
        parts[table.units[spline.column]] += spline.at(rows[:, spline.column])
    return parts


def _leading(columns: Ints, points: Floats, target: Floats, most: int) -> Ints:
    """The columns whose higher values go most with the target."""
    if len(columns) <= most:
        return columns
    centred, scores = target - target.mean(), []
    for place in columns:
        finite = np.isfinite(values := points[:, place])
        higher = values > values.sum(where=finite) / max(finite.sum(), 1)
        scores.append(abs(centred @ higher) / np.sqrt(higher.sum() * (1 - higher.mean()) + 1))
    return np.sort(columns[np.argsort(scores, kind="stable")[-most:]])


def knots_for(column: Column, values: Floats, most: int) -> Floats:
    """The commonest categories, or round numbers near the quantiles."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if not column.ordered:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[: min(_LEVELS, 4 * most)]])
    most = min(most, _KNOTS)
    if len(distinct) <= most:
        return distinct
    shares = np.linspace(0, 1, most)
    places = np.unique(counts.cumsum().searchsorted(shares * counts.sum()))
    # Where one value is very common, the knots that it takes go to the others.
    spread = np.linspace(0, len(distinct) - 1, most - len(places) + 2).astype(int)
    knots = distinct[np.union1d(places, spread)]
    gaps = np.diff(knots / 2, prepend=-np.inf, append=np.inf)
    unit = 10.0 ** np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:])))
    rounded = np.round(knots / unit)
    rounded[0], rounded[-1] = np.floor(knots[0] / unit[0]), np.ceil(knots[-1] / unit[-1])
    return np.unique([float(f"{knot:.15g}") for knot in rounded * unit])


def _tents(values: Floats, knots: Floats, ordered: bool) -> Floats:
    """(knots + 1, n): each knot's share of each value, and whether that is missing."""
    missing = np.isnan(values)
    if not ordered or not len(knots):
        return np.vstack([knots[:, None] == values, missing]).astype(float)
    places = np.where(missing, -2, np.interp(values, knots, np.arange(len(knots))))
    return np.vstack([np.maximum(1 - np.abs(places - np.arange(len(knots))[:, None]), 0), missing])


def _penalty(knots: Sequence[Floats], ordered: Sequence[bool]) -> Floats:
    """On the steps of an ordered column's spline and on a category's values. The intercept comes last."""
    from scipy.linalg import block_diag

    blocks = []
    for each, in_order in zip(knots, ordered, strict=True):
        steps = np.diff(np.eye(len(each)), axis=0) if in_order else np.eye(len(each))
        blocks += [steps.T @ steps + 1e-3 * np.eye(len(each)), np.eye(1)]
    return np.asarray(block_diag(*blocks, np.zeros((1, 1))))


def _solve(
    basis: Floats, penalty: Floats, owners: Ints, target: Floats, link: Link, offset: Floats | float = 0.0
) -> Floats:
    """`owners` gives the spline of each row of the `basis`."""
    logistic = link == "logit"
    fitted = target.clip(0.02, 0.98) if logistic else np.full(len(target), target.mean())
    sums = np.log(fitted / (1 - fitted)) if logistic else fitted
    variance, unexplained = sums.var() if logistic else target.var(), target.var() / 4
    gram, scales = None, np.full((len(owners), 1), _PENALTY)
    for iteration in range(_ITERATIONS):
        slopes = fitted * (1 - fitted) + 1e-12 if logistic else np.ones(len(target))
        if logistic or gram is None:
            scaled = basis * np.sqrt(slopes)
            gram = scaled @ scaled.T
        strength = np.maximum(scales * unexplained / slopes.mean() / (variance or 1), 1e-10 * len(target))
        weights: Floats = np.linalg.solve(
            gram + strength * penalty, basis @ (slopes * (sums - offset) + target - fitted)
        )
        sums = weights @ basis + offset
        fitted = linked(sums, link)
        before, unexplained = unexplained, np.square(target - fitted).mean()
        steps = np.bincount(owners, weights * (penalty @ weights)) / np.bincount(owners)
        scales = 1 / (steps[owners, None] / (sums.var() or 1) + _FLAT)
        if iteration > 2 and abs(before - unexplained) < 0.01 * before:
            break
    return weights
