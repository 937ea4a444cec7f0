"""The masks over the contents of a chat's messages, and the chats that they make."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from msgspec.structs import astuple

from irframe import Array, Context, Space, Stage, Task
from irframe.api.records import fingerprint
from irframe_builtins.chat.records import Chat, Message, message_title
from irframe_builtins.parts.members import Member
from irframe_builtins.parts.opening import open_members
from irframe_builtins.parts.records import Parts
from irframe_builtins.parts.space import PartsSpace
from irframe_builtins.text.prompts import PromptSpace, in_stages


class ChatSpace(PartsSpace):
    coarser = "Freeze some messages, or cut them more coarsely, as with tokeniser='sentences'."

    def __init__(
        self, messages: Sequence[Mapping[str, Any]], context: Context, frozen: Sequence[Any]
    ) -> None:
        roles = [message["role"] for message in messages]
        self.titles = [message_title(role, place, roles) for place, role in enumerate(roles)]
        self.rest = [{key: value for key, value in each.items() if key != "content"} for each in messages]
        entries = [
            each
            for entry in frozen
            for each in [at for at, role in enumerate(roles) if role == entry] or [entry]
        ]
        # Such as a call of a tool, whose content is None.
        entries += [place for place, each in enumerate(messages) if not isinstance(each["content"], str)]
        contents = [message["content"] for message in messages]
        super().__init__(open_members(contents, context.spec, context.adapter, {}, entries), "list")

    def title(self, member: Member) -> str:
        return self.titles[int(member.key)]

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        return [space.subject(point).restore() for space, points in parts for point in points]

    def subject(self, point: Array | None = None) -> Chat:
        parts = cast(Parts, super().subject(point)).parts
        described = zip(parts, self.titles, self.rest, strict=True)
        return Chat(
            [Message(*astuple(part), title=title, rest=rest) for part, title, rest in described],
            "list",
        )

    def refusal(self, reason: str) -> str:
        return reason

    def fingerprint(self) -> str:
        return fingerprint(super().fingerprint(), repr(self.rest))

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        """The messages share one first stage."""
        most = max(
            (each.space.refine for each in self.members if isinstance(each.space, PromptSpace)), default=0
        )
        return in_stages(self, oracle, budget, most, self._cut)

    def _cut(self, chosen: Collection[int]) -> Self:
        finer, parents = self, []
        for place, (member, start) in enumerate(zip(self.members, self.starts, strict=False)):
            if member.varied:
                space = cast(PromptSpace, member.space).cut([index - start for index in chosen])
                finer = finer.with_member(place, space)
                parents.append(start + cast(Array, space.parents))
        finer.parents = np.concatenate(parents)
        return finer
