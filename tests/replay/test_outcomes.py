"""A replayed step is judged by its write and by what the page then says of its values, and by nothing else."""

# A test's page reads best unbroken.
# ruff: noqa: E501

import json

import pytest

from tabwarden.flows.loader import load_flow
from tests.support.expenses import Expenses
from tests.support.replays import posts, serve, told
from tests.support.site import Response

BUSY = """<label>Title <input oninput="setTimeout(() => history.replaceState(0, '', '/pages/4/edit'), {autosave})"></label>
<button onclick="state.textContent = 'Kernel busy'; fetch('/save', {{method: 'POST', body: document.querySelector('input').value}})
  .then(() => said.textContent = 'Saved')">Save</button><p id=said role=status></p><footer id=state>Kernel {status}</footer>
<aside><p id=tip>Tip</p></aside><script>const tips = {tips}; let at = 0; setInterval(() => tip.textContent = tips[at++ % 2], 150)</script>"""


@pytest.fixture
def app(site):
    return Expenses(site)


def imported(tmp_path, url, *steps):
    (path := tmp_path / "flow.json").write_text(
        json.dumps({"title": "A job", "steps": [{"type": "navigate", "url": url}, *steps]})
    )
    return load_flow(path)


def click(selector, **more):
    return {"type": "click", "selectors": [[selector]], "offsetX": 2, "offsetY": 2, **more}


def test_tips_a_status_bar_and_the_timing_of_an_autosave_are_no_evidence(replays, site):
    url = serve(
        site, "/new", BUSY.format(autosave=0, status="idle", tips=["Export with ctrl-e", "Move with arrows"])
    )
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("type", "input", text="Opening hours")
        agent.call("wait", text="Move with arrows")
        agent.act("click", "button")
    serve(
        site,
        "/new",
        BUSY.format(autosave=5000, status="busy", tips=["Move with arrows", "Undo by pressing z"]),
    )
    replays.passes()
    assert posts(site) == ["/save", "/save"]


def test_a_value_that_the_site_changes_or_drops_stops_the_step_that_sent_it(replays, app):
    with replays.recording() as agent:
        app.enter(agent)
    values = {"merchant": "Elm Deli", "amount": "8.20"}
    replays.passes(values=values)
    for app.store in (lambda row: row | {"amount": "0.00"}, lambda row: None):
        for given in (values, {}):
            app.rows.clear()
            report = replays.diverges(values=given)
            assert (
                'button "Save"' in report.summary
                and given.get("amount", "12.50") in report.divergence.problem
            )


def test_a_field_that_was_recorded_in_two_goes_takes_the_new_value(replays, app, tmp_path):
    changes = [
        {"type": "change", "selectors": [["aria/Merchant"]], "value": text} for text in ("Oak", "Oak Cafe")
    ]
    replays.passes(
        flow=imported(tmp_path, app.new, *changes, click("aria/Save")), values={"merchant": "Elm Deli"}
    )
    assert app.stored == [("Elm Deli", "")]


def test_a_renamed_field_is_found_by_its_other_signs_and_another_field_is_not(replays, site):
    form = "<form method=post action=/join><label>{} <input name={} type={}></label><label>Amount <input name=amount></label><button>Join</button></form>"
    url = serve(site, "/join-us", form.format("Email", "email", "email"))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("type", "[name=email]", text="ada@example.org")
        agent.act("click", "button")
    serve(site, "/join-us", form.format("Work email", "email", "email"))
    assert "Work email" in told(replays.passes(timeout=2000))
    assert site.writes[-1].form == {"email": "ada@example.org"}
    serve(site, "/join-us", form.format("Your manager's email", "manager", "email"))
    assert replays.diverges().divergence.is_lost and len(site.writes) == 2


