"""Further queries for the few concepts that contest a place among the leading four.

A notice to an applicant gives four reasons, and another seed should not change them. A split's noise comes from all
the concepts. Changing one concept alone, at a point whose output is known, costs one query and has only that concept's
noise, so a few hundred such steps pin down its value better than doubling the sample would. The two estimates are then
weighed by their precision.
"""

from collections.abc import Generator

import numpy as np

from irframe import Array, Design, Floats, Ints
from irframe.api.fitting import linked
from irframe_builtins.surrogates._contributions import Contributions, regress

_PLACES, _MOST = 4, 4
_NEAR, _NEAR_IF_VAGUE = 1.3, 2.5  # standard errors of a difference
_VAGUE = 0.13  # of a value: with such an error in the difference, its very size is in doubt
_MINOR = 0.04  # of the largest value: below it, a place is not worth contesting
_NOISY = 0.1  # of the largest value: above this standard error, the queries are better spent on all concepts
_STAGES, _LEAST_PAIRS = (80, 160, 240), 48


def refine(
    found: Contributions, design: Design, units: Ints, room: int, rng: np.random.Generator
) -> Generator[Array, Floats, None]:
    """Improve `found` in place. `units` gives the concept of each coordinate of a point."""
    game, splits = found.game, found.splits
    variances, used = found.variances, np.zeros(len(found.values), int)
    order = rng.permutation(len(splits.sources))  # so that every replicate has its share
    for wanted in _STAGES:
        contested = _contested(found.values, variances)
        count = min(wanted, room // max(2 * len(contested), 1))
        steps = {each: order[splits.differs[each, order]][used[each] :][:count] for each in contested}
        if not (steps := {concept: pairs for concept, pairs in steps.items() if len(pairs) >= _LEAST_PAIRS}):
            return
        concepts = np.repeat(list(steps), [len(each) for each in steps.values()])
        measured = yield from _steps(
            found, design, units, concepts, np.concatenate(list(steps.values())), rng
        )
        room, surprise = room - 2 * len(concepts), game.missed - game.missed.mean()
        for concept, pairs in steps.items():
            terms = np.array(
                [np.ones(len(pairs)), found.straight[concept, pairs], surprise[splits.sources[pairs]]]
            )
            weights, _, unseen = regress(terms, measured[concepts == concept])
            share = game.differs[concept].mean()
            means = [share, game.straight[concept], game.differs[concept] @ surprise / len(surprise)]
            noise = unseen * share / len(pairs)
            trust = variances[concept] / (variances[concept] + noise @ noise)
            found.values[concept] += trust * (
                weights @ means + found.simulated[concept] - found.values[concept]
            )
            found.noise[concept] += trust * (
                splits.by_replicate(noise, pairs).sum(axis=0) - found.noise[concept]
            )
            variances[concept] *= 1 - trust
            used[concept] += len(pairs)
        found.add_up()


def _contested(values: Floats, variances: Floats) -> list[int]:
    """Those that could cross the line, by size or among those that raise the target. The nearest come first."""
    largest = np.abs(values).max(initial=0)
    if len(values) <= _PLACES or not (1e-6 * largest) ** 2 < variances.max() < (_NOISY * largest) ** 2:
        return []
    close = []
    for sizes in (values, np.abs(values)):
        order = np.argsort(-sizes, kind="stable").tolist()
        for inside in (each for each in order[:_PLACES] if sizes[each] > _MINOR * largest):
            for outside in order[_PLACES : _PLACES + _MOST]:
                gap, error = sizes[inside] - sizes[outside], np.sqrt(variances[inside] + variances[outside])
                near = _NEAR_IF_VAGUE if error > _VAGUE * sizes[inside] else _NEAR
                close += [(gap / error, inside, outside)] if gap < near * error else []
    return list(dict.fromkeys(each for _, *pair in sorted(close) for each in pair))[:_MOST]


def _steps(
    found: Contributions, design: Design, units: Ints, concepts: Ints, pairs: Ints, rng: np.random.Generator
) -> Generator[Array, Floats, Floats]:
    """For some pairs, each with one concept: the mean of its steps at the two points, less the link's bend."""
    assert design.points is not None and design.around
    game, splits, sources = found.game, found.splits, found.splits.sources[pairs]
    points = design.points.T.take(np.append(2 * pairs, 2 * pairs + 1), axis=1).T
    first, second = points[: len(pairs)], points[len(pairs) :]
    target, sums, present = splits.target[:, pairs], found.sums[:, pairs], splits.first[concepts, pairs]
    # No split has an empty side, but a Shapley value counts that size as often as any other.
    (ends,) = np.nonzero(rng.random(len(pairs)) < 2 / (design.concepts.shape[1] + 1))
    first[ends] = np.where(design.concepts[2 * pairs[ends]][:, units], second[ends], first[ends])
    second[ends], present[ends] = design.around.instance, False
    target[0, ends], target[1, ends] = game.outputs[sources[ends]], game.prediction
    sums[0, ends], sums[1, ends] = game.totals[sources[ends]], game.total

    changed = np.nonzero(units == game.concepts[concepts, None])
    first[changed], second[changed] = second[changed], first[changed]
    answers = yield points
    signs = np.where(present, -1, 1) * np.array([[1], [-1]])
    changes = game.own[concepts] - game.parts[concepts, sources]
    surrogate = signs * (linked(sums + signs * changes, game.link) - linked(sums, game.link))
    bend = found.bend * (surrogate.mean(axis=0) - found.straight[concepts, pairs])
    return np.asarray((signs * (answers.reshape(2, -1) - target)).mean(axis=0) - bend)
