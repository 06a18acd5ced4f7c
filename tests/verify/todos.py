"""A to-do site whose server keeps the state, with tools that can be given flaws."""

import json
import tomllib

from tabwarden.verify.manifest import Manifest
from tests.support.page_tools import HELPERS
from tests.support.site import Response

SCRIPT = """
const title = takes({ title: { type: "string" } }, { required: ["title"] });
async function add(input) {
  const response = await fetch("/add", { method: "POST", body: JSON.stringify(input) });
  if (!response.ok) throw new Error("A title is needed");
  todos.innerHTML = (await response.json()).map((todo) => `<li>${todo}`).join("");
  return "added";
}
offer("add_todo", add, { ...title, description: DESCRIPTION });
offer("count_todos", () => ({ count: todos.children.length }), { annotations: { readOnlyHint: true } });
"""
MANIFEST = """
coverage = "parity"
timeout = 40
patience = 20
route = [{ path = "/todos", controls = [{ name = "Add", tool = "add_todo" }] }]

[[tool]]
name = "add_todo"
route = "/todos"
approved = true
mutating = true
valid = { title = "Buy milk" }
invalid = {}
expect = [{ selector = "#todos li", adds = 1 }]
unchanged = [{ url = "/state", json = "notes" }]

[[tool]]
name = "count_todos"
route = "/todos"
approved = true
mutating = false
valid = {}
returns = "count"
"""


class Todos:
    def __init__(self, site):
        self.site = site
        self.todos, self.notes = ["Call Ada"], ["Keep me"]
        self.received = []
        """The input of each call that reached the server."""
        self.flaws = set()
        self.markup, self.script, self.description = "", "", "Adds a to-do"
        self.on_valid = lambda: None
        site.route("/todos", self._page)
        site.route("/state", lambda _: self._json({"todos": self.todos, "notes": self.notes}))
        site.route("/add", self._add)

    def manifest(self, first=None, *, both=False, **changes):
        """With add_todo, whose entry `first` changes, or with `both` tools."""
        data = tomllib.loads(MANIFEST) | {"origin": self.site.origin}
        data["tool"][0] |= first or {}
        del data["tool"][1 + both :]
        return Manifest.model_validate(data | changes)

    def _json(self, value):
        return Response(json.dumps(value), headers={"Content-Type": "application/json"})

    def _page(self, _):
        items = "".join(f"<li>{todo}" for todo in self.todos)
        script = SCRIPT.replace("DESCRIPTION", json.dumps(self.description)) + self.script
        body = f"<ul id=todos>{items}</ul><button>Add</button>{self.markup}"
        return Response(f"<!doctype html>{body}{HELPERS}<script>{script}</script>")

    def _add(self, request):
        given = json.loads(request.body)
        flaws = self.flaws
        self.received.append(given)
        if "title" not in given and "takes anything" not in flaws:
            return Response(status=400)
        if "saves nothing" not in flaws:
            self.todos.append(given.get("title", "untitled"))
        if "spoils the notes" in flaws:
            self.notes.clear()
        self.on_valid()
        return self._json(self.todos)