def test_a_navigation_in_a_frame_and_the_back_button_of_the_mouse(replays, site, tmp_path):
    inner, other = serve(site, "/inner-2", "<h1>Second</h1>"), serve(site, "/other", "<h1>Other</h1>")
    serve(site, "/inner", "<a href=/inner-2>Next</a>")
    start = serve(
        site,
        "/start",
        "<iframe src=/inner></iframe><a href=/other>Other</a><form method=post action=/done><button>Done</button></form>",
    )

    def arriving(url):
        return {"assertedEvents": [{"type": "navigation", "url": url, "title": ""}]}

    steps = [
        click("a", frame=[0], **arriving(inner)),
        click("a", **arriving(other)),
        click("h1", button="back", **arriving(start)),
    ]
    replays.passes(flow=imported(tmp_path, start, *steps, click("button")))
    assert posts(site) == ["/done"]


def test_no_tab_is_left_and_a_dialog_is_told_as_it_was_shown(replays, site, bridge):
    url = serve(
        site,
        "/ask",
        "<input aria-label=Name id=who><button onclick=\"confirm(`Invite ${who.value}?`) && fetch('/invite', {method: 'POST'})\">Invite</button>",
    )
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("type", "input", text="Ada Holm")
        agent.act("click", "button")
        agent.act("dialog", accept=True)
    before = len(bridge.as_operator("tabs", all=True)["tabs"])
    for name in ("Bea Marsh", "Cyd Lund"):
        assert f"Invite {name}?" in told(replays.passes(values={"name": name}, closes_tabs=True))
    assert len(bridge.as_operator("tabs", all=True)["tabs"]) == before


def test_a_draft_may_come_first_in_a_later_release_and_a_preview_may_fail(replays, site):
    form = """<h1><a href=/>Notes</a></h1><h1>New note</h1><form method=post action=/notes><input name=title aria-label="Title{}" oninput="{}"><button>Publish</button></form>"""
    url = serve(site, "/notes/new", form.format("; press F1 for help", ""))
    serve(site, "/notes", "<h1>Notes</h1><h1>All notes</h1>")
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("type", "input", text="Opening hours")
        agent.act("click", "button")
    drafts = """form.action = '/notes/7'; clearTimeout(window.due); due = setTimeout(() =>
      ['/notes/7', '/preview'].map((to) => fetch(to, {method: 'POST', body: new FormData(form)})), 20)"""
    serve(site, "/notes/new", form.format("", drafts))
    site.route("/preview", Response(status=500))
    site.route("/notes/7", Response(status=303, headers={"Location": "/notes"}))
    serve(site, "/notes", "<h1>All notes</h1>")
    replays.passes(timeout=3000)
    assert site.writes[-1].form == {"title": "Opening hours"}


def test_a_delete_that_is_confirmed_on_its_own_page_must_leave_the_list(replays, site):
    def listing(*names):
        rows = "".join(f"<tr><td>{name}<td><a href=/ask/{n}>Open</a>" for n, name in enumerate(names))
        return serve(site, "/list", f"<h1>Pages</h1><table>{rows}</table>")

    def delete(_):
        if not is_kept:
            listing("Menu", "Hours")
        return Response(status=303, headers={"Location": "/list"})

    serve(
        site,
        "/ask/2",
        "<h1>Are you sure?</h1><form method=post action=/2/delete><button>Delete</button></form>",
    )
    site.route("/2/delete", delete)
    is_kept = False
    with replays.recording() as agent:
        agent.browse(listing("Menu", "Hours", "Old notice"))
        agent.act("click", "tr:last-child a")
        agent.act("click", "button")
    listing("Menu", "Hours", "Old notice")
    is_kept = True
    assert replays.diverges().divergence.problem == '"Old notice · Open" is still there.'


def test_a_region_may_gain_words_and_is_never_taken_for_another(replays, site):
    form = """<nav aria-label="{}"><form method=post action=/address><button>Save</button></form></nav>"""
    url = serve(site, "/account", form.format("Billing address"))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("click", "button")
    serve(site, "/account", form.format("Shipping address"))
    assert replays.diverges(timeout=1000).divergence.is_lost and posts(site) == ["/address"]
    serve(site, "/account", form.format("Billing address (main)"))
    replays.passes(timeout=4000)


