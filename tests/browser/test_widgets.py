"""`form` leaves a widget with exactly the value asked for, or as it was. The page's own model is the judge."""

import pytest

KIT = """<style>[role=slider] { width: 80px; height: 12px; background: gray } ul, p { margin: 2px }</style><script>
const model = {}
const draw = (box, labels, markup) => { box.innerHTML = labels.map(markup).join('') }
const toggled = (list, label) => list.includes(label) ? list.filter((l) => l != label) : [...list, label]
</script>"""


@pytest.fixture
def form(agent, site):
    """Sets a control, and returns the reply's verdict or reason, what the model holds, and the reply."""

    def set_to(html_id, value, key=None):
        reply = agent.act("form", f"#{html_id}", value=value)
        verdict = reply.reason if reply.status == "refused" else reply.effect
        return verdict, site.evaluate(f"model.{key or html_id}"), reply.text

    return set_to


TOGGLES = f"""{KIT}<input id=native type=checkbox aria-label=Everything onchange="model.native = checked">
<p id=cycle role=checkbox tabindex=0 aria-checked=mixed
  onclick="model.cycle = this.ariaChecked = {{mixed: 'true', true: 'false', false: 'mixed'}}[ariaChecked]">Toppings</p>
<button id=bold aria-pressed=mixed onclick="model.bold = ariaPressed = String(ariaPressed != 'true')">Bold</button>
<p id=slow role=switch aria-checked=false onclick="setTimeout(() => model.slow = ariaChecked = 'true', 200)">Wifi</p>
<fieldset id=days onchange="model.days = [...this.querySelectorAll(':checked')].map((box) => box.value)">
  <label><input type=checkbox value=sa checked>Saturday</label><label><input type=checkbox value=su>Sunday</label>
</fieldset>
<textarea id=note oninput="model.note = value"></textarea><input id=line oninput="model.line = value">
<script>native.indeterminate = true</script>"""


def test_toggles_and_values_of_the_wrong_shape(visit, form):
    visit(TOGGLES)
    assert form("native", False)[:2] == ("confirmed", False)
    assert form("native", "mixed")[:2] == ("invalid", False)
    assert form("cycle", False)[:2] == ("confirmed", "false")
    assert form("cycle", "mixed")[:2] == ("confirmed", "mixed")
    assert form("bold", False)[:2] == ("confirmed", "false")
    assert form("slow", True)[:2] == ("confirmed", "true")
    assert form("days", ["Sunday", "Friday"])[:2] == ("not_found", None)
    assert form("days", ["Sunday"])[:2] == ("confirmed", ["su"])
    for value in (["a", "b"], ["a"], ["{{secret:X}}"], True, {"a": 1}):
        assert form("note", value)[:2] == form("line", value)[:2] == ("invalid", None), value
    assert form("bold", ["true"])[:2] == ("invalid", "false")
    assert form("note", '["a"]')[:2] == ("confirmed", '["a"]')


@pytest.mark.safety
def test_a_group_in_a_batch_takes_one_card_that_says_what_it_held(visit, agent, operator, site):
    visit("""<form method=post action=/save><fieldset id=days><label><input type=checkbox name=sa checked>Sat</label>
      <label><input type=checkbox name=su>Sun</label></fieldset><button>Save</button></form>""")
    operator.set_mode("ask")
    steps = [{"action": "form", "ref": "#days", "value": ["Sun"]}, {"action": "click", "ref": "button"}]
    ticket = agent.ask("act", steps=steps)
    card = operator.card()
    assert ("in place of", '"Sat"') in [(fact["label"], fact["text"]) for fact in card["facts"]]
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form for write in site.writes] == [{"su": "on"}]


