"""Cells as text: which are missing, and which names and categories differ only in how they were typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd
from pyarrow.csv import ConvertOptions

GAPS = sorted({*ConvertOptions().null_values, "<NA>", "None"} - {"#N/A"})
"""What pandas.read_csv takes for a missing value. So it does #N/A, which is kept until it can be noted."""
ERROR = "(?:#[^ a-z]+[!?]|#N/?[ABDV]|#GETTING_DATA|###+|Err:[0-9]{3})"
"""A spreadsheet's error value, such as #DIV/0! or #NAME?, in the languages of Excel and of LibreOffice."""


def as_text(cells: pd.Series) -> pd.Series:
    """The cells as they are spelt, in the type that pandas.read_csv gives text."""
    text = cells.astype(str)
    return text.mask(cells.isna() | (text == "#N/A"))


def trimmed(cells: pd.Series) -> pd.Series:
    """The cells without the spaces around them, and with NaN for gaps and error values."""
    text = cells.astype(str).str.strip()
    return text.mask(cells.isna() | text.isin(GAPS) | text.str.fullmatch(ERROR, na=False))


def bare(text: str) -> str:
    """`text` without what cannot be seen: spaces around it, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.strip())


def folded(text: object) -> str:
    """`text` without its letter case, spacing, final full stop or choice among equal characters."""
    plain = unicodedata.normalize("NFKC", str(text)).casefold()
    return re.sub(r"[\s_\0]+", " ", plain).strip().removesuffix(".")


class Vocabulary:
    """Known values, to be found by any spelling that fits only one of them."""

    def __init__(self, known: Iterable[Hashable]) -> None:
        self.exact = {str(value): value for value in known}
        self.alike: dict[str, list[Hashable]] = defaultdict(list)
        for text, value in self.exact.items():
            self.alike[folded(text)].append(value)

    def __contains__(self, text: object) -> bool:
        return str(text) in self.exact or len(self.alike.get(folded(text), ())) == 1

    def spelt(self, text: Any) -> Any:
        """The known value that `text` stands for, or else `text` itself."""
        if str(text) in self.exact:
            return self.exact[str(text)]
        alike = self.alike.get(folded(text), [])
        return alike[0] if len(alike) == 1 else self.exact.get(bare(str(text)), text)
