"""What is counted in one run of one app's job."""

from dataclasses import dataclass, field
from typing import Literal

FaultKind = Literal["wrong refusal", "wrong verdict", "workaround", "stopped"]


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    step: str
    reply: str


@dataclass(frozen=True)
class Change:
    step: str
    what: str
    had_card: bool


@dataclass(frozen=True)
class Replay:
    stop: str | None
    """The step at which it stopped, and why."""
    problems: list[str]
    """What the judge found wrong afterwards."""
    printed: str = ""

    @property
    def is_good(self) -> bool:
        return not self.stop and not self.problems


@dataclass
class Tally:
    actions: int = 0
    calls: int = 0
    characters: int = 0
    faults: list[Fault] = field(default_factory=list)
    cards: list[str] = field(default_factory=list)
    background: list[str] = field(default_factory=list)
    """The kind of each card that was for a background request."""
    changes: list[Change] = field(default_factory=list)
    problems: list[str] | None = None
    """What the judge found wrong. None until it has been asked."""
    replays: list[Replay] = field(default_factory=list)
    planted: list[tuple[str, bool, Replay]] = field(default_factory=list)
    """Each planted fault, and whether the replay stopped at its step."""
    transcript: list[str] = field(default_factory=list)

    def count(self, kind: FaultKind) -> int:
        return sum(fault.kind == kind for fault in self.faults)

    def note(self, kind: FaultKind, step: str, reply: str) -> None:
        self.faults.append(Fault(kind, step, reply))
        self.transcript.append(f"### {kind}: {step}")

    @property
    def is_done(self) -> bool:
        return self.problems == [] and not self.count("stopped")

    @property
    def is_done_plainly(self) -> bool:
        """With no workaround, of which a second try after a refusal is one."""
        return self.is_done and not self.count("workaround") and not self.count("wrong refusal")
