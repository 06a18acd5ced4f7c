"""TiddlyWiki: its own widgets, an editor in a frame, and a sync that saves on a timer."""

from contextlib import suppress

from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import App, Site
from bench.apps.harness.releases import Npm
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_NOTES = {
    "Compost": "Turn the heap every month.",
    "Seed order": "Beans, leeks and chard.",
    "Old rota": "Ada waters on Mondays.",
}
_TEXT = "Prune the apples in March."
_MORE = " Burn the cuttings."
_EDITOR = control("textbox", "Type the text")
_SAVE = control("button", "Confirm changes")


def _file(title: str, text: str) -> str:
    return f"created: 20240301090000000\nmodified: 20240301090000000\ntitle: {title}\n\n{text}"


def prepare(site: Site) -> None:
    site.run("tiddlywiki", "wiki", "--init", "server")
    (site.folder / "notes").rename(site.folder / "wiki/tiddlers")


def start(site: Site) -> list[str]:
    return ["tiddlywiki", "wiki", "--listen", "host=127.0.0.1", f"port={site.port}"]


def _write(agent: Agent) -> None:
    agent.act("click", control("button", "new tiddler"), shows="New Tiddler")
    agent.batch(
        step("type", Target('textbox .*= "New Tiddler"'), text="Pruning"),
        step("type", _EDITOR, text=_TEXT),
        step("type", control("textbox", "tag name"), text="orchard"),
        step("key", key="Enter"),
    )
    agent.act("click", _SAVE, stored=lambda state: state.get("Pruning", {}).get("tags") == "orchard")


def _edit(agent: Agent) -> None:
    agent.act("click", control("button", "Edit this tiddler", within="Pruning"), shows="Draft of 'Pruning'")
    agent.act("type", _EDITOR, text=_MORE, append=True)
    agent.act("type", control("textbox", "field name"), text="season")
    agent.act("type", control("textbox", "field value"), text="spring")
    # The tags have an "add" too.
    agent.look("find", query="add a new field", role="button")
    agent.act("click", Target('button "add"'), shows="season:")
    agent.act("click", _SAVE, stored=lambda state: "season" in state.get("Pruning", {}))


def _open(agent: Agent, words: str, title: str) -> None:
    agent.act("type", Target("searchbox", {"role": "searchbox"}), text=words, shows=title)
    agent.act("click", control("link", title), shows=_NOTES[title])


def job(agent: Agent, site: Site) -> None:
    agent.visit(site.origin)
    _write(agent)
    _edit(agent)
    _open(agent, "leeks", "Seed order")
    _open(agent, "rota", "Old rota")
    agent.act("click", control("button", "more", within="Old rota"), shows="permalink")
    agent.act("click", control("button", "Delete this tiddler"), stored=lambda state: "Old rota" not in state)


def read(site: Site) -> State:
    """By title, with no drafts and none of the wiki's own tiddlers."""
    tiddlers = {}
    for path in (site.folder / "wiki/tiddlers").glob("*.tid"):
        with suppress(FileNotFoundError):
            head, _, text = path.read_text(encoding="utf-8").partition("\n\n")
            fields = {name: value.strip() for name, _, value in (f.partition(":") for f in head.splitlines())}
            title = fields.pop("title", "$:/")
            if not title.startswith("$:/") and "draft.of" not in fields:
                kept = fields.keys() - {"created", "modified", "type"}
                tiddlers[title] = {name: fields[name] for name in sorted(kept)} | {"text": text}
    return tiddlers


APP = App(
    title="TiddlyWiki",
    release=Npm("tiddlywiki@5.4.1"),
    files={f"notes/{title}.tid": _file(title, text) for title, text in _NOTES.items()},
    prepare=prepare,
    start=start,
    background=["PUT .*StoryList", "PUT .*Draft%20of", "DELETE .*Draft%20of"],
    job=job,
    read=read,
    wanted={
        "Pruning": {"season": "spring", "tags": "orchard", "text": _TEXT + _MORE},
        "Compost": {"text": _NOTES["Compost"]},
        "Seed order": {"text": _NOTES["Seed order"]},
        "Old rota": None,
    },
)
