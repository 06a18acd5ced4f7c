"""Streamlit: React, with every change sent as protobuf on one WebSocket."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench.apps.harness.agent import Agent
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.releases import PyPI
from bench.apps.harness.sight import control
from bench.apps.harness.witness import State

_RECEIPT = "Return ticket, 84.50\n"
_LUNCH: dict[str, Any] = {
    "title": "Lunch in Bogotá", "amount": 23.0, "date": "2025-11-28", "time": "12:45:00", "category": "Meals",
    "tags": ["team"], "paid_by": "Cash", "currency": "USD", "share": 50, "priority": "Low",
    "billable": False, "reimbursed": True, "notes": "Four of us", "receipt": None,
}  # fmt: skip
_TRAIN: dict[str, Any] = {
    "title": "Train to Lyon", "amount": 84.5, "date": "2026-03-09", "time": "14:30:00", "category": "Travel",
    "tags": ["client", "urgent"], "paid_by": "Transfer", "currency": "GBP", "share": 75, "priority": "High",
    "billable": True, "reimbursed": False, "notes": "Out on Monday\nBack on Friday", "receipt": _RECEIPT,
}  # fmt: skip


def start(site: Site) -> list[str]:
    options = {
        "server.address": "127.0.0.1",
        "server.port": site.port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
    }
    return ["streamlit", "run", "expenses.py", *(f"--{name}={value}" for name, value in options.items())]


def _add(agent: Agent, site: Site, expense: Mapping[str, Any]) -> None:
    def choose(role: str, name: str, value: object) -> None:
        # A box that is to stay clear is left alone.
        if value is not False:
            agent.act("form", control(role, name), value=value)

    agent.act("type", control("textbox", "Title"), text=expense["title"])
    choose("spinbutton", "Amount", expense["amount"])
    choose("group", "Date", expense["date"])
    choose("group", "Time", expense["time"].removesuffix(":00"))
    choose("combobox", "Category", expense["category"])
    choose("combobox", "Tags", expense["tags"])
    choose("radio", expense["paid_by"], True)
    choose("radio", expense["currency"], True)
    choose("slider", "Business share", expense["share"])
    choose("slider", "Priority", expense["priority"])
    choose("checkbox", "Billable", expense["billable"])
    choose("switch", "Reimbursed", expense["reimbursed"])
    agent.act("type", control("textbox", "Notes"), text=expense["notes"])
    if expense["receipt"]:
        agent.act("upload", control("button", "Upload"), filePath=str(site.uploads / "receipt.txt"))
    agent.act("click", control("button", "Add expense"), stored=lambda state: expense in state["expenses"])
    agent.learn("is there", "wait", text=f"{expense['amount']:.2f} {expense['currency']}", timeout=60_000)


def job(agent: Agent, site: Site) -> None:
    agent.visit(site.origin)
    # Each kind of widget is loaded when it is first drawn.
    for label in ("Amount", "Date", "Time", "Tags", "Paid by", "Currency", "Priority", "Notes", "Receipt"):
        agent.learn("is there", "wait", text=label, timeout=90_000)
    agent.look("browse")
    _add(agent, site, _LUNCH)
    _add(agent, site, _TRAIN)
    agent.learn(f"{_LUNCH['title']}.*Meals(?s:.*){_TRAIN['title']}.*Travel", "read")
    agent.act("click", control("button", "Delete", within=_LUNCH["title"]), shows="This cannot be undone")
    agent.act("click", control("button", "Delete for good"), stored=lambda state: len(state["expenses"]) == 1)


def read(site: Site) -> State:
    store = site.folder / "expenses.json"
    return {"expenses": json.loads(store.read_text(encoding="utf-8")) if store.exists() else []}


def _fault(what: str, code: str) -> PlantedFault:
    saving = "    draft = STORE"
    return PlantedFault(
        what, lambda site: site.rewrite("expenses.py", saving, f"    {code}\n{saving}"), "Add expense"
    )


APP = App(
    title="Streamlit",
    release=PyPI("streamlit==1.69.0"),
    files={
        "expenses.py": (Path(__file__).parent / "sources/expenses.py").read_text(encoding="utf-8"),
        "to-upload/receipt.txt": _RECEIPT,
    },
    start=start,
    job=job,
    read=read,
    wanted={"expenses": [_TRAIN]},
    faults=[
        _fault("a save dropped", "return"),
        _fault("another value stored", 'expenses[-1]["amount"] = 0'),
        _fault("an error answer", 'raise OSError("no room")'),
    ],
)
