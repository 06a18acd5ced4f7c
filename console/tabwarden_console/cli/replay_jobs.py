"""Starts a replay in the running bridge or in one of its own, and shows it in the console or as lines."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import typer

from tabwarden.client.console import ConsoleClient
from tabwarden.client.transport import Endpoint, find_bridge
from tabwarden.errors import TabwardenError
from tabwarden.flows.loader import load_flow
from tabwarden.flows.variables import match_values
from tabwarden.home import Home
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, ReplayRequest, no_operator
from tabwarden.replay.reports import junit, last_line, step_lines
from tabwarden.replay.substitutions import Substitutions
from tabwarden.session.library import locate
from tabwarden.settings import Settings
from tabwarden.text import count, quote
from tabwarden_console.lifetime import exit_on_signals, ignore_signals, owned_bridge
from tabwarden_console.terminal import has_terminal

_MAX_TIMEOUT = 600


@dataclass(frozen=True)
class ReplayFlags:
    file: str
    base_url: str | None
    values: list[str]
    junit: Path | None
    timeout: float | None

    @property
    def milliseconds(self) -> int | None:
        if self.timeout is not None and not 0.001 <= self.timeout <= _MAX_TIMEOUT:
            raise TabwardenError(f"--timeout is a number of seconds, above 0 and up to {_MAX_TIMEOUT}.")
        return round(self.timeout * 1000) if self.timeout else None


def _request_for(home: Home, flags: ReplayFlags) -> ReplayRequest:
    """All that can be checked with no bridge."""
    if not all("=" in pair for pair in flags.values):
        raise TabwardenError("--set takes NAME=VALUE, such as --set username=ada.")
    timeout, path = flags.milliseconds, locate(home, flags.file)
    flow, values = load_flow(path), dict(pair.split("=", 1) for pair in flags.values)
    if flags.junit and flags.junit.exists() and flags.junit.samefile(path):
        raise TabwardenError(f"--junit would overwrite {path}. Name another file.")
    if not flow.steps:
        raise TabwardenError(f"{path} has nothing to replay: no step in it went anywhere or did anything.")
    match_values(flow, values)
    Substitutions(flow, flags.base_url)
    steered = has_terminal()
    return ReplayRequest(
        flow=flow,
        base_url=flags.base_url,
        values=values,
        steered=steered,
        closes_tabs=not steered,
        timeout=timeout,
    )


def _reach_bridge(stack: ExitStack, home: Home, settings: Settings, request: ReplayRequest) -> Endpoint:
    address = find_bridge(home)
    if not address and settings.mode != "auto" and not request.steered:
        raise no_operator(settings.mode)
    exit_on_signals()
    if address:
        if address.operator_key is None:
            raise TabwardenError(
                "The running bridge belongs to a console. Type `:replay FILE` there, or quit it first."
            )
        request.mode = settings.mode if "mode" in settings.model_fields_set else None
        return Endpoint(address.url, address.operator_key)
    if not settings.launch and home.extension.exists():
        typer.echo("Waiting for your Chrome to connect. --launch would start a browser instead.", err=True)
    if not request.steered:
        # Any agent may find this bridge, and nobody watches it.
        request.mode, settings = settings.mode, settings.model_copy(update={"mode": "ask"})
    bridge = stack.enter_context(owned_bridge(home, settings))
    return Endpoint(bridge.url, bridge.operator_key)


async def _start(endpoint: Endpoint, request: ReplayRequest) -> None:
    async with ConsoleClient(endpoint) as bridge:
        await bridge.start_replay(request)


class _ProgressPrinter:
    def __init__(self) -> None:
        self.progress: ReplayProgress | None = None
        self._printed = 0

    def show(self, progress: ReplayProgress) -> None:
        self.progress = progress
        for report in progress.steps[self._printed : progress.position + progress.is_over]:
            for line in step_lines(report, len(progress.steps)):
                typer.echo(line)
            self._printed += 1

    async def follow(self, endpoint: Endpoint) -> None:
        async with ConsoleClient(endpoint) as bridge:
            async for progress in bridge.follow_replay():
                self.show(progress)
                if progress.is_over:
                    return

    async def finish(self, endpoint: Endpoint) -> None:
        """A replay never outlives its command."""
        if self.progress and self.progress.is_over:
            return
        async with ConsoleClient(endpoint) as bridge:
            with suppress(TabwardenError):
                await bridge.steer_replay(ReplayCommand(do="stop"))
            self.show(await anext(bridge.follow_replay()))


def _conclude(printer: _ProgressPrinter, endpoint: Endpoint, report: Path | None) -> None:
    ignore_signals()
    try:
        asyncio.run(printer.finish(endpoint))
    except TabwardenError:
        typer.echo("tabwarden: The bridge ended before the replay did. Its last step may have run.", err=True)
        if printer.progress:
            printer.progress.state = "stopped"
    if printer.progress:
        typer.echo(last_line(printer.progress))
        if report:
            report.write_text(junit(printer.progress), encoding="utf-8")


def run_replay(home: Home, settings: Settings, flags: ReplayFlags) -> int:
    request, printer = _request_for(home, flags), _ProgressPrinter()
    if flags.junit:
        _clear(flags.junit)
    with ExitStack() as stack:
        endpoint = _reach_bridge(stack, home, settings, request)
        asyncio.run(_start(endpoint, request))
        stack.callback(_conclude, printer, endpoint, flags.junit)
        typer.echo(_first_line(request))
        if request.steered:
            from tabwarden_console.tui.app import run_console

            run_console(endpoint.url, endpoint.key, home, settings)
        else:
            with suppress(TabwardenError):
                asyncio.run(printer.follow(endpoint))
    return 0 if printer.progress and printer.progress.state == "passed" else 1


def _clear(report: Path) -> None:
    """An unwritable report must show before the first step, and an old one must not pass as new."""
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_bytes(b"")
    if report.is_file() and not report.is_symlink():
        report.unlink()


def _first_line(request: ReplayRequest) -> str:
    flow = request.flow
    left_out = f", leaving out {len(flow.left_out)} that did not run to a good end" if flow.left_out else ""
    return f"Replaying {count(len(flow.steps), 'step')} of {quote(flow.title)}{left_out}."
