"""No discretiser."""

from typing import ClassVar

import attrs
import numpy as np

from irframe import Cell, Evidence


@attrs.frozen(kw_only=True)
class Raw:
    """Make no concepts, and leave it to a tree surrogate to split the columns themselves."""

    learns_from: ClassVar[str] = "nothing"

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        return []
