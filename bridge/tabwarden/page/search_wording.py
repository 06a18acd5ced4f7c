"""What each element of a page says about itself, in the form in which it is searched."""

import re
from typing import NamedTuple

from tabwarden.page.context import text_of
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import guess_label, hint_in_markup, is_picture
from tabwarden.page.query import spaced
from tabwarden.text import fold, squeeze

_DESCRIBING_ATTRS = ("placeholder", "title", "alt")
_FIELD_ATTRS = ("name", "id", "type")
_WORDLESS_TAGS = UNRENDERED_TAGS | {"title"}
_LETTER = re.compile(r"[^\W_]")
_ICON_MEANINGS = {
    sign: meaning
    for meaning, signs in {
        "delete remove": "trash destroy bin delete remove 🗑",
        "close": "times xmark dismiss × ✕ ✖ ✗",
        "edit": "pencil pen ✎ ✏",
        "settings": "cog gear ⚙",
        "search": "magnifier magnify 🔍",
        "menu": "hamburger bars ☰",
        "more": "ellipsis kebab dots ⋮ ⋯",
        "add": "plus +",
        "previous": "prev ‹ « <",
        "next": "› » >",
        "rectangle square": "rect",
    }.items()
    for sign in signs.split()
}


class Wording(NamedTuple):
    element: Element
    kind: str
    label: str
    """Its name, or what stands in for one."""
    text: str
    """The label and all else that it says."""
    label_words: str
    words: str
    """As `label_words`, these are set between spaces, so that a whole word is found without a pattern."""


def _extras(page: Inventory, element: Element) -> list[str]:
    if not element.interactive:
        return [element.own_text] if element.name else []
    names = _DESCRIBING_ATTRS + (_FIELD_ATTRS if element.flags & Flag.FIELD else ())
    extras = [element.attrs[name] for name in names if name in element.attrs]
    if "aria-label" in element.attrs or "aria-labelledby" in element.attrs:
        extras.append(text_of(page, element))
    if element.value and not element.flags & Flag.SECRET:
        extras.append(element.value[:200])
    return extras


def wording_of(page: Inventory, element: Element) -> Wording | None:
    if element.tag in _WORDLESS_TAGS:
        return None
    is_drawn = element.interactive or is_picture(element)
    label = element.name or (guess_label(page, element) if is_drawn else element.own_text)
    if not label and element.role in ("generic", "none") and not element.interactive:
        return None
    extras = _extras(page, element)
    if is_drawn and not _LETTER.search(element.name):
        hint = hint_in_markup(page, element)
        extras += [hint, *(_ICON_MEANINGS.get(sign, "") for sign in [*hint.split(), element.name])]
    label = squeeze(fold(label))
    label_words = spaced(label)
    text = f"{label}\n{squeeze(fold(' '.join(extras)))}" if extras else label
    words = spaced(text) if extras else label_words
    return Wording(element, element.kind, label.rstrip(": *") or label, text, label_words, words)
