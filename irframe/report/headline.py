"""The sentence that opens every view: what was predicted, its main reasons, and how far to trust them."""

import math

from msgspec.structs import replace

from irframe.errors import joined
from irframe.report.safety import quoted
from irframe.report.view import view_of
from irframe.report.wording import (
    amount,
    averaged,
    noise,
    numerals_for,
    output,
    real_pairs,
    reasons,
    relation,
    share,
    whole_response,
    without,
    yes_or_no,
)
from irframe.results.explanation import Explanation

_NAMED = 0.2  # of the largest weight: a main reason
_IN_BRIEF = {  # of a pair that has yet to be named, and of one that just was
    "either": ("either {} or {} is enough", "either is enough"),
    "both": ("both {} and {} are needed", "both are needed"),
    "depend": ("{} and {} act together", "they act together"),
}


def headline(explanation: Explanation) -> tuple[str, str]:
    """One sentence in two parts: what was predicted with its main reasons, and how far to trust them."""
    return f"{verdict(explanation)}{_because(explanation)};", f"{_trust(explanation)}."


def title(explanation: Explanation) -> str:
    """The prediction in a few words, unless there is more to say of the decision."""
    plain = explanation.decision in (None, explanation.target) and not explanation.threshold
    if plain and explanation.units == "probability" and explanation.id is None:
        return f"{quoted(explanation.target)}: {amount(explanation, explanation.prediction)}"
    return verdict(explanation)


def verdict(explanation: Explanation) -> str:
    said = _verdict(explanation)
    return (
        said
        if explanation.id is None
        else f"For {view_of(explanation).identity()}, {said[0].lower()}{said[1:]}"
    )


def _verdict(explanation: Explanation) -> str:
    decision, target, threshold = explanation.decision, explanation.target, explanation.threshold
    value = amount(explanation, explanation.prediction)
    if explanation.units == "log-odds":  # the decision and its cut-off are about the probability
        chance = float(f"{1 / (1 + math.exp(-explanation.prediction)):.13g}")
        as_chance = replace(explanation, units="probability", prediction=chance)
        return f"{_verdict(as_chance)}, or log-odds of {numerals_for(explanation)(explanation.prediction)}"
    if said := explanation.response:
        opening = f"The model responds {quoted(' '.join(said.text.split()), 100)}"
        if explanation.units == "likeness":
            return opening
        what = "that" if whole_response(explanation) else quoted(target, 60)
        return f"{opening} and gives {what} a {explanation.units} of {value}"
    if decision is None:
        return f"The model's {output(explanation)} is {value}"
    if yes_or_no(explanation) and threshold:
        side = "at or above" if decision else "below"
        return f"The model's {output(explanation)} is {value} ({side} the cut-off of {threshold.value:g})"
    if yes_or_no(explanation):
        opening, subject = f"The model {'predicts' if decision else 'rules out'} {quoted(target)}", True
    else:
        opening, subject = f"The model predicts {quoted(decision)}", decision == target
    if threshold:
        opening += f" (the cut-off for {quoted(threshold.target)} is {threshold.value:g})"
    if explanation.units == "label":
        return opening if subject else f"{opening} and not {quoted(target)}"
    given = f"probability {value}" if explanation.units == "probability" else f"a score of {value}"
    if yes_or_no(explanation) and not decision:
        return f"{opening} and gives it {given}"
    return f"{opening} with {given}" if subject else f"{opening} and gives {quoted(target)} {given}"


def _because(explanation: Explanation) -> str:
    """The main reasons, each in the direction of its bar, and how a pair acts if that matters more."""
    found = reasons(explanation)
    main = [effect for effect in found[:3] if abs(effect.weight) >= _NAMED * abs(found[0].weight)]
    while len(main) > 1 and sum(len(effect.label) for effect in main) > 130:
        main.pop()
    mention = view_of(explanation).mention
    sides: dict[bool, list[str]] = {}
    for effect in main:
        sides.setdefault(effect.weight > 0, []).append(mention(effect.label))
    lead, what, verbs = ", ", "that", ("lowered", "raised")
    if explanation.units == "label":
        lead = f", and its {output(explanation)} is "
    elif explanation.units == "likeness":
        what = "that" if whole_response(explanation) else quoted(explanation.target, 60)
        lead, verbs = ", and is ", (f"led away from {what}", f"led towards {what}")
    clauses = [f"{verbs[up]} most by {joined(labels)}" for up, labels in sides.items()]
    aside, pair = "", next(iter(real_pairs(explanation)), None)
    if pair and abs(pair.weight) > (abs(main[0].weight) if main else 0):
        just_named = sorted(effect.label for effect in main) == sorted(pair.labels)
        first, second = map(mention, pair.labels)
        aside = _IN_BRIEF.get(relation(pair), _IN_BRIEF["depend"])[just_named].format(first, second)
    if not clauses:
        alone = f"no {view_of(explanation).noun} has a clear effect" + (
            f" alone, but {aside}" if aside else f" on {what}"
        )
        return f", and {alone}"
    return lead + ", and ".join(clauses) + (aside and f" ({aside})")


def _trust(explanation: Explanation) -> str:
    r2, warned = explanation.fidelity.r2, len(explanation.warnings)
    caution = f"read the warning{'s' * (warned > 1)} below"
    if not any(part.weight for part in (*explanation.effects, *explanation.interactions)) and warned:
        return caution
    if explanation.shapley:
        average, widest = numerals_for(explanation)(explanation.intercept), noise(explanation)
        how = (f", each to within {widest}" if widest else " exactly") + f", but {caution}" * bool(warned)
        start = (
            f"the average over the data{without(explanation)}" if averaged(explanation) else "the baseline"
        )
        return f"{start} is {average}, and the reasons share out the difference{how}"
    grade = "a good" if r2 >= 0.8 else "a fair" if r2 >= 0.5 - 1e-9 else "a poor"
    return (
        f"this explanation is {grade} guide, capturing {share(r2)} of the model's behaviour on similar cases"
        + (f", {'so' if grade == 'a poor' else 'but'} {caution}" if warned else "")
    )
