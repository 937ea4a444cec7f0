"""What every view says about an explanation, in plain words. Users' text comes out of here printable."""

import math
from collections.abc import Callable, Sequence

from irframe.modalities.records import Value
from irframe.report.safety import name, quoted
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect, Estimate, Interaction

_NEGLIGIBLE = 0.01  # of the largest weight
_NAMED = 0.2  # of the largest weight: a main reason

_ABSENT = {"table": "no condition met", "image": "segments hidden", "text": "words removed"}
_AGAINST = {
    "table": "meeting that condition moves the {}, compared with similar cases that do not meet it",
    "image": "showing that segment moves the {}, compared with hiding it",
    "text": "keeping that text moves the {}, compared with removing it",
}
_STOPS = {
    "exact": "Every combination was tried, so there is no sampling noise.",
    "settled": "Sampling went on until the leading effects had settled.",
    "budget": "Sampling ended when the budget of queries was spent.",
    "fixed": "The spec fixed the size of the sample.",
    "exhausted": "Sampling ended when there were no more cases to draw.",
}


def noun(explanation: Explanation) -> str:
    """What its concepts are called."""
    if explanation.modality == "text":
        return (
            "phrase"
            if any(" " in effect.label.replace(", ", "") for effect in explanation.effects)
            else "word"
        )
    return "condition" if explanation.modality == "table" else "segment"


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def share(fraction: float) -> str:
    """A percentage that is 0% or 100% only if it is so."""
    if 1e-9 < fraction < 0.005 or 0.995 <= fraction < 1 - 1e-9:
        return "under 1%" if fraction < 0.5 else "over 99%"
    return f"{max(fraction, 0):.0%}"


def numerals(scale: float) -> Callable[..., str]:
    """A writer of numbers whose decimals line up, and give a number the size of `scale` three figures."""
    decimals = max(0, 2 - math.floor(math.log10(scale) + 1e-9)) if 0 < scale < math.inf else 3

    def write(number: float, signed: bool = False) -> str:
        form = ".4g" if decimals > 7 or max(scale, abs(number)) >= 1e12 else f",.{decimals}f"
        plain = format(abs(number), form)
        if not plain.strip("0.,"):
            return plain
        return ("-" if number < 0 else "+" * signed) + plain

    return write


def numerals_for(explanation: Explanation) -> Callable[..., str]:
    largest = max((abs(part.weight) for part in (*explanation.effects, *explanation.interactions)), default=0)
    return numerals(max(largest, 0.1) if 0.01 <= largest < 1 else largest or abs(explanation.prediction))


def margin(estimate: Estimate, write: Callable[..., str]) -> str:
    """Half the width of the interval, or nothing if it is too narrow to write."""
    half = estimate.interval[1] - estimate.weight
    return "" if write(half) == write(0) or half < 1e-6 * abs(estimate.weight) else write(half)


def value_in_words(value: Value) -> str:
    if isinstance(value, float):
        # Seven figures hide the error of a float32, but whole numbers keep all of theirs.
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.7g}"
    return "missing" if value is None else name(str(value).removesuffix(" 00:00:00"), 80)


def reasons(explanation: Explanation) -> list[Effect]:
    """The effects whose whole interval is clear of zero, largest first.

    One idle concept in twenty has an interval that just misses zero, so it must miss by more than a hair.
    """
    real = [effect for effect in explanation.effects if effect.significant]
    least = _NEGLIGIBLE * max((abs(effect.weight) for effect in real), default=0)
    return [effect for effect in real if min(map(abs, effect.interval)) >= least]


def pairs(explanation: Explanation) -> list[tuple[str, Interaction]]:
    """The leading pairs that can be told from zero, each with its name."""
    real = [pair for pair in explanation.interactions if pair.significant]
    return [(" with ".join(map(quoted, pair.labels)), pair) for pair in real[:5]]


def output(explanation: Explanation) -> str:
    """What the weights are measured in."""
    if explanation.target is None:
        return "output"
    return f"{'output' if explanation.decision is None else 'probability of'} {quoted(explanation.target)}"


def headline(explanation: Explanation) -> tuple[str, str]:
    """One sentence in two parts: what was predicted with its main reasons, and how far to trust them."""
    return f"{_verdict(explanation)}{_because(explanation)};", f"{_trust(explanation)}."


