"""How an explanation differs from its replay.

Every field is compared, at any depth, so a new one needs nothing here. The same seed gives the same sample, so
numbers may differ only by the model's arithmetic. Another version of irframe may draw another sample, and they may
then differ by its noise. Tolerances come from the replay alone, so that altering a file cannot widen them.
"""

import math
from typing import Any

import msgspec

from irframe.api.records import Details, to_saved
from irframe.errors import brief
from irframe.results.explanation import Explanation
from irframe.results.parts import Branch, Estimate, Part, Rule, SavedFormula

ARITHMETIC = 1e-4  # of the outputs' size: what another machine or batch size may change
_NOISE = 5  # standard errors of one sample, for the difference between two

_NOT_SHOWN = {"format", "source", "spec", "provenance", "form"}
_BY_VERSION = {
    "warnings",
    "ties",
    "queries",
    "units",
    "held",
    "dtypes",
    "clauses",
    "one_hot",
    "details",
    "formula",
}
_FROM_OUTCOME = {"outcome", "label", "precision"}  # versions differ in which class a mixed leaf stands for
_SHARES = {"r2", "precision", "coverage"}  # any other number is in the units of the model's output
_NAMES = {"prediction": "output", "subject": "saved instance", "stopped": "reason for stopping", "r2": "R²"}


class Comparison:
    def __init__(self, then: Explanation, now: Explanation, restored: bool = False) -> None:
        """An instance that was `restored` from `then` may be respelt. Its fingerprint vouches for its values."""
        self._restored = then.subject if restored else None
        self.differences: list[str] = []
        self.notes: list[str] = []
        self._other_version = then.provenance.versions != now.provenance.versions
        self._spread = max([abs(effect.weight) for effect in now.effects], default=0.0)
        self._arithmetic = ARITHMETIC * max(abs(now.prediction), self._spread)
        # Another sample shows in the standard errors, and may select other concepts, which moves the intercept.
        errors = {effect.label: effect.stderr for effect in then.effects}
        alike = [math.isclose(each.stderr, errors.get(each.label, 0), rel_tol=0.01) for each in now.effects]
        resampled = self._other_version and 2 * sum(alike) < len(alike)
        self._noise = _NOISE * resampled
        self._selected = len(now.effects) == now.spec.top
        slack = self._arithmetic + self._noise / 2 * math.hypot(*(each.stderr for each in now.effects))
        slack += 2 * resampled * sum(abs(each.weight) for each in now.effects if each.label not in errors)

        self._provenance(then, now)
        if then.response and now.response and then.response.text != now.response.text:
            # Every other difference would follow from this one.
            self._values(then.response.text, now.response.text, "response", None, self.differences)
        else:
            self._fields(then, now, "", slack, self.differences)

    def _provenance(self, then: Explanation, now: Explanation) -> None:
        made, replayed = then.provenance, now.provenance
        for what in ("data", "instance"):
            if getattr(made, what) != getattr(replayed, what):
                self.differences.append(f"The {what} is not the same as when it was made.")
        for name, version in made.versions.items():
            if (current := replayed.versions.get(name, "none")) != version:
                self.notes.append(f"It was made with {name} {version}, and replayed with {current}.")
        if made.model != replayed.model:
            self.notes.append(
                f"The model was called {brief(made.model)}, and is now {brief(replayed.model)}."
            )
        if self._noise:
            self.notes.append(
                "This version draws another sample, so numbers are compared to within its noise."
            )

    def _fields(self, then: Any, now: Any, owner: str, slack: float | None, found: list[str]) -> None:
        """`slack` is None in a concept or a subject, which hold no estimates."""
        by_version = _BY_VERSION
        if (
            isinstance(now, Branch | Rule)
            and then.outcome != now.outcome
            and not getattr(now, "holds", False)
        ):
            by_version = by_version | _FROM_OUTCOME
        for field in msgspec.structs.fields(type(then)):
            name, old, new = field.name, getattr(then, field.name), getattr(now, field.name)
            if name in _NOT_SHOWN or old == new or (name == "values" and then is self._restored):
                continue
            if name == "tree":
                old, new = _walked(old), _walked(new)
            room = slack
            if slack is not None and name in _SHARES:
                room = slack / self._spread if self._spread else ARITHMETIC
            elif name == "prediction" and not owner:
                room = self._arithmetic
            # An earlier version leaves a field that it did not have at its default.
            excused = self._other_version and (name in by_version or old is field.default is None)
            what = _NAMES.get(name, name) + (f" of {owner}" if owner else "")
            self._values(old, new, what, room, self.notes if excused else found)

    def _values(self, then: Any, now: Any, what: str, slack: float | None, found: list[str]) -> None:
        if isinstance(then, SavedFormula) and isinstance(now, SavedFormula):
            old, new = (msgspec.to_builtins(each, enc_hook=to_saved) for each in (then, now))
            found += [f"The {what} is not the same."] * (
                not _close(old, new, max(slack or 0, ARITHMETIC * (now.link != "identity")))
            )
        elif isinstance(then, msgspec.Struct) and type(then) is type(now):
            self._fields(then, now, f"the {what}", slack if isinstance(then, Part | Details) else None, found)
        elif isinstance(then, list) and all(isinstance(each, Estimate) for each in then + now):
            self._estimates(then, now, what, found)
        elif isinstance(then, list) and all(
            isinstance(each, str) or hasattr(each, "label") for each in then + now
        ):
            self._listed(then, now, what, slack, found)
        elif not _close(then, now, slack):
            was, remains = ("were", "are") if what.partition(" of ")[0].endswith("s") else ("was", "is")
            old, new = _shown(then), _shown(now)
            change = f"{remains} not the same" if old == new else f"{was} {old}, and {remains} now {new}"
            found.append(f"The {what} {change}.")

    def _listed(
        self, then: list[Any], now: list[Any], what: str, slack: float | None, found: list[str]
    ) -> None:
        old, new = ([_title(each) for each in side] for side in (then, now))
        if old != new:
            gone = [f"No longer in the {what}: {brief(label)}" for label in old if label not in new]
            come = [f"New in the {what}: {brief(label)}" for label in new if label not in old]
            found += gone + come or [f"The order or the number of the {what} has changed."]
            return
        for place, (one, other) in enumerate(zip(then, now, strict=True), 1):
            self._fields(one, other, f"item {place} of the {what}", slack, found)

    def _estimates(self, then: list[Estimate], now: list[Estimate], what: str, found: list[str]) -> None:
        """Rounding or noise can reorder them, and decides which of the least are listed at all."""
        before, left = len(found), list(now)
        noise = self._noise * max((each.stderr for each in now), default=0.0)
        least = self._arithmetic if self._selected else -1.0  # an estimate this small may come and go
        if noise:
            least = self._arithmetic + noise + min(abs(each.weight) for each in now)
        for old in then:
            namesakes = [each for each in left if each.label == old.label]
            if new := min(namesakes, key=lambda each: _concept(each) != _concept(old), default=None):
                left.remove(new)
                self._fields(old, new, brief(old.label), self._arithmetic + noise, found)
            elif abs(old.weight) > least:
                found.append(f"No longer in the {what}: {brief(old.label)}, at {old.weight:+.4g}")
        found += [
            f"New in the {what}: {brief(new.label)}, at {new.weight:+.4g}"
            for new in left
            if abs(new.weight) > least
        ]
        steps = (abs(abs(old.weight) - abs(new.weight)) for old, new in zip(then, now, strict=False))
        if len(found) == before and max(steps, default=0) > self._arithmetic + noise:
            found.append(f"The order of the {what} has changed.")


