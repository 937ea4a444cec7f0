"""What a kind of input brings: its recognition, settings, defaults, spaces, saved records and view."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from irframe.api.arrays import Array
from irframe.api.records import Value
from irframe.api.space import Space
from irframe.api.table import Table
from irframe.errors import InputError, brief


class Context(NamedTuple):
    """What one explainer knows besides the instance."""

    spec: Any
    """The `irframe.Spec`, with the modality's defaults written out."""
    adapter: Any
    """The model's `irframe.Adapter`."""
    data: Any
    """The reference data, as `Modality.prepare` returned it."""


class Files(Protocol):
    """The command line's own readers, which follow the user's flags, such as --encoding."""

    def table(self, path: Path) -> Any:
        """A frame, in which columns of dates are dates."""

    def lines(self, path: Path) -> Iterator[str]:
        """Those that are not blank."""

    def image(self, path: Path) -> Array: ...


class Modality:
    """A subclass is a frozen attrs class whose fields are its settings, each of which is None unless it is given.

    Its module is imported whenever a spec is made, so it should import heavy libraries only inside its methods.
    """

    takes: ClassVar[str]
    """What it explains, for the error about an input that no modality recognises."""
    plural: ClassVar[str] = ""
    """Its instances in a message, if not by its name."""
    points: ClassVar[Literal["masks", "rows"]] = "masks"
    slots: ClassVar[tuple[str, ...]] = ()
    """The kinds of component that it uses besides a sampler and a surrogate."""
    defaults: ClassVar[Mapping[str, Any]] = {"sampler": "masks", "surrogate": "ols", "top": 100}
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"rules": {"surrogate": "tree"}}
    needs_data: ClassVar[bool] = False
    """It is recognised by its reference data, and cannot do without them."""
    generic: ClassVar[bool] = False
    """It gets an input only if no modality that is not generic recognises it."""
    forecasts: ClassVar[bool] = False
    """Its models often give several amounts. Unless `classes` are named, outputs need not be said to be values."""
    records: ClassVar[tuple[str, ...]] = ()
    """Its own `Subject` and `Concept` classes, each as "module:Class"."""
    view: ClassVar[str] = "irframe.report.view:View"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """The files, such as ".npy", that the command line leaves to `read`. With any, --modality sends it all others."""
    formerly: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For an earlier version of irframe, the settings that replay its explanations, though its specs lack them."""

    @classmethod
    def recognises(cls, given: Any) -> bool:
        """Whether this is one of its instances or, if it `needs_data`, its reference data."""
        return False

    @classmethod
    def suits(cls, instance: Any, data: Any) -> bool:
        """If it is `generic`, and another modality recognises the data too: whether it takes them all the same."""
        return False

    @classmethod
    def example(cls) -> tuple[Any, Any, Any] | None:
        """For the conformance checks: a model of one score, an instance, and its reference data or None."""
        return None

    @classmethod
    def read(cls, path: Path, files: Files) -> Sequence[Any]:
        """The instances in a file of the command line. A `Failure` stands for one that cannot be read."""
        raise NotImplementedError

    @classmethod
    def read_data(cls, path: Path, instance: Any, files: Files) -> Any:
        """The reference data in the file after --data, for instances like this one."""
        return files.table(path)

    def defaults_for(self, spec: Any) -> Mapping[str, Any]:
        """What fills the empty slots of a spec."""
        return self.defaults

    def check(self, spec: Any) -> None:
        """Raise `IrframeError` if the parts of a spec do not go together."""

    def prepare(self, context: Context) -> Any:
        """Work on the reference data, once for an explainer."""
        return context.data

    def open(self, instance: Any, context: Context) -> Space:
        raise NotImplementedError

    def identify(self, instance: Any, context: Context) -> Value:
        """The user's own key for an instance, if it has one, for the record of its failure. See `Space.id`."""
        return None

    def split(self, instances: Any) -> Iterator[Any]:
        """Several instances, one by one."""
        return one_by_one(instances)

    def tabulate(self, data: Any, adapter: Any) -> tuple[Table, Any]:
        """For audits of a discretiser: all the data with each column coded on its own, and as the model's input."""
        raise NotImplementedError


def one_by_one(instances: Any) -> Iterator[Any]:
    if isinstance(instances, str | Mapping) or hasattr(instances, "columns") or not _iterable(instances):
        raise InputError(
            f"Expected several instances, such as a list of texts or images, or a table with data=; "
            f"not {brief(instances, 80)}."
        )
    items: Iterator[Any] = iter(instances)
    return items


def _iterable(value: Any) -> bool:
    return hasattr(value, "__iter__") or hasattr(value, "__getitem__")