LISTS = f"""{KIT}<ul id=files role=listbox aria-multiselectable=true aria-label=Files></ul>
<ul id=one role=listbox aria-label=Size onclick="model.one = event.target.textContent">
  <li role=option aria-selected=true>S<li role=option aria-selected=false>M</ul>
<div id=crew role=combobox tabindex=0 aria-expanded=false aria-controls=menu style="position: relative">Crew
  <div id=menu role=listbox hidden style="position: absolute; background: white"><input id=filter>
  <div id=people></div></div></div>
<div><input id=port role=combobox aria-label=Port aria-haspopup=grid aria-controls=ports aria-expanded=false></div>
<table id=ports role=grid hidden><tr><td>Bergen<td>BGO<tr><td>Bodø<td>BOO</table>
<div><button id=view aria-haspopup=menu aria-expanded=false>View</button></div><div id=portal></div>
<script>
Object.assign(model, {{files: ['a.txt', 'b.txt'], crew: ['Ann'], view: ['Ruler', 'Dark']}})
const drawFiles = () => draw(files, ['a.txt', 'b.txt', 'c.txt'],
  (name) => `<li role=option aria-selected=${{model.files.includes(name)}}>${{name}}`)
files.onclick = ({{target, ctrlKey, metaKey}}) => {{
  model.files = ctrlKey || metaKey ? toggled(model.files, target.textContent) : [target.textContent]
  drawFiles()
}}
drawFiles()

draw(people, ['Ann', 'Ben', 'Cy'], (name) => `<a href=# style="display: block" data-name=${{name}}
  class="${{model.crew.includes(name) ? 'checked' : ''}}">${{name}}<div>Works with Ann</div></a>`)
crew.onclick = (event) => {{
  event.preventDefault()
  event.target.closest('a')?.classList.toggle('checked')
  if (menu.hidden) {{ menu.hidden = false; crew.ariaExpanded = true; filter.focus() }}
}}
filter.onkeydown = ({{key}}) => {{
  if (key != 'Escape') return
  menu.hidden = true; crew.ariaExpanded = false
  model.crew = [...people.querySelectorAll('.checked')].map((link) => link.dataset.name)
}}
people.onmousedown = ports.onmousedown = (event) => event.preventDefault()

const showPorts = (shown) => {{ ports.hidden = !shown; port.ariaExpanded = shown }}
port.oninput = () => showPorts(!!port.value)
port.onblur = () => showPorts(false)
ports.onclick = ({{target}}) => {{ model.port = port.value = target.parentNode.cells[0].textContent; showPorts(false) }}

const closeView = () => {{ portal.innerHTML = ''; view.ariaExpanded = false }}
view.onclick = () => {{
  if (portal.innerHTML) return closeView()
  view.ariaExpanded = true
  portal.innerHTML = `<ul role=menu>${{['Ruler', 'Grid', 'Dark', 'Light'].map((name, at) => `<li
    role=${{at < 2 ? 'menuitemcheckbox' : 'menuitemradio'}} aria-checked=${{model.view.includes(name)}}>${{name}}`).join('')}}`
}}
portal.onclick = ({{target}}) => {{
  const kept = model.view.filter((name) => target.role != 'menuitemradio' || !/Dark|Light/.test(name))
  model.view = toggled(kept, target.textContent).sort()
  closeView()
}}
</script>"""


def test_lists_hold_exactly_the_options_asked_for(visit, form):
    visit(LISTS)
    assert form("files", ["c.txt", "d.txt"])[:2] == ("not_found", ["a.txt", "b.txt"])
    assert form("files", ["b.txt", "c.txt"])[:2] == ("confirmed", ["b.txt", "c.txt"])
    assert form("files", ["c.txt", "b.txt"])[0] == "suspected_noop"
    assert form("files", [])[:2] == ("confirmed", [])
    assert form("one", ["S", "M"])[:2] == ("invalid", None)
    assert form("one", "M")[:2] == ("failed", "M")

    verdict, held, text = form("crew", ["Ben", "Dee"])
    assert (verdict, held, '"Ann", "Ben", "Cy"' in text) == ("not_found", ["Ann"], True), text
    assert form("crew", ["Ben", "Cy"])[:2] == ("confirmed", ["Ben", "Cy"])
    assert form("crew", "Ann")[:2] == ("confirmed", ["Ann"])

    assert form("port", "Oslo")[:2] == ("not_found", None)
    assert form("port", "BOO")[:2] == ("confirmed", "Bodø")
    assert form("port", ["Bergen", "Bodø"])[:2] == ("invalid", "Bodø")

    assert form("view", "Light")[:2] == ("confirmed", ["Light", "Ruler"])
    assert form("view", ["Grid"])[:2] == ("confirmed", ["Grid", "Light"])


