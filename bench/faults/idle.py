"""A card waits for two minutes in a quiet browser, once with the worker left alone and once stopped."""

import sys
import tempfile
import time
from pathlib import Path

from bench.faults.mutations import Mutation
from bench.faults.server import CountingServer
from tests.support.rig import Rig

IDLE_SECONDS = 120


def _runs_once(rig: Rig, server: CountingServer, mutation: Mutation, *, stopped: bool) -> bool:
    operator = rig.bridge.operator
    with rig.bridge.agent() as agent:
        operator.set_mode("auto")
        agent.browse(server.new_page([mutation]))
        operator.set_mode("ask")
        tool, arguments = mutation.call
        ticket, links = agent.ask(tool, **arguments), rig.relay.links_begun
        if stopped:
            rig.stop_worker(wake=False)
        time.sleep(IDLE_SECONDS)
        operator.approve(operator.card()["id"])
        status = agent.wait(ticket).status
    arrivals, reconnections = len(mutation.arrivals), rig.relay.links_begun - links
    worker = "stopped" if stopped else "left alone"
    print(f"Worker {worker}: {status}, writes {arrivals}, reconnections {reconnections}.")
    return (status, arrivals) == ("done", 1)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, CountingServer() as server, Rig(Path(folder)) as rig:
        passed = [
            _runs_once(rig, server, Mutation(number, "form"), stopped=stopped)
            for number, stopped in enumerate([False, True])
        ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
