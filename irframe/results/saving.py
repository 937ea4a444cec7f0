"""An explanation's JSON. Reading it imports and runs nothing that it names."""

import json
import math
from typing import Any, TypeVar

import msgspec

from irframe import limits
from irframe.composition.spec import Spec
from irframe.errors import InputError, IrframeError
from irframe.modalities.records import Packed
from irframe.values.packing import pack, unpack

FORMAT = 2

_Saved = TypeVar("_Saved", bound=msgspec.Struct)


def write(explanation: Any) -> str:
    # msgspec would write the spec field by field, components and all.
    fields = msgspec.structs.asdict(explanation) | {"spec": explanation.spec.to_mapping()}
    # The standard library's encoder and decoder keep lone surrogates, which users' text can hold.
    return json.dumps(msgspec.to_builtins(fields, enc_hook=_encode), allow_nan=False)


def read(text: str | bytes, cls: type[_Saved]) -> _Saved:
    try:
        limits.check(
            "characters in the explanation", len(text), limits.EXPLANATION_BYTES, "Is it the right file?"
        )
        saved = json.loads(text, parse_constant=_finite, parse_float=_finite)
        version = saved.get("format") if isinstance(saved, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError("it has no format version")
        if version > FORMAT:
            raise InputError(
                f"The explanation has format {version}, which is newer than this irframe's {FORMAT}. Upgrade irframe."
            )
        if not isinstance(saved.get("spec"), dict):
            raise ValueError("it has no spec")
        spec = Spec.from_mapping(saved["spec"], load=False)
        if version == 1:
            saved = _from_format_1(saved, spec)
        return msgspec.structs.replace(
            msgspec.convert(saved | {"spec": {}}, cls, dec_hook=_Unpacker()), spec=spec
        )
    except IrframeError:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"This is not an explanation, or it is damaged: {error}.") from error


def _from_format_1(saved: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """Only probabilities had a decision, and only the spec said what was frozen."""
    frozen = {str(name) for name in spec.frozen or ()}
    groups = [[str(name) for name in group] for group in (spec.groups or {}).values()]
    held = frozen.union(*(group for group in groups if frozen.intersection(group)))
    units = "value" if saved.get("decision") is None else "probability"
    return saved | {"format": FORMAT, "units": units, "held": sorted(held)}


def _encode(value: object) -> Any:
    return pack(value.array) if isinstance(value, Packed) else str(value)


class _Unpacker:
    """Unpacks a file's arrays within one limit for them all, since they can be a thousand times its size."""

    room = limits.EXPLANATION_BYTES

    def __call__(self, cls: type, saved: Any) -> Packed:
        array = unpack(saved, self.room)
        self.room -= array.nbytes
        return Packed(array)


def _finite(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(f"it holds {word[:20]}")
    return number
