"""Runs a routine for a file of rows, or has one taught, in the running bridge or in one of its own."""

import asyncio
import io
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from tabwarden.client.console import ConsoleClient
from tabwarden.client.transport import Endpoint, find_bridge
from tabwarden.errors import TabwardenError
from tabwarden.flows.variables import slug
from tabwarden.home import Home
from tabwarden.policy.modes import Mode
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.reply import Reply
from tabwarden.routines import files, ledger
from tabwarden.routines.files import RoutineFile
from tabwarden.routines.requests import LessonRequest, LessonState, RowResult, progress_in
from tabwarden.settings import Settings
from tabwarden.text import count, inert, shorten
from tabwarden_console.cli.replay_jobs import ReplayFlags
from tabwarden_console.lifetime import exit_on_signals, ignore_signals, on_ending, owned_bridge
from tabwarden_console.run_order import RunOrder
from tabwarden_console.terminal import has_terminal

_AGENT = "command line"
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class RunFlags:
    rows: Path | None
    out: Path | None
    again: bool
    dry_run: bool
    redo: list[int]
    mark_done: list[int]

    @property
    def are_given(self) -> bool:
        return any(vars(self).values())


def pairs_in(given: Iterable[str], flag: str) -> dict[str, str]:
    pairs = [pair.split("=", 1) for pair in given]
    if not all(len(pair) == 2 and slug(pair[0]) for pair in pairs):
        raise TabwardenError(f'{flag} takes NAME=VALUE, such as {flag} product="Oak table".')
    return dict(pairs)


def how_to_run(home: Home, name: str) -> str:
    required = files.load(home, name).routine.required
    columns = f" --rows FILE, whose columns are: {', '.join(required)}" if required else ""
    return inert(f"Run it with: tabwarden replay {name}{columns}")


def _reach_bridge(
    stack: ExitStack, home: Home, settings: Settings, *, is_watched: bool
) -> tuple[Endpoint, bool, Mode | None]:
    """Also whether that is as the operator, and the mode that the run has for itself."""
    exit_on_signals()
    mode = settings.mode if "mode" in settings.model_fields_set else None
    if address := find_bridge(home):
        if address.operator_key:
            return Endpoint(address.url, address.operator_key), True, mode
        return Endpoint.of_agent(home, agent=_AGENT), False, None
    if not settings.launch and home.extension.exists():
        typer.echo("Waiting for your Chrome to connect. --launch would start a browser instead.", err=True)
    # Any agent may find this bridge, so only one that is watched has the mode as its own.
    bridge = stack.enter_context(
        owned_bridge(home, settings if is_watched else settings.model_copy(update={"mode": "ask"}))
    )
    return Endpoint(bridge.url, bridge.operator_key), True, None if is_watched else settings.mode


class _Follower:
    def __init__(
        self, endpoint: Endpoint, arguments: dict[str, Any], mode: Mode | None, *, is_operator: bool
    ) -> None:
        self._endpoint, self._arguments, self._mode, self._is_operator = (
            endpoint,
            arguments,
            mode,
            is_operator,
        )
        self.results: dict[int, RowResult] = {}
        self.reply: Reply | None = None
        self.problem: TabwardenError | None = None
        self.status = "Starting."
        self.on_result: Callable[[RowResult], None] = lambda _: None
        self.stopping = threading.Event()

    async def _follow(self) -> None:
        async with ConsoleClient(self._endpoint) as bridge:
            replies = bridge.run_routine(
                self._arguments, self._mode, self.stopping.is_set, as_operator=self._is_operator
            )
            async for reply in replies:
                for result in map(RowResult.model_validate, reply.records or ()):
                    if result.row not in self.results:
                        self.results[result.row] = result
                        self.on_result(result)
                self.reply = None if reply.status == "pending" else reply
                self.status = progress_in(reply)

    def follow(self) -> None:
        try:
            asyncio.run(self._follow())
        except TabwardenError as error:
            self.problem, self.status = error, str(error)


def _result_line(result: RowResult, rows: list[dict[str, str]]) -> str:
    values = shorten(", ".join([*rows[result.row - 1].values(), *result.read.values()]), 70)
    return inert(f"{result.row:{len(str(len(rows)))}}/{len(rows)} {result.status:8} {values}")


def _show_lines(follower: _Follower, rows: list[dict[str, str]]) -> None:
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, transient=True, disable=not sys.stdout.isatty()) as progress:
        bar = progress.add_task("Waiting for the operator.", total=len(rows))

        def show(result: RowResult) -> None:
            progress.update(bar, completed=len(follower.results), description=follower.status)
            if result.status != "todo" and not (result.status == "done" and result.detail):
                print(_result_line(result, rows), flush=True)  # noqa: T201

        follower.on_result = show
        follower.follow()


