"""Reading a fitted tree: its branches, and a measured rule for each leaf."""

from typing import NamedTuple

import numpy as np

from irframe.api.arrays import Bools
from irframe.api.records import saved_value
from irframe.api.space import Task
from irframe.engine.fitting import Fitted
from irframe.engine.oracle import Oracle
from irframe.results.parts import Branch, Rule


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


def read_tree(oracle: Oracle, fitted: Fitted) -> Task[tuple[list[Branch], list[Rule]]]:
    if not fitted.fit.tree:
        return [], []
    design, concepts, decider = fitted.design, fitted.concepts, oracle.model.decider(fitted.design.column)
    decisions = yield from oracle.decisions(fitted.around.points, fitted.around.outputs, design.column)
    fresh = design.weights * np.isfinite(fitted.fit.held_out)
    located = places(fitted)
    branches, rules = [], []
    for index, node in enumerate(fitted.fit.tree):
        path, reached = located.get(index, Place((), np.zeros(len(fresh), bool)))
        covered, outcome, precision = float(fresh @ reached), None, None
        if decider and decisions is not None:
            # A leaf that no fresh point reached goes by the points that shaped it.
            votes = np.bincount(decisions, (fresh if covered else design.weights) * reached)
            outcome = saved_value(decider.labels[int(votes.argmax())])
            precision = min(1.0, float(votes.max()) / covered) if covered else None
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
            then = f"about {branch.prediction:.3g}" if outcome is None else outcome
            if decider and decider.yes_or_no and decider.cut_off:
                then = f"{'at least' if outcome else 'below'} {decider.cut_off.value:g}"
            rules.append(
                Rule(
                    label=f"if {' and '.join(conditions)} then {then}" if conditions else f"always {then}",
                    conditions=tuple(conditions),
                    holds=holds,
                    outcome=outcome,
                    prediction=branch.prediction,
                    precision=precision,
                    coverage=branch.coverage,
                )
            )
    return branches, sorted(rules, key=lambda rule: (not rule.holds, -rule.coverage))
