"""Each thing that `act` can do, judged by what the page saw."""

import pytest

from tests.support.waiting import eventually

SPY = """<script>window.seen = []; for (const type of "@".split(" "))
  addEventListener(type, (e) => seen.push([e.type, e.key, e.shiftKey, e.isTrusted].filter((x) => x !== undefined).join()), true)</script>"""


def spy(types):
    return SPY.replace("@", types)


@pytest.mark.parametrize(
    ("action", "event"), [("click", "click"), ("doubleclick", "dblclick"), ("rightclick", "contextmenu")]
)
def test_clicks_are_trusted_and_carry_modifiers(visit, agent, site, action, event):
    visit("<button oncontextmenu='return false'>Go</button>" + spy(event))
    agent.act(action, "button", modifiers=["Shift"])
    assert site.evaluate("seen") == [f"{event},true,true"]


def test_hover_reports_the_menu_that_css_reveals(visit, agent):
    visit(
        "<style>ul { display: none } nav:hover ul { display: block }</style><nav><b>More</b><ul><li><a href=/x>Help</a>"
    )
    reply = agent.act("hover", "b")
    assert reply.effect == "confirmed" and 'link "Help"' in reply.text


@pytest.mark.parametrize("text", ["Hi there!", "", "naïve 日本語 🎉", "x" * 500])
def test_type_replaces_the_text(visit, agent, site, text):
    visit("<input id=f value=old>")
    reply = agent.act("type", "#f", text=text)
    assert (reply.effect, reply.value) == ("confirmed", text)
    assert site.evaluate("f.value") == text


def test_a_line_break_typed_into_one_line_submits_nothing(visit, agent, site):
    visit("<form method=post><input id=f></form>")
    assert "differs" in agent.act("type", "#f", text="one\ntwo\n").text
    assert site.evaluate("f.value") == "one two "
    assert site.writes == []


@pytest.mark.parametrize(
    ("attributes", "typed", "held"),
    [
        ("maxlength=4", "123456", "1234"),
        ("oninput='this.value = this.value.trim().toUpperCase()'", " ab", "AB"),
        ("oninput='this.value = this.value.replace(/\\D/g, ``).replace(/(\\d{3})(?=\\d)/, `$1-`)'", "5551234", "555-1234"),
        ("oninput='requestAnimationFrame(() => { this.value = this.value.slice(0, 2) })'", "abcd", "ab"),
    ],
)  # fmt: skip
def test_a_field_that_alters_the_text_is_read_back(visit, agent, site, attributes, typed, held):
    visit(f"<input id=f {attributes}>")
    reply = agent.act("type", "#f", text=typed)
    assert reply.value == held == site.evaluate("f.value")
    assert "differs" in reply.text


def test_a_field_that_rejects_the_text_is_a_failure(visit, agent):
    visit("<input id=f type=number>")
    assert agent.act("type", "#f", text="many").status == "failed"


@pytest.mark.parametrize("refocus", ["f.focus()", ""])
def test_a_field_that_remounts_on_focus_gets_the_text(visit, agent, site, refocus):
    visit(
        f"""<p id=box><input id=f onfocus="setTimeout(() => {{ box.innerHTML = '<input id=f>'; {refocus} }})">"""
    )
    assert agent.act("type", "#f", text="hello").value == "hello"
    assert site.evaluate("f.value") == "hello"


def test_keys_go_to_the_target_or_the_focus(visit, agent, site):
    visit(
        "<form method=post action=/go><input id=a name=a value=text><input id=b aria-label=Second></form>"
        + spy("keydown")
    )
    agent.act("key", "#a", key="ctrl+a")
    assert agent.act("key", key="Delete").effect == "confirmed"
    assert "Second" in agent.act("key", key="Tab").text
    assert site.evaluate("[a.value, seen]") == [
        "",
        [f"keydown,{key},false,true" for key in ("a", "Delete", "Tab")],
    ]
    assert agent.act("key", key="Entr").reason == "invalid"


