"""An action reaches the element that the agent meant, or nothing."""

import pytest

ORDERS = """<table><tbody id=rows></tbody></table><script>
  window.hits = [];
  const row = (n) => `<tr><td>Order ${n}<td><button onclick="hits.push(this.closest('tr').cells[0].textContent)">Delete</button>`;
  window.draw = (...numbers) => { rows.innerHTML = numbers.map(row).join('') };
  window.prepend = (n) => rows.insertAdjacentHTML('afterbegin', row(n));
  window.relabel = (...numbers) => numbers.forEach((n, i) => { rows.rows[i].cells[0].textContent = `Order ${n}` });
  draw(1, 5);
</script>"""
COUNTED = "onclick='window.clicks = (window.clicks || 0) + 1'"


def test_a_selector_with_two_matches_lists_both_with_their_rows(visit, agent, site):
    visit(ORDERS)
    reply = agent.act("click", selector="button")
    assert (reply.status, reply.reason) == ("refused", "ambiguous")
    assert [hit.row for hit in reply.hits] == ["Order 1", "Order 5"]
    assert all(f"{hit.ref} button" in reply.text for hit in reply.hits)
    assert site.evaluate("hits") == []


@pytest.mark.parametrize("replacement", ["draw(2, 5)", "relabel(2, 5)"])
def test_a_ref_is_stale_once_its_row_is_another_order(visit, agent, site, replacement):
    visit(ORDERS)
    ref = agent.ref("delete Order 1")
    site.evaluate(replacement)
    reply = agent.act("click", ref)
    assert (reply.status, reply.reason) == ("refused", "stale")
    assert site.evaluate("hits") == []
    fresh = next(hit for hit in reply.hits if hit.row == "Order 2")
    agent.act("click", fresh.ref)
    assert site.evaluate("hits") == ["Order 2"]


def test_a_lone_div_row_is_bound_too(visit, agent, site):
    visit(f"<div id=box><div><span>Order 1</span> <button {COUNTED}>Delete</button></div></div>")
    ref = agent.ref("delete")
    site.evaluate("box.innerHTML = box.innerHTML.replace('Order 1', 'Order 2')")
    assert agent.act("click", ref).reason == "stale"


@pytest.mark.parametrize("change", ["draw(1, 5)", "prepend(0)", "draw(5, 0, 1)", "relabel(5, 1)"])
def test_a_ref_follows_its_own_row(visit, agent, site, change):
    visit(ORDERS)
    ref = agent.ref("delete Order 1")
    site.evaluate(change)
    assert agent.act("click", ref).status == "done"
    assert site.evaluate("hits") == ["Order 1"]


def test_a_removed_rows_identical_twin_is_not_its_stand_in(visit, agent):
    visit("<ul>" + "<li>Milk <button onclick='this.parentNode.remove()'>Delete</button>" * 2 + "</ul>")
    ref = agent.ref("delete")
    assert agent.act("click", ref).effect == "confirmed"
    assert agent.act("click", ref).reason == "stale"


def test_a_change_that_the_agent_made_and_was_told_of_keeps_its_ref(visit, agent, site):
    visit("<button onclick='this.textContent = `Liked ${++n}`'>Like</button><script>n = 0</script>")
    ref = agent.ref("like")
    assert [agent.act("click", ref).effect for _ in range(3)] == ["confirmed"] * 3
    assert site.evaluate("n") == 3


def test_in_a_list_drawn_by_position_a_repeated_delete_spares_the_next_row(visit, agent, site):
    visit(ORDERS)
    site.evaluate("rows.onclick = () => { relabel(5); rows.rows[1].remove() }; 0")
    first = agent.find("delete").hits[0].ref
    agent.act("click", first)
    assert agent.act("click", first).reason == "stale"
    assert site.evaluate("hits") == ["Order 1"]


def test_refs_are_never_reused_across_pages(visit, agent):
    visit(ORDERS)
    before = {hit.ref for hit in agent.find(limit=100).hits}
    old = agent.ref("delete")
    visit(ORDERS)
    assert before.isdisjoint(hit.ref for hit in agent.find(limit=100).hits)
    assert agent.act("click", old).reason == "stale"
    assert agent.act("click", "e99999999").reason == "not_found"


