"""What every view says about an explanation, in plain words. Users' text comes out of here printable."""

import math
from collections.abc import Callable, Sequence

from irframe.api.records import Value
from irframe.errors import joined
from irframe.report.safety import name, quoted
from irframe.report.view import view_of
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect, Estimate, Interaction

_NEGLIGIBLE = 0.01  # of the largest weight
_ALIKE = 0.1  # of the effect of a pair
_RESPONSE = 600  # characters, on each side of the part that is explained and in it

_UNITS = {
    "probability": "probability of",
    "log-odds": "log-odds of",
    "score": "score for",
    "label": "choice of",
    "value": "output",
    "log-probability": "log-probability of",
    "likeness": "likeness to",
}
_RELATIONS = {
    "either": "either is enough, so their effects overlap by {}",
    "both": "both are needed, and together they are worth {} more than apart",
    "overlap": "their effects overlap by {}",
    "reinforce": "together they are worth {} more than apart",
    "depend": "each changes the effect of the other by {}",
}
_STOPS = {
    "exact": "Every combination was tried, so there is no sampling noise.",
    "settled": "Sampling went on until the leading effects had settled.",
    "budget": "Sampling ended when the budget of queries was spent.",
    "fixed": "The spec fixed the size of the sample.",
    "exhausted": "Sampling ended when there were no more cases to draw.",
}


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


def reasons(explanation: Explanation) -> list[Effect]:
    """The effects whose whole interval is clear of zero, largest first.

    One idle concept in twenty has an interval that just misses zero, so it must miss by more than a hair.
    """
    real = [effect for effect in explanation.effects if effect.significant]
    least = _NEGLIGIBLE * max((abs(effect.weight) for effect in real), default=0)
    return [effect for effect in real if min(map(abs, effect.interval)) >= least]


def pairs(explanation: Explanation) -> list[str]:
    """A sentence on each of the leading pairs that can be told from zero."""
    write, sentences = numerals_for(explanation), []
    for pair in real_pairs(explanation)[:5]:
        half = margin(pair, write)
        size = write(abs(pair.weight)) + (half and f" (+/-{half})")
        names = joined([view_of(explanation).mention(label) for label in pair.labels])
        sentences.append(f"{_opening(names)}: {_RELATIONS[relation(pair)].format(size)}.")
    return sentences


def _opening(words: str) -> str:
    return words[:1].upper() + words[1:]


def real_pairs(explanation: Explanation) -> list[Interaction]:
    return [pair for pair in explanation.interactions if pair.significant]


def relation(pair: Interaction) -> str:
    """How a pair acts. It is never said to raise or lower anything, since its members may each do the opposite."""
    if pair.alone is None:
        return "depend"
    both = sum(pair.alone) + pair.weight
    shares = [each / both if both else math.inf for each in pair.alone]
    if all(abs(each - 1) <= _ALIKE for each in shares):
        return "either"
    if all(abs(each) <= _ALIKE for each in shares):
        return "both"
    if all(-_ALIKE <= each <= 1 + _ALIKE for each in shares):
        return "overlap" if sum(shares) > 1 else "reinforce"
    return "depend"


def output(explanation: Explanation) -> str:
    """What the weights are measured in."""
    if explanation.response:
        what = "the response" if whole_response(explanation) else quoted(explanation.target, 60)
        return f"{_UNITS[explanation.units]} {what}"
    if explanation.target is None:
        return "log-odds" if explanation.units == "log-odds" else "output"
    return f"{_UNITS[explanation.units]} {quoted(explanation.target)}"


def response(explanation: Explanation) -> list[tuple[str, list[str]]]:
    """The response, and any other that is explained: a heading, and the text before, in and after the part."""
    if not explanation.response:
        return []
    text, span = explanation.response.text, explanation.response.span
    start, end = span or (len(text), len(text))
    if span is None:
        shown = [
            ("The response", [text.strip(), "", ""]),
            ("What is explained instead", ["", str(explanation.target), ""]),
        ]
    elif whole_response(explanation):
        shown = [("The response", [text.strip(), "", ""])]
    else:
        shown = [
            (
                "The response, and the part explained",
                [text[:start].lstrip(), text[start:end], text[end:].rstrip()],
            )
        ]
    return [(heading, [name(each, _RESPONSE, keep="\n") for each in pieces]) for heading, pieces in shown]


def whole_response(explanation: Explanation) -> bool:
    return bool(explanation.response and explanation.response.text.strip() == explanation.target)


def predicting(explanation: Explanation, decision: Value, verb: str = "predict") -> str:
    """A decision as what the model does, to follow "would" or "tends to"."""
    threshold = explanation.threshold
    if not yes_or_no(explanation):
        return f"{verb} {quoted(decision)}"
    if threshold:
        return f"give {'at least' if decision else 'less than'} the cut-off of {threshold.value:g}"
    return f"{verb if decision else 'rule out'} {quoted(explanation.target)}"


def outcome(explanation: Explanation, decision: Value) -> str:
    """A decision in a word or two."""
    if not yes_or_no(explanation):
        return quoted(decision)
    if explanation.threshold:
        return f"{'at least' if decision else 'below'} {explanation.threshold.value:g}"
    return f"{'' if decision else 'not '}{quoted(explanation.target)}"


