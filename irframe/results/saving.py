"""An explanation's JSON. Reading it imports and runs nothing that it names."""

import json
from typing import Any, TypeVar

import msgspec

from irframe import limits
from irframe.composition.spec import Spec
from irframe.errors import InputError, IrframeError
from irframe.modalities.records import Packed
from irframe.values.packing import pack, unpack

FORMAT = 1

_Saved = TypeVar("_Saved")


def write(value: object) -> str:
    # The standard library's encoder and decoder keep lone surrogates, which users' text can hold.
    return json.dumps(msgspec.to_builtins(value, enc_hook=_encode), allow_nan=False)


def read(text: str | bytes, cls: type[_Saved]) -> _Saved:
    try:
        limits.check(
            "characters in the explanation", len(text), limits.EXPLANATION_BYTES, "Is it the right file?"
        )
        saved = json.loads(text, parse_constant=_refuse)
        version = saved.get("format") if isinstance(saved, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError("it has no format version")
        if version > FORMAT:
            raise InputError(
                f"The explanation has format {version}, which is newer than this irframe's {FORMAT}. Upgrade irframe."
            )
        return msgspec.convert(saved, cls, dec_hook=_decode)
    except IrframeError:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"This is not an explanation, or it is damaged: {error}.") from error


def _encode(value: object) -> Any:
    if isinstance(value, Packed):
        return pack(value.array)
    return value.to_mapping() if isinstance(value, Spec) else str(value)


def _decode(cls: type, saved: Any) -> Any:
    return Packed(unpack(saved)) if cls is Packed else Spec.from_mapping(saved, load=False)


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")
