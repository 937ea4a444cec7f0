"""`Audit`: what every audit returns."""

import os
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs
import msgspec
import pandas as pd
from rich.console import RenderableType
from rich.padding import Padding

from irframe import files
from irframe.composition.spec import Spec
from irframe.errors import InputError, unknown
from irframe.report import export, terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = Literal["occlusion", "purity", "coefficients", "neighbourhood", "compare", "robustness"]

_SUFFIXES = (".json", ".csv", ".png", ".svg", ".toml")
_MOST_ROWS = 80


class _Columns(msgspec.Struct):
    columns: list[str]
    data: list[list[str | int | float | bool | None]]


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    kind: Kind
    title: str
    values: dict[str, Any]
    notes: list[str]
    spec: dict[str, Any] | None
    tables: dict[str, _Columns]
    details: dict[str, _Columns]


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Audit:
    """Tables of measures, with notes on how to read them. Each of `values` is also an attribute.

    A column NAME has its 95% interval, if any, in NAME_low and NAME_high.
    """

    kind: Kind
    title: str
    tables: dict[str, pd.DataFrame]
    """What is printed."""
    details: dict[str, pd.DataFrame] = attrs.Factory(dict)
    """What the tables and the plot are made from."""
    values: dict[str, Any] = attrs.Factory(dict)
    notes: list[str] = attrs.Factory(list)
    spec: Spec | None = None
    """The spec that a comparison prefers."""

    def __getattr__(self, name: str) -> Any:
        if name == "values" or name.startswith("_"):
            raise AttributeError(name)
        if name not in self.values:
            raise AttributeError(unknown("value", name, self.values))
        return self.values[name]

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """The first table, or the one of that name in `tables` or `details`."""
        every = self.tables | self.details
        if table is not None and table not in every:
            raise InputError(unknown("table", table, every))
        return every[table or next(iter(every))].copy()

    def to_csv(self, path: str | os.PathLike[str] | None = None, table: str | None = None) -> str:
        """One table as CSV, which is also written to `path` if that is given."""
        return export.to_csv(self.to_frame(table), path)

    def to_json(self) -> str:
        """Everything, the details included. A missing number is null."""
        tables, details = (
            {
                name: _Columns(list(frame.columns), frame.astype(object).to_numpy().tolist())
                for name, frame in part.items()
            }
            for part in (self.tables, self.details)
        )
        spec = self.spec.to_mapping() if self.spec else None
        saved = _Saved(1, self.kind, self.title, self.values, self.notes, spec, tables, details)
        return msgspec.json.encode(saved, enc_hook=lambda value: value.tolist()).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Audit":
        """Read what `to_json` wrote, to print or plot it again without the model."""
        try:
            saved = msgspec.json.decode(text, type=_Saved)
            tables, details = (
                {name: _frame(table) for name, table in part.items()}
                for part in (saved.tables, saved.details)
            )
        except (ValueError, msgspec.MsgspecError) as error:
            raise InputError(f"This is not an audit that to_json() wrote: {error}.") from error
        return cls(
            kind=saved.kind,
            title=saved.title,
            tables=tables,
            details=details,
            values=saved.values,
            notes=saved.notes,
            spec=Spec.from_mapping(saved.spec, load=False) if saved.spec else None,
        )

    def plot(self) -> "Figure":
        from irframe.audit._plots import plot

        return plot(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, the first table as CSV, the plot, or the preferred spec as TOML, as the suffix says."""
        suffix = check_suffix(path, toml=self.spec is not None)
        if suffix == ".csv":
            self.to_csv(path)
        elif suffix in (".png", ".svg"):
            export.save_figure(self.plot(), path)
        else:
            text = self.spec.to_toml() if self.spec and suffix == ".toml" else self.to_json()
            with files.whole(path) as scratch:
                scratch.write_text(text, encoding="utf-8")

    def __str__(self) -> str:
        return terminal.plain(self._blocks())

    __repr__ = __str__

    def _blocks(self) -> Iterator[RenderableType]:
        yield terminal.safe(self.title)
        for frame in self.tables.values():
            names = [name for name in frame if not _is_bound(name, frame) and frame[name].notna().any()]
            numeric = [
                name for name in names if frame[name].dtype.kind in "if" and f"{name}_low" not in frame
            ]
            grid = terminal.grid(*map(str, names), right=tuple(map(names.index, numeric)))
            for column in grid.columns:
                column.header = terminal.safe(column.header)
            above: list[str] = []
            keys = len(list(takewhile(bool, (frame[name].dtype.kind == "O" for name in names[1:]))))
            for row in frame.head(_MOST_ROWS).to_dict("records"):
                cells = [_cell(row, name) for name in names]
                repeated = len(list(takewhile(bool, map(eq, cells[:keys], above))))
                grid.add_row(*[""] * repeated, *map(terminal.safe, cells[repeated:]))
                above = cells
            yield Padding(grid, (1, 0, 0, 0))
            if len(frame) > _MOST_ROWS:
                yield terminal.safe(
                    f"and {len(frame) - _MOST_ROWS:,} more rows: see to_frame(), or save the CSV"
                )
        yield terminal.safe("\n".join(["", *self.notes]))


def check_suffix(path: str | os.PathLike[str], toml: bool) -> str:
    """The suffix of `path`, if an audit can be saved so. Only one with a preferred spec has TOML."""
    suffix, known = Path(path).suffix.lower(), _SUFFIXES if toml else _SUFFIXES[:-1]
    if suffix not in known:
        raise InputError(f"Cannot write this audit to {path}. End the name with one of: {', '.join(known)}.")
    return suffix


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _frame(table: _Columns) -> pd.DataFrame:
    frame = pd.DataFrame(table.data, columns=table.columns)
    return frame.astype({name: float for name in frame if frame[name].isna().all()})


def _is_bound(name: Any, frame: pd.DataFrame) -> bool:
    stem, _, end = str(name).rpartition("_")
    return end in ("low", "high") and stem in frame


def _cell(row: dict[Any, Any], name: Any) -> str:
    value, low, high = row[name], row.get(f"{name}_low"), row.get(f"{name}_high")
    if pd.isna(value):
        return ""
    if low is None or high is None:
        return _number(value, 4) if isinstance(value, float) else str(value)
    return _number(value, 3) + ("" if pd.isna(low) else f" +/-{_number((high - low) / 2, 2)}")


def _number(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e12 else f"{value:.{digits}g}"
