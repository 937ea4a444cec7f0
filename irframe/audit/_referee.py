"""Scoring explanations of one instance on inputs that none of them was fitted on."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from irframe.api.arrays import Bools, Floats
from irframe.api.records import Concept
from irframe.audit._extents import by_unit, credit, predict_masks
from irframe.audit._in_sample import r_squared
from irframe.audit._probe import Probe
from irframe.composition.choice import choose
from irframe.composition.spec import Spec
from irframe.errors import SpecError
from irframe.results.explanation import Explanation

# One soft fill and one hard, if the contenders leave them free: either alone would favour its own kind.
_OCCLUDERS = ("blur", "solid:colour=black", "solid:colour=white", "random", "solid:colour=#964b00")
_WORDS = ("[UNK]", "___", "...")
_DONORS = 16
_SHARES = np.linspace(0, 1, 11) ** 2  # closer at the start, where the leading concepts are
GRID = np.linspace(0, 1, 101)


def neutral_fills(specs: Iterable[Spec], given: list[Any] | None) -> list[Any]:
    """Occluders, or words in place of tokens, that no contender uses. A table's fill is rows of its data."""
    specs = list(specs)
    if specs[0].discretiser:
        if given:
            raise SpecError("fills= is for images and text. A table's values are replaced from its own data.")
        return []
    if specs[0].tokeniser:
        used: list[Any] = [spec.tokeniser.can.mask or "" for spec in specs if spec.tokeniser]
        free, most = [word for word in map(str, given or _WORDS) if word not in used], 1
    else:
        used = [spec.occluder for spec in specs]
        free, most = [fill for fill in given or _OCCLUDERS if choose("occluder", fill) not in used], 2
    if not free or (given and len(free) < len(given)):
        raise SpecError(
            "A fill that a contender uses would favour it. Give fills= that none of the specs has."
        )
    return free if given else free[:most]


@attrs.frozen
class Referee:
    probes: dict[str, Probe]
    explanations: dict[str, Explanation]
    column: int
    fills: list[Any]
    seed: int
    """One that no explanation used."""

    def fresh(self, count: int) -> dict[str, dict[str, float]]:
        """Each explanation's R squared on the same new points: `count` from each contender's way of sampling."""
        sources = {}
        for name, probe in self.probes.items():
            spec = probe.spec
            way = repr((spec.sampler, spec.segmenter, spec.tokeniser, spec.frozen, spec.groups, spec.derived))
            if way not in sources:
                sources[way] = name, self._draw(probe, count)
        parts = {f"fresh_r2 on {name}": part for name, part in sources.values()}
        parts = {"fresh_r2": np.hstack(list(parts.values())), **(parts if len(parts) > 1 else {})}
        return {
            name: {measure: r_squared(part[0], part[place], part[1]) for measure, part in parts.items()}
            for place, name in enumerate(self.explanations, start=2)
        }

    def _draw(self, probe: Probe, count: int) -> Floats:
        """Rows of the model's outputs, the points' weights, and each explanation's predictions."""
        parts = []
        for place, fill in enumerate(self.fills or [None]):
            seed = self.seed + place
            source = probe.changed(seed=seed) if probe.table else probe.refilled(fill, seed=seed)
            around = source.sample(count // max(len(self.fills), 1) + 1)
            if probe.table:
                rows = source.inputs(around.points)
                predictions = [_as_listed(each, rows) for each in self.explanations.values()]
            else:
                predictions = [
                    predict_masks(each, around.points, probe.owners) for each in self.explanations.values()
                ]
            parts.append(
                [
                    probe.in_units(around.outputs[:, self.column]),
                    around.weights / around.weights.sum(),
                    *predictions,
                ]
            )
        return np.hstack(parts)

    def curves(self, name: str) -> dict[str, Floats]:
        """The output at each share in `GRID`, as the parts with the most credit are deleted, or inserted, first."""
        probe, explanation, rng = self.probes[name], self.explanations[name], np.random.default_rng(self.seed)
        scores = by_unit(credit(explanation.effects, explanation.subject), probe.owners)
        sizes = np.ones(len(scores)) if probe.table else by_unit(probe.owners >= 0, probe.owners)
        donors = rng.choice(probe.table.rows, _DONORS) if probe.table else None
        order = np.lexsort((rng.random(len(scores)), -scores / sizes))
        reached = np.append(0, np.cumsum(sizes[order])) / sizes.sum()
        steps = np.unique(np.searchsorted(reached, _SHARES - 1e-9))
        leading: Bools = np.argsort(order) < steps[:, None]
        masks = np.vstack([~leading, leading])
        if donors is not None:
            points = np.where(masks[:, probe.space.units], probe.space.locality.instance, donors[:, None])
            outputs = probe.ask(points.reshape(-1, points.shape[2]))[:, self.column].reshape(_DONORS, -1)
        else:
            outputs = np.array(
                [probe.refilled(fill, seed=self.seed).ask(masks)[:, self.column] for fill in self.fills]
            )
        deletion, insertion = probe.in_units(outputs).mean(axis=0).reshape(2, -1)
        return {
            "deletion": np.interp(GRID, reached[steps], deletion),
            "insertion": np.interp(GRID, reached[steps], insertion),
        }


def _as_listed(explanation: Explanation, rows: Any) -> Floats:
    """`predict`, but with nothing from columns that `top` left out. A formula for Shapley values has them all."""
    if not explanation.shapley:
        return explanation.predict(rows)
    subject = explanation.subject
    listed = np.any([effect.concept.extent(subject) for effect in explanation.effects], axis=0)

    def presence(concepts: Sequence[Concept]) -> Floats:
        found = subject.presence(concepts, rows)
        return np.where([listed[each.extent(subject)].any() for each in concepts], found, found.mean(axis=0))

    return explanation.evaluate(presence)
