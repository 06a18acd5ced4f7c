"""What starts a replay, what steers it, and how far it has come: the bodies of the /api/replay routes."""

from typing import Literal

from pydantic import Field

from tabwarden.errors import TabwardenError
from tabwarden.flows.model import Flow
from tabwarden.model import Model
from tabwarden.policy.modes import Mode
from tabwarden.reply import Diff, Hit

State = Literal["running", "held", "stuck", "passed", "failed", "stopped"]
"""`held` waits before a step, and `stuck` at one that diverged. The last three are final."""
StepStatus = Literal["waiting", "running", "passed", "diverged", "accepted", "skipped"]
"""`accepted`: it ran with another effect, and the operator went on."""


class ReplayRequest(Model):
    flow: Flow
    base_url: str | None = None
    values: dict[str, str] = Field(default_factory=dict, repr=False)
    """By name: typed values and secrets."""
    steered: bool = True
    """A divergence waits for a command. Otherwise it ends the replay."""
    held: bool = False
    """Wait before the first step."""
    mode: Mode | None = None
    """The replay's own, in place of the bridge's. Other agents never get it."""
    closes_tabs: bool = False
    """As it ends. Otherwise they stay until the next replay, to be looked at."""
    timeout: int | None = None
    """Milliseconds, in place of the flow's own."""


class ReplayCommand(Model):
    """When stuck, `step` and `run` try again if nothing was dispatched, and otherwise accept the effect."""

    do: Literal["step", "run", "hold", "skip", "retarget", "stop"]
    ref: str | None = None
    """For `retarget`: the element of the step's tab to use, at once, for the one that was lost."""


class Divergence(Model):
    """Its texts come from pages, and are already quoted and inert."""

    problem: str
    expected: list[str] = Field(default_factory=list)
    found: list[str] = Field(default_factory=list)
    candidates: list[Hit] = Field(default_factory=list)
    """What a lost target may have become."""
    is_lost: bool = False
    """`retarget` applies."""
    dispatched: bool = False


class StepReport(Model):
    index: int
    """Its place in the flow, from 0."""
    number: int
    """As `FlowStep.number`."""
    summary: str
    outcome: StepStatus = "waiting"
    tab_id: int | None = None
    recorded: Diff | None = None
    live: Diff | None = None
    divergence: Divergence | None = None
    remark: str = ""
    seconds: float = 0


class ReplayProgress(Model):
    version: int
    title: str
    state: State
    mode: Mode | None = None
    """Set if the replay has its own."""
    position: int
    """The index of the step that runs, is next or diverged. After the last one, the number of steps."""
    steps: list[StepReport]

    @property
    def is_over(self) -> bool:
        return self.state in ("passed", "failed", "stopped")


def no_operator(mode: Mode) -> TabwardenError:
    return TabwardenError(
        f"In {mode} mode a replay waits for an operator, and there is none. "
        "Run it in a terminal, or pass --mode auto to run it unsupervised."
    )
