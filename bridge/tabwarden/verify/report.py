"""What a verification found."""

from typing import Literal

from pydantic import Field, computed_field

from tabwarden.model import Model
from tabwarden.verify.coverage import RouteCoverage
from tabwarden.verify.manifest import Coverage

Grade = Literal["passed", "failed", "not run"]


class ToolResult(Model):
    name: str
    route: str
    outcome: Grade
    required: bool = True
    """False for a tool that nobody has approved, which by itself fails nothing."""
    reused: bool = False
    """Whether the outcome is an earlier run's, all of whose fingerprints still hold."""
    mechanism: str | None = None
    findings: list[str] = Field(default_factory=list)
    """Why it has that outcome."""
    notes: list[str] = Field(default_factory=list)


class Report(Model):
    version: Literal[1] = 1
    origin: str
    coverage: Coverage | None
    browser: str | None = None
    """None if no route could be loaded with WebMCP on."""
    tools: list[ToolResult] = Field(default_factory=list)
    routes: list[RouteCoverage] = Field(default_factory=list)
    evidence: str
    recording: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verified(self) -> bool:
        outcomes = {tool.outcome for tool in self.tools if tool.required}
        return outcomes == {"passed"} and not any(route.problems for route in self.routes)

    @property
    def exit_code(self) -> int:
        return 0 if self.verified else 1 if self.browser else 2
