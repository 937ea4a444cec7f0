"""Many explanations at once: which concepts drive the set, and tables of all their effects."""

import os
from typing import TYPE_CHECKING, Any, Literal, get_args

import attrs
import numpy as np
import pandas as pd

from irframe.api.records import Value
from irframe.composition.modalities import installed
from irframe.errors import InputError, brief, joined, unknown
from irframe.report import export, ranking, wording
from irframe.report.ranking import Rank, Ranking
from irframe.report.safety import name, printable, quoted
from irframe.report.view import view_class
from irframe.results.failure import Failure
from irframe.results.parts import Threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from irframe.composition.spec import Spec

Kind = Literal["bars", "beeswarm", "dependence"]

_MOST = 15
_TREND, _TREND_CASES = 0.6, 10  # the least rank correlation that is called a trend, and over how many cases
_OWN = {"target": object, "prediction": float, "output": object}
_RIVALS = {f"rival_{name}": kind for name, kind in _OWN.items()}
INSTANCES: dict[str, Any] = {
    "instance": int,
    "id": object,
    "decision": object,
    "r2": float,
    "margin": float,
    "warned": bool,
    "searched": bool,
    "flipped": bool,
    **_OWN,
    **_RIVALS,
}
EFFECTS: dict[str, Any] = {
    "instance": int,
    "rank": int,
    "concept": object,
    "label": object,
    "value": object,
    "weight": float,
    "stderr": float,
    "low": float,
    "high": float,
    "reason": bool,
    "counts": bool,
    "amount": object,
    "position": int,
}
_LONG = ["instance", "id", "target", "prediction", "decision", "r2", *list(EFFECTS)[1:-3]]


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Summary:
    instances: pd.DataFrame
    """A row for each explanation. `instance` is its place in what was given, from 0."""
    effects: pd.DataFrame
    """A row for each effect."""
    anchored: bool
    """Whether all the weights are contributions."""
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
        effects = self.effects.merge(self.instances, on="instance")
        if long:
            return effects[[each for each in _LONG if each != "id" or self._key == "id"]]
        counted = effects[effects["counts"]]
        sizes = counted["weight"].abs().groupby(counted["concept"], sort=False).sum()
        frame, reasons = (sizes / len(self.instances)).to_frame("importance"), effects[effects["reason"]]
        for heading, once in (("explanations", ["instance", "concept"]), ("leads", ["instance"])):
            frame[heading] = (
                reasons.drop_duplicates(once)["concept"].value_counts().reindex(frame.index, fill_value=0)
            )
        # A sign means something only for one condition and one target, so those are kept together.
        alike = counted.groupby(
            ["concept", "label", "target", counted["weight"] > 0], sort=False, dropna=False
        )
        usual = counted.assign(
            times=alike["weight"].transform("size"), weight=alike["weight"].transform("mean")
        )
        usual = usual.sort_values("times", ascending=False, kind="stable").drop_duplicates("concept")
        frame = frame.join(usual.set_index("concept")[["label", "target", "weight"]].add_prefix("usual_"))
        return frame.sort_values("importance", ascending=False, kind="stable").reset_index()

    def matrix(self, *, target: Value = None) -> pd.DataFrame:
        """The weights, with a row for each instance and a column for each concept. See `towards` for `target`."""
        chosen = self.towards(target)
        columns = self.effects.sort_values("position", kind="stable")["concept"].unique()
        weights = chosen.effects.groupby(["instance", "concept"])["weight"].sum().unstack(fill_value=0)
        frame = weights.reindex(chosen.instances["instance"], columns=columns, fill_value=0.0).astype(float)
        return frame.set_axis(chosen._index).rename_axis(columns=None)

    def reasons(self, top: int = 4, *, target: Value = None) -> pd.DataFrame:
        """A row for each instance, with the `top` concepts that most raise its target, and clearly do."""
        if isinstance(top, bool) or not isinstance(top, int | np.integer) or not 1 <= top <= 100:
            raise InputError(f"top= is how many reasons to give, from 1 to 100; not {brief(top)}.")
        chosen = self.towards(target)
        raising = chosen.effects[chosen.effects["counts"] & (chosen.effects["low"] > 0)]
        # A concept that stands twice, as on a tree's path, is one reason.
        alike = chosen.effects.groupby(["instance", "concept"])["weight"].transform("sum")
        raising = raising.assign(weight=alike[raising.index]).drop_duplicates(["instance", "concept"])
        raising = raising[raising["weight"] > 0].sort_values("weight", ascending=False, kind="stable")
        places, instances = raising.groupby("instance").cumcount(), chosen.instances.set_index("instance")
        parts = [instances[["target", "prediction", "decision"]]]
        for place in range(top):
            part = raising[places == place].set_index("instance")[["concept", "value", "weight"]]
            parts.append(part.rename(columns={"concept": "reason"}).add_suffix(f"_{place + 1}"))
        return pd.concat([part.reindex(instances.index) for part in parts], axis=1).set_axis(chosen._index)

    def towards(self, target: Value) -> "Summary":
        """The explanations that speak of one class, or with None all as they are.

        Of two classes, an explanation of the other one is turned round: what raises one lowers the other as much.
        """
        if target is None:
            return self
        instances, effects = self.instances.copy(), self.effects.copy()
        same, turned = (instances[each].map(str) == printable(target) for each in ("target", "rival_target"))
        if not (same | turned).any():
            known = pd.concat([instances["target"], instances["rival_target"]]).dropna().unique()
            raise InputError(unknown("target", target, known))
        for one, other in zip(_OWN, _RIVALS, strict=True):
            instances[one] = self.instances[one].mask(turned, self.instances[other])
            instances[other] = self.instances[other].mask(turned, self.instances[one])
        theirs = effects["instance"].isin(instances["instance"][turned])
        effects.loc[theirs, ["weight", "low", "high"]] = (
            0 - effects.loc[theirs, ["weight", "high", "low"]].to_numpy()
        )
        instances = instances[same | turned]
        return attrs.evolve(
            self, instances=instances, effects=effects[effects["instance"].isin(instances["instance"])]
        )

    def to_csv(self, path: str | os.PathLike[str] | None = None, *, long: bool = False) -> str:
        """`to_frame` as CSV, whose cells a spreadsheet will not run as formulas."""
        return export.to_csv(self.to_frame(long=long), path)

    def to_html(self) -> str:
        """One self-contained page."""
        return ranking.html(_ranking(self), self.spec, whole=True)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        kind: Kind = "bars",
        column: str | int | None = None,
        target: Value = None,
    ) -> "Figure":
        """Draw on `ax` or on a new figure: the leading concepts, all their weights, or one `column`'s by its value.

        Weights can share an axis only if they speak of one class: `target`, or else the usual one.
        """
        if kind not in get_args(Kind):
            raise InputError(unknown("kind of plot", kind, get_args(Kind)))
        if column is not None and kind != "dependence":
            raise InputError("column= chooses the column of kind='dependence', and no other plot takes it.")
        if kind == "bars":
            return ranking.plot(_ranking(self.towards(target)), ax)
        from irframe.report import scatters

        chosen = self.towards(self.usual_target if target is None else target)
        if not (
            leading := chosen.to_frame()["concept"].tolist() or chosen.effects["concept"].unique().tolist()
        ):
            raise InputError("There are no effects to draw.")
        caption = scatters.Caption(
            chosen.instances["output"].iloc[0], len(chosen.instances), len(self.instances)
        )
        if kind == "beeswarm":
            return scatters.beeswarm(chosen.effects, leading, view_class(self.modality).topics, caption, ax)
        topic = self._topic(leading[0] if column is None else column)
        return scatters.dependence(chosen.effects[chosen.effects["concept"] == topic], topic, caption, ax)

    @property
    def usual_target(self) -> Value:
        """The class that has the cut-off, if all the explanations can speak of it, or else the commonest target."""
        cut, rivals = self.threshold, self.instances["rival_target"]
        if cut and rivals.notna().all():
            return cut.target
        usual: Value = next(iter(self.instances["target"].value_counts().index), None)
        return usual

    @property
    def _key(self) -> str:
        return "id" if self.instances["id"].notna().any() else "instance"

    @property
    def _index(self) -> "pd.Index[Any]":
        index: pd.Index[Any] = pd.Index(self.instances[self._key].infer_objects())
        return index

    def _topic(self, column: str | int) -> str:
        view, topics = view_class(self.modality), self.effects["concept"].unique().tolist()
        if (self.effects["value"] == "").all():
            raise InputError(f"A dependence plot needs a table's columns, and these explain {self.modality}.")
        for topic in (str(column), printable(view.topic_called(column, self.spec))):
            if topic in topics:
                return topic
        raise InputError(unknown(view.topics, column, topics))

    def _repr_html_(self) -> str:
        return ranking.html(_ranking(self), self.spec, whole=False)

    def __str__(self) -> str:
        return ranking.as_text(_ranking(self))

    def __repr__(self) -> str:
        return f"<Summary: {len(self.instances):,} explained, {len(self.failures):,} failed>"