CHIPS = f"""{KIT}<form onsubmit="model.sent = true; return false">
<div><span id=chips></span><input id=tags aria-label=Tags></div></form>
<div><p>Dora <button aria-label="Remove Dora" onclick="model.removed = true">×</button></p>
  <input id=post role=combobox aria-label=Post aria-controls=posts></div>
<ul id=posts role=listbox hidden><li role=option>Cook<li role=option>Mate</ul>
<script>
model.tags = ['red', 'blue']
const drawChips = () => draw(chips, model.tags, (tag) => `<span>${{tag}}<button type=button aria-label="Remove ${{tag}}"
  onclick="model.tags = toggled(model.tags, '${{tag}}'); drawChips()">×</button></span>`)
tags.onkeydown = ({{key}}) => {{
  if (key != ',') return
  model.tags.push(tags.value); tags.value = ''; drawChips()
  return false
}}
drawChips()
post.onclick = () => {{ posts.hidden = false }}
posts.onclick = ({{target}}) => {{ model.post = post.value = target.textContent; posts.hidden = true }}
</script>"""


def test_chips_are_added_and_removed_but_not_what_only_looks_like_one(visit, form, site):
    visit(CHIPS)
    assert form("tags", ["blue", "sea green"])[:2] == ("confirmed", ["blue", "sea green"])
    assert form("post", "Mate")[:2] == ("confirmed", "Mate")
    assert site.evaluate("[!!model.sent, !!model.removed]") == [False, False]


@pytest.mark.safety
def test_a_rule_on_an_option_binds_taking_it_out(visit, form, agent, site, set_policy):
    visit(LISTS)
    set_policy('[[rule]]\nname = "a.txt"\ndecision = "deny"\n[[rule]]\nname = "Ruler"\ndecision = "deny"')
    assert agent.act("form", "#files", value=["b.txt"]).status == "denied"
    assert form("view", [])[:2] == ("invalid", ["Ruler", "Dark"])
    assert site.evaluate("model.files") == ["a.txt", "b.txt"]


RANGES = f"""{KIT}<div id=tens role=slider tabindex=0 aria-label=Zoom></div>
<div id=shirt role=slider tabindex=0 aria-label=Shirt></div>
<div id=span role=group aria-label=Price><div id=low role=slider tabindex=0></div>
  <div id=high role=slider tabindex=0></div></div>
<div style="width: 90px; height: 20px; background: gray"><span style="position: absolute; clip-path: inset(50%)">
  <input id=clipped type=range max=9 step=3 value=0 aria-label=Heat onpointerup="model.clipped = value"></span></div>
<div><input id=even role=spinbutton aria-label=Pairs value=2 onblur="model.even = value -= value % 2"></div>
<input id=count type=number min=1 max=5 aria-label=Count oninput="model.count = value">
<div><button onclick="guests.ariaValueNow = --model.guests">−</button>
  <span id=guests role=spinbutton aria-label=Guests aria-valuenow=1>many</span>
  <button onclick="guests.ariaValueNow = ++model.guests">+</button></div>
<div id=born role=group aria-label=Born><b id=day role=spinbutton tabindex=0 aria-label=Day>d</b>
  <b id=month role=spinbutton tabindex=0 aria-label=Month>m</b> <b id=year role=spinbutton tabindex=0 aria-label=Year>y</b></div>
<script>
model.guests = 1
function range(thumb, start, max, keys, words, limit = (value) => value) {{
  const set = (value) => {{
    thumb.ariaValueNow = model[thumb.id] = limit(Math.min(Math.max(value, thumb.ariaValueMin), max))
    if (words) thumb.ariaValueText = words[model[thumb.id]]
  }}
  Object.assign(thumb, {{ariaValueMin: +(thumb.role == 'spinbutton'), ariaValueMax: max}})
  thumb.onkeydown = ({{key}}) => set(model[thumb.id] + (keys[key] ?? 0))
  set(start)
}}
const upright = {{ArrowUp: 1, ArrowDown: -1}}
range(tens, 20, 9000, {{ArrowUp: 10, ArrowDown: -10, PageUp: 500, PageDown: -500}})
range(shirt, 1, 2, {{ArrowLeft: 1, ArrowRight: -1}}, ['Small', 'Medium', 'Large'])
range(low, 1, 9, upright, null, (value) => Math.min(value, model.high ?? 9))
range(high, 3, 9, upright, null, (value) => Math.max(value, model.low))
range(day, 5, 31, upright); range(month, 5, 12, upright); range(year, 2001, 9999, upright)
</script>"""


