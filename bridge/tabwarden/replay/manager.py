"""A bridge's replays: one at a time, checked before its first step, and followed from outside."""

import asyncio
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass

from tabwarden.browser.connection import Connection
from tabwarden.errors import CallError, TabwardenError
from tabwarden.flows.model import Flow, step_in_words
from tabwarden.flows.variables import match_values, secrets_of, takes_placeholders
from tabwarden.home import Home
from tabwarden.policy.modes import Mode
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, ReplayRequest, State, no_operator
from tabwarden.replay.runner import ReplayRunner
from tabwarden.replay.session import ReplaySession
from tabwarden.replay.substitutions import Substitutions
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import Interception
from tabwarden.tasks import Tasks, is_set_within
from tabwarden.text import inert
from tabwarden.tools.placeholders import look_up

_CONNECT_SECONDS = 35
"""An idle extension looks for a bridge twice a minute."""
_MISSING = "A secret is missing, so no step has run. Give:"
_OR_STORED = "Or store each with `tabwarden secret set NAME`, and bind it to its site in policy.toml."
_ONLY_GIVEN = "A stored secret can go only into a field or to a page tool."


@dataclass
class ReplayManager:
    _home: Home
    _connection: Connection
    _gate: Gate
    _approvals: Approvals
    _interception: Interception
    _tasks: Tasks
    _new_session: Callable[[bool, dict[str, str], Mode | None], ReplaySession]
    """Takes whether someone steers the replay, its secrets, and its own mode if it has one."""
    _runs_routine: Callable[[], bool]
    """Whether the replay's agent is busy with one."""

    def __post_init__(self) -> None:
        self._runner: ReplayRunner | None = None
        self._task: asyncio.Task[object] | None = None
        self._left_open: list[int] = []
        self._version = 0
        self._changed_at: list[int] = []
        """By step: the version at which its report last changed."""
        self._changed = asyncio.Event()

    @property
    def is_running(self) -> bool:
        return bool(self._task and not self._task.done())

    async def start(self, request: ReplayRequest) -> None:
        """Raises TabwardenError, with nothing done, if the replay could not get to its end."""
        mode = request.mode or self._gate.mode
        if self._gate.mode == "read-only" != mode:
            raise TabwardenError(
                f"The bridge is read-only, which binds a replay too, so it cannot run in {mode} mode. "
                "Change the bridge's mode first, or pass --mode read-only."
            )
        if not request.flow.steps:
            raise TabwardenError("There is nothing to replay: no step in it went anywhere or did anything.")
        substitutions = Substitutions(request.flow, request.base_url)
        values = match_values(request.flow, request.values)
        attended = request.steered or self._approvals.is_attended
        if mode != "auto" and not attended:
            raise no_operator(mode)
        await self._check_secrets(request.flow, values.secrets)
        await self.require_browser()
        if self.is_running or self._runs_routine():
            raise TabwardenError("Another replay is running in this bridge. Stop it first.")
        session = self._new_session(attended, values.secrets, request.mode)
        self._runner = ReplayRunner(session, request, substitutions, values, self._notify)
        self._changed_at = [self._version + 1] * len(request.flow.steps)
        self._notify(None)
        self._task = self._tasks.spawn(self._run(self._runner, session, closes_tabs=request.closes_tabs))
        # A task that is cancelled before it has begun never gets to clear up.
        await asyncio.sleep(0)

    async def require_browser(self) -> None:
        if self._home.extension.exists() and not self._connection.first.stopped:
            await is_set_within(self._connection.connected, _CONNECT_SECONDS)
        try:
            await self._connection.first.require()
        except CallError as error:
            raise TabwardenError(str(error)) from None

    async def _check_secrets(self, flow: Flow, given: Container[str]) -> None:
        self._gate.store.refresh()
        uses = [(name, step) for step in flow.steps for name in secrets_of(step) if name not in given]
        stored = set()
        for name in {name for name, step in uses if takes_placeholders(step)}:
            with suppress(CallError):
                if name in self._gate.store.policy.secret and await look_up(name):
                    stored.add(name)
        missing: dict[str, str] = {}
        for name, step in uses:
            if not (name in stored and takes_placeholders(step)):
                missing.setdefault(name, f"for step {step.number}, {step_in_words(step)}")
        if missing:
            lines = [f"  --set {inert(name)}=…  {use}" for name, use in missing.items()]
            advice = _OR_STORED if all(takes_placeholders(step) for _, step in uses) else _ONLY_GIVEN
            raise TabwardenError("\n".join([_MISSING, *lines, advice]))

    async def _run(self, runner: ReplayRunner, session: ReplaySession, *, closes_tabs: bool) -> None:
        ending: State = "stopped"
        try:
            await session.close_tabs(self._left_open)
            ending = await runner.run()
        finally:
            self._left_open = session.own_tabs
            if closes_tabs:
                await session.close_tabs(self._left_open)
            session.close()
            self._tasks.spawn(self._interception.apply())
            runner.end(ending)

    async def command(self, command: ReplayCommand) -> None:
        if not self._runner or not self._task or self._task.done():
            raise TabwardenError("No replay is running.")
        if command.do != "stop":
            self._runner.obey(command)
            return
        if not self._task.cancelling():
            self._task.cancel()
        await asyncio.wait([self._task])

    def _notify(self, index: int | None) -> None:
        self._version += 1
        if index is not None:
            self._changed_at[index] = self._version
        self._changed.set()
        self._changed = asyncio.Event()

    async def progress_after(self, after: int) -> tuple[ReplayProgress, int]:
        """Waits for a later version. Gives only the reports that have changed, and the number of steps."""
        while self._runner is None or self._version == after:
            await self._changed.wait()
        runner, known = self._runner, after if after < self._version else 0
        changed = [report for report in runner.reports if self._changed_at[report.index] > known]
        progress = ReplayProgress(
            version=self._version,
            title=runner.flow.title,
            state=runner.state,
            mode=runner.mode,
            position=runner.position,
            steps=changed,
        )
        return progress, len(runner.reports)