def _ranking(summary: Summary) -> Ranking:
    if summary.instances["rival_target"].notna().all():  # so that all its lines speak of one class
        summary = summary.towards(summary.usual_target)
    frame, total, view = summary.to_frame(), len(summary.instances), view_class(summary.modality)
    noun = view.topics
    records = frame.head(_MOST).to_dict("records")
    largest = records[0]["importance"] if records else 0
    trends = _trends(summary, [row["concept"] for row in records]) if records else {}
    write, ranks = wording.numerals(largest), []
    for row in records:
        usual = trends.get(row["concept"]) or _usual(row, view.valued)
        length, among = row["importance"] / (largest or 1), wording.share(row["explanations"] / total)
        ranks.append(Rank(name(row["concept"], 120), length, write(row["importance"]), among, usual))
    notes = [
        "Importance is the average size of the effect, up or down, over all the explanations"
        + ("." if summary.anchored else f"; where a {noun} is not a reason it counts as zero.")
        + (f" {len(frame) - _MOST:,} more rank lower." if len(frame) > _MOST else "")
    ]
    if summary.held:
        notes.append(wording.held(summary.held))
    if cut := summary.threshold:
        whose = "" if cut.target is None else f" for {quoted(cut.target)}"
        notes.append(f"The cut-off{whose} is {cut.value:g}.")
    if searched := summary.instances["searched"].sum():
        found = summary.instances["flipped"].sum()
        notes.append(
            f"A change that flips the decision was found for {found:,}, and none for {searched - found:,}."
        )
    for place, failure in list(summary.failures.items())[:3]:
        whose = "" if failure.id is None else f" ({quoted(failure.id)})"
        notes.append(f"Instance {place}{whose} failed: {name(failure.message, 300)}")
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
    warned = int(summary.instances["warned"].sum())
    trust = _trust(summary.instances, summary.modality) + f"; {warned:,} came with a warning" * bool(warned)
    trust += f", and {failed}." if summary.failures else "."
    return Ranking(f"Across {wording.count(total, 'explanation')}, {drivers};", trust, noun, ranks, notes)


