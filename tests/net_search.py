"""Search for the digital net that balanced samples use: `python -m tests.net_search` rewrites its file.

A dimension's digit at point k is the parity of `k & row`. Noise in a weight comes from digits of different
dimensions whose rows cancel, since those effects cannot be told apart. The search lowers the expected noise
under a random digital shift, for outputs whose variance halves with each finer digit,
and of which each term involves `ORDER` dimensions on average. It sees no model and no data.
"""

import numpy as np
from scipy.linalg import hadamard

from irframe.values import sequences

BITS = sequences.NET_BITS
ORDER = 1.5
WIDTHS = np.array([6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160])
"""Each of these numbers of dimensions should be good by itself."""
SIZES = np.array([256, 512, 640, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 8192])
"""And so should each of these numbers of points."""
STAKES = np.minimum(SIZES / 1024, 1)  # a small net can do little
SWEEPS = 5

POINTS = np.arange(2**BITS)
LEFT, RIGHT = hadamard(2**6, float), hadamard(2 ** (BITS - 6), float)


def walsh(values):
    return (LEFT @ values.reshape(len(LEFT), -1) @ RIGHT).ravel()


MEANS = np.array([walsh(walsh((size > POINTS) / size) ** 2) for size in SIZES]).T / len(POINTS)
"""For each size, the share of its pairs of points whose numbers differ by each pattern of bits."""


def dimension(costs):
    """The rows that cost least, the coarsest digit first, and their kernel."""
    rows, kernel, coarser_are_zero, span = [], 0, np.ones(len(POINTS)), np.zeros(1, int)
    for digit in range(BITS):
        scores = walsh(costs * coarser_are_zero)
        size = max(2 ** (digit + 1), SIZES[0])  # independent rows keep each dimension even by itself
        scores.reshape(-1, size)[:, span % size] = np.inf
        rows.append(scores.argmin())
        span = np.append(span, span ^ rows[-1])
        ones = np.bitwise_count(POINTS & rows[-1]) & 1
        kernel = kernel + coarser_are_zero * (1 - 2.0 * ones) / 2 ** (digit + 1)
        coarser_are_zero = coarser_are_zero * (1 - ones)
    return rows, kernel


def search():
    """Build the dimensions in turn. Then build each again among the others, and keep the better."""
    rows, kernels = np.zeros((WIDTHS[-1], BITS), int), np.zeros((WIDTHS[-1], len(POINTS)))
    products = np.ones((len(WIDTHS), len(POINTS)))
    for sweep in range(SWEEPS):
        for index in range(WIDTHS[-1]):
            within = index < WIDTHS
            shares = ORDER / WIDTHS[within, None]
            others = products[within] / (1 + shares * kernels[index])
            noise = products[within] @ MEANS - 1 + (0 if sweep else 0.1 * others[:, :1] * MEANS[0])
            tried, kernel = dimension((shares * others * ((STAKES / noise) @ MEANS.T)).sum(axis=0))
            changed = others * (1 + shares * kernel)
            if not sweep or (np.log((changed @ MEANS - 1) / noise) @ STAKES).sum() < 0:
                rows[index], kernels[index], products[within] = tried, kernel, changed
    return rows


if __name__ == "__main__":
    header = "The rows of each dimension's generating matrix. Made by: python -m tests.net_search"
    np.savetxt(sequences.NET_FILE, search(), fmt="%4d", header=header)
