"""How the queries of one explanation are shared out."""

import attrs

from irframe import limits
from irframe.api.sampling import REPLICATES
from irframe.api.space import Space
from irframe.composition.spec import Spec
from irframe.errors import SpecError

_ENOUGH = 1024  # queries, for a surrogate whose need does not grow with the concepts
_PILOT = 512
_PILOT_VALUES = 2**22  # a discretiser may hold a dozen arrays of its pilot's size


@attrs.frozen
class Plan:
    queries: int
    """The most points in the neighbourhood, the instance and the pilot included."""
    pilot: int
    total: int
    """The most points that the surrogate is fitted on."""
    first: int
    """The size of the first round. Each later one doubles the sample."""


def plan(spec: Spec, space: Space, prepares: bool, spent: int = 0, shared: int = 0) -> Plan:
    """`shared` queries go to the surrogate, and count against `max_queries` alone."""
    assert spec.surrogate
    stated, can = spec.samples or spec.max_queries, spec.surrogate.can
    usual = min(space.budget, _ENOUGH) if can.least_points else space.budget
    queries = stated - spent if stated else usual
    for most, others in ((spec.samples, spent), (spec.max_queries, spent + shared)):
        if most:
            queries = min(queries, most - others - min(space.reserve, most // 4))
    if prepares and spec.max_queries:  # the sampler may itself ask about a round's worth
        queries = min(queries, spec.max_queries // 2)
    wanted = min(max(queries // 8, space.first_round), _PILOT_VALUES // len(space.locality.instance))
    pilot = _power_of_two(min(queries // 3, max(_PILOT, wanted))) if space.piloted else 0
    total = queries - 1 - pilot - (can.anchored and space.locality.table is None)
    if shared and total < 2:
        raise SpecError(f"{stated} queries are too few to draw a sample. Raise samples= or max_queries=.")
    limits.check(
        "values in the neighbourhood (samples times concepts)",
        queries * len(space.locality.instance),
        limits.SAMPLE_CELLS,
        f"Ask for fewer samples. {space.coarser}",
    )
    return Plan(
        queries, pilot, total, total if spec.samples else min(total, _power_of_two(2 * space.first_round - 1))
    )


def points_needed(concepts: int, spec: Spec) -> int:
    """What the surrogate declares. Otherwise, enough to tell the concepts apart once a replicate is left out."""
    assert spec.surrogate
    return spec.surrogate.can.least_points or max(
        2 * REPLICATES, (concepts + 2) * REPLICATES // (REPLICATES - 1) + 1
    )


def check_enough(points: int, needed: int, concepts: int, spec: Spec, space: Space, exhausted: bool) -> None:
    if points < needed:
        setting = "samples" if spec.samples else "max_queries"
        advice = "Widen the sampler, or use another." if exhausted else f"Raise {setting}=. {space.coarser}"
        raise SpecError(
            f"{points:,} samples are too few to fit {concepts:,} concepts, which takes {needed:,}. {advice}"
        )


def _power_of_two(most: int) -> int:
    """Sobol points are most even in powers of two."""
    return 1 << max(most.bit_length() - 1, 0)
