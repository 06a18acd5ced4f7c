"""The real pipeline around a tool that only counts, with everything else happening in any order."""

import asyncio
import json
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool
from tabwarden.home import Home
from tabwarden.policy.cards import Decision, Intent
from tabwarden.policy.modes import MODES
from tabwarden.protocol.events import Greeting
from tabwarden.protocol.messages import Command
from tabwarden.reply import Reply
from tabwarden.server.wiring import wire
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings


class Pay(Command[None]):
    order: int
    step: int


class Reconnect(Command[None]):
    """Like any command, it waits for a link."""


class Payment(Arguments):
    order: int


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock moves only when told to."""

    now = 0.0

    def time(self):
        return self.now


class Gate(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.loop = SkippingLoop()
        self.journal = Journal.create(self.folder / "session.sqlite")
        self.home, self.settings = Home.at(self.folder), Settings(mode="ask")
        self.do(self.wire)
        self.tool = Tool("pay", "Pay", "", Payment, self.plan, "commit")
        self.agent = self.parts.agents.named("agent")
        self.requests = []
        self.approved, self.runs, self.sent, self.faults = set(), Counter(), Counter(), []
        self.unanswered = []
        self.connect()

    def wire(self):
        self.parts = wire(self.home, self.settings, Recorder(self.journal), 1)
        self.link = self.parts.browser.connection.first

    async def plan(self, call, arguments):
        async def run():
            gate = self.parts.gate
            self.runs[call.step_id] += 1
            by_card = call.step_id in self.approved
            is_awaited = any(order == arguments.order and not task.done() for order, task in self.requests)
            checks = {
                "unapproved": by_card or gate.mode == "auto",
                "unobserved": is_awaited or not by_card,
                "forbidden": gate.mode != "read-only" and not gate.store.problem,
                "paused": not self.parts.browser.paused,
                "beside its twin": arguments.order not in [order for order, _ in self.unanswered],
            }
            self.faults += [fault for fault, is_fine in checks.items() if not is_fine]
            await self.link.send(Pay(order=arguments.order, step=call.step_id))
            return Outcome(Reply(), "paid")

        async def recheck():
            if not self.link.connected.is_set():
                await self.link.send(Reconnect())

        return PreparedCall(Intent(verb="pay", call_class="commit"), run, recheck)

    async def send(self, text):
        message = json.loads(text)
        if message["op"] == "pay":
            self.sent[message["args"]["step"]] += 1
            self.unanswered.append((message["args"]["order"], message["id"]))
        else:
            self.link.receive(json.dumps({"id": message["id"], "result": None}))

    def do(self, action):
        """Does something inside the loop, and lets all that follows from it happen."""

        async def settle():
            if asyncio.iscoroutine(outcome := action()):
                await outcome
            for _ in range(30):
                await asyncio.sleep(0)

        self.loop.run_until_complete(settle())

    @rule(order=st.integers(1, 2))
    def request(self, order):
        submitting = self.parts.pipeline.submit(self.agent, self.tool, {"order": order}, 45)
        self.do(lambda: self.requests.append((order, asyncio.ensure_future(submitting))))

    @rule()
    def client_vanishes(self):
        self.do(lambda: [task.cancel() for _, task in self.requests])

    @precondition(lambda self: self.parts.approvals.cards)
    @rule(
        position=st.integers(0, 1),
        decision=st.sampled_from(["approve", "approve", "deny"]),
        twice=st.booleans(),
    )
    def decide(self, position, decision, twice):
        card = self.parts.approvals.cards[-position]
        if decision == "approve":
            self.approved.add(card.step)
        self.do(lambda: self.parts.approvals.decide(card.id, Decision(decision=decision)))
        with suppress(LookupError):
            if twice:
                self.do(lambda: self.parts.approvals.decide(card.id, Decision(decision="approve")))
                self.faults.append("decided twice")

    @rule(seconds=st.sampled_from([46, 601]))
    def time_passes(self, seconds):
        if seconds > self.settings.ticket_seconds:
            self.approved.clear()
        if seconds > 90:
            self.unanswered.clear()
        self.browser_answers()
        self.loop.now += seconds
        self.do(lambda: None)
        assert seconds < 600 or not self.parts.approvals.cards

    @rule(mode=st.sampled_from(MODES))
    def change_mode(self, mode):
        self.do(lambda: self.parts.supervisor.set_mode(mode))

    @rule(paused=st.booleans())
    def pause(self, paused):
        self.do(lambda: self.parts.supervisor.set_paused(paused))

    @rule(text=st.sampled_from(["", "", "broken"]))
    def edit_policy(self, text):
        self.home.policy_file.write_text(text)

    @rule()
    def browser_answers(self):
        while self.unanswered:
            answer = json.dumps({"id": self.unanswered.pop()[1], "result": None})
            self.do(lambda answer=answer: self.link.receive(answer))

    @rule()
    def link_drops(self):
        self.unanswered.clear()
        self.do(self.link.down)

    @precondition(lambda self: not self.link.connected.is_set())
    @rule()
    def connect(self):
        greeting = Greeting(browser="Test", platform="linux", run="1", tabs=[], dialogs=[])
        self.do(lambda: self.link.up(self.send, greeting))

    @invariant()
    def nothing_runs_unapproved_or_twice(self):
        assert self.faults == []
        assert set(self.runs.values()) <= {1} and set(self.sent.values()) <= {1}

    def teardown(self):
        self.client_vanishes()
        self.do(self.parts.close)
        self.loop.close()
        self.journal.close()
        shutil.rmtree(self.folder)


TestGate = Gate.TestCase
TestGate.settings = settings(max_examples=150, stateful_step_count=40)
