"""A chat, as an explanation saves it. A concept's `part` is its message's position."""

from typing import Any

from irframe_builtins.parts.records import Part, Parts


def message_title(role: str, place: int, roles: list[str]) -> str:
    """The role, with its count so far if several messages have it."""
    return f"{role} {roles[: place + 1].count(role)}" if roles.count(role) > 1 else role


class Message(Part, frozen=True, kw_only=True):
    title: str
    rest: dict[str, Any]
    """All but the content, such as the role."""

    @property
    def label(self) -> str:
        return self.title


class Chat(Parts, frozen=True, tag="chat"):
    parts: list[Message]  # type: ignore[assignment]

    def restore(self) -> list[dict[str, Any]]:
        return [{**each.rest, "content": each.subject.restore()} for each in self.parts]
