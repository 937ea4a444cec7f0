"""Tables as a modality: their settings, defaults and presets."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import attrs

import irframe
from irframe import Context, Modality, Space, Spec, limits
from irframe.errors import InputError, SpecError, brief

_Names = tuple[str | int, ...]
_CONTRIBUTIONS = {"discretiser": "values", "sampler": "mixtures", "surrogate": "shapley"}
_CONDITIONS = {"discretiser": "interval", "sampler": "local", "surrogate": "ols", "top": 10}
_BINS = {"discretiser": "quartile", "surrogate": "ols:pairs=0"}


@attrs.frozen(kw_only=True)
class Table(Modality):
    """A row of a table, against reference rows given as `data`.

    frozen: columns that keep the row's value.
    categorical: columns of numbers that stand for categories.
    groups: columns that vary as one concept, under a name.
    derived: columns that follow from others, each with a formula or a function of a batch.
    actions: columns that a counterfactual may change, each with "up", "down", "any", a range or its allowed values.
    names: what to call columns in labels, views and exports.
    id: the column that says whose row it is, which each result carries.
    text: columns of free text, whose words are concepts. Unset, those of mostly unique sentences.
    """

    takes = "a row, with its reference rows as data="
    plural = "tables"
    points = "rows"
    slots = ("discretiser",)
    needs_data = True
    defaults: ClassVar = _CONTRIBUTIONS | {"top": limits.COLUMNS}
    presets: ClassVar = {
        "conditions": _CONDITIONS | {"discretiser": "interval:signed=true"},
        "lime": _BINS | {"sampler": "marginal", "samples": 5000},
        "slime": _BINS | {"sampler": "slime", "samples": 1000},
        "rules": {"discretiser": "none", "surrogate": "tree"},
    }
    records = tuple(
        f"irframe_builtins.table.records:{name}" for name in ("Row", "Conditions", "Curves", "SavedSpline")
    ) + tuple(f"irframe_builtins.parts.rows:{name}" for name in ("WordedRow", "Word"))
    view = "irframe_builtins.table.view:TableView"

    frozen: _Names | None = None
    categorical: _Names | None = None
    groups: dict[str, _Names] | None = None
    derived: dict[str, Any] | None = None
    actions: dict[str, Any] | None = None
    names: dict[str, str] | None = None
    id: str | None = None
    text: _Names | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        if isinstance(given, list | tuple) and given:
            return isinstance(given[0], Mapping | list | tuple) or len(getattr(given[0], "shape", ())) == 1
        named = isinstance(given, Mapping) or hasattr(type(given), "columns")
        return named or len(getattr(given, "shape", ())) in (1, 2)

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        return lambda rows: rows.sum(axis=1), [3, 1], [[0, 0], [1, 2], [2, 1], [3, 5]]

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        """Contributions need all three of their components, so any other brings those of `conditions`."""
        chosen = {slot: getattr(spec, slot) for slot in _CONTRIBUTIONS}
        others = any(choice and choice.name != _CONTRIBUTIONS[slot] for slot, choice in chosen.items())
        return _CONDITIONS if others or spec.preset else self.defaults

    def check(self, spec: Spec) -> None:
        discretiser, surrogate = spec.discretiser, spec.surrogate
        if (
            discretiser
            and discretiser.can.learns_from == "nothing"
            and surrogate
            and not surrogate.can.reads_columns
        ):
            raise SpecError(
                f"The surrogate {surrogate.name!r} needs concepts, and the discretiser "
                f"{discretiser.name!r} makes none. Use the surrogate 'tree', or the discretiser 'interval'."
            )
        if surrogate and surrogate.name == "shapley":
            for choice in filter(None, (discretiser, spec.sampler)):
                if choice.name != _CONTRIBUTIONS[choice.kind]:
                    raise SpecError(
                        f"The surrogate 'shapley' needs the {choice.kind} {_CONTRIBUTIONS[choice.kind]!r}, "
                        f"not {choice.name!r}. Use that, or the surrogate 'ols'."
                    )
        if self.text and (spec.preset or (surrogate and surrogate.name != "shapley")):
            raise SpecError(
                "text= gives each word its contribution, and this spec explains by conditions or rules. "
                "Leave out text=, or the preset and the components."
            )
        for name, rule in (self.derived or {}).items():
            if not isinstance(rule, str) and not callable(rule):
                raise SpecError(
                    f"The derived column {name!r} needs a formula or a function, not {brief(rule)}."
                )

    def prepare(self, context: Context) -> Any:
        from irframe_builtins.parts.notes import text_columns
        from irframe_builtins.table.opening import Opener  # pandas is slow to import

        spec, opener = context.spec, Opener(context.data, context.spec, context.adapter.columns)
        contributes = spec.surrogate.name == _CONTRIBUTIONS["surrogate"]
        if not (
            text := contributes
            and opener.shared
            and text_columns(opener.shared.reference, spec, context.adapter)
        ):
            return opener
        from irframe_builtins.parts.columns import WordedOpener

        return WordedOpener(opener, text, context.adapter)

    def open(self, instance: Any, context: Context) -> Space:
        try:
            space: Space = context.data.open(instance, context.spec)
        except InputError as error:
            if isinstance(instance, Mapping) and any(
                getattr(each, "shape", ()) for each in instance.values()
            ):
                error.args = (f"{error} For several inputs, give data= the same keys as the instance.",)
            raise
        return space

    def identify(self, instance: Any, context: Context) -> Any:
        return self.id and context.data.read(instance, self.id).key[1]

    def split(self, instances: Any) -> Iterator[Any]:
        from irframe_builtins.table.identifiers import with_index
        from irframe_builtins.table.rows import split_rows

        try:
            return split_rows(with_index(instances, self.id))
        except TypeError:
            return super().split(instances)

    def tabulate(self, data: Any, adapter: Any) -> tuple[irframe.Table, Any]:
        from irframe_builtins.table.opening import tabulate

        return tabulate(data, adapter and adapter.columns, self.categorical or ())
