"""Real code editors and terminals, judged by their own models and by what they sent."""

import json

import pytest

from tests.support import needs
from tests.support.site import Folder
from tests.support.waiting import eventually

OLD = "\n".join(f"let old{number} = {number}; // a line" for number in range(400))
CODE = 'if (a) {\n\treturn ["x", (1\n\n      const s = `é 你好 👩‍👩‍👧`;\ncons'
BOX = "<div id=app style='width:500px;height:200px'></div><input id=other aria-label=Other>"
MONACO = """<script src=LIB/monaco-editor/min/vs/loader.js></script><script>
require.config({ paths: { vs: "LIB/monaco-editor/min/vs" } });
require(["vs/editor/editor.main"], () => {
  window.make = (editContext, value) => {
    window.editor?.dispose();
    const made = monaco.editor.create(app, { editContext, value, language: "java" });
    window.editor = { text: () => made.getValue(), dispose: () => made.dispose(),
      caret: () => `${made.getSelection()}` };
  };
});</script>"""
CODEMIRROR = """<link rel=stylesheet href=LIB/codemirror5/lib/codemirror.css><textarea id=source></textarea>
<script src=LIB/codemirror5/lib/codemirror.js></script>
<script src=LIB/codemirror5/addon/edit/closebrackets.js></script><script>
app.append(source);
function make(value) {
  source.value = value;
  const made = CodeMirror.fromTextArea(source, { lineNumbers: true, autoCloseBrackets: true });
  window.dot = () => made.markText({ line: 0, ch: 3 }, { line: 0 }, { css: "-webkit-text-security: disc" });
  window.editor = { text: () => made.getValue(), caret: () => JSON.stringify(made.listSelections()) };
}</script>"""
TERMINAL = """<link rel=stylesheet href=LIB/@xterm/xterm/css/xterm.css>
<script src=LIB/@xterm/xterm/lib/xterm.js></script><script src=LIB/@xterm/addon-webgl/lib/addon-webgl.js></script>
<script>{
  const terminal = new Terminal({ rows: 8, cols: 40 });
  terminal.open(app);
  window.useCanvas = () => terminal.loadAddon(new WebglAddon.WebglAddon());
  window.print = (text) => new Promise((done) => terminal.write(text, done));
  window.sent = "";
  terminal.onData((data) => {
    sent += data;
    terminal.write(data === "\\r" ? `\\r\\nran ${sent.split("\\r").at(-2)}\\r\\n$ ` : data);
  });
}</script>"""


@pytest.fixture(scope="module")
def libraries():
    with Folder(needs.node_modules()) as folder:
        yield folder.origin


@pytest.fixture
def open_page(visit, libraries):
    return lambda html: visit(BOX + html.replace("LIB", libraries))


def read_all(agent, ref=None):
    replies = [agent.call("read", ref=ref)]
    while replies[-1].cursor:
        replies.append(agent.call("read", ref=ref, cursor=replies[-1].cursor))
    return "".join(reply.value for reply in replies)


def the_editor(agent):
    """The page's one control but for its plain input."""
    [hit] = [hit for hit in agent.find(interactive=True).hits if hit.visible and hit.name != "Other"]
    assert hit.role == "textbox"
    return hit.ref


def check_editor(agent, site, hidden_input, surface):
    ref = the_editor(agent)
    state = "[document.activeElement.id, editor.caret()]"
    before = site.evaluate(f"other.focus(); {state}")
    assert read_all(agent, ref) == OLD
    assert OLD in read_all(agent)
    assert site.evaluate(state) == before
    steps = [
        (hidden_input, "\n// (", True, OLD + "\n// ("),
        (surface, CODE, False, CODE),
        (ref, "(", False, "("),
    ]
    for target, text, append, whole in steps:
        reply = agent.act("type", target, text=text, append=append)
        assert site.evaluate(f"editor.text() === {json.dumps(whole)}"), reply.text
        assert (reply.effect, "differs" in reply.text, reply.value) == ("confirmed", False, whole), reply.text


