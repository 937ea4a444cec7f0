"""How columns, their kinds and their dtypes are named in labels and in saved records."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Literal

import msgspec
import numpy as np

from irframe import Bools
from irframe.api.records import Value

Kind = Literal["number", "integer", "date", "duration", "category", "one-hot"]
ZONE = r"(?!dateutil)[\w/+:-]+"  # pandas would open the file that a dateutil zone names
_SEPARATORS = "_=:. -"
RowForm = Literal["series", "frame", "polars", "dict", "array", "sparse"]


class Categories(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A categorical dtype."""

    values: tuple[Value, ...]
    ordered: bool


def saved_name(name: Hashable) -> str | int:
    return int(name) if isinstance(name, int | np.integer) else str(name)


def title(name: Hashable) -> str:
    """A column's name in a label. An array's third column is x2."""
    return f"x{name}" if isinstance(name, int | np.integer) else str(name)


def one_hot_level(columns: Sequence[Hashable], pattern: Bools) -> str:
    return " + ".join(title(name) for name, flag in zip(columns, pattern, strict=True) if flag)


def one_hot_prefix(columns: Sequence[Hashable]) -> str:
    stem = os.path.commonprefix(list(map(title, columns)))  # noqa: RUF071
    return stem[: max(map(stem.rfind, _SEPARATORS)) + 1]


def one_hot_name(columns: Sequence[Hashable]) -> str:
    return (
        one_hot_prefix(columns).rstrip(_SEPARATORS) or f"one-hot({title(columns[0])}..{title(columns[-1])})"
    )


def level_in_words(level: str, prefix: str, names: Mapping[str, str]) -> str:
    """A `one_hot_level` as a label gives it."""
    return " + ".join(readable(flag, names, prefix) for flag in level.split(" + ")) or "none of these"


def readable(name: Hashable, names: Mapping[str, str], prefix: str = "") -> str:
    """What `names=` calls a column, or else its own name. An array's third column may be named as 2 or as x2."""
    spelt = title(name)
    position = spelt[1:] if re.fullmatch(r"x\d+", spelt) else spelt
    return names.get(spelt) or names.get(position) or spelt.removeprefix(prefix)
