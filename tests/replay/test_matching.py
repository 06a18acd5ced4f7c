"""What counts as the same target, the same words and the same address."""

import pytest

from tabwarden.flows.similarity import same_address, says
from tabwarden.flows.targets import describe, find
from tests.support.markup import page_from


def table(*rows):
    """A star marks the row that is meant."""

    def row(text):
        cells = "".join(f"<td>{cell}</td>" for cell in text.strip("*").split("|"))
        meant = ' meant=""' * text.startswith("*")
        return f"<tr>{cells}<td><button{meant}>Delete</button></td></tr>"

    return f"<table>{''.join(map(row, rows))}</table>"


def sections(*names):
    def section(name):
        meant = ' meant=""' * name.startswith("*")
        return f'<div role="region" aria-label="{name.strip("*")}"><button{meant}>Save</button></div>'

    return "".join(map(section, names))


@pytest.mark.parametrize(
    ("recorded", "live"),
    [
        (table("Ann", "*Bob"), table("*Bob", "Cy", "Ann")),
        (table("#1041|Ann", "*#1042|Bob"), table("*#7730|Bob", "#7731|Ann")),
        (table("1|Ann", "*2|Bob"), table("*1|Bob", "2|Ann")),
        (table("1|Ann", "*2|Bob", "3|Cy"), table("1|Ann", "2|Cy", "*3|Bob")),
        (table("#1041|Ann|Paid", "*#1042|Bob|Open"), table("#1041|Ann|Open", "*#1042|Bob|Sent")),
        (table("*Bob|Dec. 5, 2026, 9:41 a.m.|7f3a9c1e"), table("*Bob|Jan. 12, 2027, 1:02 p.m.|b41d07aa")),
        (table("*Bob|Paris", "Bob|Rome", "Ann|Paris"), table("Ann|Paris", "Bob|Rome", "*Bob|Paris")),
        (table("Same", "*Same"), table("Same", "*Same")),
        (sections("Billing", "*Shipping"), sections("*Shipping", "Billing")),
        ('<a meant="" href="/cart">Cart (2)</a>', '<a meant="" href="/cart">Cart (5)</a>'),
        ('<button meant="">Next</button>', '<button hidden="">Next</button><button meant="">Next</button>'),
        ('<input meant="" class="edit" value="a"/>', '<input meant="" class="edit" value="b"/>'),
        # None of these has it any more.
        (table("Order 1", "*Order 2"), table("Order 1")),
        (table("*Order 2"), table("Order 3")),
        (table("*Open|Order 2"), table("Open|Order 3")),
        (table("1|Ann", "*2|Bob"), table("1|Ann", "2|Cy")),
        (table("#1041|Ann", "*#1042|Bob"), table("#1041|Ann", "#1050|Bob")),
        (table("*Ann|Smith", "Bob|Jones"), table("Ann|Miller", "Bob|Jones")),
        (table("*Bob|Open", "Ann|Open"), table("Ann|Open")),
        (table("10:30|Free", "*11:00|Free"), table("10:30|Free")),
        (table("Same", "*Same"), table("Same")),
        (sections("Billing", "*Shipping"), sections("Billing")),
        (sections("*Shipping"), sections("Billing")),
        ('<button meant="">Delete order 1</button>', "<button>Delete order 2</button>"),
        ('<button>10:30</button><button meant="">11:00</button>', "<button>10:30</button>"),
    ],
)
def test_a_target_is_found_again_or_not_at_all(recorded, live):
    before, after = page_from(recorded), page_from(live)
    [element] = [element for element in before.walk() if "meant" in element.attrs]
    assert find(after, describe(before, element)) == [e for e in after.walk() if "meant" in e.attrs]


def test_a_new_twin_makes_a_target_ambiguous_whatever_its_id():
    before = page_from('<button id="save">Save</button>')
    [button] = [element for element in before.walk() if element.role == "button"]
    after = page_from('<button id="save">Save</button><button>Save</button>')
    assert len(find(after, describe(before, button))) == 2


@pytest.mark.parametrize(
    ("expected", "found", "is_same"),
    [
        ("Order 17 saved at 10:41:07", "Order 2093 saved at 9:02:55 PM", True),
        ("Sent on Friday, December 25, 2026", "Sent on Monday, January 4, 2027", True),
        ("Your code is xkqzpd", "Your code is bameri", True),
        ("Key 9fA3kQ at http://localhost:8000/a", "Key Zt77pw at https://example.org/a", True),
        ("1 item was added", "3 items were added", True),
        ("Ann Bob Cy", "Cy Ann Bob", True),
        ("Your payment has been accepted", "Your payment has been reversed", False),
        ("Subscribed", "Unsubscribed", False),
        ("Switched to english", "Switched to spanish", False),
        ("Charged €84.00", "Charged €840.00", False),
        ("已保存", "保存失败", False),
    ],
)
def test_words_are_the_same_apart_from_what_varies(expected, found, is_same):
    assert says(found, expected) == is_same


@pytest.mark.parametrize(
    ("expected", "found", "is_same"),
    [
        ("http://a.test/orders/17/?t=9f3c2ab1", "https://b.test:8443/orders/204?t=77aa01fe", True),
        (
            "http://a.test/d/0b9e6c1e-5f0a-4c55-9d57-0c2d1f6a7b11",
            "http://a.test/d/abcdefab-1111-4c55-9d57-aaaaaaaaaaaa",
            True,
        ),
        ("http://a.test/s/7f3a9c1e", "http://a.test/s/48213907", True),
        ("http://a.test/orders/17", "http://a.test/orders/new", False),
        ("http://a.test/done", "http://a.test/done?error=1", False),
        ("http://a.test/r?status=paid", "http://a.test/r?status=void", False),
        ("http://a.test/settings", "http://a.test/checkout", False),
        ("http://a.test/months/", "http://a.test/logins/", False),
        ("http://a.test/#/active", "http://a.test/#/completed", False),
    ],
)
def test_addresses_are_the_same_apart_from_hosts_ids_and_tokens(expected, found, is_same):
    assert same_address([expected], found) == is_same
