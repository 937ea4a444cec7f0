"""What the rest of irframe needs to know about a model of some library."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

from irframe.values.images import ImageForm

OutputKind = Literal["probabilities", "logits", "scores", "labels", "values"]
"""What a model returns. Scores are one for each class, on any scale. Labels are a class for each input."""


class Adapter:
    """A plain function. Each library's adapter overrides what it knows more about."""

    classes: Sequence[Any] | None = None
    """The names of the output's columns."""
    outputs: OutputKind | None = None
    """What the output is, where the library says."""
    multilabel = False
    """Each output is a label that is on or off whatever the others are."""
    default_output: int | None = None
    """The output to explain when no target is given, if that is not the decided class's."""
    decides = False
    """Whether the model has a `decide` of its own, which may differ from its largest output."""
    threshold: tuple[Any, float] | None = None
    """A class, and the output from which the model is known to decide for it."""
    columns: Sequence[Hashable] | None = None
    """The names of the columns that a table model was fitted on."""
    batch_size: int | None = None
    """The most inputs worth giving the model at once."""
    takes_pil = True
    """Whether PIL images come as such, and not as one array of their pixels."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def name(self) -> str:
        return str(getattr(self.model, "__name__", type(self.model).__name__))

    @property
    def knows_reach(self) -> bool:
        """Whether `reads` has the last word, so that the model need not be probed."""
        return type(self).reads is not Adapter.reads

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        """The outputs for a frame, an array, a sparse matrix, a tensor, or a list of PIL images or texts.

        `form` describes each image of the batch, and is None for tables and text.
        """
        return self.model(batch)

    def decide(self, batch: Any, form: ImageForm | None = None) -> Any:
        """If `decides`: the model's own class for each input or, if `multilabel`, (n, c) flags."""
        raise NotImplementedError

    def reads(self, text: str) -> int | None:
        """How many characters of `text` the model reads, where the library says."""
        return None
