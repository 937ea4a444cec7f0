"""Reading "name:option=value,...", the one-line form of a component."""

import re
import tomllib
from typing import Any

import attrs

from irframe.errors import SpecError, brief

_PIECE = re.compile(r"""(?<=[=\[{,\s])(?:"(?:[^"\\]|\\.)*"|'[^']*')|.""", re.DOTALL)


@attrs.frozen
class Typed:
    """A value as it was typed. What it means depends on the option that it is for."""

    text: str

    def readings(self) -> list[Any]:
        """The value as TOML, then as a list without brackets, then as plain text."""
        found = []
        text = self.text.lower() if self.text in ("True", "False") else self.text
        text = re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", text)
        for source in (text, f"[{text}]"):
            try:
                found.append(tomllib.loads(f"value = {source}")["value"])
            except (ValueError, RecursionError):
                continue
        return [*found, self.text]


def parse(text: str) -> tuple[str, dict[str, Typed]]:
    """Split shorthand into a name and its options."""
    name, _, rest = text.partition(":")
    options: dict[str, Typed] = {}
    key = None
    for part in _split(rest) if rest.strip() else []:
        if match := re.fullmatch(r"\s*([\w-]+)\s*=(.*)", part, re.DOTALL):
            key = match[1].replace("-", "_")
            if key in options:
                raise SpecError(f"{brief(text)} gives the option {key!r} twice.")
            options[key] = Typed(match[2].strip())
        elif key is None or not part.strip():
            raise SpecError(f"Cannot read {brief(text)}. Write it as name:option=value,option=value.")
        else:
            options[key] = Typed(f"{options[key].text},{part.strip()}")
    return name.strip(), options


def _split(text: str) -> list[str]:
    """Cut at the commas outside brackets and quotes."""
    parts: list[list[str]] = [[]]
    depth = 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("[", "{")) - (piece in ("]", "}"))
        if piece == "," and depth <= 0:
            parts.append([])
        else:
            parts[-1].append(piece)
    return ["".join(part) for part in parts]
