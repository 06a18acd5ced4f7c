"""A tab's page tools as the console shows them: the latest list, and a gap for each one that went."""

from dataclasses import dataclass, field

from tabwarden.session.events import ToolsListed
from tabwarden.webmcp.model import Mechanism, PageTool

MAX_GAPS = 200


@dataclass(frozen=True)
class Gap:
    tool: PageTool
    """As it was last declared."""
    step: int | None
    """The step that removed it. None if the page or the person did, between calls."""
    at: float


@dataclass(frozen=True)
class ToolList:
    origin: str = ""
    mechanism: Mechanism = field(default_factory=Mechanism)
    tools: tuple[PageTool, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """Oldest first. One closes when its tool is back, and all go when the tab leaves the site."""

    def after(self, event: ToolsListed) -> "ToolList":
        gaps: list[Gap] = []
        if event.origin == self.origin:
            present = set(map(_place, event.tools))
            went = (Gap(tool, event.step, event.at) for tool in self.tools)
            gaps = [gap for gap in (*self.gaps, *went) if _place(gap.tool) not in present]
        return ToolList(event.origin, event.mechanism, tuple(event.tools), tuple(gaps[-MAX_GAPS:]))


def _place(tool: PageTool) -> tuple[str, str, bool]:
    """Frames get new ids when their page is reloaded."""
    return tool.name, tool.origin, tool.frame_id == 0