def _from_ledger(home: Home, file: RoutineFile, rows: list[dict[str, str]], site: str) -> list[RowResult]:
    """For when the bridge has ended before the run did."""
    entries = ledger.Ledger(ledger.path_for(home, file.name)).entries
    found = map(entries.get, ledger.keys_for(rows, site))
    return [
        RowResult(row=number, status=entry.standing if entry else "todo", read=entry.read if entry else {})
        for number, entry in enumerate(found, 1)
    ]


def is_routine(home: Home, name: str, flags: RunFlags) -> bool:
    """A file of that name comes first, unless a flag says otherwise."""
    if flags.are_given and name not in files.names(home) and (name == "last" or Path(name).is_file()):
        raise TabwardenError(
            f"Only a routine takes rows. Make one with: tabwarden routines save NAME {inert(name)}"
        )
    return flags.are_given or (name in files.names(home) and not Path(name).is_file())


def run_routine(home: Home, settings: Settings, common: ReplayFlags, flags: RunFlags) -> int:
    name, base_url, timeout = common.file, common.base_url, common.milliseconds
    if common.junit:
        raise TabwardenError("A routine has no JUnit report. --out FILE writes each row's result.")
    order = RunOrder(files.load(home, name), pairs_in(common.values, "--set"), flags.rows, flags.out)
    file, rows = order.file, order.rows
    if order.remark:
        typer.echo(inert(order.remark))
    with ExitStack() as stack:
        wants_console = has_terminal() and settings.mode != "auto"
        endpoint, is_operator, mode = _reach_bridge(stack, home, settings, is_watched=wants_console)
        in_console = wants_console and is_operator
        arguments = order.arguments | {
            "dryRun": flags.dry_run,
            "redo": flags.redo,
            "markDone": flags.mark_done,
        }
        arguments |= {
            "baseUrl": base_url,
            "timeout": timeout,
            "watcher": "console" if in_console else "lines",
        }
        arguments |= {"again": True} if flags.again else {}
        follower = _Follower(endpoint, arguments, mode, is_operator=is_operator)
        typer.echo(f"Running {name} for {count(len(rows), 'row')}.")
        on_ending(lambda *_: follower.stopping.set())
        if in_console:
            from tabwarden_console.tui.app import run_console

            (thread := threading.Thread(target=follower.follow)).start()
            run_console(endpoint.url, endpoint.key, home, settings, banner=lambda: follower.status)
            follower.stopping.set()
            thread.join()
        else:
            # A login's values are the same for all.
            own = {name for line in file.routine.steps for name in line.uses}
            _show_lines(follower, [{name: row[name] for name in row if name in own} for row in rows])
        ignore_signals()
    site = origin_of(complete_url(base_url or file.routine.site)) or ""
    records = follower.reply and follower.reply.records
    order.write_results(
        [*map(RowResult.model_validate, records)] if records else _from_ledger(home, file, rows, site)
    )
    return _conclude(follower)


def _conclude(follower: _Follower) -> int:
    reply = follower.reply
    if reply and reply.status == "refused":
        raise TabwardenError(reply.text.partition("): ")[2] or reply.text)
    if reply:
        typer.echo(inert(reply.text))
    else:
        typer.echo(f"tabwarden: {follower.problem} Run it again to go on where it stopped.", err=True)
    return 0 if reply and reply.status == "done" else 1


async def _teach(endpoint: Endpoint, request: LessonRequest, ending: threading.Event) -> LessonState:
    async with ConsoleClient(endpoint) as bridge:
        await bridge.teach(request)
        typer.echo("Do the job once in the tab with the red frame. Then press Done there, or Enter here.")
        shown = 0
        while True:
            lesson = await (bridge.end_lesson() if ending.is_set() else bridge.lesson())
            for step in lesson.steps[shown:]:
                typer.echo(inert(f"  {step}"))
            if lesson.state != "teaching":
                return lesson
            shown = len(lesson.steps)
            await asyncio.sleep(_POLL_SECONDS)


def teach_routine(home: Home, settings: Settings, name: str, url: str) -> int:
    files.path_for(home, name)
    ending = threading.Event()

    def await_enter() -> None:
        # The end of a closed input is no key press.
        with suppress(OSError, ValueError):
            if io.FileIO(sys.stdin.fileno(), closefd=False).read(1):
                ending.set()

    with ExitStack() as stack:
        endpoint, is_operator, _ = _reach_bridge(stack, home, settings, is_watched=False)
        if not is_operator:
            raise TabwardenError(
                "The running bridge belongs to a console. Press ctrl+t there, or quit it first."
            )
        on_ending(lambda *_: ending.set())
        threading.Thread(target=await_enter, daemon=True).start()
        lesson = asyncio.run(_teach(endpoint, LessonRequest(name=name, url=url), ending))
    if lesson.state != "saved":
        raise TabwardenError(lesson.message)
    typer.echo(inert(f"{lesson.message}\n{how_to_run(home, name)}"))
    return 0
