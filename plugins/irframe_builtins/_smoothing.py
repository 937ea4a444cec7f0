"""Spreading values from each concept to those that touch it."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from irframe import Geometry


def diffusion(geometry: Geometry | None, count: int) -> csr_array:
    """A symmetric (count, count) matrix that averages each concept with its neighbours. Its powers reach further."""
    pairs = geometry.neighbours if geometry else np.empty((0, 2), np.intp)
    rows, columns = np.concatenate([pairs, pairs[:, ::-1], np.arange(count).repeat(2).reshape(-1, 2)]).T
    degrees = np.bincount(rows)
    return coo_array(((degrees[rows] * degrees[columns]) ** -0.5, (rows, columns)), (count, count)).tocsr()
