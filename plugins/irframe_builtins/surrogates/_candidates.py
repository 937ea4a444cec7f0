"""Short formulas that could have given some answers, and how probable each is.

A formula is a constant plus a few terms. A term needs some concepts, such as a question, and any one of some others,
such as passages that each answer it. A formula's log-probability is its marginal likelihood under normal noise, less
what it costs to name its concepts. A beam search grows formulas one concept at a time. Sums of squares propose the
next ones, as they are cheap for all concepts at once.

A model that samples has a few favourite answers, and no normal noise: by that measure its odd answers would be put
down to whichever concepts they had in common. So a formula can also be likely because, among masks that it treats
alike, each answer repeats an earlier one (Polya's urn). The formula without terms is then hard to beat by luck.
"""

import math
from collections.abc import Iterator, Set
from functools import lru_cache
from heapq import nlargest
from itertools import combinations
from typing import NamedTuple

import numpy as np

from irframe import Bools, Floats

_BEAM, _JUDGED, _DEPTH = 16, 200, 10
_HOPELESS = 8.0  # log-odds against the best formula, past which a longer one will hardly catch up
_LEAST_NOISE = 0.03  # of the answers' range
_PART_COST = 0.5  # of each term, and of each of its members
# The two ends count for less. An empty prompt is unlike any other, and the instance's own response is like itself
# however much the model samples.
_END_WEIGHT, _ODD_END = 0.25, 0.3


class Term(NamedTuple):
    needed: tuple[int, ...] = ()
    either: tuple[int, ...] = ()

    @classmethod
    def of(cls, needed: Set[int], either: Set[int]) -> "Term":
        """In its one spelling."""
        needed, either = (needed | either, set()) if len(either) == 1 else (needed, either)
        return cls(tuple(sorted(needed)), tuple(sorted(either)))

    @property
    def members(self) -> tuple[int, ...]:
        return self.needed + self.either

    def column(self, masks: Bools) -> Floats:
        """The term without members is the share of concepts that are present."""
        if not self.members:
            return np.asarray(masks.mean(axis=1))
        some = masks[:, self.either].any(axis=1) if self.either else True
        return np.asarray(masks[:, self.needed].all(axis=1) & some, float)

    def expanded(self) -> dict["Term", int]:
        """As a sum of terms that are each of one kind, by inclusion and exclusion."""
        if not (self.needed and self.either):
            return {self: 1}
        subsets = (each for size in range(len(self.either)) for each in combinations(self.either, size + 1))
        return {Term.of({*self.needed, *each}, set()): -((-1) ** len(each)) for each in subsets}


Terms = tuple[Term, ...]


class _Stem(NamedTuple):
    """A formula, and one more term that lacks a last concept."""

    terms: Terms
    seed: Term
    alternative: bool = False
    """That concept would be one of the seed's `either`, and not `needed`."""

    def grown(self, concept: int) -> Terms:
        kinds = [set(self.seed.needed), set(self.seed.either)]
        kinds[self.alternative].add(concept)
        return _with(self.terms, Term.of(*kinds))


