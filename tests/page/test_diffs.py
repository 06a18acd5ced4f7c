"""A diff says what a person would notice, however the page went about drawing it."""

import pytest

from tabwarden.page.diff import Comparison
from tabwarden.page.diff_text import mutation_count, mutations_of, tell
from tabwarden.page.inventory import ChangeLog, Patch
from tabwarden.page.routes import replaces_view
from tests.support.markup import page_from, patch_from

KEPT = "data-kept"


def compare(before, after, *, address=None, near=None, in_place=False):
    """Only the body, and what is marked as kept, stay the same elements. `in_place` keeps all that it can."""
    page, drawn = page_from(before), patch_from(after)
    log = ChangeLog(page)
    kept = {e.attrs[KEPT]: e.id for e in page.elements.values() if KEPT in e.attrs}
    ids = {
        e.id: kept.get(e.attrs.get(KEPT), e.id + 10**6 * (e.id > 2 and not in_place)) for e in drawn.elements
    }
    elements = [
        e._replace(id=ids[e.id], content=[ids.get(part, part) for part in e.content]) for e in drawn.elements
    ]
    frame = page.top.model_copy(update={"url": page.url + (address or "")})
    patch = Patch(frames=[frame], elements=elements, removed=[*page.elements.keys() - ids.values()])
    target = page.with_ancestors([kept[near]] if near else [])
    log.note(patch)
    page.apply(patch)
    return Comparison(log, {}, near=target)


def told(before, after, budget=3000, **options):
    diff = compare(before, after, **options).diff
    return tell(mutations_of(diff), mutation_count(diff), budget)


def gist(before, after, **options):
    changes = mutations_of(compare(before, after, **options).diff)
    return [
        f"{c.before} > {c.after}" if c.field == "text" else f"{c.field or c.kind} {c.name}" for c in changes
    ]


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return f"<div><table><tbody>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbody></table></div>"


def items(*rows):
    return f"<ul>{''.join(f'<li>{row}</li>' for row in rows)}</ul>"


def cards(*rows):
    parts = (row.split("|") for row in rows)
    return f"<div>{''.join(f'<div><h2>{name}</h2><p>{rest}</p></div>' for name, rest in parts)}</div>"


@pytest.mark.parametrize(
    ("draw", "before", "after", "expected"),
    [
        (table, "Oak|4,Elm|7,Ash|7", "Oak|5,Elm|7,Yew|7", ["4 > 5", "removed Ash 7", "added Yew 7"]),
        (cards, "Oak|4,Elm|7,Ash|7", "Oak|5,Elm|7,Yew|7", ["4 > 5", "removed Ash 7", "added Yew 7"]),
        (table, "Oak|4", "Oak|5", ["4 > 5"]),
        (table, "Lot 7|open", "Lot 8|open", ["removed Lot 7 open", "added Lot 8 open"]),
        (table, "#41|open,#42|open", "#41|open,#42|paid", ["open > paid"]),
        (table, "1|open,2|paid,3|open", "1|paid,2|paid,3|open", ["open > paid"]),
        (table, "1|Oak,2|Elm,3|Ash", "1|Oak,2|Ash", ["3 > 2", "removed 2 Elm"]),
        (table, "May|Tea|3,May|Jam|4", "May|Tea|3,May|Ham|4", ["removed May Jam 4", "added May Ham 4"]),
        (table, "May|Tea|3,May|Jam|4", "May|Tea|6,May|Jam|8", ["3 > 6", "4 > 8"]),
        (items, "Bay 1: 5,Bay 2: 5", "Bay 1: 5,Bay 2: 6", ["Bay 2: 5 > Bay 2: 6"]),
        (items, "3 × Figs,1 × Nuts", "4 × Figs,1 × Nuts", ["3 × Figs > 4 × Figs"]),
        (items, "Figs <b>3</b>,Nuts <b>1</b>", "Figs <b>4</b>,Nuts <b>1</b>", ["Figs 3 > Figs 4"]),
        (items, "Lot 1,Lot 2", "Lot 1,Lot 3", ["removed Lot 2", "added Lot 3"]),
        (table, "Oak|4,Elm|7", "Elm|7,Oak|4", ["order Elm 7 Oak 4"]),
        (table, "Oak|4,Elm|7", "Oak|4,Elm|7", []),
    ],
)
def test_a_redraw_is_told_by_what_differs(draw, before, after, expected):
    assert gist(draw(*before.split(",")), draw(*after.split(","))) == expected


def test_a_value_comes_with_its_row_and_column():
    head = "<tr><th>Tree</th><th>Age</th></tr>"
    before, after = (table("Oak|40", f"Elm|{age}").replace("<tbody>", f"<tbody>{head}") for age in (7, 8))
    [line] = told(before, after).lines
    assert line.startswith('~ cell "7" -> "8"') and line.endswith('in row "Elm · 8" column "Age"')


def test_a_record_is_followed_by_its_key_through_a_new_name():
    before, after = (
        f"<ul><li data-id='7'>{name}</li><li data-id='8'>Elm</li></ul>" for name in ("Oak", "Yew")
    )
    assert gist(before, after) == ["Oak > Yew"]


