from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Patch
from tabwarden.page.search import Filters, near_matches, search
from tabwarden.page.search_index import prepare_index
from tests.support.markup import page_from

PLANETS = [
    "Mercury",
    "Venus Express",
    "Venus",
    "Earth",
    "Mars",
    "Jupiter",
    "Saturn",
    "Uranus",
    "Moon 10",
    "Moon 1",
]
TABLE = "<table>{}</table>".format(
    "".join(
        f'<tr><td><input type="checkbox" id="c{n}"/></td><td>{name}</td>'
        f'<td><button>Edit</button><button id="d{n}">Delete</button></td></tr>'
        for n, name in enumerate(PLANETS)
    )
)


def ids(html, query=None, **filters):
    found = search(page_from(html), Filters(query=query, **filters))
    return [element.attrs.get("id", element.tag) for element in found]


@pytest.mark.parametrize(
    ("query", "html"),
    [
        ("save", '<button>Save draft</button><p>Save</p><button id="it">Save</button>'),
        ("Ok", '<button>ok</button><button id="it">Ok</button>'),
        ('"Save"', '<button>Save draft</button><button id="it">Save</button>'),
        ("draft save", '<button>Save the old draft again</button><button id="it">Save draft</button>'),
        ("CREME brulee", '<a>Cream</a><a id="it">Crème Brûlée</a>'),
        ("strasse", '<a id="it">Straße</a>'),
        ("设置", '<a>帮助</a><a id="it">打开设置页面</a>'),
        ("log out", '<a>Log out of all</a><a id="it">Log\u00a0out</a>'),
        ("art", '<a>Start</a><a>Article</a><a id="it">Modern art</a>'),
        ("save", '<button hidden="">Save</button><button id="it">Save all</button>'),
        ("save button", '<a>Save</a><p>Press the save button</p><button id="it">Save</button>'),
        ("the sign in button", '<button>Sign up</button><button id="it">Sign in</button>'),
        ("plan a button", '<button>Plan B</button><button id="it">Plan A</button>'),
        ("text box", '<input aria-label="Name"/><h1 id="it">Text box</h1>'),
        ("search box", '<button>Search</button><input aria-label="Name"/><input id="it" type="search"/>'),
        ("search box", '<a>Search</a><input id="it" aria-label="Search the docs"/>'),
        ("country dropdown", '<h1>Country</h1><select id="it" aria-label="Country"/>'),
        ("email field", '<div><span>Name</span><input/></div><div><span>Email</span><input id="it"/></div>'),
        ("terms link", '<p>Read the terms. <span id="it" onclick="">terms</span></p>'),
        (
            "delete icon",
            '<button><i class="fa fa-pen"/></button><button id="it"><i class="fa-trash"/></button>',
        ),
        ("pay rent", '<li><input type="checkbox"/><span id="it">Pay rent</span></li>'),
        ("close in dialog", '<dialog><div onclick=""><button id="it">Close</button></div></dialog>'),
        (
            "+ soup",
            '<b>+</b><span class="card"><p>Soup</p><div class="item"><b id="it">+</b></div></span>',
        ),
        ("close", '<button id="it">×</button>'),
        ("red circle", '<svg><circle fill="blue"/><circle id="it" fill="red"/></svg>'),
        ("close button in dialog", '<button>Close</button><dialog><button id="it">Close</button></dialog>'),
        ("home link in navigation", '<a>Home</a><nav><a id="it">Home</a></nav>'),
        ("venus", '<div><p id="it"><b>Ve</b>nus rises</p></div>'),
        ("total 42", '<div><p id="it">Total: <b>42</b></p><p>Tax</p></div>'),
    ],
)
def test_the_best_match_comes_first(query, html):
    assert ids(html, query)[0] == "it"


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("delete button in the row for Venus", "d2"),
        ("Venus delete", "d2"),
        ("delete next to Venus Express", "d1"),
        ("delete Moon 1", "d9"),
        ("checkbox for Mars", "c4"),
        ("Venus checkbox", "c2"),
    ],
)
def test_a_row_tells_like_controls_apart(query, best):
    assert ids(TABLE, query)[0] == best


