"""A figure for each kind of audit, drawn from its tables alone."""

import math
from collections.abc import Iterable
from itertools import cycle
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text

from irframe.report.style import FAINT, INK, LOWERS, MUTED, PALETTE, RAISES, drawable, lettering, tidy

_SIGNED = LinearSegmentedColormap.from_list("signed", [LOWERS, "white", RAISES])
_LINES = 6


class Audit(Protocol):
    """What a plot reads of an audit's result."""

    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def tables(self) -> dict[str, pd.DataFrame]: ...
    @property
    def details(self) -> dict[str, pd.DataFrame]: ...


def plot(audit: Audit) -> Figure:
    figure = Figure(layout="constrained")
    _PLOTS[audit.kind](audit, figure)
    figure.suptitle(audit.title, color=INK, fontsize=11)
    for text in figure.findobj(Text):  # so that no name in any of them is read as mathematics
        text.set(**lettering(text.get_text()))
    return figure


def _occlusion(audit: Audit, figure: Figure) -> None:
    curves = audit.details["curves"]
    panels = _panels(figure, curves["segmenter"].unique(), 3, sharex=True, sharey=True, spare=1.6)
    for segmenter, ax in panels.items():
        lines = curves[curves["segmenter"] == segmenter].groupby("occluder", sort=False)
        for place, ((name, line), style) in enumerate(zip(lines, _styles(), strict=False)):
            ax.plot(line["hidden"], line["mse"], label=_short(name), linewidth=1.2 if place else 2.4, **style)
            if not place:
                ax.fill_between(
                    line["hidden"], line["mse_low"], line["mse_high"], color=style["color"], alpha=0.15, lw=0
                )
    ax.set_ylim(bottom=0)
    _label(figure, "share of the segments hidden", "mean squared change in the output")


def _purity(audit: Audit, figure: Figure) -> None:
    table = audit.tables["summary"]
    family = table["discretiser"].where(table["leaves"].isna(), table["discretiser"].str.partition(":")[0])
    for scope, ax in _panels(figure, table["scope"].unique(), 2, spare=1.6).items():
        for (name, part), colour in zip(
            table[table["scope"] == scope].groupby(family, sort=False), cycle(PALETTE)
        ):
            part = part.sort_values("cells")
            for column, line, label in (("impurity", "-", ""), ("held_out", "--", ", held out")):
                if part[column].notna().any():
                    marker = "o" if len(part) == 1 else ""
                    style: dict[str, Any] = {"color": colour, "label": _short(name) + label, "clip_on": False}
                    ax.plot(part["cells"], part[column], line + marker, **style)
                    if len(part) == 1:
                        ax.axhline(part[column].item(), color=colour, linestyle=line, linewidth=0.8)
            ax.errorbar(
                part["cells"],
                part["impurity"],
                part["deviation"].fillna(0),
                fmt="none",
                ecolor=colour,
                alpha=0.5,
            )
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set_ylim(bottom=0)
    _label(figure, "cells used", "impurity (lower is purer)")


def _coefficients(audit: Audit, figure: Figure) -> None:
    shifts, terms = audit.details["shifts"], audit.tables["weights"]
    shifts = shifts.assign(term=np.resize(terms["term"].to_numpy(), len(shifts)))
    shown = terms[terms["term"] != "z0"].head(_LINES)
    panels = _panels(figure, shifts["cell"].unique()[:4], 2, sharey=True, spare=2.2)
    for cell, ax in panels.items():
        ax.set_title(f"cell {cell if len(cell) <= 24 else cell[:24] + '...'}", fontsize=9)
        own = shifts[shifts["cell"] == cell]
        for term, label, style in zip(shown["term"], shown["concept"], _styles(), strict=False):
            line = own[own["term"] == term]
            ax.plot(line["share"], line["weight"], label=_short(label), **style)
        ax.axvline(own.loc[own["factor"] == 1, "share"].iloc[0], color=MUTED, linestyle=":", linewidth=1)
    _label(figure, "the cell's share of the sample (dotted: as drawn)", "weight")


def _neighbourhood(audit: Audit, figure: Figure) -> None:
    projection = audit.details["projection"]
    own, points = projection.iloc[0], projection.iloc[1:]
    panels = _panels(figure, points["sampler"].unique(), 3, sharex=True, sharey=True, spare=0.8)
    low, high = projection["output"].min(), projection["output"].max()
    for name, ax in panels.items():
        part = points[points["sampler"] == name]
        dots = ax.scatter(
            part["first"], part["second"], 6, part["output"], vmin=low, vmax=high, cmap="cividis", lw=0
        )
        ax.plot(own["first"], own["second"], "*", color=LOWERS, markersize=14, markeredgecolor="white")
    bar = figure.colorbar(dots, ax=list(panels.values()))
    bar.set_label("the model's output", fontsize=9, color=MUTED)
    bar.ax.tick_params(labelsize=8, colors=MUTED)
    _label(figure, "first principal axis (star: the first instance)", "second")