def test_sliders_and_spinbuttons_get_there_or_go_back(visit, form, site):
    visit(RANGES)
    verdict, held, text = form("tens", 45)
    assert (verdict, held, "40 and 50" in text) == ("invalid", 20, True), text
    assert form("tens", 9010)[:2] == ("invalid", 20)
    assert form("tens", 7030)[:2] == ("confirmed", 7030)
    verdict, held, text = form("shirt", "Huge")
    assert (verdict, held, '"Small", "Medium", "Large"' in text) == ("invalid", 1, True), text
    assert form("shirt", "small")[:2] == ("confirmed", 0)
    assert form("low", 6)[:2] == ("invalid", 1)
    assert form("span", [5, 8], "low")[:2] == ("confirmed", 5)
    assert form("clipped", 5)[:2] == ("invalid", None)
    assert form("clipped", 6)[:2] == ("confirmed", "6")
    assert form("even", 7)[:2] == ("invalid", 2)
    assert form("even", 8)[:2] == ("confirmed", 8)
    assert form("count", 6)[:2] == form("count", "few")[:2] == ("invalid", None)
    assert form("guests", 4)[:2] == ("confirmed", 4)
    assert form("born", "1999-02-30", "day")[:2] == ("invalid", 5)
    assert form("born", "1999-02-08", "day")[:2] == ("confirmed", 8)
    assert site.evaluate("[model.high, model.month, model.year]") == [8, 2, 1999]


CALENDAR = f"""{KIT}<input id=due readonly aria-label=Due onclick="sheet.hidden = false">
<div id=sheet hidden><button onclick="turn(-1)">‹</button><b id=heading></b><button onclick="turn(1)">›</button>
  <div id=cells></div></div>
<p id=lang role=combobox tabindex=0 aria-label=Language aria-expanded=false><b>Welsh</b><i aria-hidden=true>v</i></p>
<script>
let shown = 4
function turn(by) {{
  shown += by
  heading.textContent = new Date(2030, shown).toLocaleString('en', {{month: 'long', year: 'numeric'}})
  const days = Array.from({{length: 35}}, (_, at) => new Date(Date.UTC(2030, shown, at - 1)))
  draw(cells, days, (day) => `<button value=${{+day}} ${{day.getUTCDate() == 13 ? 'disabled' : ''}}>${{day.getUTCDate()}}</button>`)
}}
cells.onclick = ({{target}}) => {{
  model.due = due.value = new Date(+target.value).toLocaleDateString('en-GB', {{timeZone: 'UTC'}})
  sheet.hidden = true
}}
onkeydown = () => {{ sheet.hidden = true }}
turn(0)
</script>"""


def test_a_calendar_is_turned_to_the_day(visit, form):
    assert 'combobox "Language" = "Welsh"' in visit(CALENDAR).text
    assert form("due", "2030-04-13")[:2] == ("disabled", None)
    assert form("due", "2030-07-30")[:2] == ("confirmed", "30/07/2030")
