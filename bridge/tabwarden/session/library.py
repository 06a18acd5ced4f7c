"""The stored sessions: what each holds in brief, finding one by name, and removing old ones."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.policy.sites import origin_of
from tabwarden.session.events import AgentJoined, TabsChanged
from tabwarden.session.files import COMPANIONS, Header, beside, is_live
from tabwarden.session.journal import Journal, decode
from tabwarden.session.recording import no_events
from tabwarden.text import quote

Status = Literal["live", "ended", "interrupted", "unreadable"]
"""`interrupted`: its bridge was killed, or it was copied while it ran."""


@dataclass(frozen=True)
class Summary:
    path: Path
    status: Status
    size: int
    """In bytes, with its companion files."""
    started: float
    duration: float = 0.0
    """Seconds from the first event to the last."""
    steps: int = 0
    agents: list[str] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    """The origins on which a tab was attached, in the order of first visits. Like `agents`, outside text."""
    problem: str | None = None
    """Why it is unreadable."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def live(self) -> bool:
        return self.status == "live"

    @property
    def ended(self) -> float:
        return self.started + self.duration


def _files_of(path: Path) -> list[Path]:
    return [*(beside(path, suffix) for suffix in COMPANIONS), path]


def _size(path: Path) -> int:
    size = 0
    for file in _files_of(path):
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size


def summarize(path: Path) -> Summary:
    """Decodes no step and no page."""
    with closing(Journal.open(path)) as journal:
        ends = journal.rows("seq IN ((SELECT min(seq) FROM events), (SELECT max(seq) FROM events))")
        [(steps,)] = journal.query("SELECT count(DISTINCT step) FROM events WHERE step IS NOT NULL")
        events = [decode(path, row) for row in journal.rows("kind IN ('agent_joined', 'tabs_changed')")]
    if not ends:
        raise no_events(path)
    agents = [event.agent for event in events if isinstance(event, AgentJoined)]
    tabs = [tab for event in events if isinstance(event, TabsChanged) for tab in event.changed]
    urls = dict.fromkeys(tab.url for tab in tabs if tab.holder)
    return Summary(
        path,
        "live" if is_live(path) else "interrupted" if Header.read(path).is_logging else "ended",
        _size(path),
        started=ends[0].at,
        duration=ends[-1].at - ends[0].at,
        steps=steps,
        agents=list(dict.fromkeys(agents)),
        sites=list(dict.fromkeys(filter(None, map(origin_of, urls)))),
    )


def stored_paths(home: Home) -> list[Path]:
    return sorted(path for path in (home.data_dir / "sessions").glob("*.sqlite") if path.is_file())


def stored_sessions(home: Home) -> list[Summary]:
    """Newest first. One that cannot be read is listed with its problem."""
    summaries = []
    for path in stored_paths(home):
        try:
            summaries.append(summarize(path))
        except (TabwardenError, OSError) as error:
            with suppress(FileNotFoundError):
                summaries.append(
                    Summary(path, "unreadable", _size(path), path.stat().st_mtime, problem=str(error))
                )
    return sorted(summaries, key=lambda summary: summary.started, reverse=True)


def locate(home: Home, wanted: str | Path) -> Path:
    """A file, a stored session's name or the start of it, or `last`: the newest with any steps."""
    path, name = Path(wanted).expanduser(), str(wanted)
    if path.exists() or path.name != name:
        return path
    if name.lower() == "last":
        if last := next((summary for summary in stored_sessions(home) if summary.steps), None):
            return last.path
        raise TabwardenError("No session with any steps has been recorded yet. Run `tabwarden` to start one.")
    stored = stored_paths(home)
    matches = [file for file in stored if file.stem == name] or [
        file for file in stored if file.name.startswith(name.lower())
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = ", ".join(file.stem for file in matches[-5:])
        raise TabwardenError(f"{len(matches)} sessions begin with {quote(name)}, such as {names}. Name one.")
    raise TabwardenError(
        f"There is no file or session named {quote(name)}. `tabwarden sessions list` shows your recordings."
    )


def prunable(summaries: list[Summary], *, ended_before: float, keep: int) -> list[Summary]:
    """Never a live session, nor a file that cannot be read: it may be a newer version's, or no recording."""
    readable = [summary for summary in summaries if not summary.problem]
    return [summary for summary in readable[keep:] if not summary.live and summary.ended < ended_before]


def remove(summary: Summary) -> None:
    # A link's companions lie beside its target, which stays.
    for file in [summary.path] if summary.path.is_symlink() else _files_of(summary.path):
        file.unlink(missing_ok=True)
