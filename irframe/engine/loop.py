"""The loop that explains one instance."""

from typing import Any

from irframe.composition.spec import Spec
from irframe.engine.assembly import assemble
from irframe.engine.counterfactuals import find_counterfactuals
from irframe.engine.fitting import Fitted, fit_target
from irframe.engine.ledger import Asking
from irframe.engine.neighbourhood import Neighbourhood
from irframe.engine.reach import within_reach
from irframe.engine.representation import represent
from irframe.engine.run import Run
from irframe.errors import ModelError
from irframe.modalities.space import Space
from irframe.modalities.text.space import TextSpace
from irframe.results.explanation import Explanation, Stop
from irframe.values.sampling import REPLICATES


def investigate(
    space: Space, spec: Spec, target: Any, run: Run, heard: dict[str, Any] | None = None
) -> Asking[list[Explanation]]:
    """An explanation for the target or, if that is a list, for each of them from the same queries."""
    several = isinstance(target, list | tuple)
    targets = list(target) if several else [] if target is None else [target]
    if several and not targets:
        raise ModelError("target= is an empty list. Name a class, or leave it out.")
    if run.model.classes:  # a misspelt target fails before any query
        for each in targets:
            run.model.column(each)

    ledger = None
    if isinstance(space, TextSpace) and not run.model.adapter.knows_reach:
        space, ledger = yield from within_reach(space, spec)
    around = Neighbourhood(space, spec, run, ledger)
    yield from around.begin()
    columns = [run.model.column(each) for each in targets] or [(yield from around.default_column())]
    representations = [represent(around, column) for column in columns]
    while True:
        fits = []
        for concepts, column in zip(representations, columns, strict=True):
            fits.append((yield from fit_target(around, concepts, column)))
        searches = bool(fits[0].fit.tree and any(map(run.model.decider, columns)))
        # Under a cap on queries, a quarter is kept for counterfactuals.
        most = around.plan.total * 3 // 4 if searches and spec.max_queries else around.plan.total
        if stopped := _reason_to_stop(around, fits, most):
            break
        yield from around.grow(most)

    if heard is not None:
        heard["points"] = around.points
    notes = []
    if not targets and not run.model.decider() and len(around.own) > 1:
        notes.append(
            f"Of the model's {len(around.own)} values, the largest is explained. Choose another with target=."
        )
    explanations = []
    for fitted in fits:
        budget = spec.max_queries or len(around.ledger) + space.budget
        found = (yield from find_counterfactuals(around, fitted, budget)) if searches else []
        explanations.append((found, fitted))
    together = columns if several else None
    results = []
    for found, fitted in explanations:
        results.append((yield from assemble(around, fitted, stopped, found, together, notes)))
    return results


def _reason_to_stop(around: Neighbourhood, fits: list[Fitted], most: int) -> Stop | None:
    if around.exact:
        return "exact"
    if around.exhausted:
        return "exhausted"
    if around.spec.samples:
        return "fixed"
    # A tree's splits have noise that no interval shows, so it takes at least half of the budget.
    early = fits[0].fit.tree and 2 * len(around.points) < most
    if not early and all(fitted.ranking.settled for fitted in fits):
        return "settled"
    return "budget" if most - len(around.points) < REPLICATES else None
