"""What an alias is: a model of its own arguments that says which tool's call it stands for."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

from pydantic import Field

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import PreparedCall, Tool

Translation = tuple[str | Tool[Any], dict[str, Any]]
"""A listed tool's name, or a variant of one, and the arguments for it."""


class Alias(PageArguments):
    """A subclass's docstring is its entry in the reference."""

    ignored: ClassVar[tuple[str, ...]] = ()
    """Arguments that only tune how WebSense works. They are accepted, and dropped."""

    def translate(self) -> Translation:
        raise NotImplementedError

    def passed(self, *names: str, **renamed: str) -> dict[str, Any]:
        """The common arguments and the named ones as given, and `new="old"` under its new name."""
        given = self.given()
        sources = {name: name for name in ("tabId", "frameId", "why", "verify", *names)} | renamed
        return {new: given[old] for new, old in sources.items() if old in given}

    def variant(
        self, tool: Tool[Any], plan: Callable[[ToolContext, Self], Awaitable[PreparedCall]]
    ) -> Translation:
        """For what needs a look at the page. It meets the gate and the recording under `tool`'s name."""
        return replace(tool, arguments=type(self), plan=plan), self.given()


class ActingAlias(Alias):
    verify: bool = True
    why: str | None = Field(None, max_length=1000)
