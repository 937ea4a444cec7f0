"""What a modality adds to the views of an explanation."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from irframe.api.arrays import Array
from irframe.composition.modalities import installed
from irframe.report.safety import quoted
from irframe.results.explanation import Explanation
from irframe.results.parts import Counterfactual, Effect

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from irframe.report.sheet import Sheet


class Change(NamedTuple):
    what: str
    before: str
    after: str


class View:
    """The plain view, which needs nothing but labels. A modality overrides what it can say or show better.

    Users' text must leave these methods through `irframe.report.safety`.
    """

    noun = "concept"
    """What its concepts are called."""
    topics = "concept"
    """What a summary ranks."""
    absent = "no concept present"
    """What the baseline stands for."""
    against = "that concept moves the {}, compared with its absence"
    """Follows "Each bar shows how far"."""
    emptied = ""
    """What a baseline over the data is without, as its concepts are removed and take no other case's values."""
    bars = 10
    valued = False
    """Whether the bars have a column for `value`."""
    small = True
    """Whether a page is cut down to stay under 100 kB."""

    def __init__(self, explanation: Explanation) -> None:
        self.explanation = explanation

    def identity(self) -> str:
        """Whose explanation it is, if it has an `id`."""
        return quoted(self.explanation.id)

    @property
    def told(self) -> Explanation:
        """The explanation as sentences and bars tell it, in which concepts may be joined or named otherwise."""
        return self.explanation

    def labels(self, effects: list[Effect]) -> list[str]:
        """The names of some of the explanation's own effects, in a list of them."""
        return [effect.label for effect in effects]

    def others(self, count: int) -> str:
        """The name of the bar for whatever is no reason, which includes `count` of the told effects."""
        return f"{count:,} other{'s' * (count != 1)}" if count else ""

    def mention(self, label: str) -> str:
        """A concept's label in a sentence."""
        return quoted(label)

    def condition(self, phrase: str) -> str:
        """One of a rule's conditions in a sentence."""
        return quoted(phrase, 200)

    def value(self, effect: Effect) -> str:
        """What the instance has for a concept."""
        return ""

    def topic(self, effect: Effect) -> str:
        """What an effect has in common with those of other instances."""
        return effect.label

    def amount(self, effect: Effect) -> Any:
        """The `value` as a number, a date or a duration, if it is one, for a summary's plots."""
        return None

    def position(self, effect: Effect) -> int:
        """Where its topic stands among the others, if they have an order of their own."""
        return 0

    @classmethod
    def topic_called(cls, given: str | int, spec: Any) -> str:
        """The topic that a user means by another of its names."""
        return str(given)

    def terminal(self) -> "Text | None":
        """The instance, above the bars."""
        return None

    def html(self, whole: bool, room: int) -> str:
        """Sections above the bars, as safe markup. `room` falls from 200 to 5 until the page is small."""
        return ""

    def draw(self, sheet: "Sheet") -> bool:
        """Draw the main panel, or return False if that is the bars."""
        return False

    def draw_on(self, ax: "Axes") -> bool:
        """Draw the main panel in coordinates of its own, or return False to have `draw` fitted to the axes."""
        return False

    def html_below(self) -> str:
        """Sections below the bars, as safe markup."""
        return ""

    def draw_below(self, sheet: "Sheet") -> None:
        """Draw any panels below the bars."""

    def searched(self) -> bool:
        """Whether counterfactuals were looked for."""
        return bool(self.explanation.tree) and self.explanation.decision is not None

    def changes(self, other: Counterfactual) -> list[Change]:
        return []

    def pictures(self, other: Counterfactual) -> list[Array]:
        """The instance and a counterfactual as (h, w, 3) bytes, if they are compared so."""
        return []


def view_class(modality: str | None) -> type[View]:
    found: type[View] = resolve_name(installed()[modality].view) if modality in installed() else View
    return found


def view_of(explanation: Explanation) -> View:
    own = explanation.subject.view
    cls: type[View] = resolve_name(own) if own else view_class(explanation.modality)
    return cls(explanation)
