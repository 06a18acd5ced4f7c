"""A ref is bound to its record, and not to whatever a panel happens to show."""

import pytest

from tabwarden.flows.model import TargetRow
from tabwarden.flows.targets import describe, find
from tabwarden.page.element import Flag
from tabwarden.page.identity import identity_of, relocate
from tabwarden.page.inventory import Patch
from tabwarden.page.target_context import context_of
from tests.support.markup import page_from, patch_from

OPEN, DELETE = '<button id="it">Open</button>', '<button id="it">Delete</button>'
FIELDS, DISABLED = "<input/><input/>", "<p>Bob</p><button>Disable</button>"
LINE = '<div class="row"><label>{}</label><input data-is="{}"/><p>{}</p></div>'.format


def it(page):
    return next(
        element for element in page.walk() if "it" in (element.attrs.get("id"), element.attrs.get("data-is"))
    )


def survives(before, after, *, redrawn=False):
    """Whether a ref to #it still reaches #it. The elements are kept, or else all are `redrawn`."""
    page = page_from(before)
    identity, patch = identity_of(page, it(page)), patch_from(after)
    elements = patch.elements
    if redrawn:

        def moved(part):
            return part + 1000 if type(part) is int and part > 2 else part

        elements = [e._replace(id=moved(e.id), content=list(map(moved, e.content))) for e in elements]
    gone = page.elements.keys() - {element.id for element in elements}
    page.apply(Patch(frames=patch.frames, elements=elements, removed=list(gone)))
    return relocate(page, identity) == it(page)


def pair(own, other="<button>Zoom</button><p>Map</p><p>North</p>", box='div class="pane"'):
    return "".join(f"<{box}>{inner}</{box.split()[0]}>" for inner in (other, own))


PANELS = {
    "a search box and what it has found": pair(
        '<p><input id="it" type="search" aria-label="Find"/> @</p><button>Close</button>',
        "<p>Tabs</p><button>Close</button>",
        "div",
    ),
    "a pane": pair(f"{OPEN}<p>Layers</p><p>@</p>"),
    "a box like its neighbour": pair(f"{OPEN}<p>Layers</p><p>@</p>", box="div"),
    "panes that each close": pair(
        '<button id="it">Close</button><p>Layers</p><p>@</p>', "<button>Close</button><p>Map</p><p>North</p>"
    ),
    "three columns": "".join(
        f'<div class="column">{button}<p>Title</p><p>{text}</p></div>'
        for button, text in (("<button>A</button>", "a"), ("<button>B</button>", "b"), (OPEN, "@"))
    ),
    "sections of a sidebar": "".join(
        f"<section><p>Title</p><p>{text}</p>{button}</section>"
        for button, text in (("<button>A</button>", "a"), ("<button>B</button>", "b"), (OPEN, "@"))
    ),
    "a toolbar": '<div class="toolbar row"><span>@</span><button id="it">Save</button></div><a>Help</a>',
    "a utility class": '<div><div class="flex-row"><span>@</span><button id="it">Run</button></div></div>',
    "a row of a layout": '<div class="row"><span>@</span><button id="it">Run</button></div><a>Help</a>',
    "a form in a card": f'<div><div class="card"><p>@</p><input/><input/>{OPEN}</div></div>',
    "a line of a form": "".join(
        f'<div class="row"><input aria-label="{name}" id="{key}"/><p>{note}</p></div>'
        for name, key, note in (("Town", "a", "x"), ("Street", "it", "@"), ("Code", "b", "y"))
    ),
    "a labelled line": f"<form>{LINE('Town', 'it', '@')}{LINE('Code', '', 'y')}</form>",
    "a form in a dialog": '<dialog><p>@</p><input/><input/><button id="it">Save</button></dialog>',
    "a tip above Delete": pair(f'<p class="tip">@</p><p>Layer 1</p>{DELETE}', "<p/><p/><button/>"),
    "a line below Delete": pair(f"<p>Layer</p><p>Sky</p>{DELETE}<p>@</p>", "<p/><p/><button/>"),
    "a status in a question": f'<dialog><p>Delete Ann?</p><p role="status">@</p>{DELETE}</dialog>',
    "an article with a status": f'<div role="article"><p>Draft</p><p role="status">@</p>{OPEN}</div>',
    "a bare box with a status": f'<div><p role="status">@</p>{OPEN}</div>',
    "a log in a keyed pane": f'<div data-id="out"><p>Output</p><div role="log">@</div>{OPEN}</div>',
}  # fmt: skip
RECORDS = {
    "like rows": pair(f"<p>@</p>{OPEN}", "<p>Bob</p><button>Open</button>", "div"),
    "cards called panels": pair(f"<p>@</p>{OPEN}", "<p>Bob</p><button>Open</button>", 'div class="panel"'),
    "rows in two states": pair('<p>@</p><button id="it">Enable</button>', DISABLED, "div"),
    "a form for each": pair(f"<p>@</p>{FIELDS}{OPEN}", f"<p>B</p>{FIELDS}<button>Open</button>", "form"),
    "a line of a form": f"<form>{LINE('@', 'it', 'x')}{LINE('Code', '', 'y')}</form>",
    "records with the same label": f"<form>{LINE('Sum', 'it', '@')}{LINE('Sum', '', 'Bob')}</form>",
    "the last list item": f"<ul><li>@ {OPEN}</li></ul>",
    "the last card": f'<div><div class="card"><p>@</p><p class="status">Paid</p>{OPEN}</div></div>',
    "the last item beside a button": f'<div class="item"><p>@</p>{OPEN}</div><button>Add</button>',
    "a card among other things": f'<a>Back</a><div class="card"><p>@</p>{DELETE}</div>',
    "a question": '<dialog><p role="alert">Remove @?</p><button id="it">Go on</button></dialog>',
    "a question called a hint": f'<dialog><p>Sure?</p><p class="hint">@ will go</p>{DELETE}</dialog>',
    "a detail pane under its title": pair(f"<p>Details</p>{DELETE}<p>@</p>", "<p/><button/><p/>"),
    "a detail pane": pair(f"<p>Details</p><p>@</p>{DELETE}", "<p>All</p><p>Two</p><button>New</button>"),
    "a detail pane under its buttons": pair(f"{DELETE}<p>Details</p><p>@</p>"),
    "a form in a dialog": '<dialog><p>@</p><input/><input/><button id="it">OK</button></dialog>',
}  # fmt: skip
each_way = pytest.mark.parametrize("redrawn", [False, True], ids=["in place", "redrawn"])


