"""Notes what the exports will need, while a recording's page is at hand."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import in_document
from tabwarden.replay.arrivals import gist_of
from tabwarden.replay.chrome_recorder import markup
from tabwarden.replay.chrome_recorder.frame_index import FrameIndex
from tabwarden.replay.chrome_recorder.locators import locator_for
from tabwarden.replay.chrome_recorder.selectors import selectors_for
from tabwarden.replay.hints import Choice, Hints
from tabwarden.reply import Diff
from tabwarden.tools.act.fields import BOOLEANS, matches_for

_TOGGLES = ("checkbox", "switch", "radio", "menuitemcheckbox")
_MAX_SHOWN = 2
_MAX_LOOKED_AT = 20


def _options(page: Inventory, element: Element) -> list[Element]:
    if element.role == "radio":
        everything = FrameIndex.around(page, element).elements
        return [
            e for e in everything if e.role == "radio" and e.attrs.get("name") == element.attrs.get("name")
        ]
    return [e for e in in_document(page, element) if e.role == "radio" or e.tag == "option"]


def _choice(page: Inventory, option: Element) -> Choice:
    choice = Choice(label=option.name, value=option.attrs.get("value", option.own_text))
    if option.role == "radio":
        choice.selectors, choice.locator = selectors_for(page, option), locator_for(page, option)
    return choice


def hints_before(
    page: Inventory, element: Element | None, drop: Element | None, arguments: dict[str, Any]
) -> Hints:
    hints = Hints(drop_locator=locator_for(page, drop) if drop else [])
    if element is None:
        return hints
    hints.locator = locator_for(page, element)
    hints.was_checked = bool(element.flags & (Flag.CHECKED | Flag.PRESSED))
    hints.is_editable = bool(element.flags & Flag.EDITABLE)
    hints.is_visible = element.visible
    value = arguments.get("value")
    if element.role in _TOGGLES or "aria-pressed" in element.attrs:
        hints.checks = BOOLEANS.get(str(value).lower())
    if arguments.get("action") == "form" and isinstance(value, str | list):
        options = _options(page, element)
        chosen = (
            matches_for(page, options, label) for label in ([value] if isinstance(value, str) else value)
        )
        hints.choices = [_choice(page, matches[0]) for matches in chosen if matches]
    return hints


def _speakers(page: Inventory, within: Element) -> Iterator[str]:
    """The start of each text in it that Playwright and Puppeteer can find as one."""
    texts = FrameIndex.around(page, within).texts
    for part in in_document(page, within):
        if part.visible and part.own_text and part.value is None and part.tag != "option":
            start = re.split(r"[^\S ]", texts[part.id][: markup.MAX_TEXT * 2])[0]
            text = textwrap.shorten(start, markup.MAX_TEXT, placeholder="")
            if markup.is_lasting(text) and any(map(str.isalnum, text)):
                yield text


def shown_by(page: Inventory, diff: Diff | None, element: Element | None) -> list[str]:
    """Texts that the step added, revealed or rewrote, in the frame in which it acted."""
    changes = [*diff.structure, *diff.content] if diff else []
    if page.top and any(change.role == "document" for change in changes):
        gist = gist_of(page)
        lines = "\n".join([*gist.messages, *gist.headings])
        texts = (text for text in _speakers(page, page.elements[page.top.root]) if text in lines)
        return list(islice(dict.fromkeys(texts), _MAX_LOOKED_AT))
    refs = (change.ref for change in changes if change.kind in ("added", "shown") or change.field == "text")
    changed = filter(None, (page.elements.get(parse_ref(ref) or 0) for ref in islice(refs, _MAX_LOOKED_AT)))
    frame = page.frame_of(element) if element else page.top
    texts = (next(_speakers(page, part), "") for part in changed if page.frame_of(part) == frame)
    return list(dict.fromkeys(filter(None, texts)))[:_MAX_SHOWN]
