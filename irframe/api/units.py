"""What an explained output is."""

from typing import Literal

import numpy as np

from irframe.api.arrays import Floats

Units = Literal["probability", "log-odds", "score", "label", "value", "log-probability", "likeness"]
"""A class's probability, or its log-odds; its score, on any scale; 1 or 0 for a model that gives only its label; any
other number; or, of a model that responds, a response's log-probability or how like it another is."""

CERTAIN = 27.0
"""The log-odds that stand for a probability of 1. Nearer to 1, a float has too few digits left to tell them."""


def log_odds(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        chances = np.clip(chances, 0, 1)
        found: Floats = np.clip(np.log(chances) - np.log1p(-chances), -CERTAIN, CERTAIN)
    return found