def yes_or_no(explanation: Explanation) -> bool:
    """Whether the decision is about the target alone. A model's classes may themselves be True and False."""
    return isinstance(explanation.decision, bool) and not isinstance(explanation.target, bool)


def held(names: Sequence[str]) -> str:
    """What was frozen, so that nobody takes its silence for having no effect."""
    shown = [quoted(each) for each in names[:12]] + [count(len(names) - 12, "other")] * (len(names) > 12)
    return f"Held fixed and so not examined, though the model may use it: {joined(shown)}." if names else ""


def amount(explanation: Explanation, value: float) -> str:
    """One of the model's outputs, with as many digits as keep it on its side of any cut-off."""
    threshold = explanation.threshold
    written = numerals_for(explanation)(value)
    if explanation.units == "probability":
        written = f"{value:.2g}" if value < 0.001 else f"{value:.3f}"
    for digits in range(4, 18):
        if not threshold or (float(written.replace(",", "")) >= threshold.value) == (
            value >= threshold.value
        ):
            break
        written = f"{value:.{digits}g}"
    return (
        "over 0.999" if explanation.units == "probability" and written == "1.000" and value < 1 else written
    )


def noise(explanation: Explanation) -> str:
    """The widest of the effects' margins."""
    widest = max(explanation.effects, key=lambda effect: effect.stderr, default=None)
    return margin(widest, numerals_for(explanation)) if widest else ""


def averaged(explanation: Explanation) -> bool:
    """Whether the baseline is a mean over reference data."""
    return explanation.shapley and explanation.provenance.data is not None


def without(explanation: Explanation) -> str:
    return (emptied := view_of(explanation).emptied) and f" with {emptied} removed"


def baseline(explanation: Explanation) -> str:
    if averaged(explanation):
        emptied = view_of(explanation).emptied
        return f"average without {name(emptied, 16)}" if emptied else "average over the data"
    return "average of similar cases" if explanation.tree else view_of(explanation).absent


def key(explanation: Explanation) -> str:
    """How to read the bars."""
    if explanation.tree:
        return (
            f"Each bar shows how far one answer on this case's path through the tree moves the {output(explanation)}, "
            "starting from its average over similar cases."
        )
    if averaged(explanation) and (emptied := view_of(explanation).emptied):
        return (
            f"The baseline is the model's average {output(explanation)} over the data{without(explanation)}. A bar "
            f"shows how far a piece of {emptied} moves it, compared with its removal; or how far one of this case's "
            "values does, compared with those that the data has. The bars add up to the prediction."
        )
    if averaged(explanation):
        return (
            f"The baseline is the model's average {output(explanation)} over the data. Each bar shows how far this "
            f"case's value of one {view_of(explanation).noun} moves it, compared with the values that the data has. "
            "The bars add up to the prediction."
        )
    if explanation.anchored:
        return (
            f"The bars share out the difference between the baseline ({baseline(explanation)}) and the "
            f"{output(explanation)} in this case. Both are what the model itself gives."
            + (
                f" The measure is {name(said.measure)}."
                if (said := explanation.response) and said.measure
                else ""
            )
        )
    bounds = ", and the sum can stray outside 0 to 1 on the way" * (
        explanation.units in ("probability", "label")
    )
    return (
        f"Each bar shows how far {view_of(explanation).against.format(output(explanation))}. "
        f"The baseline is only where the sum starts: it is an estimate, not one of the model's predictions{bounds}."
        + " The choice counts as 1 where the model makes it, and 0 elsewhere."
        * (explanation.units == "label")
    )


def warnings(explanation: Explanation) -> list[str]:
    return [name(warning, 600) for warning in explanation.warnings]


def footnote(explanation: Explanation) -> str:
    """What a picture that stands alone must not pass over."""
    warned = len(explanation.warnings)
    return (held(explanation.held) + f" It comes with {count(warned, 'warning')}." * bool(warned)).strip()


def facts(explanation: Explanation) -> list[tuple[str, str, str]]:
    """How far to trust it: the name, the figure and the meaning of each measure."""
    fidelity, write = explanation.fidelity, numerals_for(explanation)
    queries = (
        "Queries",
        f"{explanation.queries:,}",
        f"cases were put to the model. {_STOPS[explanation.stopped]}",
    )
    if explanation.shapley:
        simple = (
            "of the variation in the model's output on similar cases is captured by adding up one curve for each "
            f"{view_of(explanation).noun}. The bars hold however low this is."
        )
        widest = (
            "Margin",
            noise(explanation) or "0",
            "is the widest of the bars' 95% margins of sampling error.",
        )
        return [widest, ("Additive fit", share(fidelity.r2), simple), queries]
    return [
        ("Fit", share(fidelity.r2), "of the variation in the model's output on similar cases is captured."),
        ("Typical error", write(fidelity.rmse), "separates the explanation from the model on those cases."),
        ("Error here", write(fidelity.gap), "separates them on this case itself."),
        queries,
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
        labels = [view_of(explanation).mention(effect.label) for effect in tied if id(effect) in real]
        if labels and tie.rivals:
            rivals = joined([quoted(rival) for rival in tie.rivals])
            said.append(f"Another sample could have picked {rivals} in place of {joined(labels)}.")
        elif len(labels) > 1:
            said.append(f"{_opening(joined(labels))} are too close in size to rank.")
    return list(dict.fromkeys(said))
