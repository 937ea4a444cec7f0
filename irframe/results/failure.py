"""The record of an instance that could not be explained."""

import msgspec

from irframe.api.records import Value


class Failure(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Stands in the place of an explanation when one instance of many fails."""

    id: Value = None
    error: str
    """The kind of error, such as "ModelError"."""
    message: str

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
