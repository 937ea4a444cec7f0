"""A tree surrogate for reading: its rules, its outline, and each counterfactual as before and after."""

from typing import NamedTuple

from irframe.report import wording
from irframe.report.safety import name
from irframe.report.view import Change, view_of
from irframe.results.explanation import Explanation
from irframe.results.parts import Counterfactual, Rule


class Line(NamedTuple):
    """A node of the tree. Lines come in reading order, each below its parent and one step further in."""

    depth: int
    answer: str
    """The answer to the parent's question that leads here."""
    text: str
    detail: str
    on_path: bool
    leaf: bool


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
    conditions = " and ".join(map(view_of(explanation).condition, rule.conditions))
    opening = f"If {conditions}, then {then}." if conditions else f"On all similar cases {then}."
    right = "" if rule.precision is None else f", and is right for {wording.share(rule.precision)} of those"
    return f"{opening} This covers {wording.share(rule.coverage)} of similar cases{right}."


def describe_counterfactual(explanation: Explanation, other: Counterfactual) -> str:
    label = name(other.label, 300)
    return (
        f"{label[:1].upper()}{label[1:]}, the model would {wording.predicting(explanation, other.decision)}."
    )


def changes(explanation: Explanation, other: Counterfactual) -> list[Change]:
    """What differs in the instance, and then in the model's output."""
    write = wording.numerals_for(explanation)
    output = Change(wording.output(explanation), write(explanation.prediction), write(other.prediction))
    return [*view_of(explanation).changes(other), output]