@pytest.mark.parametrize(
    ("html", "action", "reason", "named"),
    [
        (f"<button id=t {COUNTED}>Go</button><div style='position: fixed; inset: 0'>Cookies?</div>", "click", "covered", "Cookies?"),
        (f"<button id=t {COUNTED} style='margin-top: 3000px'>Go</button><div id=veil style='position: fixed; inset: 0'>", "click", "covered", "veil"),
        (f"<button id=t {COUNTED}>Go</button><dialog id=d aria-label=Terms></dialog><script>d.showModal()</script>", "click", "covered", "Terms"),
        ("<input id=t><div style='position: fixed; inset: 0'>Cookies?</div>", "type", "covered", "Cookies?"),
        (f"<button id=t disabled {COUNTED}>Go</button>", "click", "disabled", "disabled"),
        (f"<fieldset disabled><button><b id=t {COUNTED}>Go</b></button></fieldset>", "click", "disabled", "disabled"),
        (f"<div id=t role=button aria-disabled=true {COUNTED}>Go</div>", "click", "disabled", "disabled"),
        ("<input id=t readonly>", "type", "disabled", "read-only"),
        ("<input id=t disabled>", "type", "disabled", "disabled"),
        (f"<button id=t hidden {COUNTED}>Go</button>", "click", "hidden", "hidden"),
        ("<p id=t>Prose</p>", "type", "invalid", "takes no typed text"),
    ],
)  # fmt: skip
def test_what_cannot_be_used_is_refused_without_asking(
    visit, agent, operator, site, html, action, reason, named
):
    visit(html)
    operator.set_mode("ask")
    reply = agent.act(action, "#t", wait=0, **({"text": "x"} if action == "type" else {}))
    assert (reply.status, reply.reason) == ("refused", reason), reply.text
    assert named in reply.text
    assert site.evaluate("[window.clicks ?? 0, t.value ?? '', scrollY]") == [0, "", 0]


@pytest.mark.parametrize(
    "html",
    [
        "<div style='height: 4000px'></div>@",
        "<style>html { scroll-behavior: smooth }</style><div style='height: 4000px'></div>@",
        "<div style='height: 100px; overflow: auto'><div style='height: 900px'></div>@</div>",
        "<div style='width: 200px; overflow: auto'><div style='padding-left: 2000px'>@</div></div>",
        """<header style='position: fixed; top: 0; left: 0; right: 0; height: 120px; background: red'></header>
           <div style='height: 1000px'></div>@<div style='height: 3000px'></div><script>scrollTo(0, 980)</script>""",
        """<header style='position: fixed; top: 0; left: 0; right: 0; height: 70vh; background: red'></header>
           <div style='height: 2000px'></div>@<div style='height: 3000px'></div>""",
        "<style>li button { display: none } li:hover button { display: inline }</style><ul><li>Milk @</ul>",
    ],
)
def test_a_target_out_of_sight_is_brought_clear_and_hit(visit, agent, site, html):
    visit(html.replace("@", "<button onclick='window.trusted = event.isTrusted'>Go</button>"))
    assert agent.act("click", "button").status == "done"
    assert site.evaluate("window.trusted") is True


def test_clicking_a_card_avoids_the_button_in_its_middle(visit, agent, site):
    visit("""<div id=card onclick="window.hit = event.target.id" style="display: grid; place-items: center; height: 90px">
      <button id=danger>Delete</button></div>""")
    agent.act("click", "#card")
    assert site.evaluate("hit") == "card"


def test_a_checkbox_hidden_behind_its_label_is_reached_through_it(visit, agent, site):
    visit("<label><input id=box type=checkbox hidden> Remember me</label>")
    assert agent.act("click", "#box").effect == "confirmed"
    assert site.evaluate("box.checked") is True


def test_a_closed_tab_is_refused_and_another_can_be_bound(visit, bridge, agent, site):
    first = visit("<h1>First</h1>").tab_id
    second = agent.browse(site.page("<h1>Second</h1>"), newTab=True).tab_id
    bridge.as_operator("tabs", action="close", tabId=second)
    reply = agent.call("read")
    assert reply.reason == "no_tab" and "bind" in reply.text
    assert agent.call("tabs", action="bind", tabId=first).status == "done"
    assert "First" in agent.call("read").text


def test_a_div_with_only_a_listener_is_a_control_and_a_delegating_container_is_not(visit, agent, site):
    page = visit("""<div id=app><div id=save>Save</div><p>Prose</p><button>Other</button></div>
      <script>for (const element of [app, save]) element.addEventListener('click', () => {})</script>""")
    assert 'clickable "Save"' in page.text
    site.evaluate(
        "app.insertAdjacentHTML('beforeend', '<span id=late>Later</span>'); late.addEventListener('click', () => {})"
    )
    assert [hit.name for hit in agent.find(interactive=True).hits] == ["Save", "Other", "Later"]


def test_a_dropdowns_option_is_chosen_not_clicked(visit, agent):
    visit("<select><option>Mars<option>Venus</select>")
    reply = agent.act("click", agent.ref("venus", role="option"))
    assert reply.reason == "invalid" and 'action "form"' in reply.text


def test_a_ref_survives_a_page_that_redraws_on_a_timer(visit, agent, site):
    visit(ORDERS.replace("onclick=", "onpointerdown="))
    ref = agent.ref("delete Order 5")
    site.evaluate("setInterval(() => draw(1, 5), 700)")
    assert [agent.act("click", ref, verify=False).status for _ in range(12)] == ["done"] * 12
    assert site.evaluate("hits") == ["Order 5"] * 12
