"""Dates as people write them. Where day and month could be either way round, the user is asked."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from irframe.errors import InputError

ISO = "ISO8601"
_ISO = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DATE = re.compile(r"(\d{1,4}|[^\W\d]{3,9})[-/. ]+(\d{1,2}|[^\W\d]{3,9})[-/., ]+\d{1,4}(?![\d.])")
# pandas does not guess these.
_SHORT_YEARS = ["%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%d %b %y"]
_TWELVE_HOURS = [f"{day} %I:%M{seconds} %p" for day in ("%d/%m/%Y", "%m/%d/%Y") for seconds in ("", ":%S")]
_GUESSED_FROM = 5


def spellings(distinct: pd.Series, stated: str | None = None) -> list[str]:
    """The formats that read the most of some texts, if that is over half. Where there are several, they disagree."""
    dated = [text for text in distinct.head(_GUESSED_FROM) if _DATE.match(text)]
    found = dict.fromkeys(each for text in dated for each in _guesses(text))
    read = {each: parse(distinct, each) for each in [*([stated] if stated else []), *found]}
    most = max((dates.count() for dates in read.values()), default=0)
    best = [each for each, dates in read.items() if dates.count() == most and 2 * most > len(distinct)]
    if stated in best or all(read[each].equals(read[best[0]]) for each in best):
        return best[:1]
    return best


def parse(cells: pd.Series, spelling: str) -> pd.Series:
    """Dates, with NaT for each cell that is not one."""
    cells = cells.where(cells.str.match(_ISO.pattern, na=False)) if spelling == ISO else cells
    for utc in (False, True):  # a column can hold several offsets only as UTC
        try:
            return pd.to_datetime(cells, format=spelling, errors="coerce", utc=utc)
        except (ValueError, re.error) as error:
            fault = error
    raise InputError(f"Cannot read dates as {spelling!r}: {fault}")


def spelling_of(cells: pd.Series, file: object, stated: str | None, usual: str | None = None) -> str | None:
    """The format of a column's distinct `cells`. Of several that fit, it must be the `usual` one."""
    found = spellings(cells.dropna(), stated)
    if len(found) < 2 or usual in found:
        return usual if usual in found else next(iter(found), None)
    differing = cells[(parse(cells, found[0]) != parse(cells, found[1])) & cells.notna()]
    raise InputError(
        f"Line {differing.index[0]} of {file} has the date {differing.iloc[0]!r} in the column {cells.name!r}, and "
        f"nothing shows whether day or month comes first. Pass --date-format {' or '.join(map(repr, found))}."
    )


def _guesses(text: str) -> list[str]:
    if _ISO.match(text):
        return [ISO]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the day is not where it was said to be
        guesses = [guess_datetime_format(text, dayfirst=first) for first in (False, True)]
    whole = [each for each in guesses if each and "%d" in each and not re.match("%Y.*%d.*%m", each)]
    return whole or _SHORT_YEARS + _TWELVE_HOURS
