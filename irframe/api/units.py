"""Log-odds, within what a float can tell."""

import numpy as np

from irframe.api.arrays import Floats

CERTAIN = 27.0
"""The log-odds that stand for a probability of 1. Nearer to 1, a float has too few digits left to tell them."""


def log_odds(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        chances = np.clip(chances, 0, 1)
        found: Floats = np.clip(np.log(chances) - np.log1p(-chances), -CERTAIN, CERTAIN)
    return found
