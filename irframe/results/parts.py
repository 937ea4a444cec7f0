"""The parts of an explanation."""

from typing import Any

import msgspec

from irframe.api.fitting import Link
from irframe.api.records import Concept, Subject, Value
from irframe.errors import InputError, blame

Z95 = 1.959963984540054


class Part(msgspec.Struct, frozen=True, kw_only=True, gc=False, forbid_unknown_fields=True):
    """Parts form no cycles, so the garbage collector need not visit the many that a long run makes."""


class Estimate(Part, frozen=True, kw_only=True):
    label: str
    weight: float
    stderr: float
    """Sampling noise, scaled so that `weight` ± 1.96 `stderr` is a 95% interval. Zero if the answer is exact."""

    @property
    def interval(self) -> tuple[float, float]:
        return self.weight - Z95 * self.stderr, self.weight + Z95 * self.stderr

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out zero."""
        return abs(self.weight) > Z95 * self.stderr


class Effect(Estimate, frozen=True, kw_only=True):
    """How much a concept's presence raises the target."""

    concept: Concept


class Interaction(Estimate, frozen=True, kw_only=True):
    """How much more two concepts raise the target together than their separate effects would."""

    labels: tuple[str, str]
    concepts: tuple[Concept, Concept]
    alone: tuple[float, float] | None = None
    """The effect of each where the other is absent. With `weight`, they add up to the effect of both."""


class Term(Part, frozen=True, kw_only=True):
    concepts: tuple[Concept, ...]
    weight: float
    any: bool = False
    """It counts where any of its concepts is present, and not only where all are."""


class SavedFormula(Part, frozen=True, kw_only=True):
    """A surrogate that is more than the sum of its effects: see `irframe.Formula`."""

    intercept: float
    terms: list[Term]
    link: Link


class Threshold(Part, frozen=True, kw_only=True):
    """The model decides for `target` when its output is at least `value`."""

    target: Value
    value: float


class Response(Part, frozen=True, kw_only=True):
    """What a model that responds said of the instance."""

    text: str
    span: tuple[int, int] | None
    """Where the target stands in it. None means that the target is another response."""
    measure: str = ""
    """What other inputs were scored by, if the units do not say."""


class Fidelity(Part, frozen=True, kw_only=True):
    """How well the surrogate follows the model, on points that it was not fitted on."""

    r2: float
    rmse: float
    gap: float
    """The distance between the surrogate and the model at the instance."""


class Tie(Part, frozen=True, kw_only=True):
    """Effects of which another seed could swap any two."""

    ranks: tuple[int, ...]
    """Their places in `effects`, from 1."""
    rivals: tuple[str, ...] = ()
    """Concepts that were left out, and could as well have had these places."""


class Branch(Part, frozen=True, kw_only=True):
    """A node of a tree surrogate. The instance follows `present` from the root, which comes first."""

    prediction: float
    outcome: Value = None
    """The model's commonest decision here."""
    coverage: float
    label: str = ""
    concept: Concept | None = None
    """What a split tests. A leaf has none."""
    present: int = 0
    absent: int = 0


class Rule(Part, frozen=True, kw_only=True):
    """One leaf of a tree surrogate, measured on points that did not shape the tree."""

    label: str
    conditions: tuple[str, ...]
    holds: bool
    """Whether this is the instance's own rule."""
    outcome: Value
    prediction: float
    precision: float | None
    """The share of the points it covers that the model gives `outcome`. None for a score."""
    coverage: float
    """The share of the neighbourhood that it covers."""


class Counterfactual(Part, frozen=True, kw_only=True):
    """A small change for which the model was asked, and decided otherwise."""

    label: str
    changes: tuple[str, ...]
    decision: Value
    prediction: float
    """The model's output for the explanation's target."""
    cost: float | None = None
    """For a row, the sum of its columns' shifts in percentile, from 0 to 1 each; otherwise the number of changes."""
    subject: Subject

    @property
    def instance(self) -> Any:
        """The changed instance, in the form in which the original was given."""
        with blame("Restoring the counterfactual", InputError):
            return self.subject.restore()


class Provenance(Part, frozen=True, kw_only=True):
    """What a replay needs besides the spec."""

    versions: dict[str, str]
    """Of irframe, and of each distribution that provided a component."""
    model: str
    instance: str
    """A fingerprint, as `data` is."""
    data: str | None = None
    classes: tuple[Value, ...] | None = None
    outputs: str | None = None
    targets: tuple[Value, ...] | None = None
    """The classes that were explained together, from the same queries."""
    largest: bool = False
    """No target was given and the model decides nothing, so the largest of its values was taken."""
