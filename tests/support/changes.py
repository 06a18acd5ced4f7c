"""Shorthand for writes, and for the pages around them, in tests of pure logic."""

import json

from tabwarden.page.entries import Input
from tabwarden.page.surroundings import PageField, Surroundings
from tabwarden.policy.changes.documents import Document, parse
from tabwarden.policy.changes.reduction import reduce

SITE = "https://shop.test"
NOW = 1_800_000_000


def fetched(path, data):
    return Document("GET", SITE + path, parse(json.dumps(data)), is_response=True)


def sent(method, path, data, site=SITE):
    return Document(method, site + path, parse(json.dumps(data)))


def posted(path, fields, site=SITE):
    return Document("POST", site + path, dict(fields), is_form=True)


def control(name, loaded, typed=None, kind="text", words=None):
    """A field of the page's one form. Its label is its name, capitalised."""
    now = loaded if typed is None else typed
    values = [() if kind == "box" and not text else (text,) for text in (now, loaded)]
    label = "" if kind == "hidden" else name.capitalize()
    return PageField(
        name, label, kind, *values, words or {}, 1, typed is not None, (len(name) if name != "name" else 0,)
    )


def page(*fields, path="/", headings=(), row=(), marks=None, question=""):
    typed = [Input("type", 1, "textbox", f.label, "".join(f.now), True) for f in fields if f.is_entered]
    press = Input("click", 2, "button", "Save", row=row, marks=marks or {})
    return Surroundings(SITE + path, fields, headings, question, "", (*typed, press), True)


def reduced(write, *known, on=None):
    return reduce(write, on or page(), known, NOW)
