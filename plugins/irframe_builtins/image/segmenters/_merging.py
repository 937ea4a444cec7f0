"""Merging touching regions, the most alike first, by Ward's criterion."""

import heapq
import math

import numpy as np

from irframe import Floats, Ints


def merge(labels: Ints, features: Floats, count: int) -> Ints:
    """Merge regions, numbered from 0 without gaps, until `count` are left.

    Each step takes the pair that adds least to the variance of the (H, W, F) `features` within regions.
    scikit-learn's Ward clustering cannot weight a region by its size, which is why this is written out.
    """
    flat = labels.ravel()
    sizes = np.bincount(flat).tolist()
    sums = [np.bincount(flat, plane) for plane in features.reshape(flat.size, -1).T]
    means = (np.array(sums) / sizes).T.tolist()
    neighbours: dict[int, set[int]] = {region: set() for region in range(len(sizes))}

    def candidate(a: int, b: int) -> tuple[float, int, int]:
        return math.dist(means[a], means[b]) ** 2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b]), a, b

    queue = []
    for a, b in _touching(labels, len(sizes)):
        neighbours[a].add(b)
        neighbours[b].add(a)
        queue.append(candidate(a, b))
    heapq.heapify(queue)
    merged = []
    while len(neighbours) > count:
        _, a, b = heapq.heappop(queue)
        if a not in neighbours or b not in neighbours:
            continue
        union, size = len(sizes), sizes[a] + sizes[b]
        means.append([(x * sizes[a] + y * sizes[b]) / size for x, y in zip(means[a], means[b], strict=True)])
        sizes.append(size)
        merged.append((a, b, union))
        neighbours[union] = (neighbours.pop(a) | neighbours.pop(b)) - {a, b}
        for other in neighbours[union]:
            neighbours[other] -= {a, b}
            neighbours[other].add(union)
            heapq.heappush(queue, candidate(other, union))
    final = np.empty(len(sizes), np.intp)
    final[list(neighbours)] = np.arange(len(neighbours))
    for a, b, union in reversed(merged):
        final[a] = final[b] = final[union]
    return final[labels]


def _touching(labels: Ints, count: int) -> list[tuple[int, int]]:
    codes = []
    for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        edge = one != other
        a, b = one[edge].astype(np.int64), other[edge]
        codes.append(np.minimum(a, b) * count + np.maximum(a, b))
    return [divmod(code, count) for code in np.unique(np.concatenate(codes)).tolist()]
