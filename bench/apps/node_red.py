"""Node-RED: jQuery, a flow drawn in SVG, and Monaco."""

import json

from bench.apps.harness.agent import Agent, Point
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.releases import Npm
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_SETTINGS = """
module.exports = {
  uiHost: "127.0.0.1",
  flowFile: "flows.json",
  credentialSecret: false,
  telemetry: { enabled: false, updateNotification: false },
  editorTheme: { tours: false, palette: { catalogues: [] } },
  contextStorage: { default: { module: "localfilesystem", config: { cache: false } } },
};
"""

# It leaves a mark in the app's files, since a debug message is kept nowhere.
_CODE = """const answer = 6 * 7;
if (msg.payload) {
    global.set("answer", answer, () => {});
}
return { payload: `The answer is ${answer}` };"""


def start(site: Site) -> list[str]:
    return ["node-red", "--userDir", ".", "--settings", "./settings.js", "--port", str(site.port)]


def _wire(agent: Agent, source: str, target: str) -> None:
    output, input_ = (
        control("clickable", name) for name in (f"output port of {source}", f"input port of {target}")
    )
    agent.act("drag", output, to=input_)


def job(agent: Agent, site: Site) -> None:
    agent.visit(site.origin)
    agent.learn("is there", "wait", text="inject", timeout=90_000)
    agent.look("browse")
    canvas = Target("clickable .*workspace chart", {"query": "workspace chart", "interactive": True})
    for kind, across, label in (
        ("inject", 0.15, "timestamp"),
        ("function", 0.45, "function 1"),
        ("debug", 0.75, "debug 1"),
    ):
        # A heading of the palette is also called "function".
        agent.look("find", query=kind, interactive=True, limit=1)
        agent.act("drag", Target(f'clickable "{kind}"'), to=Point(canvas, across, 0.3), shows=label)
    _wire(agent, "timestamp", "function 1")
    _wire(agent, "function 1", "debug 1")
    agent.act("doubleclick", control("clickable", "function 1"), shows="Edit function node")
    agent.act("type", control("textbox", "Editor content"), text=_CODE)
    agent.act("click", control("button", "Done"))
    agent.act("click", control("link", "Deploy"), stored=lambda state: state["code"])
    agent.act("click", control("link", "bug"), shows="all nodes")
    agent.act(
        "click", control("clickable", "left button of timestamp"), stored=lambda state: state["context"]
    )
    agent.learn("is there", "wait", text="The answer is 42")


def read(site: Site) -> State:
    flows, context = site.folder / "flows.json", site.folder / "context/global/global.json"
    nodes = json.loads(flows.read_text()) if flows.exists() else []
    kinds = {node["id"]: node["type"] for node in nodes}
    return {
        "wires": sorted(
            (node["type"], [kinds[end] for port in node["wires"] for end in port])
            for node in nodes
            if "wires" in node
        ),
        "code": [node["func"] for node in nodes if node["type"] == "function"],
        "context": json.loads(context.read_text()) if context.exists() else {},
    }


_FAILING = """
module.exports.httpAdminMiddleware = (request, response, next) =>
  request.method === "POST" && request.path === "/flows" ? response.sendStatus(500) : next();
"""

APP = App(
    title="Node-RED",
    release=Npm("node-red@4.1.18"),
    files={"settings.js": _SETTINGS},
    start=start,
    job=job,
    read=read,
    wanted={
        "wires": [("debug", []), ("function", ["debug"]), ("inject", ["function"])],
        "code": [_CODE],
        "context": {"answer": 42},
    },
    faults=[
        PlantedFault("an error answer", lambda site: site.rewrite("settings.js", "", _FAILING), "Deploy")
    ],
)