def test_an_autosave_that_falls_due_as_a_menu_opens_is_no_part_of_that_step(replays, site):
    page = """<input id=t aria-label=Title><button id=more aria-expanded=false onclick="this.ariaExpanded = true; {}">More</button>"""
    draft = "history.replaceState(0, '', '/notes/7'); fetch('/draft', {method: 'POST', body: new URLSearchParams({title: t.value})})"
    url = serve(site, "/notes/new", page.format(draft))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("type", "#t", text="Opening hours")
        agent.act("click", "#more")
    serve(site, "/notes/new", page.format(""))
    replays.passes(timeout=2000)
    assert posts(site) == ["/draft"]


def test_a_row_that_leaves_only_during_the_next_step_is_held_to_its_delete(replays, site):
    page = """<ul><li id=old>Old notes <button id=bin onclick="fetch('/files/old', {{method: 'DELETE'}})">Delete</button><li>Menu</ul>
    <button id=more onclick="this.after('More'); {}">More</button>"""
    url = serve(site, "/files", page.format("old.remove()"))
    site.route("/files/old", lambda _: Response(status=204))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("click", "#bin")
        agent.act("click", "#more")
    serve(site, "/files", page.format("").replace("'DELETE'})", "'DELETE'}).then(() => old.remove())"))
    replays.passes(timeout=4000)
    serve(site, "/files", page.format(""))
    stop = replays.diverges(timeout=1000)
    assert "Delete" in stop.summary and stop.divergence.problem == '"Old notes" is still there.'


def test_a_choice_that_is_sent_as_an_id_must_be_shown_and_not_only_spoken_of(replays, site):
    page = """<select aria-label=Label onchange="fetch('/label', {{method: 'POST', body: new URLSearchParams({{id: value}})}})
      .then(() => {{ log.innerHTML = 'Ada added <div>urgent</div>'; {} }})"><option>None<option value=4>urgent</select>
    <div id=log></div><p id=chip></p>"""
    url = serve(site, "/issue", page.format("chip.textContent = 'urgent'"))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("form", "select", value="urgent")
        agent.call("wait", text="Ada added")
    replays.passes(timeout=4000)
    serve(site, "/issue", page.format(""))
    stop = replays.diverges(timeout=1000)
    assert "Label" in stop.summary and "urgent" in stop.divergence.problem


def test_a_page_that_asks_may_be_renamed_but_must_list_the_same_record(replays, site):
    def asks(title, name):
        page = f"<title>{title}</title><h1>{title}</h1><ul><li>User: {name}</ul>"
        site.route("/users", lambda request: Response(page if request.method == "POST" else form))

    form = "<form method=post><input type=hidden name=id value=4><button>Go</button></form>"
    asks("Are you sure?", "eli")
    with replays.recording() as agent:
        agent.browse(f"{site.origin}/users")
        agent.act("click", "button")
    asks("Delete several objects", "eli")
    replays.passes(timeout=4000)
    asks("Delete several objects", "dov")
    assert replays.diverges(timeout=1000).divergence.problem == 'The page does not say "User: eli".'


def test_a_column_may_gain_a_word_where_the_name_and_row_tell_the_target(replays, site):
    table = """<form method=post action=/archive><table><tr><th><th>{}<tr><td><input type=checkbox aria-label=Select>
    <td>Old notice <button>Archive this notice</button></table></form>"""
    url = serve(site, "/pages", table.format("Title of 4"))
    with replays.recording() as agent:
        agent.browse(url)
        agent.act("click", "button")
    serve(site, "/pages", table.format("Owner of 4"))
    assert replays.diverges(timeout=1000).divergence.is_lost
    serve(site, "/pages", table.format("Title of 4 pages"))
    replays.passes(timeout=4000)