def test_enter_in_a_form_is_a_commit_with_the_forms_values(visit, agent, operator):
    visit("<form method=post action=/go><input id=q name=q value=socks></form>")
    operator.set_mode("ask")
    agent.ask("act", action="key", ref="#q", key="Enter")
    card = operator.card()
    assert card["callClass"] == "commit" and "socks" in card["summary"]


def test_scrolling_the_page_and_a_box(visit, agent, site):
    visit("""<div id=box style='height: 600px; overflow: auto'><p id=inner style='height: 2000px; width: 4000px'>In</div>
      <div style='height: 3000px'></div>""")
    assert agent.act("scroll", "#inner", amount=2).effect == "confirmed"
    agent.act("scroll", "#box", direction="right", amount=1)
    reply = agent.act("scroll", amount=3)
    assert site.evaluate("[box.scrollTop, box.scrollLeft, scrollY]") == [200, 100, 300]
    assert not reply.diff.mutated and reply.diff.viewport
    assert agent.act("scroll", direction="left").effect == "confirmed"
    assert site.evaluate("box.scrollLeft") == 0
    assert agent.act("scroll", direction="left").effect == "suspected_noop"


def test_dragging_by_pointer(visit, agent, site):
    visit("""<div id=piece style="position: absolute; left: 20px; top: 20px; width: 40px; height: 40px; background: red"></div>
      <script>let held; piece.onpointerdown = () => { held = true }; onpointerup = () => { held = false };
      onpointermove = (e) => { if (held) Object.assign(piece.style, {left: `${e.x - 20}px`, top: `${e.y - 20}px`}) }</script>""")
    assert agent.act("drag", fromRef="#piece", toX=300, toY=200).effect == "confirmed"
    assert site.evaluate("[piece.offsetLeft, piece.offsetTop]") == [280, 180]


@pytest.mark.parametrize("gap", [20, 3000])
def test_html5_drag_and_drop(visit, agent, site, gap):
    visit(f"""<p id=card draggable=true ondragstart="event.dataTransfer.setData('text', 'card 7')">Card</p>
      <div id=done style="margin-top: {gap}px; height: 90px" ondragover="event.preventDefault()"
        ondrop="this.textContent = event.dataTransfer.getData('text')">Done</div>""")
    assert agent.act("drag", fromRef="#card", toRef="#done").effect == "confirmed"
    assert site.evaluate("done.textContent") == "card 7"


SELECT = "<select id=f><option value=m>Mars<option value=v>Vénus<option disabled>Pluto</select>"
COMBOBOX = """<div id=f role=combobox tabindex=0 aria-expanded=false aria-label=Planet onclick="show()">Pick</div><script>
  function show() { f.ariaExpanded = true; document.body.insertAdjacentHTML('beforeend',
    '<ul id=list role=listbox><li role=option>Mars<li role=option>Vénus</ul>');
    list.onclick = (e) => { f.value = e.target.textContent[0].toLowerCase(); f.textContent = e.target.textContent; hide() } }
  function hide() { window.list?.remove(); f.ariaExpanded = false }
  onkeydown = hide</script>"""
SUGGESTING = """<input id=f role=combobox aria-controls=list aria-label=Planet><ul id=list role=listbox></ul><script>
  f.oninput = () => setTimeout(() => { list.innerHTML = ['Mars', 'Vénus'].map((p) => `<li role=option>${p}`).join('') }, 250);
  list.onclick = (e) => { f.value = e.target.textContent; list.innerHTML = '' }</script>"""


@pytest.mark.parametrize(("html", "held"), [(SELECT, "v"), (COMBOBOX, "v"), (SUGGESTING, "Vénus")], ids=["select", "combobox", "suggesting"])  # fmt: skip
def test_an_option_is_chosen_by_its_label_or_refused_with_the_list(visit, agent, site, html, held):
    visit(html)
    missing = agent.act("form", "#f", value="Saturn")
    assert missing.status == "refused" and '"Mars", "Vénus"' in missing.text
    reply = agent.act("form", "#f", value="venus")
    assert (reply.effect, reply.value) == ("confirmed", "Vénus"), reply.text
    assert site.evaluate("f.value") == held


