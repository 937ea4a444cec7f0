"""How columns, their kinds and their dtypes are named in labels and in saved records."""

from collections.abc import Hashable, Sequence
from typing import Literal

import msgspec
import numpy as np

from irframe import Bools
from irframe.api.records import Value

Kind = Literal["number", "integer", "date", "duration", "category", "one-hot"]
ZONE = r"(?!dateutil)[\w/+:-]+"  # pandas would open the file that a dateutil zone names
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
