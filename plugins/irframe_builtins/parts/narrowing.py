"""One part's share of an explanation, as that part's own modality would have it."""

from typing import Any

from msgspec.structs import replace

from irframe import Explanation
from irframe_builtins.parts.records import Key, Totals


def narrowed(explanation: Explanation, key: Key) -> Explanation:
    whole: Any = explanation.subject
    part = next(part for part in whole.parts if part.key == key)

    def inside(*concepts: Any) -> bool:
        return all(of == key and own is not None for of, own in map(whole.locate, concepts))

    def own(concept: Any) -> Any:
        return whole.locate(concept)[1]

    def bare(label: str) -> str:
        return label.removeprefix(f"{part.label}: ")

    found = explanation.details.found if isinstance(explanation.details, Totals) else []
    return replace(
        explanation,
        modality=part.modality,
        subject=part.subject,
        details=next((each.details for each in found if each.key == key), None),
        effects=[
            replace(effect, label=bare(effect.label), concept=own(effect.concept))
            for effect in explanation.effects
            if inside(effect.concept)
        ],
        interactions=[
            replace(pair, labels=tuple(map(bare, pair.labels)), concepts=tuple(map(own, pair.concepts)))
            for pair in explanation.interactions
            if inside(*pair.concepts)
        ],
        formula=None,
        ties=[],
        held=(),
        warnings=[],
        tree=[],
        rules=[],
        counterfactuals=[],
    )
