"""A summary's weights as points: a beeswarm of the leading concepts, and one column's weights by its value."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from irframe.api.arrays import Floats
from irframe.report import wording
from irframe.report.safety import name
from irframe.report.sheet import Plot, root_of
from irframe.report.style import FAINT, INK, MUTED, NEUTRAL, PALETTE, drawable, lettering, tidy

_CONCEPTS, _CATEGORIES, _POINTS = 15, 12, 2000
_BY_VALUE = colormaps["viridis"]  # blue and orange already mean up and down


class Caption(NamedTuple):
    output: str
    """What the weights are measured in."""
    shown: int
    given: int

    @property
    def title(self) -> str:
        whole = wording.count(self.given, "case")
        cases = (
            whole if self.shown == self.given else f"the {self.shown:,} of {whole} that explain this class"
        )
        return f"A dot for each of {cases}"


def beeswarm(
    effects: pd.DataFrame, concepts: Sequence[str], noun: str, caption: Caption, ax: Axes | None
) -> Figure:
    """`concepts` are in order of importance."""
    shown, groups = concepts[:_CONCEPTS], effects.groupby("concept")
    ax = _axes(ax, 1.5 + 0.36 * len(shown))
    coloured = False
    for place, concept in enumerate(shown):
        points = _thinned(groups.get_group(concept))
        ranks = _amounts(points).rank()
        shares = ((ranks - ranks.min()) / (ranks.max() - ranks.min())).to_numpy(float)
        colours = _BY_VALUE.with_extremes(bad=NEUTRAL)(shares)
        weights, coloured = points["weight"].to_numpy(), coloured or bool(np.isfinite(shares).any())
        ax.scatter(weights, place + _swarm(weights), s=11, c=colours, linewidths=0, alpha=0.85, zorder=2)
    labels = [drawable(name(concept, 40)) for concept in shown]
    ax.set_yticks(range(len(shown)), labels, fontsize=9, color=INK, **lettering(*labels))
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.axvline(0, color=MUTED, linewidth=0.8, zorder=1)
    rest = f", in the {len(shown)} leading {noun}s of {len(concepts):,}" * (len(concepts) > len(shown))
    _label(ax, caption.title + rest, f"effect on the {caption.output}", "")
    if coloured:
        key = ax.inset_axes((1.02, 0.1, 0.018, 0.8))
        bar = ax.figure.colorbar(ScalarMappable(Normalize(0, 1), _BY_VALUE), cax=key)
        bar.set_ticks([0, 1], labels=["low", "high"], fontsize=8, color=MUTED)
        bar.set_label("value (grey: a category, or missing)", fontsize=8, color=MUTED, labelpad=-12)
        key.set_frame_on(False)
        key.tick_params(length=0)
    return root_of(ax)


def dependence(effects: pd.DataFrame, concept: str, caption: Caption, ax: Axes | None) -> Figure:
    """`effects` are those of one column."""
    ax, points, across = _axes(ax, 4.2), _thinned(effects), name(concept, 80)
    style: dict[str, Any] = {"s": 14, "color": PALETTE[2], "linewidths": 0, "alpha": 0.7, "zorder": 2}
    if (amounts := _amounts(points)).isna().all():
        _by_category(ax, points, style)
    else:
        if amounts.dtype.kind == "m":
            amounts, across = amounts.dt.total_seconds() / 86_400, f"{across}, in days"
        known = amounts.notna()
        ax.scatter(amounts[known], points["weight"][known], **style)
        if amounts.dtype.kind == "M":
            ax.tick_params(axis="x", labelrotation=30)
        if not known.all():
            left, right = ax.get_xlim()
            gaps = np.full((~known).sum(), left - 0.03 * (right - left))
            ax.scatter(gaps, points["weight"][~known], s=16, color=MUTED, marker="x", linewidths=0.7)
            ax.update_datalim([(gaps[0], 0)])
            across += " (crosses: missing or infinite)"
    ax.axhline(0, color=MUTED, linewidth=0.8, zorder=1)
    _label(ax, caption.title, across, f"effect on the {caption.output}")
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    ax.tick_params(axis="y", colors=MUTED, labelsize=8)
    return root_of(ax)


def _by_category(ax: Axes, points: pd.DataFrame, style: dict[str, Any]) -> None:
    """The commonest categories, in the order of their mean weights, and then all the others as one."""
    common = points["value"].isin(points["value"].value_counts().index[:_CATEGORIES])
    groups = [(str(value), each) for value, each in points[common].groupby("value")["weight"]]
    groups.sort(key=lambda group: group[1].mean())
    groups += [("(all others)", points["weight"][~common])] * (not common.all())
    for place, (_, weights) in enumerate(groups):
        ax.scatter(place + _swarm(weights.to_numpy()), weights, **style)
    labels = [drawable(name(value, 30)) for value, _ in groups]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(labels) * max(map(len, labels)) > 80
    ax.set_xticks(range(len(labels)), labels, **(slant if crowded else {}), **lettering(*labels))
    ax.set_xlim(-0.6, len(labels) - 0.4)


def _axes(ax: Axes | None, height: float) -> Axes:
    if ax is not None:
        root_of(ax)  # which refuses what is no axes
    return ax or Plot(figsize=(7.8, height), dpi=110, facecolor="white", layout="constrained").subplots()


def _label(ax: Axes, title: str, across: str, up: str) -> None:
    tidy(ax)
    title, across, up = map(drawable, (title, across, up))
    ax.set_title(title, fontsize=10, color=INK, loc="left", **lettering(title))
    ax.set_xlabel(across, fontsize=9, color=INK, **lettering(across))
    ax.set_ylabel(up, fontsize=9, color=INK, **lettering(up))


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    """No more points than can be told apart, with the extremes among them."""
    if len(points) <= _POINTS:
        return points
    places = np.linspace(0, len(points) - 1, _POINTS).round().astype(int)
    return points.sort_values("weight", kind="stable").iloc[places]


def _amounts(points: pd.DataFrame) -> "pd.Series[Any]":
    amounts = points["amount"]
    first = next(iter(amounts.dropna()), None)
    if hasattr(first, "year"):
        return pd.to_datetime(
            amounts.map(lambda day: pd.Timestamp(day).tz_localize(None), na_action="ignore")
        )
    if hasattr(first, "days"):
        return pd.to_timedelta(amounts)
    return amounts.astype(float).replace([np.inf, -np.inf], np.nan)


def _swarm(weights: Floats) -> Floats:
    """Offsets within ±0.38 that stack close weights on alternate sides, so that a swarm is widest where most are."""
    bins = np.floor(60 * (weights - weights.min()) / (np.ptp(weights) or 1))
    layers = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets: Floats = np.ceil(layers / 2) * (-1.0) ** layers
    return offsets * min(0.09, 0.38 / max(1.0, np.abs(offsets).max()))
