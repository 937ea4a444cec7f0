"""What fills the empty slots of a spec, in a modality whose points are masks."""

from collections.abc import Mapping
from typing import Any

from irframe import Spec, limits

CONTRIBUTIONS = {"sampler": "contiguous", "surrogate": "smooth", "top": max(limits.TOKENS, limits.SEGMENTS)}
SOURCES = {**CONTRIBUTIONS, "surrogate": "sparse"}
"""For a model that responds, whose queries are too dear to ask more than a few dozen."""


def wants_contributions(spec: Spec) -> bool:
    """A preset, or a spec that names another sampler or surrogate, keeps the meaning that it has without them."""
    named: Mapping[str, Any] = {"sampler": spec.sampler, "surrogate": spec.surrogate}
    ours = [choice.name == CONTRIBUTIONS[slot] for slot, choice in named.items() if choice]
    return not spec.preset and all(ours)
