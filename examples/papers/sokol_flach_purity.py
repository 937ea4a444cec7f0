"""Sokol & Flach, Figure 8: the purity of quartile cells and of trees' leaves, on four tables."""

from _common import Script
from sklearn import datasets

from irframe import audit

script = Script(__doc__)
TABLES = {
    "wine": (datasets.load_wine(return_X_y=True), "gini", 16),
    "cancer": (datasets.load_breast_cancer(return_X_y=True), "gini", 32),
    "housing": (script.table("housing"), "mse", 128),
    "diabetes": (datasets.load_diabetes(return_X_y=True), "mse", 256),
}
for name, (table, loss, widest) in TABLES.items():
    if table is None:
        continue
    every = range(2, widest + 1)
    size = script.pick(
        quick={"leaves": [2, 8], "instances": 5},
        docs={"leaves": [2, 4, 8, 16, 32]},
        full={"leaves": range(2, 65, 2)},
    )
    both = {"loss": loss, "scope": ["global", "local"], **size}
    print(f"{name}: {script.audit(f'purity-{name}', audit.purity, *table, **both)}\n")
    widths = script.pick(quick=[4, 8], docs=every, full=every)
    sweep = script.audit(f"widths-{name}", audit.purity, *table, loss=loss, leaves=widths)
    print("Narrowest tree as pure as the quartiles:", sweep.as_pure.get("global", "none of these"), "\n")
    print(script.audit(f"held-out-{name}", audit.purity, *table, loss=loss, leaves=[4, 8, 16], folds=5), "\n")
