"""What the rest of irframe needs to know about a model of some library."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

from irframe.values.images import ImageForm

OutputKind = Literal["probabilities", "logits", "values"]


class Adapter:
    """A plain function. Each library's adapter overrides what it knows more about."""

    classes: Sequence[Any] | None = None
    """The names of the output's columns."""
    outputs: OutputKind | None = None
    """What the output is, where the library says."""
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
    def gives_labels(self) -> bool:
        """Whether the output is one of `classes` for each input, in place of scores."""
        return False

    @property
    def knows_reach(self) -> bool:
        """Whether `reads` has the last word, so that the model need not be probed."""
        return type(self).reads is not Adapter.reads

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        """The outputs for a frame, an array, a sparse matrix, a tensor, or a list of PIL images or texts.

        `form` describes each image of the batch, and is None for tables and text.
        """
        return self.model(batch)

    def reads(self, text: str) -> int | None:
        """How many characters of `text` the model reads, where the library says."""
        return None
