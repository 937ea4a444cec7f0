"""A decision tree as the surrogate (Sokol & Flach, section 4)."""

from typing import TYPE_CHECKING, ClassVar, Literal

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Cell, Column, Design, Fit, Floats, Ints, Node

if TYPE_CHECKING:
    from irframe_builtins._trees import Split

_CLASSES = 8


@attrs.frozen(kw_only=True)
class Tree:
    """A tree on the concepts or, with the discretiser `none`, on a table's columns.

    Half of the neighbourhood shapes it, and the other half gives its values, precision and coverage.
    Effects are the steps along the instance's path.

    depth: the most conditions in a rule.
    least: the smallest share of the neighbourhood in a leaf.
    classes: follow "all" the classes that are likely nearby at once, or only the "target".
    crisp: follow the model's decisions, and not its probabilities.
    """

    reads_columns: ClassVar[bool] = True
    reads_decisions: ClassVar[bool] = True

    depth: int = attrs.field(default=4, validator=[validators.ge(1), validators.le(64)])
    least: float = attrs.field(default=0.02, validator=[validators.ge(0), validators.le(0.5)])
    classes: Literal["all", "target"] = "all"
    crisp: bool = False

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        crisp = self.crisp and design.probabilities
        outputs, largest = design.outputs, design.outputs.argmax(axis=1)
        decisions = largest if design.decisions is None else design.decisions
        if crisp:
            outputs = (decisions[:, None] == np.arange(outputs.shape[1])).astype(float)
        followed = outputs[:, self._followed(design, outputs)]
        if not crisp and (decisions != largest).any():
            # The outputs alone would put the splits where they change most, which may be far from the cut-off.
            flags = decisions[:, None] == np.argsort(-np.bincount(decisions), kind="stable")[:_CLASSES]
            followed = np.hstack(
                [followed, flags * (followed.std(axis=0).max() / (flags.std(axis=0).max() or 1))]
            )
        replicate, shaping = _halves(design)
        splits = self._grow(design, followed, design.weights * shaping, rng)
        measuring = design.weights * (~shaping if design.replicates else shaping)
        reader = _Reader(design, outputs, measuring, replicate)
        fit = reader.read(splits)
        return attrs.evolve(fit, followed=outputs[:, design.column]) if crisp else fit

    def _followed(self, design: Design, outputs: Floats) -> Ints:
        if self.classes == "target" or not design.probabilities:
            return np.array([design.column])
        return np.union1d(np.argsort(-(design.weights @ outputs), kind="stable")[:_CLASSES], [design.column])

    def _grow(
        self, design: Design, outputs: Floats, weights: Floats, rng: np.random.Generator
    ) -> list["Split | None"]:
        from irframe_builtins._trees import grow

        rows = design.raw.rows if design.raw else design.concepts.astype(float)
        columns = dict(
            enumerate(design.raw.table.columns if design.raw else [Column("", "integer")] * rows.shape[1])
        )
        limits = {"max_depth": min(self.depth, design.top), "min_weight_fraction_leaf": self.least}
        splits, importance = grow(columns, rows, outputs, weights, rng, **limits)
        if np.count_nonzero(list(importance.values())) > design.top:
            leading = sorted(importance, key=lambda place: -importance[place])[: design.top]
            splits, _ = grow(
                {place: columns[place] for place in sorted(leading)}, rows, outputs, weights, rng, **limits
            )
        return splits


def _halves(design: Design) -> tuple[Ints, Bools]:
    """Each point's replicate, and whether it shapes the tree: the first half of each replicate does."""
    replicate, shaping = np.zeros(len(design.weights), np.intp), np.ones(len(design.weights), bool)
    for index, part in enumerate(design.replicates):
        replicate[part] = index
        shaping[(part.start + part.stop) // 2 : part.stop] = False
    return replicate, shaping


@attrs.define
class _Reader:
    """Gives each node of a grown tree its values, and turns each split so that the instance passes it."""

    design: Design
    outputs: Floats
    weights: Floats
    replicate: Ints

    def read(self, splits: list["Split | None"]) -> Fit:
        design, cells, nodes = self.design, list[Cell](), []
        everything = np.ones(len(self.weights), bool)
        pending = {0: (everything, self._means(everything, None))}
        steps: dict[int, Floats] = {}
        on_path, intercept = 0, float(pending[0][1][1][0])
        held_out = np.full(len(self.weights), np.nan)
        for place, split in enumerate(splits):
            reached, means = pending.pop(place)
            if split is None:
                scored = reached & (self.weights > 0)
                held_out[scored] = means[1][self.replicate[scored] + bool(design.replicates)]
                nodes.append(Node(values=means[0]))
                continue
            concept, present, absent, passes = self._turned(split, cells)
            for child, members in ((present, reached & passes), (absent, reached & ~passes)):
                pending[child] = members, self._means(members, means)
            if place == on_path:
                on_path, steps[concept] = present, pending[present][1][1] - means[1]
            nodes.append(Node(values=means[0], concept=concept, present=present, absent=absent))
        folds = np.zeros((len(design.replicates) + 1, len(cells) if design.raw else design.concepts.shape[1]))
        for concept, step in steps.items():
            folds[:, concept] = step
        return Fit(
            intercept=intercept,
            weights=folds[0],
            used=np.array(list(steps), np.intp),
            refits=folds[1:],
            held_out=held_out,
            tree=tuple(nodes),
            cells=tuple(cells),
        )

    def _turned(self, split: "Split", cells: list[Cell]) -> tuple[int, int, int, Bools]:
        """A split's concept, its children for presence and absence, and where the concept is present."""
        condition, inside, outside = split
        raw = self.design.raw
        if raw is None:
            return condition.column, outside, inside, self.design.concepts[:, condition.column]
        if not condition.accepts(float(raw.instance[condition.column])):
            condition, inside, outside = ~condition, outside, inside
        cells.append(Cell.of(condition))
        return len(cells) - 1, inside, outside, cells[-1].holds(raw.rows)

    def _means(self, members: Bools, parent: tuple[Floats, Floats] | None) -> tuple[Floats, Floats]:
        """A node's mean outputs, and its mean target in each fold. Where it has no points, its parent's."""
        weights, count = self.weights * members, len(self.design.replicates)
        sums = [
            np.bincount(self.replicate, each, count)[:count]
            for each in (weights, weights * self.outputs[:, self.design.column])
        ]
        values = weights @ self.outputs / weights.sum() if weights.any() or parent is None else parent[0]
        total = weights.sum() * np.array([1, values[self.design.column]])
        mass, amount = (whole - np.append(0, part) for whole, part in zip(total, sums, strict=True))
        fallback = np.full(count + 1, values[self.design.column]) if parent is None else parent[1].copy()
        return values, np.divide(amount, mass, out=fallback, where=mass > 1e-9 * total[0])
