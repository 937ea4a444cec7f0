"""A component in its slot: its name, its options, what it declares, and the blame for its faults."""

from contextlib import AbstractContextManager
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal

import attrs
import msgspec

from irframe.errors import PluginError, blame, brief


class Capabilities(msgspec.Struct, frozen=True, kw_only=True):
    """What a component may declare, each as a class attribute or a property of the same name."""

    modalities: tuple[str, ...] | None = None
    """A sampler or a surrogate serves only these. "masks" stands for all whose points are masks."""
    adaptive: bool = False
    """A sampler sees `Locality.history`, and gives rounds of any size up to `Draws.room`. An empty one is the end."""
    learns_from: Literal["data", "model", "neighbourhood", "nothing"] = "data"
    """What a discretiser's `Evidence` holds: the reference rows; those with the model's outputs; a pilot sample with
    its outputs, which the surrogate is then not fitted on; or nothing, as the surrogate reads the columns itself."""
    per_mask: bool = False
    """An occluder's `fill` is called for each mask, with -1 in `segments` wherever the image is shown."""
    mask: str | None = None
    """What a tokeniser puts in place of an absent token."""
    reads_columns: bool = False
    """A surrogate can choose its own conditions from `Design.raw`, under the discretiser `none`."""
    reads_decisions: bool = False
    """A surrogate needs `Design.decisions`."""
    least_points: int | None = None
    """A surrogate can fit so few points, however many concepts there are. Any other needs more points than concepts."""
    anchored: bool = False
    """A surrogate needs `Design.baseline`, and its weights lead from there to the model's output for the instance."""
    prepare: Any = None
    """A table's sampler or surrogate has this method called once for an explainer, and returns the one to use."""


_DECLARED_BY = {
    "occluder": ("per_mask",),
    "tokeniser": ("mask",),
    "discretiser": ("learns_from",),
    "sampler": ("modalities", "adaptive", "prepare"),
    "surrogate": ("modalities", "reads_columns", "reads_decisions", "least_points", "anchored", "prepare"),
}


def capabilities_of(kind: str, component: object) -> Capabilities:
    """What a component, or its class, declares. A misspelt name or a value of the wrong type is a ValueError."""
    cls = component if isinstance(component, type) else type(component)
    declared = {}
    for name in _DECLARED_BY.get(kind, ()):
        if not hasattr(component, name):
            _refuse_near_misses(name, cls)
        # On a class, an option or a property has no value yet.
        elif not (component is cls and hasattr(getattr(cls, name), "__set__")):
            declared[name] = getattr(component, name)
    try:
        return msgspec.convert(declared, Capabilities)
    except msgspec.ValidationError as error:
        raise ValueError(f"what it declares is not valid: {error}. See irframe.Capabilities.") from None


@lru_cache(maxsize=256)
def _refuse_near_misses(name: str, cls: type) -> None:
    known = [*(attrs.fields_dict(cls) if attrs.has(cls) else ()), *Capabilities.__struct_fields__]
    others = [other for other in dir(cls) if not other.startswith("_") and other not in known]
    if near := get_close_matches(name, others, n=1, cutoff=0.77 if name == "modalities" else 0.85):
        raise ValueError(f"it declares {near[0]!r}. Did you mean {name!r}?")


@attrs.frozen
class Choice:
    """A component's name and all its options. One that was read from an explanation is not loaded."""

    kind: str
    name: str
    options: dict[str, Any] = attrs.field(hash=False)
    component: Any = attrs.field(default=None, eq=False, repr=False)
    provider: str = attrs.field(default="", eq=False, repr=False)
    can: Capabilities = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        try:
            object.__setattr__(self, "can", capabilities_of(self.kind, self.component))
        except ValueError as error:
            raise PluginError(f"{self.title} has a fault: {error}") from None

    def __str__(self) -> str:
        options = ",".join(f"{key}={brief(value, 40)}" for key, value in self.options.items())
        return f"{self.name}:{options}" if options else self.name

    @property
    def title(self) -> str:
        origin = f" from {self.provider}" if self.provider else ""
        return f"The {self.kind} {self.name!r}{origin}"

    def running(self) -> AbstractContextManager[None]:
        """Blame this component for any exception in the block."""
        return blame(self.title, PluginError)

    def expect(self, holds: object, rule: str) -> None:
        """Blame this component if what it returned breaks a rule of its protocol."""
        if not holds:
            raise PluginError(f"{self.title} must {rule}.")