def test_filters_can_tell_the_kind_and_the_query_the_row():
    assert ids(TABLE, "Saturn", role="button") == ["button", "d6"]


def test_a_control_in_the_row_outranks_the_row_and_prose_about_it():
    rows = "".join(
        f'<div class="item" onclick=""><p>{name}</p><button id="{name}">Archive</button></div>'
        for name in ("Ada", "Bo")
    )
    assert ids(f"<p>Archive the mail from Bo.</p>{rows}", "archive Bo")[0] == "Bo"


def test_ties_keep_document_order_and_a_button_hides_its_own_span():
    assert ids('<button id="a"><span>Go</span></button><button id="b">Go</button>', "go") == ["a", "b"]


def test_nameless_checkboxes_are_told_apart_and_a_div_is_a_control():
    page = page_from(f'{TABLE}<div onclick="">Launch</div>')
    hits = [hit_for(page, element) for element in search(page, Filters(role="checkbox"))]
    assert [hit.label for hit in hits] == [hit.row for hit in hits] == PLANETS
    [launch] = search(page, Filters(query="launch button", interactive=True))
    assert line_for(hit_for(page, launch)).endswith('clickable "Launch"')


def test_blank_squares_are_known_by_their_numbers():
    assert ids('<span id="square-3"/><span id="square-4"/>', "square 4") == ["square-4"]


def test_a_password_cannot_be_searched_for():
    assert ids('<input type="password" value="hunter2"/>', "hunter2") == []


@pytest.mark.parametrize("query", ["Sbumit", "submit ordre button", "submit invoice"])
def test_a_miss_offers_near_matches(query):
    page = page_from('<button>Cancel</button><button>Submit order</button><a hidden="">Submit</a>')
    assert search(page, Filters(query=query)) == []
    assert [element.name for element in near_matches(page, query, ())] == ["Submit order"]


def test_near_matches_leave_out_what_may_not_be_seen():
    assert near_matches(page_from("<button>Submit</button>"), "Sbumit", {3}) == []


def test_a_change_beside_a_nameless_field_changes_how_it_is_found():
    page = page_from("<span>Town</span><input/>")
    assert search(page, Filters(query="town field"))
    page.apply(Patch(frames=[page.top], elements=[page.elements[3]._replace(content=["City"])]))
    assert [element.tag for element in search(page, Filters(query="city field"))] == ["input"]
    assert search(page, Filters(query="town field")) == []


@given(
    st.text(max_size=12)
    | st.lists(st.sampled_from(["the", "row", "in", "'", ":", "Venus", "\u0301"])).map(" ".join)
)
def test_any_query_gets_each_element_at_most_once(query):
    page = page_from(TABLE)
    found = [element.id for element in search(page, Filters(query=query))]
    assert len(found) == len(set(found))
    assert len(near_matches(page, query, ())) <= 5


@given(st.lists(st.integers(0, 1499), min_size=1, max_size=6, unique=True), st.integers(0, 4))
@settings(max_examples=10)
def test_an_index_that_is_interrupted_and_patched_finds_what_a_fresh_one_does(places, slices):
    page = page_from("".join(f"<a>old {n}</a>" for n in range(1500)))
    list(islice(prepare_index(page), slices))
    body = page.elements[2]
    links = page.children(body)
    *renamed, removed = [links[n] for n in places]
    changes = [link._replace(name="new", content=["new"]) for link in renamed]
    changes.append(body._replace(content=[part for part in body.content if part != removed.id]))
    page.apply(Patch(frames=list(page.frames.values()), elements=changes, removed=[removed.id]))

    assert {link.id for link in search(page, Filters(query="new"))} == {link.id for link in renamed}
    assert len(search(page, Filters(query="old"))) == 1500 - len(places)