def _verdict(explanation: Explanation) -> str:
    value, decision = explanation.prediction, explanation.decision
    if decision is None:
        return f"The model's {output(explanation)} is {numerals_for(explanation)(value)}"
    chance = "over 0.999" if 0.9995 <= value < 1 else f"{value:.2g}" if value < 0.001 else f"{value:.3f}"
    if decision == explanation.target:
        return f"The model predicts {quoted(decision)} with probability {chance}"
    return (
        f"The model predicts {quoted(decision)} and gives {quoted(explanation.target)} probability {chance}"
    )


def _because(explanation: Explanation) -> str:
    found = reasons(explanation)
    main = [effect for effect in found[:3] if abs(effect.weight) >= _NAMED * abs(found[0].weight)]
    while len(main) > 1 and sum(len(effect.label) for effect in main) > 130:
        main.pop()
    together = pairs(explanation)
    mention = name if explanation.modality == "image" else quoted
    sides: dict[bool, list[str]] = {}
    if together and abs(together[0][1].weight) > (abs(main[0].weight) if main else 0):
        first, second = together[0][1].labels
        sides[together[0][1].weight > 0] = [f"{mention(first)} together with {mention(second)}"]
        main = [effect for effect in main if effect.label not in (first, second)][:1]
    for effect in main:
        sides.setdefault(effect.weight > 0, []).append(mention(effect.label))
    if not sides:
        return f", and no {noun(explanation)} has a clear effect on that"
    return ", " + ", and ".join(
        f"{'raised' if up else 'lowered'} most by {series(labels)}" for up, labels in sides.items()
    )


def _trust(explanation: Explanation) -> str:
    r2, warned = explanation.fidelity.r2, len(explanation.warnings)
    caution = f"read the warning{'s' * (warned > 1)} below"
    if not any(part.weight for part in (*explanation.effects, *explanation.interactions)) and warned:
        return caution
    grade = "a good" if r2 >= 0.8 else "a fair" if r2 >= 0.5 - 1e-9 else "a poor"
    return (
        f"this explanation is {grade} guide, capturing {share(r2)} of the model's behaviour on similar cases"
        + (f", {'so' if grade == 'a poor' else 'but'} {caution}" if warned else "")
    )


def series(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def baseline(explanation: Explanation) -> str:
    return "average of similar cases" if explanation.tree else _ABSENT[explanation.modality]


def key(explanation: Explanation) -> str:
    """How to read the bars."""
    if explanation.tree:
        return (
            f"Each bar shows how far one answer on this case's path through the tree moves the {output(explanation)}, "
            "starting from its average over similar cases."
        )
    bounds = "" if explanation.decision is None else ", and the sum can stray outside 0 to 1 on the way"
    return (
        f"Each bar shows how far {_AGAINST[explanation.modality].format(output(explanation))}. "
        f"The baseline is only where the sum starts: it is an estimate, not one of the model's predictions{bounds}."
    )


def warnings(explanation: Explanation) -> list[str]:
    return [name(warning, 600) for warning in explanation.warnings]


def facts(explanation: Explanation) -> list[tuple[str, str, str]]:
    """How far to trust it: the name, the figure and the meaning of each measure."""
    fidelity, write = explanation.fidelity, numerals_for(explanation)
    return [
        ("Fit", share(fidelity.r2), "of the variation in the model's output on similar cases is captured."),
        ("Typical error", write(fidelity.rmse), "separates the explanation from the model on those cases."),
        ("Error here", write(fidelity.gap), "separates them on this case itself."),
        (
            "Queries",
            f"{explanation.queries:,}",
            f"cases were put to the model. {_STOPS[explanation.stopped]}",
        ),
    ]


def figures(explanation: Explanation) -> str:
    """The facts on one line."""
    listed = "; ".join(f"{label.lower()} {figure}" for label, figure, _ in facts(explanation))
    return f"{listed.capitalize()} ({explanation.stopped})."


def ties(explanation: Explanation) -> list[str]:
    """Which of the reasons could change places."""
    real = {id(effect) for effect in reasons(explanation)[:10]}
    said = []
    for tie in explanation.ties:
        tied = [explanation.effects[rank - 1] for rank in tie.ranks]
        labels = [quoted(effect.label) for effect in tied if id(effect) in real]
        if labels and tie.rivals:
            rivals = series([quoted(rival) for rival in tie.rivals])
            said.append(f"Another sample could have picked {rivals} in place of {series(labels)}.")
        elif len(labels) > 1:
            said.append(f"{series(labels)} are too close in size to rank.")
    return said
