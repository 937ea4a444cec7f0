"""How a model's outputs become its decision: by its own `predict`, by a stated cut-off, or by the largest output."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from irframe.api.arrays import Floats, Ints


class CutOff(NamedTuple):
    """An output decides from this value upwards."""

    column: int
    value: float


@attrs.frozen(kw_only=True, eq=False)
class Decider:
    """Chooses one of `labels` for each input. A decision is a position among them."""

    labels: Sequence[Any]
    cut_off: CutOff | None = None
    yes_or_no: bool = False
    """The decision is whether one output is on, and not one of several classes."""
    asks_model: bool = False
    """The model's own `predict` decides, so the outputs only hint at what it will say."""

    def decide(self, outputs: Floats, verdicts: Floats | None = None) -> Ints:
        """`verdicts` are the model's own, from `Model.verdicts`, and are needed if `asks_model`."""
        if verdicts is not None:
            flags = verdicts[:, self.cut_off.column] if self.cut_off and self.yes_or_no else None
            return verdicts.argmax(axis=1) if flags is None else flags.astype(np.intp)
        decisions: Ints = self._standings(outputs).argmax(axis=1)
        return decisions

    def margins(self, outputs: Floats, decision: int) -> Floats:
        """How far a decision leads its nearest rival in the outputs."""
        standings = self._standings(outputs)
        margins: Floats = standings[:, decision] - np.delete(standings, decision, axis=1).max(axis=1)
        return margins

    def _standings(self, outputs: Floats) -> Floats:
        """A number for each label, of which the largest wins."""
        if self.cut_off is None:
            return outputs
        column, value = self.cut_off
        over = outputs[:, column] - value
        standings, column = (np.zeros((len(over), 2)), 1) if self.yes_or_no else (outputs.copy(), column)
        rival = np.delete(standings, column, axis=1).max(axis=1)
        # One step of a float settles the side, which the sum could round away.
        standings[:, column] = np.nextafter(rival + over, np.where(over >= 0, np.inf, -np.inf))
        return standings
