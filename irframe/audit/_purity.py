"""How uniform a discretiser's cells are (Sokol & Flach, Appendix B)."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from irframe.api.arrays import Bools, Floats, Ints
from irframe.api.cells import Evidence, encode
from irframe.api.choice import Choice
from irframe.api.table import Table
from irframe.audit._arguments import components, several, whole_number
from irframe.audit._cells import cells_of, cover, patterns
from irframe.audit._distances import Metric
from irframe.audit._result import Audit
from irframe.composition.modalities import configured
from irframe.errors import InputError, SpecError, brief, unknown
from irframe.models.model import Model
from irframe.report.progress import progress_bar

_LOSSES = {"gini": "Gini impurity", "mse": "Mean squared error"}
_SCOPES = ("global", "local")


def purity(
    X: Any,
    y: Any = None,
    *,
    discretiser: Any = "quartile",
    loss: Literal["gini", "mse"] | None = None,
    leaves: Any = (),
    scope: Any = "global",
    radius: float = 0.6,
    instances: int | None = None,
    folds: int | None = None,
    model: Any = None,
    outputs: str | None = None,
    categorical: Iterable[Hashable] = (),
    seed: int = 0,
    progress: bool | None = None,
) -> Audit:
    """The impurity of y within the cells (Eq. 1-3), as `impurity`, and how many the rows use, as `cells`.

    Both are numbers for one discretiser and scope, and otherwise lists in the order of the table's rows.

    y: labels or values. With `model` in its place, the model's decisions (gini) or outputs (mse).
    discretiser: one or several. `leaves` adds a tree of each of those widths.
    loss: unless given, "mse" for floats and "gini" for anything else.
    scope: "global" scores the cells on all rows. "local" scores each row's binary encoding on the rows within
        `radius` times the largest distance, for all rows or a random number of `instances`. Or both.
    folds: also score rows that were held out, in this many folds.
    """
    if (y is None) == (model is None):
        raise InputError("Give the purity audit either y, or a model= whose predictions take its place.")
    widths = [] if isinstance(leaves, tuple | list) and not leaves else several("leaves", leaves)
    trees = [f"tree:leaves={whole_number('leaves', width, 2)}" for width in widths]
    choices = components("discretiser", [*several("discretiser", discretiser), *trees])
    scopes = _checked(several("scope", scope), loss, radius, choices.values())
    rng = np.random.default_rng(whole_number("seed", seed, 0))

    asked = None if model is None else Model(model, outputs=outputs)
    names = [categorical] if isinstance(categorical, str) else list(categorical)
    table, batch = configured("table", {"categorical": names}).tabulate(X, asked and asked.adapter)
    if asked:
        question = batch, len(table.rows), "row {}".format
        predicted, decider = asked.predict(*question), asked.decider()
        verdicts = asked.verdicts(*question) if decider and decider.asks_model else None
        decisions = decider.decide(predicted, verdicts) if decider else None
        if loss == "gini" and decisions is None:
            raise SpecError("The model gives no classes, so it has no Gini impurity. Use loss='mse'.")
        y = decisions if decisions is not None and loss != "mse" else predicted
    count = len(table.rows)
    targets, loss = _targets(y, count, loss)
    if folds is not None and whole_number("folds", folds, 2) > count:
        raise SpecError(f"folds={folds} is more than the {count:,} rows.")
    fold = None if folds is None else rng.permutation(count) % folds
    most = count if instances is None else whole_number("instances", instances, 1)
    centres = np.sort(rng.permutation(count)[:most])
    study = _Study(table, targets, fold, seed)
    metric = Metric(table, scale=False)
    reach = radius * metric.largest(table.rows) if "local" in scopes else 0.0

    scores: list[tuple[Any, ...]] = []
    rounds = ("global" in scopes) + len(centres) * ("local" in scopes)
    with progress_bar("representations", rounds * len(choices), progress) as advance:
        for each in scopes:
            for centre in centres.tolist() if each == "local" else [None]:
                near = np.ones(count, bool)
                if centre is not None:
                    near = metric.between(table.rows[[centre]], table.rows)[0] <= reach
                for name, choice in choices.items():
                    scores.append((name, each, centre, *study.score(choice, near, centre)))
                    advance(1)
    columns = ["discretiser", "scope", "row", "impurity", "cells", "held_out", "unseen"]
    return _summary(pd.DataFrame(scores, columns=columns), choices, loss, count, radius)


def _checked(scopes: list[Any], loss: Any, radius: Any, choices: Iterable[Choice]) -> list[str]:
    for what, given, known in (("scope", scopes, _SCOPES), ("loss", [loss or "mse"], tuple(_LOSSES))):
        for value in given:
            if value not in known:
                raise SpecError(unknown(what, value, known))
    if not isinstance(radius, int | float) or not 0 < radius <= 1:
        raise SpecError(
            f"radius= is a share of the largest distance, above 0 and up to 1; not {brief(radius)}."
        )
    for choice in choices:
        if choice.can.learns_from == "nothing":
            raise SpecError(
                f"The discretiser {choice.name!r} makes no cells to audit. For a tree's, use 'tree'."
            )
    return list(dict.fromkeys(scopes))


def _targets(
    y: Any, count: int, loss: Literal["gini", "mse"] | None
) -> tuple[Floats, Literal["gini", "mse"]]:
    """(n, k) values whose squared error is the loss: for one-hot classes, it is the Gini impurity."""
    given = np.asarray(y)
    if given.ndim not in (1, 2) or len(given) != count:
        raise InputError(
            f"y must have a value for each of the {count:,} rows, and has the shape {given.shape}."
        )
    given = given.reshape(count, -1)
    if (gaps := pd.isna(given).any(axis=1)).any():
        raise InputError(f"y is missing in row {gaps.argmax()}. Leave such rows out of X and y.")
    loss = loss or ("mse" if given.dtype.kind == "f" else "gini")
    if loss == "gini":
        if given.shape[1] > 1:
            raise InputError(
                "The Gini impurity needs one label for each row. For probabilities, use loss='mse'."
            )
        return pd.get_dummies(given[:, 0], dtype=float).to_numpy(), loss
    try:
        return np.asarray_chkfinite(given, float), loss
    except (TypeError, ValueError):
        raise InputError("loss='mse' needs finite numbers in y. For labels, use loss='gini'.") from None


@attrs.frozen
class _Study:
    table: Table
    targets: Floats
    fold: Ints | None
    seed: int

    def score(self, choice: Choice, near: Bools, centre: int | None) -> tuple[float, int, float, float]:
        """Q and the cells used; then the held-out loss, and the share of held-out rows that had a new cell."""
        targets, everything = self.targets[near], np.ones(len(near), bool)
        cells = self._cells(choice, near, everything, centre)
        impurity = _losses(cells, targets, everything[near])[0].mean()
        held = np.full((2, len(targets)), np.nan)
        for part in [] if self.fold is None else np.unique(self.fold[near]).tolist():
            known = np.asarray(self.fold) != part
            if (taught := known[near]).any():
                both = _losses(self._cells(choice, near, known, centre), targets, taught)
                held[:, ~taught] = np.array(both)[:, ~taught]
        return float(impurity), int(cells.max()) + 1, float(held[0].mean()), float(held[1].mean())

    def _cells(self, choice: Choice, near: Bools, known: Bools, centre: int | None) -> Ints:
        """The cell of each near row, from a discretiser that learns only from the known ones."""
        learns_from = choice.can.learns_from
        rows = self.table.rows[known]
        table = self.table if known.all() else Table(self.table.columns, rows)
        seen = known & near if learns_from == "neighbourhood" else known
        evidence = Evidence(
            table=table,
            instance=table.rows[0],
            rows=table.rows if seen is known else self.table.rows[seen],
            weights=np.ones(seen.sum()),
            outputs=None if learns_from == "data" else self.targets[seen],
        )
        concepts_of = partial(cells_of, choice, evidence, np.random.default_rng(self.seed))
        if centre is None:
            return cover(self.table.rows, concepts_of)
        return patterns(encode(concepts_of(self.table.rows[centre]), self.table.rows[near]))


def _losses(cells: Ints, targets: Floats, taught: Bools) -> tuple[Floats, Bools]:
    """Each row's squared distance from its cell's mean over the taught rows; and whether the cell had none."""
    sizes = np.bincount(cells, taught)[cells]
    sums = np.array([np.bincount(cells, column * taught)[cells] for column in targets.T]).T
    means = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], targets[taught].mean(axis=0))
    return np.square(targets - means).sum(axis=1), sizes == 0


def _summary(scores: pd.DataFrame, choices: dict[str, Choice], loss: str, count: int, radius: float) -> Audit:
    groups = scores.groupby(["scope", "discretiser"], sort=False)
    table = groups.agg({"impurity": "mean", "cells": "max", "held_out": "mean", "unseen": "mean"})
    table.insert(1, "deviation", groups["impurity"].std(ddof=0))
    table = table.reset_index()
    local = table["scope"] == "local"
    table["deviation"] = table["deviation"].where(local)
    widths = {name: choice.options.get("leaves") for name, choice in choices.items()}
    table.insert(2, "leaves", table["discretiser"].map(widths).astype(float))

    notes = ["impurity is in-sample, and lower is purer: a cell of one row is always pure."]
    if local.any():
        notes.append(
            f"local: the mean and deviation over {scores['row'].nunique():,} rows' own encodings, on the rows within "
            f"{radius:g} of the largest distance; cells is the most that any uses."
        )
    if table["held_out"].notna().any():
        notes.append(
            "held_out is the same loss on rows that shaped neither the cells nor their means. unseen is the share of "
            "them whose cell was empty, and which got the overall mean."
        )
    values: dict[str, Any] = {"loss": loss, "as_pure": {}}
    for name in ("impurity", "cells", "held_out"):
        values[name] = table[name].tolist() if len(table) > 1 else table[name].item()
    for scope, part in table.groupby("scope", sort=False):
        first, trees = part.iloc[0], part.iloc[1:].dropna(subset="leaves")
        if len(pure := trees[trees["impurity"] <= first["impurity"] * (1 + 1e-9)]):
            values["as_pure"][scope] = width = int(pure["leaves"].min())
            notes.append(
                f"{scope}: of these trees, the narrowest that is as pure as {first['discretiser']} "
                f"({first['cells']:,} cells) has {width:,} leaves."
            )
    return Audit(
        kind="purity",
        title=f"{_LOSSES[loss]} within the cells, on {count:,} rows",
        tables={"summary": table},
        details={"rows": scores},
        values=values,
        notes=notes,
    )
