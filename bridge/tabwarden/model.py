"""The base of everything that crosses a wire or goes to disk."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

VERBATIM = "verbatim"
"""Marks a field that holds no outside text, so that masking secrets leaves it alone."""
Token = Annotated[str, VERBATIM]
"""An id or a keyword that programs go by."""


class Model(BaseModel):
    """snake_case in Python, camelCase in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)
