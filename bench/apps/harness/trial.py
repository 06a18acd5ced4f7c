"""One run of an app: its job under an operator in `writes` mode, then its recording on a reset app."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from bench.apps.harness.agent import CHECK_SECONDS, Agent
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.tally import Replay, Tally
from bench.apps.harness.witness import Witness, approving
from bench.stdio import BenchError, McpServer
from tests.support.bridge import TABWARDEN, RunningBridge, environment_for
from tests.support.processes import scratch_folder
from tests.support.waiting import eventually

_REPLAY_SECONDS = 900


def _furnish(home: Path, app: App, site: Site) -> dict[str, str]:
    """Allows the app's uploads and secrets in a new home, and returns the variables that hold the secrets."""
    home.mkdir()
    policy = [f"[uploads]\nfolders = [{json.dumps(str(site.uploads))}]"]
    policy += [f'[secret.{name}]\nsites = ["{site.origin}"]' for name in app.secrets]
    (home / "policy.toml").write_text("\n\n".join(policy) + "\n")
    return {f"TABWARDEN_SECRET_{name}": value for name, value in app.secrets.items()}


def _launching(browser: str, mode: str) -> list[str]:
    return ["--launch", "--headless", "--browser", browser, "--mode", mode]


def _is_showing(bridge: RunningBridge, text: str) -> bool:
    """Asked as the operator, so that the agent is neither told nor charged."""
    held = [tab["tabId"] for tab in bridge.as_operator("tabs", all=True)["tabs"] if "holder" in tab]
    replies = (bridge.as_operator("find", tabId=tab, query=text, limit=50) for tab in held)
    hits = [hit for reply in replies for hit in reply.get("hits", ()) if hit.get("visible", True)]
    return any(text in hit.get(part, "") for hit in hits for part in ("name", "label", "value"))


@contextmanager
def supervised_agent(
    app: App, site: Site, home: Path, browser: str, tally: Tally
) -> Iterator[tuple[Agent, Witness, Path]]:
    """With the witness of its changes, and the path of its recording."""
    secrets = _furnish(home, app, site)
    with ExitStack() as stack:
        bridge = stack.enter_context(RunningBridge(home, *_launching(browser, "writes"), **secrets))
        server = stack.enter_context(closing(McpServer([*TABWARDEN, "mcp"], home, environment_for(home))))
        witness = Witness(lambda: app.read(site), tally)
        stack.enter_context(approving(bridge.operator, witness, app.background))
        agent = Agent(
            lambda tool, arguments: server.answer(tool, arguments)[0],
            tally,
            witness,
            lambda text: _is_showing(bridge, text),
        )
        yield agent, witness, bridge.session


def _await_the_last_write(app: App, site: Site) -> None:
    with suppress(AssertionError):
        eventually(lambda: not app.judge(app.read(site)), timeout=CHECK_SECONDS / 3)


def do_job(app: App, site: Site, home: Path, browser: str, tally: Tally) -> Path:
    """Returns the recording."""
    with app.running(site), supervised_agent(app, site, home, browser, tally) as (agent, witness, recording):
        try:
            app.job(agent, site)
        except BenchError as error:
            tally.note("stopped", agent.doing, str(error))
        _await_the_last_write(app, site)
        tally.problems = app.judge(witness.last_reading())
    return recording


def replay(
    app: App, site: Site, home: Path, browser: str, recording: Path, fault: PlantedFault | None = None
) -> Replay:
    """In a new browser, on the app as it was before the job."""
    environment = environment_for(home, **_furnish(home, app, site))
    command = [*TABWARDEN, "replay", str(recording), "--port", "0", *_launching(browser, "auto")]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        app.running(site, fault),
        subprocess.Popen(command, env=environment, text=True, **streams) as process,
    ):
        try:
            printed = process.communicate(timeout=_REPLAY_SECONDS)[0]
        finally:
            # Not a kill, which would leave its browser running.
            process.terminate()
        if not process.returncode:
            _await_the_last_write(app, site)
        problems = app.judge(app.read(site))
    diverged = re.search(r"^ *\d+/\d+ FAILED.*(?:\n    .*)*", printed, re.MULTILINE)
    stop = (diverged[0] if diverged else printed[-600:]).strip() if process.returncode else None
    return Replay(stop, problems, printed)


def run_once(app: App, browser: str, *, replays: int, with_faults: bool) -> Tally:
    tally = Tally()
    try:
        with scratch_folder() as folder:
            site = app.site_in(folder / "app")
            recording = do_job(app, site, folder / "job", browser, tally)
            faults = [*[None] * replays, *(app.faults if with_faults else ())] if tally.is_done else []
            for number, fault in enumerate(faults):
                result = replay(app, site, folder / f"replay-{number}", browser, recording, fault)
                tally.transcript.append(
                    f"### replay{f' with {fault.what}' if fault else ''}\n{result.printed}"
                )
                if fault:
                    tally.planted.append((fault.what, fault.is_caught_by(result), result))
                else:
                    tally.replays.append(result)
    # Whatever goes wrong with one app, the others are still measured.
    except Exception as error:
        said = str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"
        tally.note("stopped", "the run", said)
    return tally
