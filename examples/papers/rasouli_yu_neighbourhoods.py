"""Rasouli & Yu, Table 3 and Figures 2 and 3: what S-LIME changes in LIME's sample, and one row explained by both."""

from _common import Script, black_boxes
from matplotlib.figure import Figure

import irframe

script = Script(__doc__)
for name, kind, split, model, train, rows in black_boxes(script, ["adult", "german", "recidivism"]):
    if name == "recidivism":  # Figure 2 shows one row's neighbourhoods
        rows = rows[:1]
    label, samplers = f"neighbourhood-{name}-{kind}-{split}", ["marginal", "slime"]
    result = script.audit(
        label, irframe.audit.neighbourhood, model, rows, train, samplers=samplers, seed=split
    )
    print(f"{name}, {kind}, split {split}: {result}\n")

    if (name, kind, split) == ("adult", "forest", 0):
        figure = Figure((9, 7), layout="constrained")
        for ax, preset in zip(figure.subplots(2), ("lime", "slime"), strict=True):
            settings = {"spec": preset, "samples": 1000, "top": 5, "surrogate": "ols:ridge=1,pairs=0"}
            explanation = irframe.explain(model, rows.iloc[0], train, **settings)
            print(f"{preset}: {explanation}\n")
            explanation.plot(ax)
        script.figure("explanations", figure)
