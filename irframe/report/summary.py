"""Many explanations at once: which concepts drive the set, and a table of all their effects."""

import os
from collections.abc import Iterable
from statistics import median
from typing import TYPE_CHECKING, Any

import attrs
import pandas as pd

from irframe.errors import InputError, brief, joined
from irframe.report import export, ranking, wording
from irframe.report.ranking import Rank, Ranking
from irframe.report.safety import name, printable, quoted
from irframe.report.view import view_class, view_of
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure
from irframe.results.parts import Threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from irframe.composition.spec import Spec

_MOST = 15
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
        return ranking.html(_ranking(self), self.spec, whole=True)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the leading concepts, on `ax` or on a new figure."""
        return ranking.plot(_ranking(self), ax)

    def _repr_html_(self) -> str:
        return ranking.html(_ranking(self), self.spec, whole=False)

    def __str__(self) -> str:
        return ranking.as_text(_ranking(self))

    def __repr__(self) -> str:
        return f"<Summary: {len(self.fits):,} explained, {len(self.failures):,} failed>"


def _ranking(summary: Summary) -> Ranking:
    frame, total, view = summary.to_frame(), len(summary.fits), view_class(summary.modality)
    noun = view.topics
    records = frame.head(_MOST).to_dict("records")
    largest = records[0]["importance"] if records else 0
    write, ranks = wording.numerals(largest), []
    for row in records:
        label = quoted(row["usual_label"], 80) + " " if view.valued else ""
        target = "the output" if row["usual_target"] is None else quoted(row["usual_target"], 40)
        usual = f"{label}{'raises' if row['usual_weight'] > 0 else 'lowers'} {target}"
        length, among = row["importance"] / (largest or 1), wording.share(row["explanations"] / total)
        ranks.append(Rank(name(row["concept"], 120), length, write(row["importance"]), among, usual))
    notes = [
        f"Importance is the average size of the effect, up or down, over all the explanations; where a {noun} is not "
        "a reason it counts as zero."
        + (f" {len(frame) - _MOST:,} more rank lower." if len(frame) > _MOST else "")
    ]
    if summary.held:
        notes.append(wording.held(summary.held))
    if cut := summary.threshold:
        whose = "" if cut.target is None else f" for {quoted(cut.target)}"
        notes.append(f"The cut-off{whose} is {cut.value:g}.")
    for place, failure in list(summary.failures.items())[:3]:
        notes.append(f"Instance {place} failed: {name(failure.message, 300)}")
    failed = f"{wording.count(len(summary.failures), 'instance')} failed"
    if not total:
        return Ranking(
            "There are no explanations to summarise;",
            f"{failed}." if summary.failures else "none was given.",
            noun,
            [],
            notes[1:],
        )
    main = [quoted(rank.concept) for rank in ranks[:3] if rank.length >= 0.2]
    drivers = f"the model responds most to {joined(main)}" if main else f"no {noun} has a clear effect"
    typical = wording.share(median(summary.fits))
    trust = (
        f"a typical explanation captures {typical} of the model's behaviour on similar cases"
        + (f", {summary.warned:,} came with a warning" if summary.warned else "")
        + (f", and {failed}." if summary.failures else ".")
    )
    return Ranking(f"Across {wording.count(total, 'explanation')}, {drivers};", trust, noun, ranks, notes)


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
        each = view_of(each).told
        view, reasons = view_of(each), {id(effect) for effect in wording.reasons(each)}
        for rank, effect in enumerate(each.effects, 1):
            about = (
                printable(view.topic(effect)),
                printable(effect.label),
                view.value(effect),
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
