"""Which of a table's columns hold free text."""

import re
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from irframe import Adapter, Spec
from irframe.errors import SpecError, brief
from irframe_builtins.table.codecs import Levels
from irframe_builtins.table.reference import Reference

_WORD = re.compile(
    r"[\u2e80-\ud7ff]{1,2}|(?<!\S)[^\w\s]*([^\W\d_])[^\s\u2e80-\ud7ff]*"
)  # East Asian ones are short
_LEAST_WORDS, _MANY_WORDS = 3, 8
_GLANCE = 200  # cells


def text_columns(reference: Reference, spec: Spec, adapter: Adapter) -> list[Hashable]:
    """Those that `text=` names or, without it, those of mostly unique sentences that no setting has another use for."""
    codecs = {codec.sources[0]: codec for codec in reference.codecs if len(codec.sources) == 1}
    held = {name for index in reference.frozen for name in reference.codecs[index].sources}
    uses = {
        "categorical": spec.categorical or (),
        "groups": [name for group in (spec.groups or {}).values() for name in group],
        "derived": spec.derived or (),
    }
    taken = {name: use for use, names in uses.items() for name in reference.named(names, use)}
    if spec.text is None:
        others: Collection[str] = {
            *map(str, [*taken, *held, *adapter.categories(), *(spec.actions or ())]),
            spec.id,
        }
        return [name for name, codec in codecs.items() if str(name) not in others and _has_sentences(codec)]
    for name in (names := list(dict.fromkeys(reference.named(spec.text, "text")))):
        if name in taken:
            raise SpecError(f"The column {name!r} is in both text= and {taken[name]}=. Leave it out of one.")
        codec = codecs.get(name)
        if not isinstance(codec, Levels) or not all(isinstance(each, str) for each in codec.levels):
            raise SpecError(f"In text=: the column {brief(name)} holds other values than strings.")
    return [name for name in names if name not in held]


def _has_sentences(codec: Any) -> bool:
    """A categorical dtype says that the model takes the values whole."""
    if not isinstance(codec, Levels) or isinstance(codec.values.dtype, pd.CategoricalDtype):
        return False
    if not codec.column.private or not all(isinstance(each, str) for each in codec.levels):
        return False
    cells = codec.levels[:: -(-len(codec.levels) // _GLANCE) or 1]
    return bool(cells and np.mean([_is_sentence(cell) for cell in cells]) > 0.5)


def _is_sentence(cell: str) -> bool:
    """Names, titles and addresses have several words too, but most of those begin with capitals."""
    initials = _WORD.findall(cell[:1000])
    capitals = sum(letter.isupper() for letter in initials)
    return len(initials) >= _MANY_WORDS or len(initials) >= max(_LEAST_WORDS, 2 * capitals)
