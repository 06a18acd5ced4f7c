"""A real bridge, and an agent and an operator to use it."""

import asyncio
import json
import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryFile

import httpx2
from websockets.sync.client import connect

from tabwarden import Client, Operator
from tabwarden.client.http import http_options
from tabwarden.client.transport import Endpoint
from tabwarden.home import Home
from tabwarden.session.events import CAUGHT_UP, EVENT, StepFinished, StepPlanned
from tabwarden.session.journal import Journal
from tabwarden.session.state import fold
from tabwarden.settings import Settings
from tests.support import forks, needs
from tests.support.waiting import eventually

TABWARDEN = [sys.executable, "-m", "tabwarden_console"]


def environment_for(home, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TABWARDEN_")}
    browser = {name: os.environ[name] for name in ["TABWARDEN_BROWSER"] if name in os.environ}
    return inherited | browser | {"TABWARDEN_HOME": str(home)} | variables


def _start(arguments, home, variables, **streams):
    """A fork, except with a browser, in a benchmark, or for a variable that only a new Python reads."""
    environment = environment_for(home, **variables)
    if needs.may_start_browser or variables.keys() & {"PYTHONPATH", "PYTHONPROFILEIMPORTTIME"}:
        return subprocess.Popen(
            [*TABWARDEN, *arguments], env=environment, stdin=subprocess.DEVNULL, **streams
        )
    return forks.Fork(forks.tabwarden, arguments, env=environment, **streams)


def run_cli(home, *arguments, **variables):
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        process = _start(arguments, home, variables, stdout=stdout, stderr=stderr)
        try:
            process.wait()
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout.read(), stderr.read())


class Agent(Client):
    """A client with the tests' shorthand."""

    def browse(self, url=None, **arguments):
        reply = self.call("browse", url=url, **arguments)
        assert reply.status == "done", reply.text
        return reply

    def find(self, query=None, **arguments):
        reply = self.call("find", query=query, **arguments)
        assert reply.status == "done", reply.text
        return reply

    def ref(self, query=None, **arguments):
        """The best match's ref."""
        reply = self.find(query, **arguments)
        assert reply.hits, reply.text
        return reply.hits[0].ref

    def act(self, action, ref=None, **arguments):
        return self.call("act", action=action, ref=ref, **arguments)

    def ask(self, tool, **arguments):
        """Makes a call that must wait for the operator, and returns its ticket."""
        reply = self.call(tool, wait=0, **arguments)
        assert reply.status == "pending", reply.text
        return reply.ticket

    def wait(self, ticket):
        return self.call("wait", ticket=ticket)


class Person(Operator):
    def card(self):
        """The one card that waits."""
        [card] = eventually(self.approvals)
        return card


