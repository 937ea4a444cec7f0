"""Many explanations at once: which concepts drive the set, and a table of all their effects."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import attrs
import pandas as pd

from irframe.errors import InputError, brief
from irframe.modalities.table.records import Conditions, title
from irframe.report import export, ranking, waterfall, wording
from irframe.report.safety import printable
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure
from irframe.results.parts import Effect, Threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from irframe.composition.spec import Spec

_EFFECTS: dict[str, Any] = {
    "instance": int,
    "target": object,
    "prediction": float,
    "decision": object,
    "r2": float,
    "rank": int,
    "concept": object,
    "label": object,
    "value": object,
    "weight": float,
    "stderr": float,
    "low": float,
    "high": float,
    "reason": bool,
}


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Summary:
    effects: pd.DataFrame
    """A row for each effect. `instance` is the explanation's place in what was given, from 0."""
    fits: list[float]
    """Each explanation's r2."""
    warned: int
    """How many explanations have a warning."""
    failures: dict[int, Failure]
    held: list[str]
    """What any of the explanations held fixed."""
    threshold: Threshold | None
    """The cut-off, if all the explanations share one."""
    modality: str | None
    spec: "Spec | None"
    """The spec, if all the explanations share one."""

    def to_frame(self, *, long: bool = False) -> pd.DataFrame:
        """A row for each concept, the most important first, or with `long` a row for each effect."""
        if long:
            return self.effects.copy()
        reasons = self.effects[self.effects["reason"]]
        sizes = reasons["weight"].abs().groupby([reasons["concept"], reasons["instance"]], sort=False).sum()
        leaders = reasons.drop_duplicates("instance")["concept"].value_counts()
        frame = pd.DataFrame(
            {
                "importance": sizes.groupby("concept", sort=False).sum() / len(self.fits),
                "explanations": sizes.groupby("concept", sort=False).size(),
            }
        )
        frame["leads"] = leaders.reindex(frame.index, fill_value=0)
        # A sign means something only for one condition and one target, so those are kept together.
        alike = reasons.groupby(
            ["concept", "label", "target", reasons["weight"] > 0], sort=False, dropna=False
        )
        usual = reasons.assign(
            times=alike["weight"].transform("size"), weight=alike["weight"].transform("mean")
        )
        usual = usual.sort_values("times", ascending=False, kind="stable").drop_duplicates("concept")
        frame = frame.join(usual.set_index("concept")[["label", "target", "weight"]].add_prefix("usual_"))
        return frame.sort_values("importance", ascending=False, kind="stable").reset_index()

    def to_csv(self, path: str | os.PathLike[str] | None = None, *, long: bool = False) -> str:
        """`to_frame` as CSV, whose cells a spreadsheet will not run as formulas."""
        return export.to_csv(self.to_frame(long=long), path)

    def to_html(self) -> str:
        """One self-contained page."""
        return ranking.html(self, whole=True)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the leading concepts, on `ax` or on a new figure."""
        return ranking.plot(self, ax)

    def _repr_html_(self) -> str:
        return ranking.html(self, whole=False)

    def __str__(self) -> str:
        return ranking.as_text(self)

    def __repr__(self) -> str:
        return f"<Summary: {len(self.fits):,} explained, {len(self.failures):,} failed>"


def summarise(explanations: Iterable[Explanation | Failure]) -> Summary:
    """Read explanations once, keeping only their effects, so that a long stream of images fits in memory."""
    if not isinstance(explanations, Iterable):
        raise InputError(
            f"summarise() takes a list or a stream of explanations, not {brief(explanations, 80)}."
        )
    rows: list[tuple[Any, ...]] = []
    fits: list[float] = []
    failures: dict[int, Failure] = {}
    held: dict[str, None] = {}
    thresholds: set[Threshold | None] = set()
    warned, modality, spec = 0, None, None
    for place, each in enumerate(explanations):
        if isinstance(each, Failure):
            failures[place] = each
            continue
        if not isinstance(each, Explanation):
            raise InputError(
                f"Item {place} is {brief(each, 80)}, and summarise() takes only explanations and failures."
            )
        if modality not in (None, each.modality):
            raise InputError(
                f"Item {place} explains {each.modality} and those before it {modality}. Summarise them apart."
            )
        modality, spec = each.modality, each.spec if not fits or each.spec == spec else None
        fits.append(each.fidelity.r2)
        held |= dict.fromkeys(each.held)
        thresholds.add(each.threshold)
        warned += bool(each.warnings)
        target, decision = (
            printable(it) if isinstance(it, str) else it for it in (each.target, each.decision)
        )
        reasons = {id(effect) for effect in wording.reasons(each)}
        for rank, effect in enumerate(each.effects, 1):
            about = (
                printable(_concept(each, effect)),
                printable(effect.label),
                waterfall.own_value(each, effect),
            )
            sizes = (effect.weight, effect.stderr, *effect.interval, id(effect) in reasons)
            rows.append((place, target, each.prediction, decision, each.fidelity.r2, rank, *about, *sizes))
    effects = pd.DataFrame(rows, columns=list(_EFFECTS), dtype=object).astype(_EFFECTS)
    return Summary(
        effects=effects,
        fits=fits,
        warned=warned,
        failures=failures,
        held=list(held),
        threshold=thresholds.pop() if len(thresholds) == 1 else None,
        modality=modality,
        spec=spec,
    )


def _concept(explanation: Explanation, effect: Effect) -> str:
    """What an effect has in common with those of other instances: its columns, its word, or its part of the frame."""
    if isinstance(effect.concept, Conditions):
        return " & ".join(sorted(map(title, effect.concept.columns)))
    if explanation.modality == "image":
        return effect.label.rpartition("(")[2].rstrip(")")
    return effect.label.lower()