class Search:
    def __init__(self, masks: Bools, target: Floats) -> None:
        """The target has a range of 1. The last two masks hide everything and nothing."""
        self.masks, self.target = masks, target
        self.ends = np.arange(len(target)) >= len(target) - 2
        self.weights = np.where(self.ends, _END_WEIGHT, 1)
        self._column = lru_cache(maxsize=None)(lambda term: term.column(masks))

    def run(self, noisy: bool) -> dict[Terms, float]:
        """Each formula's log-probability, but for a constant."""
        level: list[Terms] = [()]
        normal, scores = dict[Terms, float](), dict[Terms, float]()
        for depth in range(min(_DEPTH, len(self.target) // 2 + 1) + 1):
            designs, costs = self.designs(level), np.array([self._cost(terms) for terms in level])
            found = self._under_normal_noise(designs) - costs
            normal |= zip(level, found.tolist(), strict=True)
            either = np.logaddexp(found, self._from_urns(designs) - costs) if noisy else found
            scores |= zip(level, either.tolist(), strict=True)
            if depth > 2 and found.max() < max(normal.values()) - _HOPELESS:
                break
            children = self._children(nlargest(_BEAM, level, normal.__getitem__))
            if not (level := [each for each in dict.fromkeys(children) if each not in scores]):
                break
        return scores

    def designs(self, formulas: list[Terms]) -> Floats:
        """(formulas, columns, answers): the constant, the terms, and then zeros."""
        designs = np.zeros((len(formulas), 1 + max(map(len, formulas)), len(self.target)))
        designs[:, 0] = 1
        for design, terms in zip(designs, formulas, strict=True):
            for place, term in enumerate(terms, 1):
                design[place] = self._column(term)
        return designs

    def _under_normal_noise(self, designs: Floats) -> Floats:
        """With a standard normal prior on each coefficient, and the noise that fits best."""
        weighted, sizes = designs * self.weights, designs.any(axis=2).sum(axis=1)
        gram = weighted @ designs.transpose(0, 2, 1) + _LEAST_NOISE**2 * np.eye(designs.shape[1])
        coefficients = np.linalg.solve(gram, weighted @ self.target[:, None])
        squares = (self.target - (coefficients * designs).sum(axis=1)) ** 2 @ self.weights
        noise = np.maximum(squares / np.maximum(len(self.target) - sizes, 1), _LEAST_NOISE**2)
        misfit = squares / noise + len(self.target) * np.log(2 * np.pi * noise) - np.log(self.weights).sum()
        gram = (gram - _LEAST_NOISE**2 * np.eye(designs.shape[1])) / noise[:, None, None] + np.eye(
            designs.shape[1]
        )
        return np.asarray(-(misfit + np.linalg.slogdet(gram)[1] + (coefficients**2).sum(axis=(1, 2))) / 2)

    def _from_urns(self, designs: Floats) -> Floats:
        """Each answer is near an earlier one from a mask with the same terms or, as if one more, anywhere."""
        cells = 2.0 ** np.arange(designs.shape[1]) @ designs
        earlier = (cells[:, :, None] == cells[:, None]) & np.tri(len(self.target), k=-1, dtype=bool)
        gaps = (self.target[:, None] - self.target) / _LEAST_NOISE
        near = np.exp(-(gaps**2) / 2) / (_LEAST_NOISE * math.sqrt(2 * math.pi))
        density = (np.einsum("fij,ij->fi", earlier, near) + 1) / (earlier.sum(axis=2) + 1)
        return np.asarray(np.log(density + (1 - density) * _ODD_END * self.ends).sum(axis=1))

    def _cost(self, terms: Terms) -> float:
        """A concept is chosen from all the first time that it is named, and after that from those named."""
        members = [member for term in terms for member in term.members]
        named = len(set(members))
        naming = named * math.log(self.masks.shape[1]) + (len(members) - named) * math.log(named or 1)
        return naming - math.lgamma(named + 1) / 2 + _PART_COST * (len(terms) + len(members))

    def _children(self, parents: list[Terms]) -> Iterator[Terms]:
        """Each formula with a term or a member less, and those with a member more that promise most."""
        for terms in parents:
            yield _with(terms, Term())
            for term in terms:
                yield (rest := _without(terms, term))
                for member in term.members if len(term.members) > 1 else ():
                    yield _with(rest, Term.of({*term.needed} - {member}, {*term.either} - {member}))
        stems = list(dict.fromkeys(stem for terms in parents for stem in _stems(terms)))
        losses = len(self.target) / 2 * np.log(self._squares(stems) / len(self.target) + _LEAST_NOISE**2)
        for row, (terms, seed, _) in zip(losses, stems, strict=True):
            row += self._cost((*terms, seed))
            row[[member for term in terms for member in term.members]] -= math.log(len(row))
            row[list(seed.members)] = np.inf
        best = np.argsort(losses, axis=None, kind="stable")[: min(_JUDGED, np.isfinite(losses).sum())]
        for stem, concept in zip(*np.unravel_index(best, losses.shape), strict=True):
            yield stems[stem].grown(int(concept))

    def _squares(self, stems: list[_Stem]) -> Floats:
        """(stems, concepts) the least sum of squares once the concept has joined. Infinite, if it adds nothing."""
        roots = np.sqrt(self.weights)
        designs = self.designs([stem.terms for stem in stems]) * roots
        inverse = np.linalg.inv(designs @ designs.transpose(0, 2, 1) + 1e-6 * np.eye(designs.shape[1]))
        residuals = (
            self.target * roots - ((inverse @ designs @ (self.target * roots))[:, None] @ designs)[:, 0]
        )

        def column(term: Term) -> Floats:
            return self._column(term) if term.members else np.ones(len(roots))

        # The new term is one column where the concept is absent, and another where it is present.
        absent = np.array([column(seed) * alternative for _, seed, alternative in stems])[:, None]
        present = np.array([column(Term(seed.needed) if other else seed) for _, seed, other in stems])[
            :, None
        ]
        factors = np.concatenate([residuals[:, None], designs], axis=1) * roots
        products = (factors * absent).sum(axis=2, keepdims=True) + (factors * (present - absent)) @ (
            1.0 * self.masks
        )
        along, shared = products[:, 0], products[:, 1:]
        apart = shared[:, 0] - (shared * (inverse @ shared)).sum(axis=1)
        left = (residuals**2).sum(axis=1, keepdims=True) - along**2 / np.maximum(apart, 1e-3)
        return np.asarray(np.where(apart > 1e-3, np.maximum(left, 0), np.inf))


def _stems(terms: Terms) -> Iterator[_Stem]:
    """A new term starts from nothing or from a member. A term that grows may also stay as it was."""
    yield _Stem(terms, Term())
    for term in (term for term in terms if term.members):
        yield from (_Stem(terms, Term((member,))) for member in term.members)
        loosened = [Term(tuple(sorted({*term.needed} - {member})), (member,)) for member in term.needed]
        for rest in (terms, _without(terms, term)):
            yield _Stem(rest, term)
            yield from (_Stem(rest, seed, True) for seed in ([term] if term.either else loosened))


def _with(terms: Terms, term: Term) -> Terms:
    return tuple(sorted({*terms, term}))


def _without(terms: Terms, term: Term) -> Terms:
    return tuple(each for each in terms if each != term)