def test_records_that_move_through_rows_which_stay():
    comparison = compare(table("Oak|4", "Elm|7", "Ash|9"), table("Elm|7", "Ash|9"), in_place=True)
    assert [(change.kind, change.name) for change in mutations_of(comparison.diff)] == [("removed", "Oak 4")]
    assert {comparison.page.elements[part].own_text for part in comparison.shifted} >= {"Elm", "Ash"}


def test_one_value_among_many_rows():
    rows = [f"Tree {number}|{number % 7}" for number in range(2000)]
    assert gist(table(*rows), table(*rows[:1500], "Tree 1500|felled", *rows[1501:])) == ["2 > felled"]


def test_another_field_in_the_same_place_is_a_new_control():
    before, after = (f"<form><p>Step</p><input name='{name}' aria-label='{name}'/></form>" for name in "ab")
    assert gist(before, after) == ["removed a", "added b"]


@pytest.mark.parametrize(
    "hidden",
    [
        "<dialog hidden=''>Lost</dialog>",
        "<div><p hidden=''>Lost</p></div>",
        "<input hidden='' value='Lost'/>",
    ],
)
def test_what_is_hidden_is_no_news(hidden):
    diff = compare("", hidden).diff
    assert (diff.mutated, diff.counts) == (False, {"hidden": 1})


def test_a_dialog_leads_with_its_question_and_answers():
    boxes = "".join(f"<input type='checkbox' aria-label='Tree {n}'/>" for n in range(30))
    dialog = (
        f"<div><div><dialog aria-label='Fell'><p>Sure?</p>{boxes}<button>Yes</button></dialog></div></div>"
    )
    first, second = told("<p data-kept='n'>1</p>", f"<p data-kept='n'>2</p>{dialog}").lines
    assert first.startswith('+ dialog "Fell"') and "Sure?" in first and 'button "Yes"' in first
    assert "(7 more controls: find " in first and second.startswith("~ paragraph")
    [line] = told("", dialog, budget=300).lines
    assert len(line) < 300 and 'button "Yes"' in line and "more controls" in line


def test_a_message_inside_something_new_is_told_by_itself():
    after = f"<div><p>{'Terms. ' * 100}</p><p role='alert'>Card declined</p></div>"
    first, second = told("", after).lines
    assert first.startswith('+ alert "Card declined"') and "(514 more characters: read e" in second


@pytest.mark.parametrize("role", ["complementary", "generic"])
def test_what_is_near_the_action_comes_before_a_busy_sidebar(role):
    def draw(turn, node):
        tips = "".join(f"<p data-kept='{n}'>Tip {n + turn}</p>" for n in range(40))
        return f"<div role='{role}' data-kept='side'>{tips}</div><div data-kept='canvas'>{node}</div>"

    for near in ("canvas", None):
        assert (
            told(draw(0, ""), draw(100, "<p>Pump</p>"), near=near).lines[0].startswith('+ paragraph "Pump"')
        )


def test_attributes_give_way_to_what_shows():
    before, after = (f"<p data-kept='p' data-turn='{n}'>Turn {n}</p>" for n in (1, 2))
    telling = told(before, after)
    assert (len(telling.lines), telling.untold, telling.is_whole) == (1, 1, True)
    assert "@data-turn" in told(before, after.replace("Turn 2", "Turn 1")).lines[0]


NAV = "<nav data-kept='nav'><a data-kept='a'>Trees</a></nav>"
TREES = f"<h1>Trees</h1><input aria-label='Filter'/>{items('Oak', 'Elm')}"


@pytest.mark.parametrize(
    ("after", "address", "expected"),
    [
        ("<h1>Settings</h1><button>Save</button>", "#/settings", True),
        ("<h1>Settings</h1><button>Save</button>", "?view=settings", True),
        ("<h1>Settings</h1><button>Save</button>", "", False),
        ("<p>Nothing to set</p>", "settings", True),
        (f"<h1>Shrubs</h1><input aria-label='Filter'/>{items('Box', 'Holly')}", "#shrubs", True),
        (TREES, "#oak", False),
        (TREES.replace("<li>Elm</li>", ""), "#/old", False),
        (TREES.replace("<li>Elm</li>", "").replace("Trees", "Old trees"), "#/old", False),
        (TREES.replace(items("Oak", "Elm"), "<p>No match</p>"), "?q=fig", False),
        (TREES.replace(items("Oak", "Elm"), items("Ash", "Yew")), "page/2", False),
        (f"{TREES}<dialog><h2>Plant</h2><button>Go</button></dialog>", "#new", False),
    ],
)
def test_only_a_route_that_replaces_the_view_is_a_new_page(after, address, expected):
    before, after = (f"{NAV}<div data-kept='view'>{view}</div>" for view in (TREES, after))
    assert replaces_view(compare(before, after, address=address)) == expected


def test_long_texts_are_shown_where_they_differ():
    start = "word " * 300
    text = str(told(f"<p>{start}then Oak</p>", f"<p>{start}then Elm</p>"))
    assert "then Oak" in text and "then Elm" in text
