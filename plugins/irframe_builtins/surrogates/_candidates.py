"""Short formulas that could have given some answers, and how probable each is.

A formula is a constant plus a few terms. A term counts where all of its concepts are present, or where any is. An
answer is the formula's value plus normal noise or, now and then, a stray: an answer like any other, whatever the mask.
Without strays, the few odd answers of a model that samples would be put down to whichever concepts they had in common.

A formula's log-probability is its likelihood, less what it costs to name its concepts and to fix its coefficients
(Laplace's approximation). A beam search grows formulas by one concept at a time. Least squares proposes the next ones,
as that is cheap for all concepts at once.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from irframe import Bools, Floats

_SCORES = attrgetter("score"), attrgetter("plain")
_BEAM, _JUDGED, _DEPTH = 8, 200, 10
_HOPELESS = 8.0  # log-odds against the best formula, past which a longer one will hardly catch up
_LEAST_NOISE = 0.03  # of the answers' range
_TERM_COST, _MEMBER_COST = 0.5, 0.5
_STEPS = 5
_USUAL = 10  # the prior on strays is worth this many answers without one
# An empty prompt is unlike any other, and the instance's own response is like itself however much the model samples.
_ODD_ENDS = 0.3


class Term(NamedTuple):
    """The term without members is the share of concepts that are present."""

    members: tuple[int, ...]
    any: bool = False

    def column(self, masks: Bools) -> Floats:
        if not self.members:
            return np.asarray(masks.mean(axis=1))
        own = masks[:, self.members]
        return np.asarray(own.any(axis=1) if self.any else own.all(axis=1), float)


Terms = tuple[Term, ...]


class Candidate(NamedTuple):
    terms: Terms
    score: float
    """Its log-probability, but for a constant."""
    plain: float
    """The same without strays. It shows the promise of half a formula, whose misses would all pass for strays."""
    trust: Floats
    """For each answer, the chance that it is no stray."""


class Search:
    def __init__(self, masks: Bools, target: Floats) -> None:
        """The target has a range of 1. The last two masks hide everything and nothing."""
        self.masks, self.target = masks, target
        self.column = lru_cache(maxsize=None)(lambda term: term.column(masks))
        near = _normal(target[:, None] - target, _LEAST_NOISE**2)
        self.strays = (near.sum(axis=1) - near.diagonal() + 1) / len(target)
        """The density of each answer among the others, with one more that could be anywhere."""
        self.strays[-2:] = 1

    def run(self) -> list[Candidate]:
        level = self.judged([()])
        found = {each.terms: each for each in level}
        for depth in range(min(_DEPTH, len(self.target) // 2 + 1)):
            parents = [each.terms for key in _SCORES for each in nlargest(_BEAM, level, key)]
            if not (fresh := [each for each in dict.fromkeys(self._children(parents)) if each not in found]):
                break
            level = self.judged(fresh)
            found |= {each.terms: each for each in level}
            if depth > 1 and all(
                max(map(key, level)) < max(map(key, found.values())) - _HOPELESS for key in _SCORES
            ):
                break
        return list(found.values())

    def designs(self, formulas: list[Terms]) -> Floats:
        """(formulas, columns, answers): the constant, the terms, and then zeros."""
        designs = np.zeros((len(formulas), 1 + max(map(len, formulas)), len(self.target)))
        designs[:, 0] = 1
        for design, terms in zip(designs, formulas, strict=True):
            for place, term in enumerate(terms, 1):
                design[place] = self.column(term)
        return designs

    def judged(self, formulas: list[Terms]) -> list[Candidate]:
        """Coefficients, noise and strays are found by expectation and maximisation."""
        designs, count = self.designs(formulas), len(self.target)
        sizes = np.array([1 + len(terms) for terms in formulas])
        costs = np.array([self._cost(terms) for terms in formulas])
        trust, noise = np.ones((len(formulas), count)), np.full(len(formulas), _LEAST_NOISE**2)
        rates = np.full((len(formulas), count), _ODD_ENDS)
        for step in range(_STEPS):
            weighted, assumed = designs * (trust / noise[:, None])[:, None], noise
            precision = weighted @ designs.transpose(0, 2, 1) + np.eye(designs.shape[1])
            coefficients = np.linalg.solve(precision, weighted @ self.target[:, None])
            residuals = self.target - (coefficients * designs).sum(axis=1)
            noise = (trust * residuals**2).sum(axis=1) / np.maximum(trust.sum(axis=1) - sizes, 1)
            noise = np.maximum(noise, _LEAST_NOISE**2)
            if step in (0, _STEPS - 1):
                spread = np.linalg.slogdet(precision)[1] + sizes * np.log(assumed / noise)
                fixing = (spread + (coefficients**2).sum(axis=(1, 2))) / 2
            if not step:
                plain = -count / 2 * np.log(noise) - fixing - costs
            strays = (1 - trust[:, :-2]).sum(axis=1) + (0.5 if step else 0.1 * count)
            rates[:, :-2] = (rate := strays / (count + _USUAL))[:, None]
            usual = (1 - rates) * _normal(residuals, noise[:, None])
            trust = usual / (density := usual + rates * self.strays)
        scores = np.log(density).sum(axis=1) + _USUAL * np.log1p(-rate) - fixing - costs
        return list(map(Candidate, formulas, scores.tolist(), plain.tolist(), trust))

    def _cost(self, terms: Terms) -> float:
        """Naming one more concept among k is choosing it from all, in any of k orders."""
        members = [member for term in terms for member in term.members]
        named = len(set(members))
        naming = named * math.log(self.masks.shape[1]) - math.lgamma(named + 1) * 0.5
        return (
            naming
            + _TERM_COST * len(terms)
            + _MEMBER_COST * len(members)
            + (len(members) - named) * math.log(named or 1)
        )

    def _children(self, parents: list[Terms]) -> Iterator[Terms]:
        for terms in parents:
            yield from (_without(terms, term) for term in terms)
            yield _with(terms, Term(()))
            for term in (term for term in terms if len(term.members) > 1):
                for members in combinations(term.members, len(term.members) - 1):
                    yield _with(_without(terms, term), Term(members, term.any and len(members) > 1))
        stems = list(dict.fromkeys(stem for terms in parents for stem in _stems(terms)))
        squares = self._squares(stems)
        costs = np.array([[self._cost((*terms, seed))] for terms, seed in stems]) + np.zeros(squares.shape)
        for row, (terms, seed) in zip(costs, stems, strict=True):
            row[[member for term in terms for member in term.members]] -= math.log(self.masks.shape[1])
            row[list(seed.members)] = np.inf
        losses = (len(self.target) / 2 * np.log(squares / len(self.target) + _LEAST_NOISE**2) + costs).ravel()
        for place in np.argsort(losses, kind="stable")[: min(_JUDGED, np.isfinite(losses).sum())].tolist():
            stem, concept = divmod(place, squares.shape[1])
            terms, seed = stems[stem]
            yield _with(terms, Term(tuple(sorted((*seed.members, concept))), seed.any))

    def _squares(self, stems: list[tuple[Terms, Term]]) -> Floats:
        """(stems, concepts) the least sum of squares once a concept has joined the seed, and that the formula.

        "Any is present" is one minus "all are absent", so either kind of term is a product.
        """
        designs = self.designs([terms for terms, _ in stems])
        inverse = np.linalg.inv(designs @ designs.transpose(0, 2, 1) + 1e-6 * np.eye(designs.shape[1]))
        residuals = self.target - ((inverse @ designs @ self.target)[:, None] @ designs)[:, 0]
        kinds = np.array([seed.any for _, seed in stems])[:, None, None]
        seeds = np.array(
            [self.column(seed) if seed.members else np.ones(len(self.target)) for _, seed in stems]
        )[:, None]
        factors = np.concatenate([residuals[:, None], designs], axis=1) * np.where(kinds, 1 - seeds, seeds)
        shown = factors @ self.masks.astype(float)
        products = np.where(kinds, factors.sum(axis=2, keepdims=True) - shown, shown)
        along, shared = products[:, 0], products[:, 1:]
        apart = shared[:, 0] - (shared * (inverse @ shared)).sum(axis=1)
        left = (residuals**2).sum(axis=1, keepdims=True) - along**2 / np.maximum(apart, 1e-3)
        return np.asarray(np.where(apart > 1e-3, np.maximum(left, 0), np.inf))


def _stems(terms: Terms) -> Iterator[tuple[Terms, Term]]:
    """A formula, and the seed of a term that a concept would join: a new term, or one in place of its seed."""
    yield terms, Term(())
    for term in terms:
        for kind in {False, True} if len(term.members) == 1 else {term.any} if term.members else ():
            yield from ((rest, Term(term.members, kind)) for rest in (terms, _without(terms, term)))
        if len(term.members) > 1:
            yield from ((terms, Term((member,))) for member in term.members)


def _with(terms: Terms, term: Term) -> Terms:
    return tuple(sorted({*terms, term}))


def _without(terms: Terms, term: Term) -> Terms:
    return tuple(each for each in terms if each != term)


def _normal(residuals: Floats, variance: Floats | float) -> Floats:
    return np.asarray(np.exp(-(residuals**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance))
