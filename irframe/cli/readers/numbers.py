"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12) and 12-."""

import re
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irframe.cli.readers.words import GAPS
from irframe.errors import InputError

_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '"
)
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?[0-9])([1-9][0-9]{{0,2}}([{other}' ][0-9]{{3}})+|[0-9]*)(\{mark}[0-9]*)?([eE][-+]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.*)\)|(.*)-")
_INFINITE = re.compile(r"[-+]?(?i:inf|infinity)$")
SAMPLE = 50
# Before 3.1, pandas misses the last bit of a long number, and the model must get what pandas would give it.
_PANDAS_ROUNDS = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


def is_number(text: str) -> bool:
    return bool(_plain(text, ".") or _plain(text, ","))


def unmistakable(number: float) -> str:
    """A number as text in which the point cannot be taken to stand between thousands."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if "." in text and _plain(text, ",") else text


class Numerals:
    """How one file writes its numbers, as far as its columns have shown."""

    def __init__(self, file: object, decimal: str | None, separator: str | None) -> None:
        self.file, self.decimal, self.separator = file, decimal, separator
        self.shown: set[str] = set()

    def learn(self, cells: pd.DataFrame) -> None:
        """Take note of the decimal marks in the columns that are mostly numbers."""
        for _, column in cells.head(40 * SAMPLE).items():
            sample = pc.unique(pa.array(column.array)).drop_null()[:SAMPLE].to_pylist()
            for mark, other in (".,", ",."):
                if mark not in self.shown and mark in "".join(sample):
                    numbers = [text for text in sample if is_number(text)]
                    neutral = sum(
                        text.strip() in (*GAPS, "#N/A") or bool(_INFINITE.match(text)) for text in sample
                    )
                    mostly = 2 * len(numbers) > len(sample) - neutral
                    if mostly and not all(_plain(text, other) for text in numbers):
                        self.shown.add(mark)

    @property
    def settled(self) -> str | None:
        """The mark that is taken for a decimal one even in 1.234 or 1,234."""
        if self.decimal:
            return self.decimal
        if self.shown == {","}:
            return None if self.separator == "," else ","
        # A semicolon between fields is the sign of a decimal comma.
        return "." if self.shown == {"."} or self.separator != ";" else None

    def read_plain(self, cells: pd.Series) -> pd.Series | None:
        """A column that holds nothing but gaps and numbers without thousands marks, which Arrow reads quickly."""
        text = pa.array(cells.array, pa.large_string(), from_pandas=True)
        if self.settled == ",":
            text = pa.chunked_array(map(_marks_swapped, getattr(text, "chunks", [text])), text.type)
        if (floats := _cast(text, pa.float64())) is None:
            return None
        numbers = floats.to_numpy(zero_copy_only=False)
        if not (numbers != numbers.round()).any() and (whole := _cast(pc.ascii_ltrim(text, "+"), pa.int64())):
            numbers = whole.to_numpy(zero_copy_only=False)
        elif not self.settled and _holds(text, "[.]"):
            return None
        elif (abs(numbers) >= 2**63).any() and _holds(text, "^[-+]?[0-9]{19,}$"):
            return None  # a float would lose digits
        elif not _PANDAS_ROUNDS and _holds(text, "[eE]|.{16}"):
            numbers = pd.to_numeric(text.to_numpy(zero_copy_only=False))
        return pd.Series(numbers, cells.index)

    def read(self, text: pd.Series) -> pd.Series:
        """The numbers in a column, with NaN for each cell that holds none."""
        if (numbers := self.read_plain(text)) is not None:
            return numbers
        spelt = {mark: text.map(partial(_plain, mark=mark), na_action="ignore") for mark in ".,"}
        chosen = spelt[self.decimal or self._mark(text, spelt["."], spelt[","])]
        return pd.to_numeric(text.where(text.str.match(_INFINITE.pattern, na=False), chosen), errors="coerce")

    def _mark(self, text: pd.Series, with_point: pd.Series, with_comma: pd.Series) -> str:
        """The mark under which more of the cells are numbers, or else the one that the file has settled."""
        if with_point.count() != with_comma.count():
            return "." if with_point.count() > with_comma.count() else ","
        unclear = text[with_point.notna() & with_comma.notna() & (with_point != with_comma)]
        if unclear.empty:
            return "."
        if self.settled and (len(self.shown) == 1 or self.settled in unclear.iloc[0]):
            return self.settled
        raise InputError(
            f"Line {unclear.index[0]} of {self.file} has {unclear.iloc[0]!r} in the column {text.name!r}, which could "
            "be a decimal or thousands. Name the decimal mark, with --decimal . or --decimal ,"
        )


def _marks_swapped(text: pa.Array) -> pa.Array:
    """Points for commas and commas for points. Arrow's own replacing takes longer than reading the file."""
    gaps, offsets, content = text.buffers()
    swapped = pa.py_buffer(content.to_pybytes().translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(text.type, len(text), [gaps, offsets, swapped], offset=text.offset)


def _holds(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        text[:SAMPLE].cast(kind)  # Arrow goes on to the end after a failure, and slowly
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def _plain(text: str, mark: str) -> str | None:
    """`text` as Python spells it, if it is a number with this decimal mark."""
    text = (text if text.isascii() else text.translate(_ASCII)).strip()
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if not _SPELLINGS[mark].fullmatch(text):
        return None
    return re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(mark, ".")
