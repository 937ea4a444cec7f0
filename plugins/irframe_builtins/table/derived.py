"""Columns that follow from others, and are worked out afresh for each sample."""

import ast
import operator
import re
from collections.abc import Callable, Hashable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from irframe.errors import InputError, SpecError, blame, listed, unknown
from irframe_builtins.table.codecs import array_of
from irframe_builtins.table.containers import Container
from irframe_builtins.table.names import title

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "min": lambda a, b: np.minimum(a, b),
    "max": lambda a, b: np.maximum(a, b),
    "round": lambda value, digits=0: np.round(value, int(digits)),
}


class Derived:
    """A column given by a formula such as "debt / `net income`", or by a function of a batch."""

    def __init__(
        self, name: Hashable, rule: Any, columns: Mapping[Hashable, Any], container: Container
    ) -> None:
        if isinstance(rule, str) and re.fullmatch(r"<\w+>", rule):
            raise SpecError(f"The derived column {name!r} was a Python function. Pass it again in derived=.")
        self.name, self.rule, self.container, self.dtype = name, rule, container, columns[name].dtype
        given, worked_out = pd.Series(columns[name], dtype=self.dtype), self.work_out(columns)
        if self.dtype.kind in "iuf":
            finite = given[np.isfinite(given.astype(float))].astype(float)
            errors = (worked_out.astype(float)[finite.index] - finite).abs().fillna(np.inf)
            wrong = (errors > 0.05 * finite.abs() + 0.1 * finite.std(ddof=0)).mean()
        else:
            wrong = (worked_out.astype(str) != given.astype(str)).mean()
        if wrong > 0.2:
            raise InputError(
                f"The rule for the derived column {name!r} disagrees with {wrong:.0%} of the data's rows."
            )

    def work_out(self, columns: Mapping[Hashable, Any]) -> "pd.Series[Any]":
        """The column for a batch of the others, in its own dtype where that can hold it."""
        rows = len(columns[self.name])
        with blame(f"The rule for the derived column {self.name!r}", InputError), np.errstate(all="ignore"):
            if isinstance(self.rule, str):
                result = _evaluate(self.rule, {title(name): column for name, column in columns.items()})
            else:
                result = self.rule(self.container.build(list(columns.values())))
            values = pd.Series(np.broadcast_to(np.asarray(result), rows))
            if self.dtype.kind not in "iu":
                return values.astype(self.dtype)
            values = values.astype(float).round()
            bounds = np.iinfo(getattr(self.dtype, "numpy_dtype", self.dtype))
            fits = values.between(bounds.min, bounds.max) | (values.isna() & hasattr(self.dtype, "na_value"))
            return values.astype(self.dtype) if fits.all() else values


def derived_columns(
    rules: Mapping[Hashable, Any], frame: pd.DataFrame, container: Container
) -> list[Derived]:
    """The columns, each after the derived ones that its rule turns out to read."""
    columns = {name: array_of(values) for name, values in frame.items()} if rules else {}
    derived = {name: Derived(name, rule, columns, container) for name, rule in rules.items()}
    if len(derived) < 2:
        return list(derived.values())

    def reads(column: Derived, other: Hashable) -> bool:
        return not column.work_out(columns | {other: columns[other][::-1]}).equals(column.work_out(columns))

    needs = {name: [other for other in derived if reads(column, other)] for name, column in derived.items()}
    try:
        return [derived[name] for name in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise SpecError(f"These derived columns depend on each other: {listed(error.args[1][1:])}.") from None


def _evaluate(formula: str, columns: Mapping[str, Any]) -> Any:
    """Arithmetic on columns, and nothing else: a formula comes from a spec, which never runs code."""
    quoted = re.findall(r"`([^`]*)`", formula)
    places = iter(range(len(quoted)))
    source = re.sub(r"`[^`]*`", lambda _: f"_quoted{next(places)}", formula)
    aliases = {f"_quoted{place}": name for place, name in enumerate(quoted)}

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.float64(number)
            case ast.Name(id=name):
                name = aliases.get(name, name)
                if name not in columns:
                    raise SpecError(f"In the formula {formula!r}: {unknown('column', name, columns)}")
                return pd.Series(columns[name]).to_numpy(float, na_value=np.nan)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand))
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left), value(right)) * 1.0
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(value, arguments))
        raise SpecError(
            f"The formula {formula!r} may hold only columns, numbers, + - * / // % **, < <= > >= "
            f"and {', '.join(_FUNCTIONS)}. Put a name with spaces between `backticks`."
        )

    return value(ast.parse(source.strip(), mode="eval").body)