@each_way
@pytest.mark.parametrize("html", PANELS.values(), ids=PANELS)
def test_what_a_panel_shows_makes_no_ref_stale(html, redrawn):
    assert survives(html.replace("@", "Drag to pan"), html.replace("@", "Scroll to zoom"), redrawn=redrawn)


@pytest.mark.safety
@each_way
@pytest.mark.parametrize("html", RECORDS.values(), ids=RECORDS)
def test_a_ref_does_not_reach_another_record(html, redrawn):
    ann, cy = html.replace("@", "Ann"), html.replace("@", "Cy")
    assert (survives(ann, ann, redrawn=redrawn), survives(ann, cy, redrawn=redrawn)) == (True, False)


def people(first, *others):
    rows = [
        f"<div><p>{first}</p>{DELETE}</div>",
        *(f"<div><p>{o}</p><button>Delete</button></div>" for o in others),
    ]
    return f"<div>{''.join(rows)}</div>"


@pytest.mark.safety
@each_way
def test_a_record_is_the_same_alone_and_in_company(redrawn):
    assert survives(people("Ann", "Bob"), people("Ann"), redrawn=redrawn)
    assert survives(people("Ann"), people("Ann", "Bob"), redrawn=redrawn)
    assert not survives(people("Ann", "Bob"), people("Bob"), redrawn=redrawn)
    assert not survives(people("Ann"), people("Bob", "Ann"), redrawn=redrawn)


@pytest.mark.parametrize(
    ("control", "before", "after", "is_same"),
    [
        ("a", "Inbox (3)", "Inbox (4)", True),
        ("a", 'Issues <span class="badge">3</span>', 'Issues <span class="badge">4</span>', True),
        ("a", "Order 3", "Order 4", False),
        ("a", "Delete (3)", "Delete (30)", False),
        ("button", "Send (3)", "Send (30)", False),
    ],
)
def test_a_count_in_a_links_name_is_no_change(control, before, after, is_same):
    assert survives(*(f'<{control} id="it">{name}</{control}>' for name in (before, after))) == is_same


def test_a_record_that_was_made_just_now_may_age():
    assert survives(people("Ann wrote now", "Bob"), people("Ann wrote 1 minute ago", "Bob"))


def test_an_editors_row_is_only_the_words_before_it():
    page = page_from(
        '<ul><li>Ann wrote<div role="code"><textarea id="it"/><p>x = 1</p></div><p>1</p></li></ul>'
    )
    page.elements[it(page).id] = it(page)._replace(flags=Flag.VISIBLE | Flag.INTERACTIVE | Flag.EDITABLE)
    assert context_of(page, it(page)).row == "Ann wrote"


def test_a_panel_is_neither_shown_nor_recorded_as_a_row():
    recorded, live = (page_from(PANELS["a pane"].replace("@", tip)) for tip in ("Drag", "Scroll"))
    assert context_of(recorded, it(recorded)).row == ""
    assert find(live, describe(recorded, it(recorded))) == [it(live)]


def test_a_stored_flow_that_took_a_panel_for_a_row_finds_it():
    page = page_from(PANELS["a pane"].replace("@", "Drag"))
    row = TargetRow(role="generic", cells=["Layers", "Drag"], key=["Layers"])
    assert find(page, describe(page, it(page)).model_copy(update={"row": row})) == [it(page)]


def test_a_replay_does_not_take_a_panel_for_a_record_that_it_lists():
    recorded = page_from(people("Ann", "Bob"))
    live = page_from(
        pair(f"<p>People</p><ul><li>Ann</li><li>Bob</li></ul>{DELETE}", "<p>a</p><ul/><button>Go</button>")
    )
    assert find(live, describe(recorded, it(recorded))) == []
