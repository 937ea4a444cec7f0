"""What each kind of component does.

A component is a frozen attrs class whose fields are its options. It holds no other state, leaves its
arguments unchanged (arrays arrive read-only), and takes any randomness from the generator it is handed.
It raises `IrframeError` for a user's mistake; any other exception is reported as the component's fault.
What it can do beyond its one method, it declares as `irframe.Capabilities` lists.
"""

from collections.abc import Generator as Asking
from collections.abc import Sequence
from typing import Protocol

from numpy.random import Generator

from irframe.api.arrays import Array, Floats, Ints
from irframe.api.cells import Cell, Evidence
from irframe.api.fitting import Design, Fit
from irframe.api.sampling import Draws, Locality, Sample


class Segmenter(Protocol):
    """Cuts an image into segments, each of which becomes a concept."""

    def segment(self, image: Floats) -> Ints:
        """Map (H, W, C) floats in 0..1 to (H, W) integer labels, in any numbering."""
        ...


class Occluder(Protocol):
    """Says what the model sees in place of a hidden segment."""

    def fill(self, image: Floats, segments: Ints, rng: Generator) -> Floats:
        """Return the image with every segment hidden: floats in 0..1 that broadcast to (H, W, C).

        `segments` is numbered from 0 without gaps. This is called once for an explanation, unless the
        occluder is `per_mask`.
        """
        ...


class Tokeniser(Protocol):
    """Cuts a text into tokens, each of which becomes a concept."""

    def tokenise(self, text: str) -> Sequence[Sequence[tuple[int, int]]]:
        """Return, for each token, the (start, end) offsets of its parts. No two parts overlap."""
        ...


class Discretiser(Protocol):
    """Turns a table's columns into concepts that hold for the instance."""

    def discretise(self, evidence: Evidence, rng: Generator) -> Sequence[Cell]:
        """Return one cell for each concept. Each contains `evidence.instance`."""
        ...


class Sampler(Protocol):
    """Draws a neighbourhood: boolean masks for an image or a text, coded rows for a table.

    A table sampler may also have `prepare(table, predict, draws)`, which is called once for an explainer
    and returns the sampler to use. `predict` maps coded rows to the model's (n, c) outputs, and `draws`
    are those of the first round.
    """

    def sample(self, around: Locality, draws: Draws) -> Sample:
        """Return one round of `draws.count` points, or fewer when there are no more to be had."""
        ...


class Surrogate(Protocol):
    """Fits a simple model to the neighbourhood.

    A table's may have `prepare`, as a sampler may. It gets outputs in the explanation's units, and may ask about the
    table's rows and `draws.room` others.
    """

    def fit(self, design: Design, rng: Generator) -> Fit | Asking[Array, Floats, Fit]:
        """Fit `design.target` with at most `design.top` concepts.

        A generator may first yield up to `design.room` points in all, and is sent their (n, 1) targets.
        """
        ...
