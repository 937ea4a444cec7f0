"""`Explanation`: why a model made one prediction, and how far to trust that."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from irframe.api.adapter import Units
from irframe.api.arrays import Floats
from irframe.api.fitting import linked
from irframe.api.records import Concept, Details, Subject, Value
from irframe.composition.spec import Spec
from irframe.errors import InputError
from irframe.results import saving
from irframe.results.parts import (
    Branch,
    Counterfactual,
    Effect,
    Fidelity,
    Interaction,
    Part,
    Provenance,
    Response,
    Rule,
    SavedFormula,
    Threshold,
    Tie,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Stop = Literal["exact", "settled", "budget", "fixed", "exhausted"]


class Explanation(Part, frozen=True, kw_only=True):
    """`intercept`, the weights of `effects` and `remainder` add up to `prediction`."""

    format: int = saving.FORMAT
    id: Value = None
    """The user's own key for the instance, from `id=`."""
    modality: str
    target: Value
    """The class that is explained; a response or a part of one; or None for a lone score."""
    response: Response | None = None
    rival: Value = None
    """Of the probabilities of two classes, the other class. Its weights are these with their signs turned."""
    prediction: float
    units: Units
    decision: Value
    """The model's own class; whether a label is on, or a score reaches its cut-off; or None if nothing is decided."""
    threshold: Threshold | None = None
    anchored: bool = False
    """The effects are contributions: they lead from a baseline that the model gives to its prediction."""
    shapley: bool = False
    """They estimate the model's own Shapley values, so `fidelity` describes `predict` and does not bear on them."""
    intercept: float
    effects: list[Effect]
    remainder: float
    interactions: list[Interaction]
    formula: SavedFormula | None = None
    fidelity: Fidelity
    queries: int
    """How many distinct inputs the model was asked about."""
    stopped: Stop
    """Why sampling ended: every mask was tried, the leading concepts settled, `max_queries` was spent,
    `samples` fixed the size, or the sampler had no more points."""
    ties: list[Tie]
    held: tuple[str, ...] = ()
    """What was frozen, and so not examined."""
    warnings: list[str]
    tree: list[Branch]
    rules: list[Rule]
    """From a tree surrogate: the instance's own rule, then the others by coverage."""
    counterfactuals: list[Counterfactual]
    subject: Subject
    """The instance, as it is saved."""
    details: Details | None = None
    spec: Spec
    provenance: Provenance
    source: dict[str, str | int] | None = None  # in a file of many results: the run, and which input

    def __post_init__(self) -> None:
        for place, node in enumerate(self.tree):
            if node.concept is not None and not all(
                place < child < len(self.tree) for child in (node.present, node.absent)
            ):
                raise ValueError("a node of its tree has no such child")
        if not all(1 <= rank <= len(self.effects) for tie in self.ties for rank in tie.ranks):
            raise ValueError("a tie names a rank that it does not have")

    def for_rival(self, output: float) -> float:
        """An output for the target as the `rival`'s, or the reverse."""
        return (self.units in ("probability", "label")) - output

    def predict(self, rows: Any) -> Floats:
        """The surrogate's output for any rows of a table."""
        return self.evaluate(lambda concepts: self.subject.presence(concepts, rows))

    def evaluate(self, presence: Callable[[Sequence[Concept]], Floats]) -> Floats:
        """The surrogate's output, given (n, concepts) shares: how far some inputs have each concept."""
        if self.tree:
            splits = {place: node.concept for place, node in enumerate(self.tree) if node.concept is not None}
            shares = presence(list(splits.values()))
            reach = np.zeros((len(self.tree), len(shares)))
            reach[0] = 1
            for place, share in zip(splits, shares.T, strict=True):
                node = self.tree[place]
                reach[node.present], reach[node.absent], reach[place] = (
                    reach[place] * share,
                    reach[place] * (1 - share),
                    0,
                )
            return np.asarray([node.prediction for node in self.tree] @ reach)
        if not self.formula:
            shares = presence([effect.concept for effect in self.effects])
            return np.asarray(self.intercept + shares @ [effect.weight for effect in self.effects])
        shares = presence([concept for term in self.formula.terms for concept in term.concepts])
        total, columns = np.full(len(shares), self.formula.intercept), iter(shares.T)
        for term in self.formula.terms:
            own = np.array([next(columns) for _ in term.concepts])
            total += term.weight * (1 - (1 - own).prod(axis=0) if term.any else own.prod(axis=0))
        return linked(total, self.formula.link)

    def heatmap(self) -> Floats:
        """Each weight shared evenly over its pixels, as (H, W), or over its characters or columns."""
        return self.subject.spread(
            [each.concept for each in self.effects], [each.weight for each in self.effects]
        )

    def to_frame(self) -> "pd.DataFrame":
        """The effects, a row for each, with their 95% intervals."""
        import pandas as pd

        rows = [(effect.weight, effect.stderr, *effect.interval) for effect in self.effects]
        frame = pd.DataFrame(rows, columns=["weight", "stderr", "low", "high"], dtype=float)
        # As objects, since pandas' own strings cannot hold all that Python's can.
        frame.insert(0, "label", pd.Series([effect.label for effect in self.effects], dtype=object))
        if self.id is not None:
            frame.insert(0, "id", pd.Series([self.id] * len(frame), dtype=object))
        return frame

    def to_json(self) -> str:
        return saving.write(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Explanation":
        """Read what `to_json` wrote. Neither the model nor any plugin is needed."""
        read = saving.read(text, cls)
        parts: list[Effect | Branch] = [*read.effects, *read.tree]
        others: list[Concept | Subject] = [
            *(part.concept for part in parts if part.concept is not None),
            *(concept for pair in read.interactions for concept in pair.concepts),
            *(concept for term in (read.formula.terms if read.formula else ()) for concept in term.concepts),
            *(read.details.concepts() if read.details else ()),
            *(change.subject for change in read.counterfactuals),
        ]
        if not all(map(read.subject.fits, others)):
            raise InputError("The explanation is damaged: it has parts that do not belong to its instance.")
        return read

    def to_html(self) -> str:
        """One self-contained page."""
        from irframe.report.page import page

        return page(self)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw every panel on a new figure, or the main panel alone on `ax`."""
        from irframe.report.plots import plot

        return plot(self, ax)

    def _repr_html_(self) -> str:
        from irframe.report.page import inline

        return inline(self)

    def __str__(self) -> str:
        from irframe.report.terminal import as_text

        return as_text(self)

    def __repr__(self) -> str:
        from irframe.report.view import view_of

        effects = view_of(self).told.effects
        leading = ", ".join(f"{effect.label!r}: {effect.weight:+.3g}" for effect in effects[:3])
        more = ", ..." if len(self.effects) > 3 else ""
        what = "a score" if self.target is None else repr(self.target)
        return f"<Explanation of {what} = {self.prediction:.4g}: {leading}{more}>"
