"""JupyterLab: Lumino and web components, CodeMirror cells, and a kernel and a terminal on WebSockets."""

import json
from contextlib import suppress

from bench.apps.harness.agent import Agent
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.releases import PyPI
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_CELL = 'import os\nos.remove("scratch.txt")\nprint("removed", 6 * 7)'
_COMMAND = "grep -c o keep.txt | sed s/^/found:/ | tee count.txt"
_KEPT = "one\ntwo\nthree\n"
_NO_NEWS = ".home/.jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"


def start(site: Site) -> list[str]:
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": site.port,
        "ServerApp.port_retries": 0,
        "ServerApp.root_dir": "work",
        "IdentityProvider.token": "",
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    return ["jupyter-lab", "--no-browser", "--allow-root", *(f"--{n}={v}" for n, v in options.items())]


def _from_the_menu_of(agent: Agent, file: str, item: str) -> None:
    files = control("region", "File Browser Section")
    agent.look("find", query=file, region=files, limit=1)
    agent.act("rightclick", Target(rf'\w+ "(Name: )?{file}'), shows="Duplicate")
    agent.act("click", control("menuitem", item))


def _write_a_notebook(agent: Agent) -> None:
    agent.act(
        "click", control("button", "Python 3", within="Notebook"), stored=lambda state: state["notebooks"]
    )
    agent.learn("is there", "wait", text="| Idle", timeout=120_000)
    cell = Target("textbox", {"role": "textbox", "region": "main", "vp": True, "limit": 1})
    agent.look("find", **cell.search)
    agent.act("type", cell, text=_CELL)
    agent.act("key", key="shift+Enter", stored=lambda state: "scratch.txt" not in state["files"])
    agent.learn("is there", "wait", text="removed 42")
    agent.act("click", control("button", "Save and create checkpoint"), shows="Rename file")
    agent.act("type", control("textbox", "File name"), text="draft.ipynb")
    agent.act(
        "click", control("button", "Rename and Save"), stored=lambda state: state["notebooks"].get("draft")
    )


def _tidy_the_files(agent: Agent) -> None:
    _from_the_menu_of(agent, "draft.ipynb", "Rename")
    name = Target('textbox.*"draft.ipynb"', {"query": "draft.ipynb", "role": "textbox", "vp": True})
    agent.act("type", name, text="cleanup.ipynb")
    agent.act("key", key="Enter", stored=lambda state: "cleanup" in state["notebooks"])
    _from_the_menu_of(agent, "old-notes.txt", "Move to Trash")
    agent.act(
        "click",
        control("button", "Move to Trash"),
        stored=lambda state: "old-notes.txt" not in state["files"],
    )


def _run_a_command(agent: Agent) -> None:
    terminal = control("textbox", "Terminal input")
    agent.act(
        "click",
        Target('button "New Launcher"', {"query": "New Launcher", "region": "main"}),
        shows="Text File",
    )
    agent.act("click", control("button", "Terminal"))
    agent.learn("is there", "wait", text="bench$", timeout=60_000)
    agent.act("type", terminal, text=_COMMAND)
    agent.act("key", terminal, key="Enter", stored=lambda state: state["files"].get("count.txt"))
    agent.learn("found:2", "read", ref=terminal)


def job(agent: Agent, site: Site) -> None:
    agent.visit(f"{site.origin}/lab")
    agent.learn("is there", "wait", text="Python 3", timeout=120_000)
    agent.look("browse")
    _write_a_notebook(agent)
    _tidy_the_files(agent)
    _run_a_command(agent)


def _cells(notebook: str) -> list[tuple[str, str]]:
    """The code and the output of each that has any. A notebook that is half written has none."""
    try:
        cells = json.loads(notebook)["cells"]
    except ValueError:
        return []
    return [
        ("".join(cell["source"]), "".join(line for out in cell["outputs"] for line in out.get("text", ())))
        for cell in cells
        if cell["source"]
    ]


def read(site: Site) -> State:
    texts = {}
    for path in (site.folder / "work").glob("[!.]*"):
        # The app may rename it meanwhile.
        with suppress(FileNotFoundError):
            texts[path] = path.read_text(encoding="utf-8")
    return {
        "notebooks": {path.stem: _cells(text) for path, text in texts.items() if path.suffix == ".ipynb"},
        "files": {path.name: text for path, text in texts.items() if path.suffix != ".ipynb"},
    }


_CONTENTS = """
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from tornado.web import HTTPError

class Faulty(AsyncLargeFileManager):
    async def {method}(self, *given):
        {code}
        return await super().{method}(*given)

c.ServerApp.contents_manager_class = Faulty
"""


def _fault(what: str, method: str, code: str, at: str) -> PlantedFault:
    text = _CONTENTS.format(method=method, code=code)
    return PlantedFault(
        what, lambda site: site.rewrite(".home/.jupyter/jupyter_server_config.py", "", text), at
    )


APP = App(
    title="JupyterLab",
    release=PyPI("jupyterlab==4.7.0"),
    files={
        "work/keep.txt": _KEPT,
        "work/old-notes.txt": "Out of date\n",
        "work/scratch.txt": "For the notebook to remove\n",
        _NO_NEWS: '{"fetchNews": "false", "checkForUpdates": false}',
        ".home/.profile": "PS1='bench$ '\ncd ~/../work\n",
    },
    variables={"SHELL": "/bin/sh"},
    start=start,
    background=[
        "/workspaces/",
        "POST .*/api/sessions",
        "PATCH .*/api/sessions",
        "/checkpoints",
        "GET .*content=0",
        "POST .*/api/terminals",
        "set_size",
        "kernel_info_request",
        "history_request",
        "debugInfo",
    ],
    job=job,
    read=read,
    wanted={
        "notebooks": {"cleanup": [(_CELL, "removed 42\n")]},
        "files": {"keep.txt": _KEPT, "count.txt": "found:2\n"},
    },
    faults=[
        _fault("an error answer", "save", 'if "os.remove" in str(given): raise HTTPError(500)', "Save"),
        _fault("a delete dropped", "delete", "return", 'button "Move to Trash"'),
    ],
)
