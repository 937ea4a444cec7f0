"""Finding pairs of concepts that matter only together, in what a linear fit leaves unexplained."""

import attrs
import numpy as np
from scipy.special import ndtri

from irframe import Design, Fit, Pair
from irframe_builtins.surrogates._squares import Moments

_MATERIAL = 0.25  # of the largest single weight, or of the outputs' deviation if that is larger


def find_pairs(design: Design, fit: Fit, most: int) -> tuple[Pair, ...]:
    used = fit.used
    if len(used) < 2:
        return ()
    shares = design.weights / design.weights.sum()
    centred = design.concepts.T[used].astype(float)
    centred -= (centred @ shares)[:, None]
    squares, residuals = centred * centred, (design.target - fit.held_out) * shares
    scores = (centred * residuals) @ centred.T
    variances = (squares * shares) @ squares.T + 1e-300

    deviation = np.sqrt(shares @ np.square(design.target - shares @ design.target))
    least = _MATERIAL * max(np.abs(fit.weights[used]).max(), deviation) + 1e-12 * abs(design.target[0])
    real = np.abs(scores) > least * variances
    if design.replicates:  # Bonferroni's bound, over all pairs
        real &= np.abs(scores) > -ndtri(0.05 / (len(used) * (len(used) - 1))) * np.sqrt(
            (squares * residuals**2) @ squares.T
        )
    found = np.nonzero(np.triu(real, 1))
    if not found[0].size:
        return ()
    best = np.argsort(-(scores * scores / variances)[found].astype(np.float32), kind="stable")[:most]
    first, second = used[found[0][best]], used[found[1][best]]

    concepts = design.concepts.T
    joint = np.concatenate([concepts[used], concepts[first] & concepts[second]])
    moments = Moments(attrs.evolve(design, concepts=joint.T), centred=True, ridge=0.0)
    weights = moments.solve(moments.everything()).weights[:, len(used) :]
    return tuple(
        Pair(concepts=(int(one), int(other)), weight=float(folds[0]), refits=folds[1:])
        for one, other, folds in zip(first, second, weights.T, strict=True)
        if abs(folds[0]) > least
    )
