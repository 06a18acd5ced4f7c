"""The one place where a bridge's parts are made and given what they need."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.types import ASGIApp

from tabwarden.browser.connection import Connection
from tabwarden.browser.documents import RefNumbers
from tabwarden.browser.tabs import Browser
from tabwarden.calls.arguments import Arguments
from tabwarden.calls.corrections import Corrections
from tabwarden.calls.dialogs import DialogListener
from tabwarden.calls.interruptions import Interruptions
from tabwarden.calls.observation import Observation
from tabwarden.calls.pipeline import CallStep, Pipeline
from tabwarden.calls.policy_edits import watch_policy
from tabwarden.calls.receipt import Receipt
from tabwarden.calls.step import Step, Steps
from tabwarden.calls.tickets import Tickets
from tabwarden.calls.tool import Setup, Tool, ToolContext
from tabwarden.calls.unheld_writes import UnheldWrites
from tabwarden.calls.writes import HeldWrites
from tabwarden.home import Home
from tabwarden.replay.manager import ReplayManager
from tabwarden.replay.session import ReplaySession
from tabwarden.routines.service import Routines
from tabwarden.routines.teaching import Teaching
from tabwarden.secrets.vault import Vault
from tabwarden.server.access import AccessControl, Keys, error_response
from tabwarden.server.console_routes import ConsoleRoutes
from tabwarden.server.extension_route import ExtensionRoute
from tabwarden.server.mcp_http import McpRoute
from tabwarden.server.operator_routes import OperatorRoutes
from tabwarden.server.replay_routes import ReplayRoutes
from tabwarden.server.routine_routes import RoutineRoutes
from tabwarden.server.tool_routes import ToolRoutes
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings
from tabwarden.supervision.agents import Agents
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.badge import Badge
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.dialogs import Dialogs
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import Causes, Interception
from tabwarden.supervision.page_data import PageData
from tabwarden.supervision.plans import Plans
from tabwarden.supervision.policy_store import PolicyStore
from tabwarden.supervision.supervisor import Supervisor
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.supervision.tool_feed import ToolFeed
from tabwarden.supervision.wire_checks import WireChecks
from tabwarden.tasks import Tasks
from tabwarden.tools.registry import resolve, vocabulary


@dataclass
class Parts:
    """What is left to serve once the parts are wired. Nothing below server/ ever sees this."""

    routes: list[BaseRoute]
    browser: Browser
    agents: Agents
    gate: Gate
    approvals: Approvals
    supervisor: Supervisor
    interception: Interception
    pipeline: Pipeline
    tasks: Tasks

    async def close(self) -> None:
        await self.tasks.close()
        self.browser.close()


def wire(home: Home, settings: Settings, recorder: Recorder, port: int) -> Parts:
    """Parts hear the browser's events in the order in which they are made here."""
    tasks, vault, connection = Tasks(), Vault(), Connection()
    browser = Browser(connection, recorder, RefNumbers(home.data_dir / "refs.json"))

    agents, causes = Agents(recorder), Causes(connection)
    checks, gets = WireChecks(connection), ChangingGets(connection)
    access = TabAccess(browser, agents, causes, tasks)
    store = PolicyStore(home, recorder, vocabulary())
    gate = Gate(settings.mode, connection, store, Plans(connection, recorder), recorder)
    approvals = Approvals(connection, gate, vault, recorder)
    dialogs = Dialogs(browser, gate, approvals)
    interception = Interception(browser, gate, causes, checks, agents.replay, tasks)
    supervisor = Supervisor(port, recorder, browser, agents, gate, approvals, access, dialogs, interception)
    Badge(connection, approvals, tasks)
    ToolFeed(browser, store, causes, recorder)

    tickets = Tickets(settings.ticket_seconds)
    new_step = partial(Step, recorder, vault, approvals, dialogs, browser, settings.ticket_seconds)
    steps = Steps(new_step, tickets, tasks)
    receipt = Receipt(browser, causes, gets, PageData(browser), recorder, vault, tasks)
    corrections = Corrections(lambda *call: pipeline.submit(*call))
    writes = HeldWrites(
        browser, gate, approvals, access, causes, checks, gets, receipt, corrections, steps, tasks
    )
    UnheldWrites(browser, causes, writes, receipt, steps)
    observer = partial(Observation, browser, dialogs, causes, writes)
    DialogListener(browser, gate, dialogs, access, checks, steps, observer)
    Interruptions(connection, gate, access, steps)
    tasks.spawn(watch_policy(store, approvals, steps))
    setup = Setup(home, port, settings.launch, settings.headless, recorder.journal)

    def call_step(step: Step, tool: Tool[Any], arguments: Arguments) -> CallStep:
        context = ToolContext(
            browser,
            vault,
            setup,
            gate,
            access,
            dialogs,
            interception,
            causes,
            checks,
            gets,
            tickets,
            observer,
            routines.prepare,
            step,
        )
        return CallStep(
            step,
            context,
            tool,
            arguments,
            browser,
            gate,
            access,
            interception,
            causes,
            checks,
            writes,
            tickets,
        )

    pipeline: Pipeline = Pipeline(resolve, call_step, steps, tickets, access)

    session = partial(
        ReplaySession, browser, dialogs, vault, agents, gate, approvals, access, tickets, pipeline, receipt
    )
    routines: Routines = Routines(
        home,
        session,
        lambda: approvals.is_attended,
        lambda agent: agent is agents.replay and replays.is_running,
    )
    runs_routine = partial(routines.is_running, agents.replay)
    replays: ReplayManager = ReplayManager(
        home, connection, gate, approvals, interception, tasks, session, runs_routine
    )
    teaching = Teaching(home, browser, gate, causes, steps, pipeline, recorder, agents.operator, tasks)

    routes = [
        *ToolRoutes(agents, pipeline).routes,
        *OperatorRoutes(approvals, supervisor, store, agents, access).routes,
        *ConsoleRoutes(recorder, browser, approvals, dialogs, gate.permissions(agents.operator)).routes,
        *ReplayRoutes(replays).routes,
        *RoutineRoutes(agents, pipeline, replays, routines, teaching).routes,
    ]
    return Parts(routes, browser, agents, gate, approvals, supervisor, interception, pipeline, tasks)


def build_app(parts: Parts, mcp: McpRoute, keys: Keys, port: int) -> ASGIApp:
    def as_json(_: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return error_response(error.status_code, error.detail)

    extension = WebSocketRoute(
        "/extension", ExtensionRoute(parts.browser.connection, port, keys.pairing).serve
    )
    routes = [Route("/mcp", mcp), extension, *parts.routes]
    return AccessControl(Starlette(routes=routes, exception_handlers={HTTPException: as_json}), keys, port)
