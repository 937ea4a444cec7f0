"""Telling equal words apart."""

import re

_NUMBERED = re.compile(r"(.+) \((\d+(?:st|nd|rd|th))\)", re.DOTALL)


def occurrence(text: str, start: int, end: int) -> int:
    """Which of the equal words in a text a span is, from 1; or 0 if there is no other. Case does not count."""
    word = re.escape(text[start:end])
    # Scripts without spaces have no whole words to match.
    whole, anywhere = (re.compile(each, re.IGNORECASE) for each in (rf"(?<!\w){word}(?!\w)", word))
    starts = [each.start() for each in (whole if whole.match(text, start) else anywhere).finditer(text)]
    return sum(each <= start for each in starts) if len(starts) > 1 else 0


def numbered(label: str, number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{label} ({number}{ending})" if number else label


def split(label: str, text: str) -> tuple[str, str]:
    """A label's words, and the ordinal that `numbered` gave it, if any."""
    found = None if label in text else _NUMBERED.fullmatch(label)
    return (found[1], found[2]) if found else (label, "")