def test_several_options_and_a_choice_that_the_page_takes_back(visit, agent, site):
    visit("""<select id=many multiple><option>A<option selected>B<option>C</select>
      <select id=stubborn onchange="this.selectedIndex = 0"><option>A<option>B</select>""")
    agent.act("form", "#many", value=["A", "C"])
    assert site.evaluate("[...many.selectedOptions].map((o) => o.text)") == ["A", "C"]
    assert agent.act("form", "#stubborn", value="B").status == "failed"


def test_checkboxes_radios_and_aria_sliders(visit, agent, site):
    visit("""<input id=box type=checkbox><label><input id=s type=radio name=size>Small</label>
      <label><input id=l type=radio name=size>Large</label>
      <div id=vol role=slider tabindex=0 aria-valuenow=10 aria-valuemin=0 aria-valuemax=100
        onkeydown="this.ariaValueNow = +this.ariaValueNow + (event.key == 'ArrowUp' ? 5 : -5)">Volume</div>""")
    assert [agent.act("form", "#box", value=True).effect for _ in range(2)] == ["confirmed", "suspected_noop"]
    agent.act("form", "#s", value="Large")
    assert agent.act("form", "#vol", value=45).effect == "confirmed"
    assert site.evaluate("[box.checked, l.checked, vol.ariaValueNow]") == [True, True, "45"]


@pytest.mark.parametrize(
    ("attributes", "good", "bad"),
    [
        ("type=date", "2026-02-28", "2026-02-30"),
        ("type=date max=2026-12-31", "2026-12-31", "2027-01-01"),
        ("type=time", "14:30", "25:00"),
        ("type=month", "2026-03", "March"),
        ("type=datetime-local", "2026-03-31T14:30", "2026-03-31"),
        ("type=range max=10", "7", "11"),
        ("type=color", "#ff8800", "#ggg"),
    ],
)
def test_values_of_a_fixed_form(visit, agent, site, attributes, good, bad):
    visit(f"<input id=f {attributes} onchange='window.changed = this.value'>")
    assert agent.act("form", "#f", value=good).value == good
    assert agent.act("form", "#f", value=bad).reason == "invalid"
    assert site.evaluate("[f.value, changed]") == [good, good]


SEND = "const send = (file) => fetch('/up', {method: 'POST', body: file, headers: {name: file.name}})"


@pytest.mark.parametrize(
    "html",
    [
        "<input id=t type=file hidden onchange='send(this.files[0])'>",
        """<button id=t onclick="const f = Object.assign(document.createElement('input'), {type: 'file'});
           f.onchange = () => send(f.files[0]); f.click()">Attach</button>""",
        "<div id=t ondrop='send(event.dataTransfer.files[0])'>Drop here</div>",
        """<p style='position: relative'><button id=t>Attach</button><input type=file
           style='position: absolute; inset: -9px; height: 50px; opacity: 0' onchange='send(this.files[0])'>""",
    ],
    ids=["hidden input", "chooser", "drop zone", "unseen input over a button"],
)
def test_the_server_gets_the_same_bytes(visit, agent, site, upload_folder, html):
    file = upload_folder / "scan.bin"
    file.write_bytes(bytes(range(256)) * 1000)
    visit(f"<script>{SEND}</script>{html}")
    assert agent.act("upload", "#t", filePath=str(file)).status == "done"
    [write] = eventually(lambda: site.writes)
    assert (write.body, write.headers["name"]) == (file.read_bytes(), "scan.bin")


def test_a_click_that_opens_a_file_chooser_says_how_to_answer_it(visit, agent):
    visit("<input type=file>")
    assert '"upload"' in agent.act("click", "input").text


def test_a_file_that_changes_after_its_card_is_not_sent(visit, agent, operator, site, upload_folder):
    file = upload_folder / "note.txt"
    file.write_text("shown")
    visit("<input id=f type=file>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="upload", ref="#f", filePath=str(file))
    file.write_text("other")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).reason == "changed"
    assert site.evaluate("f.files.length") == 0
