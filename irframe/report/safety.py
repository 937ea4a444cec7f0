"""Keeping users' text as text. This module is light, so that error messages can use it."""

import re

# Controls, lone surrogates, non-characters, line separators, and whatever overrides the direction of text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

OPEN, CLOSE = "\u2068", "\u2069"
"""These enclose a name in a sentence. Each view turns them into its own quotation marks."""


def printable(text: object, keep: str = "") -> str:
    """`text` with each character that could steer a display written as an escape, but for those in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(text))


def name(text: object, most: int = 200, keep: str = "") -> str:
    """A label or a value on one line, without its middle if it is long: a condition's threshold is at the end."""
    whole = str(text)
    tail = most // 3
    return printable(whole if len(whole) <= most else f"{whole[: most - tail - 3]}...{whole[-tail:]}", keep)


def quoted(text: object, most: int = 130) -> str:
    return OPEN + name(text, most) + CLOSE
