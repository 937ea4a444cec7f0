"""Search for the digital net that balanced samples use: `python -m tests.net_search` rewrites its file.

A dimension's digit at point k is the parity of `k & row`. Noise in a weight comes from digits of different
dimensions whose rows cancel, since those effects cannot be told apart. The search lowers the expected noise for two
kinds of output: of a table, whose variance halves with each finer digit, and of masks, which read only the first.
It sees no model and no data.
"""

import numpy as np
from scipy.linalg import hadamard

from irframe.values import sequences

BITS = sequences.NET_BITS
VARIANCES = np.array([0.5 ** np.arange(1, BITS + 1), np.arange(BITS) == 0])
ORDERS = np.array([1.5, 2.2])
"""How many dimensions a term of each kind of output involves, on average."""
WIDTHS = np.array([6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160])
"""Each of these numbers of dimensions should be good by itself."""
SIZES = np.array([256, 512, 640, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 8192])
"""And so should each of these numbers of points."""
STAKES = np.array(
    [np.minimum(SIZES / 1024, 1), 0.5 * (SIZES <= 2048)]
)  # masks are dear, so samples of them are small
SWEEPS = 6

POINTS = np.arange(2**BITS)
LEFT, RIGHT = hadamard(2**6, float), hadamard(2 ** (BITS - 6), float)


def walsh(values):
    return (LEFT @ values.reshape(len(LEFT), -1) @ RIGHT).ravel()


MEANS = np.array([walsh(walsh((size > POINTS) / size) ** 2) for size in SIZES]).T / len(POINTS)
"""For each size, the share of its pairs of points whose numbers differ by each pattern of bits."""


def dimension(costs):
    """The rows that cost least, the coarsest digit first, and their kernel for each kind of output."""
    rows, kernels, coarser_are_zero, span = [], 0, np.ones(len(POINTS)), np.zeros(1, int)
    for digit, variances in enumerate(VARIANCES.T):
        scores = walsh(variances @ costs * coarser_are_zero)
        size = max(2 ** (digit + 1), SIZES[0])  # independent rows keep each dimension even by itself
        scores.reshape(-1, size)[:, span % size] = np.inf
        rows.append(scores.argmin())
        span = np.append(span, span ^ rows[-1])
        ones = np.bitwise_count(POINTS & rows[-1]) & 1
        kernels = kernels + np.outer(variances, coarser_are_zero * (1 - 2.0 * ones))
        coarser_are_zero = coarser_are_zero * (1 - ones)
    return rows, kernels


def noise(products):
    """For each width, kind and size. A floor, a twentieth of a random sample's noise, stops a chase after zero."""
    return products @ MEANS - 1 + 0.05 * products[..., :1] / SIZES


def search():
    """Build the dimensions in turn. Then build each again among the others, and keep the better."""
    rows, kernels = np.zeros((WIDTHS[-1], BITS), int), np.zeros((WIDTHS[-1], len(ORDERS), len(POINTS)))
    products = np.ones((len(WIDTHS), *kernels.shape[1:]))
    for sweep in range(SWEEPS):
        for index in range(WIDTHS[-1]):
            within = index < WIDTHS
            shares = (ORDERS / WIDTHS[within, None])[..., None]
            others, before = products[within] / (1 + shares * kernels[index]), noise(products[within])
            tried, kernel = dimension((shares * others * ((STAKES / before) @ MEANS.T)).sum(axis=0))
            changed = others * (1 + shares * kernel)
            if not sweep or (np.log(noise(changed) / before) * STAKES).sum() < 0:
                rows[index], kernels[index], products[within] = tried, kernel, changed
    return rows


if __name__ == "__main__":
    header = "The rows of each dimension's generating matrix. Made by: python -m tests.net_search"
    np.savetxt(sequences.NET_FILE, search(), fmt="%4d", header=header)
