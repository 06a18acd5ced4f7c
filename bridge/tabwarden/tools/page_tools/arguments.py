"""What page_tools takes."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticKnownError

from tabwarden.calls.arguments import PageArguments
from tabwarden.webmcp.json_values import parse_json, to_text

MAX_INPUT = 100_000


class PageToolsArguments(PageArguments):
    action: Literal["list", "call"] = Field("list", description="Which to do.")
    name: str | None = Field(None, max_length=200, description="The tool's; list shows it in full.")
    input: dict[str, Any] | None = Field(None, description="Must fit the tool's schema.")
    timeout: int = Field(15_000, ge=100, le=40_000, description="Milliseconds.")
    why: str | None = Field(None, max_length=500, description="Shown to the operator.")
    cursor: SkipJsonSchema[int] = Field(0, ge=0)
    unchecked: SkipJsonSchema[bool] = False
    """Skips the check against the schema, to test that the page itself rejects a bad input."""

    @field_validator("input", mode="before")
    @classmethod
    def _bounded(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("give a JSON object")
        if len(text := to_text(given)) > MAX_INPUT:
            raise PydanticKnownError("string_too_long", {"max_length": MAX_INPUT})
        return parse_json(text)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.action == "call" and not self.name:
            raise ValueError("`call` needs the tool's `name`")
        if self.action == "list" and self.input is not None:
            raise ValueError('`input` goes with action "call"')
        return self
