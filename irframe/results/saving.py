"""An explanation's JSON. Reading it runs nothing that it names, and imports only installed modalities."""

import json
import math
from pkgutil import resolve_name
from typing import Any, TypeVar

import msgspec

from irframe import limits
from irframe.api.packing import unpack
from irframe.api.records import Packed, Unread, to_saved
from irframe.composition.modalities import installed
from irframe.composition.spec import Spec
from irframe.errors import InputError, IrframeError, PluginError, blame

FORMAT = 2

_Saved = TypeVar("_Saved", bound=msgspec.Struct)


def write(explanation: Any) -> str:
    # msgspec would write the spec field by field, components and all.
    fields = msgspec.structs.asdict(explanation) | {"spec": explanation.spec.to_mapping()}
    # The standard library's encoder and decoder keep lone surrogates, which users' text can hold.
    return json.dumps(msgspec.to_builtins(fields, enc_hook=to_saved), allow_nan=False)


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
        known = version == 1 or saved.get("modality") in installed()
        spec = Spec.from_mapping(saved["spec"], load=False, installed=known)
        if version == 1:
            saved = _from_format_1(saved, spec)
        return msgspec.structs.replace(
            msgspec.convert(saved | {"spec": {}}, cls, dec_hook=_Reader(str(saved.get("modality")))),
            spec=spec,
        )
    except IrframeError:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"This is not an explanation, or it is damaged: {error}.") from error


def _from_format_1(saved: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """Only probabilities had a decision, only the spec said what was frozen, and only the subject its modality."""
    frozen = {str(name) for name in spec.frozen or ()}
    groups = [[str(name) for name in group] for group in (spec.groups or {}).values()]
    held = frozen.union(*(group for group in groups if frozen.intersection(group)))
    units = "value" if saved.get("decision") is None else "probability"
    if "values, the largest is explained" in str(saved.get("warnings")):
        saved = saved | {"provenance": saved.get("provenance", {}) | {"largest": True}}
    subject = saved.get("subject")
    modality = {"row": "table", "picture": "image"}.get(
        subject.get("type", "") if isinstance(subject, dict) else "", "text"
    )
    return saved | {"format": FORMAT, "modality": modality, "units": units, "held": sorted(held)}


class _Reader:
    """Reads a file's records. Its arrays share one limit, as they can be a thousand times its size."""

    room = limits.EXPLANATION_BYTES

    def __init__(self, modality: str) -> None:
        self.modality = modality

    def __call__(self, cls: type, saved: Any) -> Any:
        if cls is Packed:
            array = unpack(saved, self.room)
            self.room -= array.nbytes
            return Packed(array)
        if not isinstance(saved, dict):
            raise ValueError("a concept or an instance is not a record")
        if self.modality not in installed():
            return Unread(saved)
        # Its own records come first. It may hold those of other modalities too.
        for name in [self.modality, *installed()]:
            for target in installed()[name].records:
                with blame(f"Importing the records of the modality {name!r}", PluginError):
                    record = resolve_name(target)
                if record.__struct_config__.tag == saved.get("type"):
                    return msgspec.convert(saved, record, dec_hook=self)
        raise ValueError("it has a record of an unknown type")


def _finite(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(f"it holds {word[:20]}")
    return number
