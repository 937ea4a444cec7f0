"""Shapley values by their definition."""

from itertools import product
from math import comb

import numpy as np
import pytest


def shapley(value, count):
    """`value` maps a tuple of flags, one for each player, to what they are worth together."""
    worth = {flags: value(flags) for flags in product((False, True), repeat=count)}
    values = np.zeros(count)
    for flags, each in worth.items():
        for player in np.flatnonzero(flags):
            without = (*flags[:player], False, *flags[player + 1 :])
            values[player] += (each - worth[without]) / (count * comb(count - 1, sum(without)))
    return values


def never(batch):
    pytest.fail("The model was asked.")


def by_label(explanation):
    return {effect.label: effect.weight for effect in explanation.effects}


def totals(explanation):
    return {total.concept.part: total.weight for total in explanation.details.totals}
