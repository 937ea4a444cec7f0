"""From each spec's scores on each instance, to paired intervals and a preference."""

from collections import Counter
from itertools import combinations
from typing import Any

import pandas as pd

from irframe.audit._intervals import differences, interval, summarise
from irframe.audit._result import Audit
from irframe.composition.spec import Spec
from irframe.errors import listed

_OUT, _IN = "out-of-sample", "in-sample"
# Each measure's kind, and whether higher or lower is better.
_MEASURES = {
    "fresh_r2": (_OUT, "higher"),
    "insertion": (_OUT, "higher"),
    "deletion": (_OUT, "lower"),
    "ranking": (_OUT, "higher"),
    "agreement": ("reruns", "higher"),
    "hit_gL": (_IN, "lower"),
    "fidelity_gL": (_IN, "higher"),
    "hit_gD": (_IN, "higher"),
    "fidelity_gD": (_IN, "higher"),
    "K": (_IN, ""),
    "concepts": ("cost", "lower"),
    "queries": ("cost", "lower"),
    "seconds": ("cost", "lower"),
}
_DECIDING = ("fresh_r2", "ranking")
_LEAST = 6  # instances: fewer would all fall the same way by chance more often than 1 time in 20


def judge(details: dict[str, pd.DataFrame], specs: dict[str, Spec], fills: list[Any]) -> Audit:
    """`details["instances"]` has a row of measures for each instance and spec."""
    scores, names = details["instances"], list(specs)
    measures = [name for stem in _MEASURES for name in scores if str(name).partition(" ")[0] == stem]
    long = scores.melt(["instance", "spec"], measures, "measure", "mean").dropna()
    long["difference"] = differences(long, "mean", "spec", names[0], ["instance", "measure"])
    table = summarise(long, ["measure", "spec"], ["mean", "difference"])
    sources = table[~table["measure"].isin(_MEASURES)].reset_index(drop=True)
    table = table[table["measure"].isin(_MEASURES)].reset_index(drop=True)
    table.insert(0, "kind", [_MEASURES[name][0] for name in table["measure"]])
    table.insert(2, "better", [_MEASURES[name][1] for name in table["measure"]])

    wide = scores.pivot(index="instance", columns="spec")
    wins, steadier = _wins(wide, names, _DECIDING), _wins(wide, names, ("agreement",))
    points, steadiness, queries = _net(wins), _net(steadier), wide["queries"].mean()
    ranked = sorted(names, key=lambda name: (-points[name], -steadiness[name], queries[name]))
    best, second = ranked[:2]
    leads = _net([win for win in wins if best in win[:2]])
    unbeaten = [name for name in ranked[1:] if leads[name] >= 0]
    if points[best] > points[second]:
        doubt = f", though these instances do not put it ahead of {listed(unbeaten)}" if unbeaten else ""
        reason = f"It wins most on the out-of-sample measures{doubt}."
    else:
        level = f"The out-of-sample measures do not put it ahead of {second}"
        if steadiness[best] > steadiness[second]:
            reason = f"{level}, but its reruns agree more."
        else:
            reason = (
                f"{level}, but it needs {'fewer' if queries[best] < queries[second] else 'no more'} queries."
            )

    fill = listed(fills) if fills else "values from other rows of the data"
    notes = [
        f"difference: from {names[0]}, on the same instances. Intervals are 95%, over instances.",
        "fresh_r2: on the same new points for all, drawn equally from each one's sampler. ranking: insertion minus "
        f"deletion, the areas under those curves. What is hidden gets a fill that no spec uses: {fill}.",
        "In-sample measures are Rasouli & Yu's. Each spec has its own points there, so they decide nothing.",
        ""
        if len(wide) >= _LEAST
        else f"\nIt takes at least {_LEAST} instances for one spec to beat another.",
        *(f"{winner} beats {loser} on {measure}." for winner, loser, measure in wins + steadier),
        f"Prefer {best}. {reason}",
    ]
    return Audit(
        kind="compare",
        title=f"{len(names)} specs on {len(wide):,} instances",
        tables={"summary": table},
        details=details | {"sources": sources},
        values={"preferred": best, "clear": not unbeaten},
        notes=notes,
        spec=specs[best],
    )


def _wins(wide: pd.DataFrame, names: list[str], measures: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Each winner, loser and measure whose paired interval leaves out zero, with 5% shared among all the tests."""
    tests = [(pair, measure) for measure in measures for pair in combinations(names, 2)]
    wins = []
    for (one, other), measure in tests:
        paired = (wide[measure, one] - wide[measure, other]).dropna()
        _, low, high = interval(paired, 0.05 / len(tests))
        rounding = 1e-9 * wide[measure].abs().max(axis=None)
        if len(paired) >= _LEAST and (low > rounding or high < -rounding):
            wins.append((one, other, measure) if low > 0 else (other, one, measure))
    return wins


def _net(wins: list[tuple[str, str, str]]) -> Counter[str]:
    net = Counter(winner for winner, _, _ in wins)
    net.subtract(loser for _, loser, _ in wins)
    return net