def _compare(audit: Audit, figure: Figure) -> None:
    table, curves = audit.tables["summary"], audit.details["curves"]
    table = table[
        table["measure"].isin(["fresh_r2", "ranking", "agreement", "hit_gL", "fidelity_gL", "queries"])
    ]
    names = curves["spec"].unique().tolist()
    colours = dict(zip(names, cycle(PALETTE)))
    panels = _panels(
        figure, [*table["measure"].unique(), "deletion", "insertion"], 4, spare=1.2, size=(2.3, 2.0)
    )
    for measure, part in table.groupby("measure", sort=False):
        ax, first = panels[measure], part.iloc[0]
        ax.set_title(f"{measure} ({first['kind']})\n{first['better']} is better", fontsize=9)
        ax.axvline(first["mean"], color=colours[first["spec"]], linewidth=1)
        for row in part.fillna(0).to_dict("records"):
            half, place = (row["difference_high"] - row["difference_low"]) / 2, names.index(row["spec"])
            ax.errorbar(row["mean"], -place, xerr=half, fmt="o", color=colours[row["spec"]])
        ax.set(yticks=[], ylim=(0.5 - len(names), 0.5))
        ax.locator_params(axis="x", nbins=4)
    for name, line in curves.groupby("spec", sort=False):
        for kind in ("deletion", "insertion"):
            panels[kind].plot(line["share"], line[kind], color=colours[name], label=_short(name))
    _label(figure, f"bars: paired 95% intervals of the difference from {_short(names[0])}", "")


def _robustness(audit: Audit, figure: Figure) -> None:
    frame, findings = audit.details["changes"], audit.tables["summary"]["finding"]
    ax = figure.subplots()
    if frame.empty:
        ax.set_axis_off()
        return
    changes = frame["change"].unique()
    figure.set_size_inches(max(6, 3 + 0.75 * len(changes)), 2.2 + 0.4 * len(findings))
    sizes, survives = (frame[name].to_numpy().reshape(len(changes), -1).T for name in ("size", "survives"))
    ax.imshow(sizes, cmap=_SIGNED, vmin=-1.5, vmax=1.5, aspect="auto")
    for (row, column), size in np.ndenumerate(sizes):
        mark = f"{size:+.2f}" + ("" if survives[row, column] else "\nlost")
        ax.text(column, row, mark, ha="center", va="center", fontsize=8, color=INK)
    ax.set_xticks(range(len(changes)), list(map(_short, changes)), rotation=30, ha="right", fontsize=8)
    ax.set_yticks(range(len(findings)), list(map(_short, findings)), fontsize=8)
    ax.set_title("size relative to each explanation's largest effect", fontsize=9, color=MUTED)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _panels(
    figure: Figure,
    titles: Iterable[Any],
    across: int,
    spare: float,
    size: tuple[float, float] = (2.7, 2.3),
    **shared: Any,
) -> dict[Any, Axes]:
    """A titled axes for each title. `spare` is the width in inches for a legend."""
    titles = list(titles)
    columns = min(across, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure.set_size_inches(size[0] * max(columns, 1.6) + spare, size[1] * rows + 0.7)
    axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()
    for ax in axes[len(titles) :]:
        ax.remove()
    for title, ax in zip(titles, axes, strict=False):
        tidy(ax)
        ax.grid(color=FAINT, linewidth=0.6)
        ax.tick_params(axis="y", colors=MUTED, labelsize=8)
        ax.set_title(_short(title), fontsize=9)
    return dict(zip(titles, axes, strict=False))


def _label(figure: Figure, across: str, up: str) -> None:
    """Name the axes, and give the figure one legend for all the lines that have a label."""
    figure.supxlabel(across, fontsize=9, color=MUTED)
    figure.supylabel(up, fontsize=9, color=MUTED)
    lines = [line for ax in figure.axes for line in ax.lines]
    named = {str(line.get_label()): line for line in lines if not str(line.get_label()).startswith("_")}
    if named:
        figure.legend(named.values(), named, loc="outside right center", frameon=False, fontsize=8)


def _styles() -> Iterable[dict[str, Any]]:
    return cycle({"color": colour, "linestyle": line} for line in ("-", "--", ":") for colour in PALETTE)


def _short(name: object) -> str:
    """A name that fits. matplotlib would leave one that starts with an underscore out of the legend."""
    text = " " * str(name).startswith("_") + str(name)
    return drawable(text if len(text) <= 40 else text[:39] + "…")


_PLOTS = {
    "occlusion": _occlusion,
    "purity": _purity,
    "coefficients": _coefficients,
    "neighbourhood": _neighbourhood,
    "compare": _compare,
    "robustness": _robustness,
}
