"""The form from which the operator calls a page's tool, built from its schema."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tabwarden.errors import Refused, TabwardenError
from tabwarden.page_tool import PageTool
from tabwarden.webmcp.declarations import problems_with
from tabwarden_console.desk import Desk
from tabwarden_console.ink import ink
from tabwarden_console.screens.form import Blank, BlankError, Form
from tabwarden_console.typed.schema_fields import fields_of


def tool_form(desk: Desk, tab_id: int, tool: PageTool) -> Form:
    fields = fields_of(tool.input_schema)
    blanks = [Blank(f.name + " *" * f.required, "", f.takes, f.about, f.choices, f.is_secret) for f in fields]

    def check_unchanged() -> None:
        listed = desk.view.state.tools.get(tab_id)
        same = (tool.key, tool.origin, tool.contract)
        if not listed or all((now.key, now.origin, now.contract) != same for now in listed.tools):
            raise TabwardenError("The page has changed or withdrawn this tool, so nothing was called.")

    async def submit() -> Callable[[], None]:
        tool_input: dict[str, Any] = {}
        for field, blank in zip(fields, blanks, strict=True):
            try:
                field.enter(blank.value, tool_input)
            except TabwardenError as error:
                raise BlankError(blank, str(error)) from None
        try:
            problems = await problems_with(tool.input_schema, tool_input) if tool.input_schema else []
        except Refused as refusal:
            problems = [str(refusal)]
        if problems:
            raise TabwardenError("\n".join(problems[:3]))
        check_unchanged()
        call = {"action": "call", "name": tool.name, "input": tool_input}
        return partial(desk.call, "page_tools", call | {"tabId": tab_id, "frameId": tool.frame_id})

    intro = ink(
        (f"“{tool.description[:300]}”\n" if tool.description else "", "said"),
        (f"on {tool.origin}", "muted"),
        ("" if fields else ". It takes no input.", "muted"),
        lines=True,
    )
    return Form(desk, f"Call {tool.name[:60]}", blanks, submit, verb="call", intro=intro)
