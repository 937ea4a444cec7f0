"""Time series: how well the cause is located, against shap on the flattened window, and how often intervals hold."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.metrics import average_precision_score

import irframe

STEPS, CHANNELS, REFERENCES = 100, 8, 100


def noise(count, rng):
    """Windows of autocorrelated noise, of unit variance."""
    return lfilter([0.6], [1, -0.8], rng.normal(size=(count, STEPS + 30, CHANNELS)), axis=1)[:, 30:]


def plant(window, rng, channel, length, height):
    start = rng.integers(STEPS - length + 1)
    cause = np.zeros(window.shape, bool)
    cause[start : start + length, channel] = True
    window += height * cause
    return cause


def distract(window, rng, channels):
    """Events in channels where they do not count, so that looking at the window alone does not find the cause."""
    for length, height in ((1, 7), (20, 3)):
        plant(window, rng, rng.choice(channels), length, height)


def spike(rng):
    """An alarm on the highest value in any of three channels."""
    watched, window = rng.permutation(CHANNELS), noise(1, rng)[0]
    cause = plant(window, rng, watched[0], rng.integers(1, 4), 7)
    distract(window, rng, watched[3:])
    return lambda batch: expit(2 * (batch[:, :, watched[:3]].max(axis=(1, 2)) - 4)), window, cause


def shift(rng):
    """An alarm on the highest mean of 15 steps in either of two channels."""
    watched, window = rng.permutation(CHANNELS), noise(1, rng)[0]
    cause = plant(window, rng, watched[0], rng.integers(15, 31), 3)
    distract(window, rng, watched[2:])

    def model(batch):
        means = sliding_window_view(batch[:, :, watched[:2]], 15, axis=1).mean(axis=3)
        return expit(4 * (means.max(axis=(1, 2)) - 2))

    return model, window, cause


def lags(rng):
    """A forecast from four past values, two of which multiply."""
    window, cause = noise(1, rng)[0], np.zeros((STEPS, CHANNELS), bool)
    steps, channels = STEPS - 1 - rng.choice(60, 4, replace=False), rng.integers(CHANNELS, size=4)
    cause[steps, channels] = True
    distract(window, rng, range(CHANNELS))

    def model(batch):
        a, b, c, d = batch[:, steps, channels].T
        return a + np.tanh(b) + 0.5 * c * d

    return model, window, cause


def events(count, rng):
    """Half have a spike in channel 1 or a level shift in channel 4."""
    windows, causes = noise(count, rng), np.zeros((count, STEPS, CHANNELS), bool)
    for place, window in enumerate(windows):
        distract(window, rng, [0, 2, 3, 5, 6, 7])
        if place % 2:
            event = (1, rng.integers(1, 4), 7) if rng.random() < 0.5 else (4, rng.integers(15, 31), 3)
            causes[place] = plant(window, rng, *event)
    return windows, causes


@cache
def trained(seed):
    """A GRU that tells such windows from the others by its last state."""
    import torch

    torch.manual_seed(seed)
    rng, gru, head = np.random.default_rng(seed), torch.nn.GRU(CHANNELS, 16), torch.nn.Linear(16, 1)
    gru.bias_hh_l0.data[16:32] = 3  # it starts out remembering

    def logits(windows):
        return head(gru(torch.tensor(windows, dtype=torch.float32).transpose(0, 1))[1][0])[:, 0]

    optimiser = torch.optim.Adam([*gru.parameters(), *head.parameters()], 0.01)
    for _ in range(500):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            logits(events(64, rng)[0]), torch.arange(64.0) % 2
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    @torch.no_grad()
    def model(batch):
        return np.concatenate(
            [logits(part).sigmoid() for part in np.array_split(batch, len(batch) // 2048 + 1)]
        )

    return model


def problem(name, seed):
    """A model, a window, its planted cause, and reference windows. Seeds from 1,000 have a GRU of their own."""
    rng = np.random.default_rng([seed, list(PROBLEMS).index(name)])
    if name != "GRU":
        return *PROBLEMS[name](rng), noise(REFERENCES, rng)
    model = trained(seed // 1000)
    while True:
        windows, causes = events(2, rng)
        if model(windows)[1] > 0.5:
            return model, windows[1], causes[1], events(REFERENCES, rng)[0]


PROBLEMS = {"spike": spike, "level shift": shift, "lags": lags, "GRU": None}


def ours(**settings):
    return lambda model, window, data: irframe.explain(model, window, data, **settings).heatmap()


def theirs(references):
    """What shap.Explainer chooses for a function, with the fewest evaluations that it allows: one order, both ways."""

    def explain(model, window, data):
        import shap

        explainer = shap.PermutationExplainer(
            lambda rows: model(rows.reshape(-1, STEPS, CHANNELS)),
            data[:references].reshape(references, -1),
            seed=0,
        )
        found = explainer(window.reshape(1, -1), max_evals=2 * window.size + 1, silent=True)
        return found.values.reshape(window.shape)

    return explain


CONTENDERS = {
    "irframe": ours(),
    "shap, 100 references": theirs(100),
    "irframe, max_queries=1600": ours(max_queries=1600),
    "shap, 10 references": theirs(10),
}


def scored(explain, model, window, cause, data):
    rows = []
    heat = explain(lambda batch: rows.append(len(batch)) or model(batch), window, data)
    # As many values as the cause has are given the references': those said to push the output furthest from its mean.
    own, mean = model(window[None])[0], model(data).mean()
    leading = np.zeros(window.size, bool)
    leading[np.argsort(-heat.ravel() * np.sign(own - mean), kind="stable")[: cause.sum()]] = True
    without = model(np.where(leading.reshape(window.shape), data, window)).mean()
    return {
        "average precision": average_precision_score(cause.ravel(), np.abs(heat).ravel()),
        "share on the cause": np.abs(heat)[cause].sum() / np.abs(heat).sum(),
        "fall without the leaders": (own - without) * np.sign(own - mean),
        "model rows": sum(rows),
    }


def measure(name, seeds, contenders=CONTENDERS):
    cases = {seed: problem(name, seed) for seed in seeds}
    found = {
        (contender, seed): scored(explain, *case)
        for seed, case in cases.items()
        for contender, explain in contenders.items()
    }
    return pd.DataFrame(found).T.rename_axis(["explainer", "seed"])


def true_values(model, window, data, masks, orders):
    """Shapley values of some masks by their definition, from every reference in so many orders and their reverses."""
    rng, count = np.random.default_rng(0), len(masks)
    owners, steps = np.argmax(masks, axis=0), []
    for reference in data:
        ranks = rng.permuted(np.tile(np.arange(count), (orders, 1)), axis=1)
        ranks = np.vstack([ranks, count - 1 - ranks])
        shown = ranks[:, None, owners] < np.arange(count + 1)[:, None, None]
        outputs = model(np.where(shown, window, reference).reshape(-1, *window.shape)).reshape(len(ranks), -1)
        steps.append(np.take_along_axis(np.diff(outputs), ranks, axis=1).mean(axis=0))
    return np.mean(steps, axis=0)


def coverage(name, seeds, repeats, orders):
    """Of the intervals that have any width, the share that hold the true value."""
    stretches, totals, margins = [], [], []
    for seed in seeds:
        model, window, _, data = problem(name, seed)
        runs = [irframe.explain(model, window, data, seed=each) for each in range(repeats)]
        concepts = [effect.concept for effect in runs[0].effects]
        truth = true_values(model, window, data, [each.mask for each in concepts], orders)
        for e in runs:
            for held, effects in ((stretches, e.effects), (totals, e.details.effects)):
                for effect in effects:
                    true = truth[[(effect.concept.mask & each.mask).any() for each in concepts]].sum()
                    held += [effect.interval[0] <= true <= effect.interval[1]] * (effect.stderr > 1e-9)
            margins.append(1.96 * max(each.stderr for each in e.effects) / abs(e.effects[0].weight))
    return {
        "stretches": np.mean(stretches),
        "channels": np.mean(totals),
        "intervals": len(stretches),
        "widest margin over the largest weight": np.median(margins),
    }


def run(quick):
    """The defaults were chosen on seeds under 1,000."""
    names, seeds = (["spike"], range(1000, 1002)) if quick else (list(PROBLEMS), range(1000, 1020))
    scores = pd.concat({name: measure(name, seeds) for name in names}, names=["problem"])
    yield scores.groupby(["problem", "explainer"], sort=False).mean()
    precision = scores["average precision"].unstack("explainer")
    leads = {ours: precision[ours] - precision[shap] for ours, shap in np.reshape(list(CONTENDERS), (-1, 2))}
    yield pd.DataFrame(leads).groupby("problem").agg(["mean", "sem"]).rename_axis("lead in average precision")
    sizes = (2, 2) if quick else (10, 64)
    yield pd.DataFrame({name: coverage(name, seeds[:8], *sizes) for name in names}).T.rename_axis("coverage")
