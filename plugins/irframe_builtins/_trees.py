"""Growing a decision tree whose splits are conditions on a table's columns."""

from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from irframe import Bools, Column, Condition, Floats


class Split(NamedTuple):
    """Rows that pass the condition go to the node `inside`, and the others to `outside`."""

    condition: Condition
    inside: int
    outside: int


def grow(
    columns: dict[int, Column],
    rows: Floats,
    outputs: Floats,
    weights: Floats,
    rng: np.random.Generator,
    **limits: float | None,
) -> tuple[list[Split | None], dict[int, float]]:
    """The nodes of a tree on some of the columns, with None for a leaf; and each column's importance.

    On one-hot classes, its squared error is the Gini impurity. `limits` are scikit-learn's.
    """
    places = list(columns)
    (counted,) = np.nonzero(weights > 0)
    outputs, weights = outputs[counted], weights[counted]
    outputs = (outputs - outputs.mean(axis=0)) / (
        outputs.std() or 1
    )  # scikit-learn's tolerances are absolute
    ranks = np.empty((len(counted), len(places)), np.float32, order="F")
    for index, place in enumerate(places):
        ranks[:, index] = _ranks(rows[counted, place], columns[place], outputs)
    model = DecisionTreeRegressor(
        random_state=int(rng.integers(2**31)), min_impurity_decrease=1e-12, **limits
    )
    tree = model.fit(ranks, outputs, sample_weight=weights).tree_

    nodes: list[Split | None] = []
    members = {0: np.arange(len(counted))}
    for node, (left, right) in enumerate(
        zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True)
    ):
        here = members.pop(node)
        if left < 0:
            nodes.append(None)
            continue
        place, seen = places[tree.feature[node]], ranks[here, tree.feature[node]]
        goes_left = np.where(
            np.isnan(seen), bool(tree.missing_go_to_left[node]), seen <= tree.threshold[node]
        )
        members[left], members[right] = here[goes_left], here[~goes_left]
        condition = _condition(place, columns[place], rows[counted[here], place], goes_left)
        nodes.append(Split(condition, left, right))
    return nodes, dict(zip(places, model.feature_importances_.tolist(), strict=True))


def _ranks(values: Floats, column: Column, outputs: Floats) -> Floats:
    """A column as small whole numbers, which float32 holds exactly. Categories go by their mean outputs,
    along the direction in which those differ most.
    """
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if column.ordered:
        return np.where(np.isnan(values), np.nan, codes)
    # The rare levels of a large set, such as identifiers, share a rank: they would fit anything.
    common = (counts >= 5) | (len(counts) <= 20)
    means = np.array([np.bincount(codes, output) / counts * common for output in outputs.T]).T
    direction = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)[2][0]
    return np.unique((means * direction).sum(axis=1), return_inverse=True)[1][codes].astype(float)


def _condition(place: int, column: Column, values: Floats, goes_left: Bools) -> Condition:
    gaps = np.isnan(values)
    left, right = values[goes_left & ~gaps], values[~goes_left & ~gaps]
    missing_left = bool((goes_left & gaps).any())
    if column.ordered and left.size and right.size:
        return Condition(
            place, high=column.round_cut(float(left.max()), float(right.min())), missing=missing_left
        )
    passing, failing = frozenset(left.tolist()), frozenset(right.tolist())
    if len(passing) <= len(failing):
        return Condition(place, levels=passing, missing=missing_left)
    return Condition(place, levels=failing, missing=bool(gaps.any()) and not missing_left, negated=True)
