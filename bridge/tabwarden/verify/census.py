"""What a loaded page offers: its tools, and the controls that a person has."""

import json

from pydantic import Field, computed_field

from tabwarden.model import Model
from tabwarden.reply import Hit
from tabwarden.verify.coverage import Control, distinct
from tabwarden.verify.driver import Driver
from tabwarden.webmcp.model import Mechanism, PageTool

_PART_OF_A_CONTROL = ("option", "optgroup")


class Listing(Model):
    url: str
    mechanism: Mechanism
    tools: list[PageTool] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def not_top_level_scripts(self) -> list[str]:
        """The tools that some clients would miss."""
        return [tool.name for tool in self.tools if not tool.is_top_level_script]

    def named(self, name: str) -> PageTool | None:
        """The top page's, if several frames have one."""
        return min((t for t in self.tools if t.name == name), key=lambda t: t.frame_id, default=None)


def list_tools(driver: Driver) -> Listing:
    reply = driver.must("page_tools", action="list")
    return Listing(url=reply.url or "", mechanism=reply.mechanism or Mechanism(), tools=reply.tools or [])


def form_of(tool: PageTool) -> str:
    return f"form[toolname={json.dumps(tool.name, ensure_ascii=False)}]"


def _control(hit: Hit, form_tool: str | None) -> Control:
    role = "clickable" if hit.role in ("generic", "none") else hit.role
    return Control(role=role, name=hit.name or hit.label or "", form_tool=form_tool)


def take_census(driver: Driver, listing: Listing) -> list[Control]:
    """Hidden controls count too: a closed menu's items are things that a person can do."""
    in_forms = {
        hit.ref: tool.name
        for tool in listing.tools
        if tool.kind == "form"
        for hit in driver.find(interactive=True, selector=f"{form_of(tool)} *")
    }
    hits = sorted(driver.find(interactive=True), key=lambda hit: hit.index or 0)
    return distinct(_control(hit, in_forms.get(hit.ref)) for hit in hits if hit.tag not in _PART_OF_A_CONTROL)
