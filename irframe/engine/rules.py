"""Reading a fitted tree: its branches, and a measured rule for each leaf."""

from typing import NamedTuple

import numpy as np

from irframe.engine.fitting import Fitted
from irframe.modalities.records import Value, plain
from irframe.models.model import Model
from irframe.results.parts import Branch, Rule
from irframe.values.arrays import Bools


class Place(NamedTuple):
    """Where a node is: the tests on the way to it, and the points that reach it."""

    path: tuple[tuple[int, bool], ...]
    reached: Bools


def places(fitted: Fitted) -> dict[int, Place]:
    found = {0: Place((), np.ones(len(fitted.encoded), bool))}
    for index, node in enumerate(fitted.fit.tree):
        if node.concept is not None and index in found:
            path, reached = found[index]
            present = fitted.encoded[:, node.concept]
            found[node.present] = Place((*path, (node.concept, True)), reached & present)
            found[node.absent] = Place((*path, (node.concept, False)), reached & ~present)
    return found


def read_tree(fitted: Fitted, model: Model) -> tuple[list[Branch], list[Rule]]:
    design, concepts = fitted.design, fitted.concepts
    fresh = design.weights * np.isfinite(fitted.fit.held_out)
    decisions = design.outputs.argmax(axis=1)
    located = places(fitted)
    branches, rules = [], []
    for index, node in enumerate(fitted.fit.tree):
        path, reached = located.get(index, Place((), np.zeros(len(fresh), bool)))
        covered, likeliest = float(fresh @ reached), int(node.values.argmax())
        outcome: Value = plain(model.label(likeliest)) if design.probabilities else None
        branch = Branch(
            prediction=float(node.values[design.column]),
            outcome=outcome,
            coverage=covered / float(fresh.sum()),
            label="" if node.concept is None else " and ".join(concepts.phrases([(node.concept, True)])),
            concept=None if node.concept is None else concepts.record(node.concept),
            present=int(node.present),
            absent=int(node.absent),
        )
        branches.append(branch)
        holds = all(present for _, present in path)
        if node.concept is None and index in located and (covered or holds):
            conditions = concepts.phrases(path)
            then = outcome if design.probabilities else f"about {branch.prediction:.3g}"
            agreed = float(fresh @ (reached & (decisions == likeliest)))
            rules.append(
                Rule(
                    label=f"if {' and '.join(conditions)} then {then}" if conditions else f"always {then}",
                    conditions=tuple(conditions),
                    holds=holds,
                    outcome=outcome,
                    prediction=branch.prediction,
                    precision=min(1.0, agreed / covered) if design.probabilities and covered else None,
                    coverage=branch.coverage,
                )
            )
    return branches, sorted(rules, key=lambda rule: (not rule.holds, -rule.coverage))
