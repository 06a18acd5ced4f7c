"""What supervision costs: a row of a job in `auto`, and the same row under an approved plan."""

import statistics
from argparse import Namespace
from functools import partial

from bench.contenders import headless_bridge
from bench.figures import table, timed, verdict
from bench.stdio import BenchError
from tests.support.bridge import Agent, RunningBridge
from tests.support.django_admin import DjangoAdmin, create_project
from tests.support.processes import scratch_folder
from tests.support.waiting import eventually

TARGET = 1.2
_ROWS = 12


def _adding(name: str) -> list[dict[str, str]]:
    return [{"action": "type", "ref": "#id_name", "text": name}, {"action": "click", "ref": "[name=_save]"}]


def _add(agent: Agent, url: str, name: str) -> None:
    agent.browse(url)
    if (reply := agent.call("act", steps=_adding(name))).status != "done":
        raise BenchError(f"A row did not pass: {reply.text}")


def _approve_plan(bridge: RunningBridge, agent: Agent, url: str, names: list[str]) -> None:
    """With its first row."""
    operator = bridge.operator
    operator.set_mode("ask")
    rows = [{"name": name} for name in names]
    ticket = agent.ask("plan", goal="Add groups", sites=[url.partition("/admin")[0]], rows=rows)
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    agent.browse(url)
    ticket = agent.ask("act", steps=_adding(names[0]))
    operator.approve(operator.card()["id"], grant={"scope": "plan"})
    agent.wait(ticket)


def run(options: Namespace) -> None:
    times: dict[str, list[float]] = {"In auto": [], "Under a plan": []}
    with scratch_folder() as folder, headless_bridge(folder, options.browser) as bridge:
        (project := folder / "django").mkdir()
        create_project(project)
        admin, agent = DjangoAdmin(project), bridge.agent()
        try:
            eventually(admin.is_listening, timeout=60)
            agent.browse(url := f"{admin.url}auth/group/add/")
            agent.act("type", "#id_username", text=admin.username)
            agent.act("type", "#id_password", text=admin.password)
            agent.act("click", "[type=submit]")
            names = [f"Team {chr(65 + number)}" for number in range(_ROWS)]
            for way in [*times] * options.repeats:
                admin.query("delete from auth_group")
                if way == "In auto":
                    bridge.operator.set_mode("auto")
                    _add(agent, url, names[0])
                else:
                    _approve_plan(bridge, agent, url, names)
                times[way] += [timed(partial(_add, agent, url, name))[0] for name in names[1:]]
                agent.call("plan", action="finish")
                if admin.query("select name from auth_group order by id") != [(name,) for name in names]:
                    raise BenchError(f"{way}, the rows were not added.")
        finally:
            admin.stop()
    free, held = map(statistics.median, times.values())
    row = [f"{free:.0f} ms", f"{held:.0f} ms", f"{held / free:.2f}×", verdict(held <= TARGET * free)]
    table("A row in the Django admin", [*times, "Ratio", f"At most {TARGET}×"], [row])
