"""Chat messages as a modality."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from irframe import Context, Modality, Space, Spec
from irframe.errors import InputError, brief
from irframe_builtins._recipes import CONTRIBUTIONS, wants_contributions


@attrs.frozen(kw_only=True)
class Chat(Modality):
    """A list of messages, each a dict with a role and its content. Only words of the contents are ever removed.

    frozen: what never varies: a role, a message's position, some words, (position, words) or (position, start, end).
    """

    takes = "a list of dicts, each with a role and its content"
    plural = "chats"
    slots = ("tokeniser",)
    defaults: ClassVar = {**CONTRIBUTIONS, "tokeniser": "punctuated"}
    records = ("irframe_builtins.chat.records:Chat",)
    view = "irframe_builtins.parts.view:PartsView"

    frozen: tuple[str | int | tuple[str | int, ...], ...] | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        messages = given if isinstance(given, list | tuple) else ()
        return bool(messages) and all(
            isinstance(each, Mapping) and isinstance(each.get("role"), str) and "content" in each
            for each in messages
        )

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say hello"}]
        return lambda chats: [len(chat[-1]["content"]) for chat in chats], messages, None

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        return self.defaults if wants_contributions(spec) else {**Modality.defaults, "tokeniser": "words"}

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.chat.space import ChatSpace

        if not self.recognises(instance):
            raise InputError(f"Cannot explain {brief(instance, 80)} as a chat, which is {self.takes}.")
        if not any(isinstance(each["content"], str) for each in instance):
            raise InputError("Only a message whose content is a str is explained, and this chat has none.")
        return ChatSpace(instance, context, self.frozen or ())
