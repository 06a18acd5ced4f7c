"""Typing into real editors and React's controlled fields, judged by their own models."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.site import Response

APPS = Path(__file__).parents[1] / "pages" / "apps"
EDITORS = ["quill", "prosemirror", "codemirror", "lexical"]
VERSE = "{} 你好，世界 👩‍👩‍👧 🎉\n\n  <b>two  spaces</b> & (more\nこんにちは\n"
LONG = "".join(VERSE.format(number) for number in range(80))[:2997] + "end"
OLD = "\n".join(f"old line {number}" for number in range(300))


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    esbuild = needs.node_modules() / ".bin" / "esbuild"
    subprocess.run([esbuild, *APPS.glob("*.js"), "--bundle", "--minify", f"--outdir={folder}"], check=True)
    return folder


@pytest.fixture
def open_app(bundles, site, visit):
    def open_app(name):
        style = "".join(file.read_text() for file in bundles.glob(f"{name}.css"))
        site.route("/app.js", Response((bundles / f"{name}.js").read_bytes()))
        visit(f"<style>{style}</style><div id=app></div><script src=/app.js></script>")

    return open_app


def assert_typed(agent, site, text):
    reply = agent.act("type", agent.ref(role="textbox"), text=text)
    assert site.evaluate("editor.text()") == text
    assert reply.effect == "confirmed", reply.text
    assert "differs" not in reply.text
    assert len(reply.text) <= 8000


@pytest.mark.parametrize("name", EDITORS)
def test_the_model_holds_long_text_and_each_replacement(agent, site, open_app, name):
    open_app(name)
    assert len(LONG) == 3000
    assert_typed(agent, site, LONG)
    site.evaluate(f"editor.fill({json.dumps(OLD)})")
    for text in [LONG, "one line 🎉", "\nbetween blank lines\n", "a\tb\nc", "wide 界 " * 430 + "end", ""]:
        assert_typed(agent, site, text)


def test_a_bare_editable_element_takes_lines(agent, site, visit):
    visit("<div contenteditable id=note>old <b>text</b></div>")
    reply = agent.act("type", "#note", text="one\n\n  two  三")
    assert (reply.effect, "differs" in reply.text) == ("confirmed", False), reply.text
    lines = site.evaluate("[...note.childNodes].map((line) => line.textContent.replaceAll('\\xa0', ' '))")
    assert lines == ["one", "", "  two  三"]


def test_reading_back_undrawn_text_leaves_the_caret_at_the_end(agent, site, open_app):
    open_app("codemirror")
    assert_typed(agent, site, LONG)
    assert site.evaluate("document.querySelectorAll('.cm-line').length") < LONG.count("\n")
    agent.act("key", key="!")
    assert site.evaluate("editor.text()") == LONG + "!"


def test_text_that_a_partly_drawn_editor_rejects_has_failed(agent, site, open_app):
    open_app("codemirror")
    site.evaluate(f"editor.fill({json.dumps(OLD)}); editor.limitTo({len(OLD)})")
    reply = agent.act("type", agent.ref(role="textbox"), text=OLD + "\none too many")
    assert reply.effect == "failed", reply.text
    assert site.evaluate("editor.text()") == OLD


def test_a_difference_deep_in_long_text_is_pointed_out(agent, visit):
    visit("<textarea maxlength=900></textarea>")
    reply = agent.act("type", "textarea", text="x" * 900 + " the rest")
    assert "differs" in reply.text
    assert "the first 900 agree" in reply.text


def test_react_state_follows_each_controlled_field(agent, site, open_app):
    open_app("controlled")
    wishes = {"planet": "Venus", "name": "Grace 你好", "day": "2026-03-31", "agreed": True}
    for label, value in wishes.items():
        reply = agent.act("form", agent.ref(label, field=True), value=value)
        assert (reply.effect, "differs" in reply.text) == ("confirmed", False), reply.text
    assert wishes.items() <= site.evaluate("state").items()


def test_what_react_rejects_or_rewrites_is_told(agent, site, open_app):
    open_app("controlled")
    assert agent.act("form", agent.ref("Fixed", field=True), value="Venus").effect == "failed"
    assert agent.act("form", agent.ref("Locked", field=True), value=True).effect == "failed"
    rewritten = agent.act("type", agent.ref("Code", field=True), text="ab1")
    assert "differs" in rewritten.text
    assert '"AB1"' in rewritten.text
    missing = agent.act("form", agent.ref("Planet", field=True), value="Pluto")
    assert missing.status == "refused"
    assert "Saturn" in missing.text
    assert {"fixed": "Mars", "locked": False, "code": "AB1"}.items() <= site.evaluate("state").items()
