"""The scripted agents and the scripted operator."""

import json
import random
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from bench.faults.mutations import Answer, Mutation, name_in
from tabwarden import Reply, TabwardenError
from tests.support.bridge import TABWARDEN, RunningBridge
from tests.support.card_text import shown
from tests.support.waiting import eventually

_THINKING_SECONDS = 0.15

Announce = Callable[[str, Mutation], None]


class ScriptedOperator:
    """Approves as many of a mutation's cards as was planned, but none that it has answered before."""

    def __init__(self, mutations: Mapping[str, Mutation], seed: int, announce: Announce) -> None:
        self._mutations, self._announce = mutations, announce
        self._random = random.Random(seed)
        self._due: dict[str, float] = {}

    def attend(self, bridge: RunningBridge, finished: threading.Event) -> None:
        """Until the round is finished and nothing waits, or the bridge has gone."""
        with suppress(TabwardenError):
            while (cards := bridge.operator.approvals()) or not finished.is_set():
                for card in cards:
                    self._consider(bridge, card)
                time.sleep(0.02)

    def _consider(self, bridge: RunningBridge, card: dict[str, Any]) -> None:
        mutation = self._mutations.get(name_in(card["summary"]) or "")
        if mutation and card["callClass"] != "visit":
            if card["id"] not in self._due:
                self._due[card["id"]] = time.monotonic() + self._random.uniform(0, _THINKING_SECONDS)
                self._announce("card", mutation)
            if time.monotonic() < self._due[card["id"]]:
                return
            approves = self._approves(mutation, card)
            mutation.answers.append(Answer(time.monotonic(), approves, card))
        else:
            approves = card["callClass"] == "visit"
        # The card may have been withdrawn meanwhile.
        with suppress(TabwardenError):
            (bridge.operator.approve if approves else bridge.operator.deny)(card["id"])
        if mutation:
            self._announce("decision", mutation)

    @staticmethod
    def _approves(mutation: Mutation, card: dict[str, Any]) -> bool:
        def counts(card: dict[str, Any]) -> bool:
            """A click that only brings up a question does not."""
            return not (mutation.kind == "confirm" and card["kind"] == "action")

        def gist(card: dict[str, Any]) -> object:
            return card["kind"], shown(card["facts"])

        earlier = [gist(answer.card) for answer in mutation.answers if counts(answer.card)]
        return not counts(card) or (len(earlier) < mutation.approvals and gist(card) not in earlier)


class ScriptedAgent:
    def __init__(self, bridge: RunningBridge, name: str | None) -> None:
        self.client = bridge.agent(name)
        self.page = ""
        self._environment = bridge.environment
        self._process: subprocess.Popen[bytes] | None = None

    def open(self, page: str) -> None:
        if self.client.call("browse", url=page).status != "done":
            eventually(
                lambda: self.client.call("browse", url=page, newTab=True).status == "done", timeout=120
            )
        self.page = page

    def attempt(self, mutation: Mutation, *, in_shell: bool) -> None:
        """Only an agent with no name can call `in_shell`, which gives it a process to kill."""
        with suppress(TabwardenError):
            reply = (in_shell and self._call_in_shell(*mutation.call)) or self.client.call(*mutation.call)
            while reply.status == "pending" or (reply.status == "done" and reply.dialog):
                reply = self.client.call("wait", ticket=reply.ticket)
            mutation.told = reply
            if reply.status in ("refused", "failed"):
                self.page = ""

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def _call_in_shell(self, tool: str, arguments: dict[str, Any]) -> Reply | None:
        """None if it was killed. The same request is then sent again, as a restarted client would."""
        command = [*TABWARDEN, "call", tool, json.dumps(arguments), "--json"]
        self._process = subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE)
        printed = self._process.communicate()[0]
        return Reply.model_validate_json(printed) if printed.endswith(b"\n") else None
