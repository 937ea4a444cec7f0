"""The hooks through which a plugin offers components."""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

KINDS = ("segmenter", "occluder", "tokeniser", "discretiser", "sampler", "surrogate")
"""The kinds of component that fill a spec's slots."""
BASES = {"modality": "irframe:Modality", "adapter": "irframe:Adapter"}
"""The other kinds, each with its base class. They are chosen by the input that they suit."""
ALL_KINDS = (*KINDS, *BASES)

hookspec = pluggy.HookspecMarker("irframe")
hookimpl = pluggy.HookimplMarker("irframe")


class Offer(NamedTuple):
    """A component that a plugin provides. `target` is "module:Class", imported only when it is used.

    An adapter that names its `library` is not imported until that module has been.
    """

    name: str
    target: str
    summary: str = ""
    library: str = ""


def plural(kind: str) -> str:
    return f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"


@hookspec
def irframe_segmenters() -> Iterable[Offer] | None:
    """Offer ways to cut an image into segments."""


@hookspec
def irframe_occluders() -> Iterable[Offer] | None:
    """Offer ways to hide a segment."""


@hookspec
def irframe_tokenisers() -> Iterable[Offer] | None:
    """Offer ways to cut a text into tokens."""


@hookspec
def irframe_discretisers() -> Iterable[Offer] | None:
    """Offer ways to turn a table's columns into conditions."""


@hookspec
def irframe_samplers() -> Iterable[Offer] | None:
    """Offer ways to draw a neighbourhood."""


@hookspec
def irframe_surrogates() -> Iterable[Offer] | None:
    """Offer simple models to fit to a neighbourhood."""


@hookspec
def irframe_adapters() -> Iterable[Offer] | None:
    """Offer ways to ask a library's models."""


@hookspec
def irframe_modalities() -> Iterable[Offer] | None:
    """Offer kinds of input."""
