"""The leaves of a tree as concepts (Sokol & Flach, section 3.2)."""

from typing import Literal

import attrs
import numpy as np
from attrs import validators

from irframe import Cell, Condition, Evidence


@attrs.frozen(kw_only=True)
class Tree:
    """Fit a tree to the model's outputs. Each concept says that a row is not in one of the other leaves.

    Its weight is then how much higher the output is in the instance's own leaf than in that one.

    leaves: the most leaves.
    scope: fit the tree to the reference data ("global") or to the neighbourhood ("local").
    """

    leaves: int = attrs.field(default=8, validator=[validators.ge(2), validators.le(100_000)])
    scope: Literal["global", "local"] = "local"

    @property
    def learns_from(self) -> str:
        return "model" if self.scope == "global" else "neighbourhood"

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        from irframe_builtins._trees import grow

        assert evidence.outputs is not None
        columns = dict(enumerate(evidence.table.columns))
        nodes, _ = grow(
            columns, evidence.rows, evidence.outputs, evidence.weights, rng, max_leaf_nodes=self.leaves
        )
        row = evidence.instance.tolist()
        paths: dict[int, tuple[Condition, ...]] = {0: ()}
        for place, split in enumerate(nodes):
            if split:
                path = paths.pop(place)
                paths[split.inside], paths[split.outside] = (
                    (*path, split.condition),
                    (*path, ~split.condition),
                )
        others = [~leaf for leaf in map(Cell, paths.values()) if not leaf.contains(row)]
        # A model that is flat here has one leaf, and any concept will show that.
        return others or [Cell.of(Condition.equal_to(0, row[0]))]
