"""What only looks like a table gives its controls their meaning too, on a card and in a replay."""

import json

import pytest

from tests.support.matrices import BY_LOOK, BY_MARKUP, MEANT, STYLE, SWAPPED, Matrix
from tests.support.replays import posts

pytestmark = pytest.mark.safety

SCRIPT = """<script>
  hits = [];
  addEventListener("click", ({ target }) => hits.push(target.dataset.is));
  // As a framework does, it keeps the elements and changes what they say.
  function morph(live, wanted) {
    if (live.nodeType === Node.TEXT_NODE) live.data = wanted.data;
    else if (wanted.dataset.is) live.dataset.is = wanted.dataset.is;
    if (wanted.ariaLabel) live.ariaLabel = wanted.ariaLabel;
    live.childNodes.forEach((child, at) => morph(child, wanted.childNodes[at]));
  }
  redraw = (innerHTML) => morph(box, Object.assign(document.createElement("div"), { innerHTML }));
</script>"""


def page_of(html):
    return f"{STYLE}<div id=box>{html}</div>{SCRIPT}"


def test_an_approval_follows_its_record_through_a_swap(visit, agent, operator, site):
    visit(page_of(""))
    operator.set_mode("ask")
    for number, (name, draw) in enumerate(BY_LOOK.items()):
        site.evaluate(f"box.innerHTML = {json.dumps(draw(Matrix()))}; hits = []")
        ticket = agent.ask("act", action="click", ref=agent.ref(MEANT), verify=False)
        card = operator.card()
        assert all(word in card["summary"] for word in MEANT.split()), name
        assert not any(word in card["summary"] for word in ("Sales", "Ann", "Read")), name
        site.evaluate(f"redraw({json.dumps(draw(SWAPPED[number % 3]))})")
        operator.approve(card["id"])
        assert agent.wait(ticket).status == "done", name
        assert site.evaluate("hits") == [MEANT], name


def test_halves_and_flat_grids_read_as_one_table(visit, agent, site):
    visit(page_of(""))
    for name in (
        "a_flat_grid_with_spans",
        "two_tables_side_by_side",
        "halves_on_the_same_line",
        "halves_by_index",
    ):
        site.evaluate(f"box.innerHTML = {json.dumps((BY_LOOK | BY_MARKUP)[name](Matrix()))}")
        assert agent.call("read").value.splitlines()[-1] == "| Ops | Bob | [ ] | [ ] |", name


def test_headers_that_swap_by_style_alone_take_their_meaning_along(visit, agent, operator, site):
    visit(page_of(BY_LOOK["flex_rows_in_groups"](Matrix())))
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref=agent.ref(MEANT))
    site.evaluate(
        "document.styleSheets[0].insertRule('#box > :first-child .line > :nth-child(2) { order: 1 }')"
    )
    operator.approve(operator.card()["id"])
    assert (agent.wait(ticket).reason, site.evaluate("hits")) == ("changed", [])


def test_a_click_whose_column_changes_as_it_lands_is_made_again_in_the_right_one(visit, agent, site):
    swap = f"redraw({json.dumps(BY_MARKUP['rowspan'](SWAPPED[2]))})"
    visit(
        page_of(BY_MARKUP["rowspan"](Matrix()))
        + f"<script>addEventListener('pointerdown', () => {swap}, true)</script>"
    )
    agent.act("click", agent.ref(MEANT), verify=False)
    assert site.evaluate("hits") == [MEANT]


def test_neighbours_that_share_no_record_are_no_context(visit, agent):
    def cards(*names):
        return "".join(f"<div><div>{name}</div><div>$5</div><button>Buy</button></div>" for name in names)

    menu = "<div><div class=h><a href=#a>Home</a></div><div class=h><a href=#b>Mail</a></div></div>"
    rows = "".join(
        f"<div class=line><div>{name}</div><button>Buy</button></div>" for name in ("Fir", "Yew", "Box")
    )
    visit(
        page_of(f'<div class=grid style="--n: 2">{cards("Oak", "Elm", "Ash", "Lime")}</div>')
        + f"<div class=panes><div>{cards('Pine', 'Teak')}</div><div>{cards('Plum', 'Pear')}</div></div>"
        + f"<div class=panes>{menu}<div>{rows}</div></div>"
    )
    hits = agent.find(role="button").hits
    woods = ["Oak", "Elm", "Ash", "Lime", "Pine", "Teak", "Plum", "Pear"]
    assert [hit.row for hit in hits] == [*(f"{wood} · $5" for wood in woods), "Fir", "Yew", "Box"]
    assert not any(hit.column or hit.group for hit in hits)


def test_a_floating_menu_shares_no_row_with_the_panels_around_it(visit, agent):
    def placed(left, top, height, html):
        return f'<div style="position: absolute; inset: {top}px auto auto {left}px; height: {height}px">{html}</div>'

    visit(
        '<div style="width: 200px; height: 300px"><h2>Trip</h2><input></div>'
        + placed(220, 8, 300, "<p>Time left</p><p>9 s</p>")
        + placed(20, 100, 30, "<button>Oslo</button>")
        + placed(20, 200, 30, "<a href=#help>Help</a>")
    )
    [hit] = agent.find(role="button").hits
    assert (hit.row, hit.column) == (None, None)


def test_a_replay_follows_a_flat_grid(replays, site):
    def serve(matrix):
        saving = (
            "<script>onclick = ({ target }) => fetch(`/${target.dataset.is}`, { method: 'POST' })</script>"
        )
        return site.page(page_of(BY_LOOK["a_flat_grid_with_spans"](matrix)) + saving, "/rights")

    with replays.recording() as agent:
        agent.browse(serve(Matrix()))
        agent.act("click", agent.ref(MEANT))
    recorded = posts(site)
    serve(Matrix(("Ops", "Sales"), ("Bob", "Ann"), ("Write", "Read")))
    replays.passes()
    assert posts(site) == recorded == ["/Ops%20Bob%20Write"]


def test_a_bar_of_buttons_heads_no_column_of_a_box_that_aligns_by_chance(visit, agent):
    def line(name, *cells):
        boxes = (f"<div style='flex: none; width: {width}px'>{inside}</div>" for width, inside in cells)
        return f"<div class={name} style='display: flex; height: 30px'>{''.join(boxes)}</div>"

    bar = line("header", (60, "Shed"), (100, "Tools"), (200, "Follow"), (200, "Share"))
    for gap, width, column in [(0, 200, None), (150, 300, None), (0, 100, "Tools")]:
        task = line("task", (60, "Ann"), (width, "<input type=checkbox>"))
        visit(f"{bar}<div style='margin-top: {gap}px'>{task}</div>")
        assert agent.find(role="checkbox").hits[0].column == column