def _usual(row: dict[Any, Any], valued: bool) -> str:
    label = quoted(row["usual_label"], 80) + " " if valued else ""
    return f"{label}{'raises' if row['usual_weight'] > 0 else 'lowers'} {_raised(row['usual_target'])}"


def _trends(summary: Summary, concepts: list[str]) -> dict[str, str]:
    """How contributions go with a column's amount, which says more than its commonest value does."""
    target, trends = summary.usual_target, dict[str, str]()
    effects = summary.towards(target).effects.dropna(subset="amount")
    for concept in concepts if summary.anchored else ():
        ranks = effects.loc[effects["concept"] == concept, ["amount", "weight"]].rank()
        if len(ranks) < _TREND_CASES or ranks.nunique().min() < 2:
            continue
        if abs(trend := ranks["amount"].corr(ranks["weight"])) >= _TREND:
            trends[concept] = f"higher values {'raise' if trend > 0 else 'lower'} {_raised(target)}"
        elif ranks["amount"].value_counts(normalize=True).max() < 0.5:
            trends[concept] = "no steady trend with its value"
    return trends


def _trust(instances: pd.DataFrame, modality: str | None) -> str:
    if instances["margin"].hasnans:
        typical = wording.share(instances["r2"].median())
        return f"a typical explanation captures {typical} of the model's behaviour on similar cases"
    margin = instances["margin"].median()
    how = (
        f"typically each to within {wording.numerals(10 * margin)(margin)}"
        if margin > 1e-9
        else "typically exactly"
    )
    start = "the average" if getattr(installed().get(modality or ""), "needs_data", True) else "its baseline"
    return f"the reasons share out how far each prediction is from {start}, {how}"


def _raised(target: Value) -> str:
    return "the output" if target is None else quoted(target, 40)
