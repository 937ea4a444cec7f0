"""The base class of model adapters: what irframe needs to know about a model of some library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Literal, NamedTuple

from irframe.errors import ModelError, brief

OutputKind = Literal["probabilities", "logits", "scores", "labels", "values", "responses"]
"""What a model returns. Scores are one for each class, on any scale. Labels are a class for each input.
Responses are a string for each."""

Units = Literal["probability", "log-odds", "score", "label", "value", "log-probability", "likeness"]
"""A class's probability, or its log-odds; its score, on any scale; 1 or 0 for a model that gives only its label; any
other number; or, of a model that responds, a response's log-probability or how like it another is."""


class Target(NamedTuple):
    """A response that is explained, or a part of one."""

    text: str
    span: tuple[int, int] | None
    """Where it stands in the model's own response. None means that it is another response."""


class Scoring(NamedTuple):
    """How other inputs are scored against what the model said of one instance."""

    score: Callable[[Any], Any]
    """From a batch to (n, targets) numbers."""
    own: Sequence[float]
    """The instance's scores, so that it need not be asked about again."""
    units: Units
    measure: str = ""
    """What the scores are, for a reader, if the units do not say."""


class Batch(ABC):
    """Inputs that are not built yet."""

    @abstractmethod
    def build(self) -> Any:
        """The inputs in the form in which the instance was given."""


def built(batch: Any, unless: tuple[type[Batch], ...] = ()) -> Any:
    return batch.build() if isinstance(batch, Batch) and not isinstance(batch, unless) else batch


def has_strings(raw: Any) -> bool:
    """Whether a model returned a string, or a list, an array or a series that starts with one."""
    listed = isinstance(raw, list | tuple) or getattr(raw, "ndim", None) == 1
    return isinstance(next(iter(raw), None) if listed else raw, str)


def as_responses(raw: Any, count: int | None = None) -> list[str]:
    """What a model returned for `count` inputs, if that is a string for each."""
    found: list[Any] = list(raw) if has_strings(raw) and not isinstance(raw, str) else [None]
    if count not in (None, len(found)) or not all(isinstance(each, str) for each in found):
        raise ModelError(
            f"The model gets a batch of inputs, and must return a list with a string for each; not {brief(raw)}."
        )
    return found


class Adapter:
    """Asks a model as its library would. As it stands, it calls a plain function.

    A subclass overrides what it knows more about, on the class or in `__init__`. Names of its own begin with an
    underscore, so that a misspelt capability is an error. It must pickle, for workers.
    """

    generic: ClassVar[bool] = False
    """It gets a model only if no adapter that is not generic claims it."""

    model: Any = None
    classes: Sequence[Any] | None = None
    """The names of the output's columns."""
    outputs: OutputKind | None = None
    """What the output is, where the library says. One score for two classes is the second's."""
    multilabel: bool = False
    """Each output is a label that is on or off whatever the others are."""
    default_output: int | None = None
    """The output to explain when no target is given, if that is not the decided class's."""
    decides: bool = False
    """Whether the model has a `decide` of its own, which may differ from its largest output."""
    threshold: tuple[Any, float] | None = None
    """A class, and the output from which the model is known to decide for it."""
    columns: Sequence[Hashable] | None = None
    """The names of the columns that a table model was fitted on."""
    column_count: int | None = None
    """How many there were, whether or not they had names."""
    underscores: bool = False
    """Whether `columns` has an underscore for each space in a name."""
    batch_size: int | None = None
    """The most inputs worth giving the model at once."""
    builds: tuple[type[Batch], ...] = ()
    """The kinds of batch that it wants unbuilt, as to build them on the model's device."""
    knows_reach: bool = False
    """Whether `reads` has the last word, so that the model need not be probed."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """What fills a spec's empty slots and settings for such a model, where the modality has them."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @classmethod
    def claims(cls, model: Any) -> bool:
        """Whether this is the adapter for a model."""
        return False

    @classmethod
    def claims_responder(cls, function: Any) -> bool:
        """Whether this is the adapter for a plain function, once that turns out to return responses."""
        return False

    @classmethod
    def load(cls, name: str) -> Any:
        """The model for `--model ADAPTER:NAME`, or for a file whose suffix is the adapter's name."""
        raise NotImplementedError

    @classmethod
    def example(cls) -> tuple[Any, Any, Any] | None:
        """For the conformance checks: a model, a batch, and the library's own outputs for that.

        The batch is a frame or an (n, d) array of rows, a list of texts, or an array of images.
        """
        return None

    @classmethod
    def library_settings(cls) -> Callable[[], AbstractContextManager[Any]] | None:
        """What puts back the library's global settings as they are now, on a worker that lacks them.

        It is entered around every call of any model, since a plain function may use the library too.
        """
        return None

    @property
    def name(self) -> str:
        return str(getattr(self.model, "__name__", type(self.model).__name__))

    @property
    def device(self) -> Any:
        """The torch device that the model runs on, if it has one."""
        return None

    def __call__(self, batch: Any) -> Any:
        """The outputs for a frame, an array, a sparse matrix, a tensor, or a list of PIL images or texts.

        A tensor may stay on its device: it is copied back when the whole round has been asked.
        """
        return self.model(batch)

    def prepare(self, batch: Any) -> Any:
        """The tensor that the network is given for a batch that it `builds`, or None if there is no such step.

        A space may prepare its instance once, and make the other inputs on `device`.
        """
        return None

    def decide(self, batch: Any) -> Any:
        """If `decides`: the model's own class for each input or, if `multilabel`, (n, c) flags."""
        raise NotImplementedError

    def of_parts(self, instance: Any) -> Sequence["Adapter"] | None:
        """For a dict or a list of several inputs: what the model knows of each, such as how much of it it `reads`."""
        return None

    def scoring(self, batch: Any, response: str, targets: Sequence[Target]) -> Scoring:
        """If the outputs are responses. `batch` holds the instance alone, and `response` is what it returned."""
        raise NotImplementedError

    def categories(self) -> Mapping[Hashable, Sequence[Any]]:
        """The values that the model knows for each column that it encodes, so that a file's can be spelt alike."""
        return {}

    def reads(self, text: str) -> int | None:
        """How many characters of `text` the model reads, or None for all of them."""
        return None