def test_monaco_is_read_and_typed_in_through_either_input(agent, site, open_page):
    open_page(MONACO)
    eventually(lambda: site.evaluate("'make' in window"))
    for uses_edit_context, hidden_input in [(True, ".native-edit-context"), (False, "textarea.inputarea")]:
        site.evaluate(f"make({json.dumps(uses_edit_context)}, {json.dumps(OLD)})")
        check_editor(agent, site, hidden_input, ".view-lines")


def test_codemirror_5_is_read_and_typed_in_unless_it_is_covered(agent, site, open_page):
    open_page(CODEMIRROR + "<dialog id=modal style='width:90vw;height:90vh'>Wait</dialog>")
    site.evaluate(f"make({json.dumps(OLD)})")
    check_editor(agent, site, ".CodeMirror textarea", ".CodeMirror-code")
    assert agent.act("form", "#source", value="by its form's field").effect == "confirmed"
    site.evaluate("dot(); 0")
    assert "its form" not in read_all(agent) + read_all(agent, ".CodeMirror")
    site.evaluate("modal.showModal()")
    assert agent.act("type", ".CodeMirror textarea", text="no").reason == "covered"
    assert site.evaluate("editor.text()") == "by its form's field"


def test_a_terminal_gives_its_scrollback_and_hears_only_what_is_typed(agent, site, open_page):
    open_page(TERMINAL)
    past = "".join(f"line {number}\n" for number in range(100)) + "wrapped " * 12 + "end\n$ "
    site.evaluate(f"print({json.dumps(past)}.replaceAll('\\n', '\\r\\n'))")
    ref = the_editor(agent)
    assert (read_all(agent, ref), site.evaluate("sent")) == (past, "")
    ran = agent.act("type", ref, text="ls -l Ü\n")
    assert (ran.effect, "ran ls -l Ü" in ran.text, "line 9" in ran.text.split("</page")[0]) == (
        "confirmed",
        True,
        False,
    )
    site.evaluate("useCanvas()")
    assert site.evaluate("app.querySelector('.xterm-rows') === null")
    agent.act("type", "#app", text="pwd")
    assert "ran pwd" in agent.act("key", key="Enter").text
    assert agent.call("wait", text="ran pwd", timeout=5000).status == "done"
    assert read_all(agent, "#app canvas:last-of-type") == past + "ls -l Ü\nran ls -l Ü\n$ pwd\nran pwd\n$ "
    steps = [{"action": "type", "ref": ref, "text": "id"}, {"action": "key", "key": "Enter"}]
    assert agent.call("act", steps=steps).status == "done"
    assert site.evaluate("sent") == "ls -l Ü\rpwd\rid\r"


def test_a_secret_that_a_terminal_wraps_stays_masked(bridge, agent, site, open_page):
    secret = "kq7Zebra4Plum9Orbit2"
    open_page(TERMINAL + f"<input type=password value={secret}>")
    site.evaluate(f"print('{'.' * 30}{secret} done')")
    eventually(lambda: site.evaluate("app.textContent.includes('done')"))
    seen = (
        agent.browse().text + read_all(agent) + "".join(event.model_dump_json() for event in bridge.events())
    )
    assert "done" in read_all(agent)
    assert secret[:10] not in seen
    assert secret[10:] not in seen


def test_an_editor_with_no_known_model_is_typed_in_and_a_trap_is_no_editor(agent, site, visit):
    visit("""<div id=host></div><script>
      host.attachShadow({ mode: "open" }).innerHTML = `<div style="position:relative;width:300px;height:80px">
        <textarea aria-label=Notes style="position:absolute;width:1px;height:1px;padding:0"
          oninput="this.nextElementSibling.textContent = this.value = this.value.replace('colour', 'color')"
        ></textarea><pre style="position:absolute;inset:0;margin:0"></pre></div>`;</script>
      <div id=signup>Name <input> <textarea style="position:absolute;opacity:0;left:-999px"></textarea></div>""")
    ref = agent.ref("Notes", role="textbox")
    assert agent.act("type", ref, text="one\n two\n").effect == "confirmed"
    assert "differs" in agent.act("type", ref, text="colour", append=True).text
    assert read_all(agent, ref) == site.evaluate("host.shadowRoot.querySelector('textarea').value")
    assert read_all(agent, ref) == "one\n two\ncolor"
    assert agent.find(selector="#signup").hits[0].role != "textbox"
