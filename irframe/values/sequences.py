"""Evenly spread points before they are randomised: Sobol's sequence, and a net that is more even still."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from irframe.values.arrays import Array, read_only

DIGITS = 24  # a float32 holds this many exactly
NET_BITS = 13
NET_FILE = Path(__file__).with_name("net.txt")


@lru_cache(maxsize=16)
def sobol(dimensions: int, log_count: int) -> Array:
    """The (dimensions, 2 ** log_count) digits of the start of Sobol's sequence."""
    from scipy.stats.qmc import Sobol

    points = Sobol(dimensions, scramble=False, bits=DIGITS).random_base2(log_count)
    return read_only(np.ascontiguousarray((points.T * 2**DIGITS).astype(np.uint32)))


@lru_cache(maxsize=1)
def net() -> Array:
    """The (dimensions, 2 ** NET_BITS) digits of a net whose leading dimensions and points are nets too.

    Sobol's sequence is even in each two dimensions. This one was chosen to be so in each three and four, so
    that columns which act together disturb the others' weights less.
    """
    rows, places = np.loadtxt(NET_FILE, np.uint32), np.arange(NET_BITS, dtype=np.uint32)
    points = np.zeros((len(rows), 1), np.uint32)
    for bit in places:
        step = ((rows >> bit & 1) << DIGITS - 1 - places).sum(axis=1, dtype=np.uint32, keepdims=True)
        points = np.hstack([points, points ^ step])
    return read_only(points)