def _walked(tree: list[Branch]) -> list[Branch]:
    """The nodes as a view walks them, without their numbers, which are arbitrary."""
    nodes, pending = list[Branch](), tree[:1]
    while pending and len(nodes) <= len(tree):
        node = pending.pop()
        nodes.append(msgspec.structs.replace(node, present=0, absent=0))
        pending += [tree[node.absent], tree[node.present]] if node.concept else []
    return nodes


def _title(item: Any) -> str:
    """What a warning, a node, a rule or a counterfactual is known by."""
    return " and ".join(item.conditions) if isinstance(item, Rule) else str(getattr(item, "label", item))


def _concept(estimate: Estimate) -> Any:
    """What tells apart two words or parts of an image that share a label."""
    return getattr(estimate, "concept", None), getattr(estimate, "concepts", None)


def _close(then: Any, now: Any, slack: float | None) -> bool:
    if isinstance(then, dict) and isinstance(now, dict):
        return _close(tuple(then.items()), tuple(now.items()), slack)
    if isinstance(then, tuple | list) and type(then) is type(now) and len(then) == len(now):
        return all(_close(*pair, slack) for pair in zip(then, now, strict=True))
    numbers = slack is not None and isinstance(then, float) and isinstance(now, float)
    return bool(abs(then - now) <= slack if numbers else then == now)


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else brief(value, 120)
