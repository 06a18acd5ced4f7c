"""Menus and suggestion lists open on a timer, after a gesture's first effects have shown."""

import re

from tabwarden.page.element import Element
from tabwarden.tools.act.hand import Hand

_SUGGESTING_CLASS = re.compile("autocomplete|typeahead|suggest", re.IGNORECASE)


def suggests(field: Element) -> bool:
    is_marked = field.attrs.get("aria-autocomplete", "none") != "none" or field.role == "combobox"
    return is_marked or bool(_SUGGESTING_CLASS.search(field.attrs.get("class", "")))


async def wait_for_popup(hand: Hand) -> None:
    observation, page = hand.observation, hand.view.page
    log = observation.log

    def has_opened() -> bool:
        shown = (element for element in map(page.elements.get, log.before) if element and element.visible)
        return log.replaced or any(log.is_new(e.id) or not log.old(e.id).visible for e in shown)

    if observation.settled.set_timer and not observation.interrupted:
        await hand.wait_until(has_opened)
