"""The record of an instance that could not be explained."""

import msgspec


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    """Stands in the place of an explanation when one instance of many fails."""

    error: str
    """The kind of error, such as "ModelError"."""
    message: str

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
