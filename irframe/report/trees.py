"""A tree surrogate for reading: its rules, its outline, and each counterfactual as before and after."""

from typing import NamedTuple

from irframe.modalities.table.records import Row, title
from irframe.modalities.text.records import Text
from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.results.explanation import Explanation
from irframe.results.parts import Counterfactual, Rule

_CONTEXT = 30  # characters on each side of a change to a text


class Line(NamedTuple):
    """A node of the tree. Lines come in reading order, each below its parent and one step further in."""

    depth: int
    answer: str
    """The answer to the parent's question that leads here."""
    text: str
    detail: str
    on_path: bool
    leaf: bool


class Change(NamedTuple):
    what: str
    before: str
    after: str


def outline(explanation: Explanation, most: int = 21) -> list[Line]:
    """The instance's whole path, and as many of the other nodes as `most` allows, the likeliest first."""
    tree, write = explanation.tree, wording.numerals_for(explanation)
    path = [0]
    while tree[path[-1]].concept is not None:
        path.append(tree[path[-1]].present)
    splits = [place for place, node in enumerate(tree) if node.concept is not None]
    splits.sort(key=lambda place: (place not in path, -tree[place].coverage))
    opened = set(splits[: max(len(path) - 1, most // 2)])
    lines, waiting = [], [(0, 0, "")]
    while waiting:
        place, depth, answer = waiting.pop()
        node = tree[place]
        if place in opened:
            opened.remove(place)
            lines.append(Line(depth, answer, f"{name(node.label)}?", "", place in path, False))
            waiting += [(node.absent, depth + 1, "no"), (node.present, depth + 1, "yes")]
            continue
        text = (
            f"about {write(node.prediction)}"
            if node.outcome is None
            else wording.outcome(explanation, node.outcome)
        )
        detail = "" if node.outcome is None else f"{write(node.prediction)}, "
        detail += f"{wording.share(node.coverage)} of cases" + ", splits further" * (node.concept is not None)
        lines.append(Line(depth, answer, text, detail, place in path, True))
    return lines


def tree_key(explanation: Explanation) -> str:
    ends = (
        "expected output"
        if explanation.decision is None
        else f"commonest decision, the average {wording.output(explanation)}"
    )
    return f"Each branch ends with the {ends} and the share of similar cases that go that way."


def rule_in_words(explanation: Explanation, rule: Rule) -> str:
    then = (
        f"the {wording.output(explanation)} is about {wording.numerals_for(explanation)(rule.prediction)}"
        if rule.outcome is None
        else f"the model tends to {wording.predicting(explanation, rule.outcome)}"
    )
    mention = quoted if explanation.modality == "table" else name
    conditions = " and ".join(mention(condition, 200) for condition in rule.conditions)
    opening = f"If {conditions}, then {then}." if conditions else f"On all similar cases {then}."
    right = "" if rule.precision is None else f", and is right for {wording.share(rule.precision)} of those"
    return f"{opening} This covers {wording.share(rule.coverage)} of similar cases{right}."


def supposing(explanation: Explanation, other: Counterfactual) -> str:
    label = name(other.label, 300)
    return (
        f"{label[:1].upper()}{label[1:]}, the model would {wording.predicting(explanation, other.decision)}."
    )


def changes(explanation: Explanation, other: Counterfactual) -> list[Change]:
    """What differs in a row or a text, and then the model's output. Images are compared as pictures."""
    write = wording.numerals_for(explanation)
    output = Change(wording.output(explanation), write(explanation.prediction), write(other.prediction))
    return [*_differences(explanation, other), output]


def _differences(explanation: Explanation, other: Counterfactual) -> list[Change]:
    old, new = explanation.subject, other.subject
    if isinstance(old, Row) and isinstance(new, Row):
        cells = dict(zip(old.columns, old.values, strict=True))
        return [
            Change(
                name(title(column)), wording.value_in_words(cells.get(column)), wording.value_in_words(value)
            )
            for column, value in zip(new.columns, new.values, strict=True)
            if value != cells.get(column)
        ][:20]
    if isinstance(old, Text) and isinstance(new, Text):
        head = _shared(old.text, new.text)
        tail = _shared(old.text[head:][::-1], new.text[head:][::-1])
        return [Change("text", _around(old.text, head, tail), _around(new.text, head, tail))]
    return []


def _shared(one: str, other: str) -> int:
    """How many characters two texts start with in common."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _around(text: str, head: int, tail: int) -> str:
    start, end = max(0, head - _CONTEXT), len(text) - max(0, tail - _CONTEXT)
    # Cut between words, where there is a space near enough.
    start = text.rfind(" ", max(0, start - 15), start) + 1 or (start if start > 15 else 0)
    end = max(text.find(" ", end, end + 15), end if len(text) - end > 15 else 0) or len(text)
    stretch = " ".join(text[start:end].split())
    return name("..." * (start > 0) + stretch + "..." * (end < len(text)), 300) or "(empty)"
