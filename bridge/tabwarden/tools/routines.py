"""routines: save a job, and run it for many rows. The work is in routines/service.py."""

from typing import Annotated, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.tools.rows import MAX_ROWS, Rows


class RoutinesArguments(Arguments):
    action: Literal["list", "save", "run", "repair"] = Field("list", description="What to do.")
    name: str | None = Field(None, max_length=60, description="The routine's.")
    rows: Rows = Field(
        default_factory=list, max_length=MAX_ROWS, description="run: each has a value for every parameter."
    )
    steps: str | None = Field(
        None, max_length=40, description='save: which of your steps, as "3-9". Default: all.'
    )
    values: Annotated[dict[str, str], WithJsonSchema({"type": "object"})] = Field(
        default_factory=dict,
        description='save: texts that you clicked and that vary, as {"product": "Oak table"}.',
    )
    line: int | None = Field(None, ge=1, description="repair: the lost line.")
    ref: str | None = Field(None, max_length=2000, description="repair: its new target.")

    # What `tabwarden replay` and the console add.
    again: SkipJsonSchema[bool] = False
    dry_run: SkipJsonSchema[bool] = False
    redo: SkipJsonSchema[list[int]] = Field(default_factory=list)
    mark_done: SkipJsonSchema[list[int]] = Field(default_factory=list)
    base_url: SkipJsonSchema[str | None] = None
    timeout: SkipJsonSchema[int | None] = Field(None, ge=1, le=600_000)
    secrets: SkipJsonSchema[dict[str, str]] = Field(default_factory=dict, exclude=True, repr=False)
    watcher: SkipJsonSchema[Literal["console", "lines"] | None] = None
    """What the command that began the run shows it in."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.action != "list" and not self.name:
            raise ValueError(f"{self.action} needs `name`")
        if self.action == "repair" and not (self.line and self.ref):
            raise ValueError(
                "repair needs the `line` at which the run stopped, and the `ref` of its new target"
            )
        return self


async def _prepare(call: ToolContext, arguments: RoutinesArguments) -> PreparedCall:
    return await call.routines(call, arguments)


ROUTINES = Tool(
    name="routines",
    title="Save and run routines",
    description=(
        "A routine is a job saved under a name. save one row that you have just done; run then does it for "
        "all other rows in one call, on one approval, and checks each. Try list first."
    ),
    arguments=RoutinesArguments,
    prepare=_prepare,
    classes="a run waits for the operator, except in auto; so does changing a routine, in any mode",
    destructive=True,
)
