"""Records a few steps in a running bridge, and drives their replay as the console does."""

import itertools
from contextlib import contextmanager

from tabwarden.client.http import payload_of
from tabwarden.flows.loader import load_flow
from tabwarden.replay.progress import ReplayProgress, ReplayRequest
from tabwarden.replay.reports import step_lines
from tests.support.site import Response

_numbers = itertools.count(1)


class Replays:
    def __init__(self, bridge):
        self._bridge = bridge
        self.flow = None

    @contextmanager
    def recording(self):
        """Gives an agent. What anyone does meanwhile becomes `flow`."""
        first = max(self._bridge.state().steps, default=0) + 1
        with self._bridge.agent(f"recorded-{next(_numbers)}") as agent:
            yield agent
        self.flow = load_flow(self._bridge.session, range(first, 10**9))

    def start(self, **order):
        body = ReplayRequest(**{"flow": self.flow, "timeout": 30_000} | order).model_dump(mode="json")
        payload_of(self._bridge.console.post("/api/replay", json=body))

    def command(self, do, ref=None):
        payload_of(self._bridge.console.post("/api/replay/commands", json={"do": do, "ref": ref}))

    def _news(self, after):
        return payload_of(self._bridge.console.get("/api/replay", params={"after": after}))

    def at_rest(self):
        """The progress, once the replay has ended or waits for a command."""
        while (progress := ReplayProgress.model_validate(self._news(0)["progress"])).state == "running":
            self._news(progress.version)
        return progress

    def passes(self, **order):
        self.start(steered=False, **order)
        progress = self.at_rest()
        assert progress.state == "passed", told(progress)
        return progress

    def diverges(self, **order):
        """Returns the report of the step at which it stopped. What is missing is not waited for long."""
        self.start(**{"steered": False, "timeout": 300} | order)
        progress = self.at_rest()
        assert progress.state == "failed", told(progress)
        return progress.steps[progress.position]

    def stop(self):
        self._bridge.console.post("/api/replay/commands", json={"do": "stop"})


def told(progress):
    return "\n".join(line for report in progress.steps for line in step_lines(report, len(progress.steps)))


def serve(site, path, html, **options):
    return site.route(path, Response(f"<!doctype html><meta charset=utf-8><body>{html}", **options))


def posts(site):
    """Since it was last asked."""
    sent = [request.path for request in site.writes]
    site.requests.clear()
    return sent