class _Bridge:
    def _reach(self, url, agent_key, operator_key, session):
        self.url, self.agent_key, self.operator_key = url, agent_key, operator_key
        self.session = Path(session)
        self.operator = Person(url, operator_key)
        self.console = httpx2.Client(**http_options(Endpoint(url, operator_key)))

    def agent(self, name=None):
        return Agent(self.url, self.agent_key, agent=name)

    def as_operator(self, tool, **arguments):
        return self.console.post(f"/api/operator/tools/{tool}", json=arguments).json()

    def events(self):
        journal = Journal.open(self.session)
        try:
            return list(journal.events())
        finally:
            journal.close()

    def write_outcomes(self, since=0):
        """How each write that was a step ended, after the event with that number."""
        events = [event for event in self.events() if event.seq > since]
        steps = {event.step for event in events if isinstance(event, StepPlanned) and event.tool == "write"}
        return [event.outcome for event in events if isinstance(event, StepFinished) and event.step in steps]

    def state(self):
        return fold(self.events())

    def live_state(self):
        """As a console that attaches now has it."""
        address = f"{self.url.replace('http', 'ws', 1)}/api/events"
        headers = {"Authorization": f"Bearer {self.operator_key}"}
        with connect(address, additional_headers=headers, proxy=None, max_size=None) as socket:
            return fold(map(EVENT.validate_json, iter(socket.recv, CAUGHT_UP)))

    def stop(self):
        self.operator.close()
        self.console.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class RunningBridge(_Bridge):
    """`tabwarden serve` in a process of its own."""

    def __init__(self, home, *flags, **variables):
        self.home = Path(home)
        self.log = self.home.with_name(f"{self.home.name}.log")
        preferences = self.home / "profile" / "Default" / "Preferences"
        if "--launch" in flags and not preferences.exists():
            preferences.parent.mkdir(parents=True)
            preferences.write_text(json.dumps({"download": {"default_directory": f"{self.home}-downloads"}}))
        self.environment = environment_for(home, **variables)
        reading, writing = os.pipe()
        self._output = os.fdopen(reading)
        with self.log.open("wb") as log, os.fdopen(writing, "w") as output:
            arguments = ["serve", "--json", "--port", "0", *flags]
            self.process = _start(arguments, home, variables, stdout=output, stderr=log)
        line = self._output.readline()
        assert line, self.log.read_text()
        ready = json.loads(line)
        self._reach(ready["url"], ready["agent_key"], ready["operator_key"], ready["session"])

    def reset(self):
        """Back to auto mode, with nothing waiting and no tab held."""
        self.operator.set_mode("auto")
        self.console.put("/api/pause", json={"paused": False})
        for grant in self.console.get("/api/grants").json():
            self.console.delete(f"/api/grants/{grant['id']}")

        def is_clear():
            cards = self.operator.approvals()
            for card in cards:
                # Accepting is what lets a page that asks before leaving close.
                leaves = card.get("dialog", {}).get("type") == "beforeunload"
                decision = {"decision": "approve" if leaves else "deny", "rest": card["kind"] == "dialog"}
                self.console.post(f"/api/approvals/{card['id']}", json=decision)
            held = [tab for tab in self.as_operator("tabs", all=True)["tabs"] if "holder" in tab]
            for tab in held:
                self.as_operator("tabs", action="close", tabId=tab["tabId"])
            return not cards and not held

        eventually(is_clear)

    def stop(self):
        super().stop()
        self.process.terminate()
        self.process.wait(timeout=30)
        self._output.close()


class LocalBridge(_Bridge):
    """A bridge on a thread of the test's own process. It starts in a few milliseconds."""

    def __init__(self, home, **settings):
        # The benchmarks use this module, and should not pay for importing the server.
        from tabwarden.server.bridge import running_bridge

        self.home = Path(home)
        self.errors = []
        """The records of its log at that level."""
        self._log = logging.Handler(logging.ERROR)
        self._log.emit = lambda record: record.thread == self._thread.ident and self.errors.append(record)
        # Not by its constructor, which would read the TABWARDEN_* variables of whoever runs the tests.
        chosen = Settings.model_construct(**{"port": 0} | settings)
        started = Future()

        async def serve():
            try:
                async with running_bridge(Home.at(self.home), chosen, attachable=True) as bridge:
                    started.set_result((bridge, asyncio.get_running_loop(), stopping := asyncio.Event()))
                    await stopping.wait()
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()))
        logging.getLogger().addHandler(self._log)
        self._thread.start()
        bridge, self._loop, self._stopping = started.result()
        self._reach(bridge.url, bridge.agent_key, bridge.operator_key, bridge.session)

    def catch_up(self):
        """Returns once the bridge has done all that follows at once from what has reached it."""

        async def run_dry():
            await asyncio.sleep(0)
            while self._loop._ready:
                await asyncio.sleep(0)

        asyncio.run_coroutine_threadsafe(run_dry(), self._loop).result()

    def stop(self, *, wait=True):
        """Its web server takes a fifth of a second to end, nearly all of it asleep."""
        super().stop()
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
        if wait:
            self._thread.join()
        logging.getLogger().removeHandler(self._log)
