"""Rasouli & Yu, Tables 1 and 2 and Figure 1: LIME against S-LIME, on four tables and two models."""

import pandas as pd
from _common import Script, black_boxes
from matplotlib.figure import Figure

from irframe import audit

SETS = ["adult", "german", "recidivism", "wine-red"]
SETTINGS = {"specs": ["lime", "slime"], "sizes": [2, 3, 4, 5], "fresh": 500}
SETTINGS |= {"samples": 1000, "top": 5, "surrogate": "ols:ridge=1,pairs=0"}
PAPER = ["hit_gD", "hit_gL", "fidelity_gD", "fidelity_gL"]
KEYS = ["model", "data", "spec"]

script, scores, fives = Script(__doc__), [], []
for name, kind, split, model, train, rows in black_boxes(
    script, ["german"] if script.size == "quick" else SETS
):
    result = script.audit(
        f"compare-{name}-{kind}-{split}", audit.compare, model, rows, train, seed=split, **SETTINGS
    )
    print(f"{name}, {kind}, split {split}: {result}\n")
    scores.append(result.to_frame("instances").assign(model=kind, data=name))
    fives.append(result.to_frame("sizes").query("K == 5").assign(model=kind, data=name))

if scores:
    means = pd.concat(scores).groupby(KEYS).mean()
    print("In-sample, at each instance's best K", means[[*PAPER, "K"]].round(3), sep="\n")
    print("In-sample, at K = 5", pd.concat(fives).groupby(KEYS)[PAPER].mean().round(3), sep="\n")
    figure = Figure((8, 3), layout="constrained")
    for ax, measure in zip(figure.subplots(1, 2, sharey=True), ("K", "seconds"), strict=True):
        means[measure].unstack().plot.barh(ax=ax, title=measure, legend=False, ylabel="")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    script.figure("size-and-time", figure)
