"""Sokol & Flach, Appendix C and Figure 6: what least-squares weights are made of. Every size is the same."""

import numpy as np
from _common import Script

from irframe import audit

CELLS, MEANS = [[1, 1], [1, 0], [0, 1], [0, 0]], [0.9, 0.6, 0.4, 0.2]

script = Script(__doc__)
print(script.audit("coefficients", audit.decompose, CELLS, MEANS, [4, 4, 8, 8]))

print("\nWithout an intercept, Figures 5a and 5b have the same proportions, and so the same weights:")
for counts in ([4, 4, 8, 8], [5, 5, 10, 4]):
    print(counts, np.round(audit.decompose(CELLS, MEANS, counts, intercept=False).weights, 4))

print("\nWith one, the mean of the cell (0, 0) moves the slopes too:")
for mean in (0.2, 0.7):
    print(mean, np.round(audit.decompose(CELLS, [*MEANS[:3], mean], [4, 4, 8, 8]).weights, 4))

print("\nFigure 6: three bins on each of two features.")
rows = np.random.default_rng(0).uniform(0, 3, (1000, 2))
settings = {"discretiser": "given:edges={x0=[1,2],x1=[1,2]}", "sampler": "marginal", "samples": 1000}
print(audit.coefficients(lambda batch: batch[:, 1] - batch[:, 0], [0.5, 2.5], rows, **settings))
