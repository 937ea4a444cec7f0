"""Euclidean distances between coded rows, or between masks."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from irframe.api.arrays import Array, Floats
from irframe.api.table import Table

_CHUNK = 2**22


class Metric:
    """Two categories differ by 0 or 1, and a missing number stands at its column's median."""

    def __init__(self, table: Table | None, scale: bool) -> None:
        """With `scale`, numbers are measured in their columns' standard deviations."""
        self.table = table
        if table:
            numbers = pd.DataFrame(table.rows[:, table.ordered]).replace([np.inf, -np.inf], np.nan)
            self.medians = numbers.median().fillna(0).to_numpy()
            self.spreads = numbers.std(ddof=0).fillna(0).replace(0, 1).to_numpy() if scale else 1.0

    def between(self, some: Array, others: Array) -> Floats:
        (numbers, codes), (other_numbers, other_codes) = self._parts(some), self._parts(others)
        squares = cdist(numbers, other_numbers, "sqeuclidean")
        if codes.shape[1]:
            squares += cdist(codes, other_codes, "hamming") * codes.shape[1]
        return np.sqrt(squares)

    def largest(self, rows: Array) -> float:
        """The largest distance between two rows. It is at most the sum of theirs from any centre, which rules
        out most pairs once a long one is found.
        """
        centre = np.nan_to_num(pd.DataFrame(rows).median().to_numpy())
        radii = self.between(centre[None], rows)[0]
        order = np.argsort(-radii)
        rows, radii, step = rows[order], radii[order], max(1, _CHUNK // len(rows))
        largest = 0.0
        for start in range(0, len(rows), step):
            end = np.count_nonzero(radii + radii[start] > largest)
            if end <= start:
                break
            largest = max(largest, float(self.between(rows[start : start + step], rows[start:end]).max()))
        return largest

    def coordinates(self, points: Array) -> Floats:
        """Points in a Euclidean space that has these distances."""
        numbers, codes = self._parts(points)
        return np.hstack(
            [numbers, *((column[:, None] == np.unique(column)) * 0.5**0.5 for column in codes.T)]
        )

    def _parts(self, points: Array) -> tuple[Floats, Floats]:
        if not self.table:
            return points.astype(float), np.empty((len(points), 0))
        numbers, codes = points[:, self.table.ordered], points[:, ~self.table.ordered]
        return np.where(np.isfinite(numbers), numbers, self.medians) / self.spreads, np.nan_to_num(
            codes, nan=-1
        )
