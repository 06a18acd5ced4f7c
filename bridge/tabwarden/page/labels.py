"""The label that a person would give a control that has no name, or a picture that has no text."""

import re
from itertools import islice

from tabwarden.page.context import ROWS, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.text import squeeze

_SHORT_LABEL = 50
_SHAPES = frozenset({"circle", "ellipse", "rect", "polygon", "polyline", "line", "path"})
_PICTURES = _SHAPES | {"img", "svg", "canvas", "i", "span", "div", "a", "li"}
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_STYLING = re.compile(
    r"ui|fa[srlb]?|bi|mdi|js|ng|btn|button|icons?|glyphicon|svg|img|widget|corner|all|state|default|content|"
    r"helper|front|only|scope|binding|pristine|valid|xs|sm|md|lg|xl|solid|regular|outlined?|material|stroke|fill"
)
_COLOUR = re.compile(r"(?:^|;)\s*(?:background(?:-color)?|fill)\s*:\s*([a-z]+)\s*(?:;|$)")


def _text_beside(page: Inventory, element: Element, *, after: bool) -> str:
    """The nearest text on one side, unless another control comes first."""
    current = element
    for parent in islice(page.ancestors(element), 3):
        if current.id not in parent.content:
            break
        place = parent.content.index(current.id)
        nearby = parent.content[place + 1 : place + 5] if after else parent.content[max(place - 4, 0) : place]
        for part in nearby if after else reversed(nearby):
            if isinstance(part, str):
                text = squeeze(part)
            elif page.elements[part].interactive:
                return ""
            else:
                text = text_of(page, page.elements[part]) if page.elements[part].visible else ""
            if text:
                return text
        if parent.role in ROWS:
            break
        current = parent
    return ""


def _clues(element: Element) -> list[str]:
    attrs = element.attrs
    source = attrs.get("src", "")
    file = "" if source.startswith("data:") else source.rpartition("/")[2].partition(".")[0][:30]
    symbol = (attrs.get("href") or attrs.get("xlink:href", "")) if element.tag == "use" else ""
    colours = [attrs.get("fill", ""), attrs.get("data-color", ""), *_COLOUR.findall(attrs.get("style", ""))]
    return [
        *(colour for colour in colours if colour.isalpha() and colour not in ("none", "currentColor")),
        element.tag if element.tag in _SHAPES - {"path"} else "",
        *(attrs.get(name, "") for name in ("name", "data-icon", "data-testid", "id", "class")),
        symbol.rpartition("#")[2],
        file,
    ]


def hint_in_markup(page: Inventory, element: Element) -> str:
    """An icon's meaning is often only in its class or file name: "fa-trash", "destroy", "star.png"."""
    parts = (part for part in islice(page.walk(element), 4) if part.visible == element.visible)
    clues = " ".join(clue for part in parts for clue in _clues(part))
    words = dict.fromkeys(word.lower() for word in _WORD.findall(clues[:500]))
    return " ".join([word for word in words if not _STYLING.fullmatch(word)][:6])


def is_picture(element: Element) -> bool:
    """Whether it shows, if anything, only what its style or its geometry draws."""
    return not element.content and bool(element.attrs) and element.tag in _PICTURES and not element.name


def guess_label(page: Inventory, element: Element) -> str:
    if stated := squeeze(element.attrs.get("placeholder") or element.attrs.get("title", "")):
        return stated
    hint = hint_in_markup(page, element)
    if not element.interactive:
        # The squares of a board differ in nothing but their numbers.
        return " ".join([hint, *re.findall(r"(?<!\d)\d{1,2}$", element.attrs.get("id", ""))]) if hint else ""
    if not element.flags & Flag.FIELD:
        return hint or _text_beside(page, element, after=False)
    follows = element.role in ("checkbox", "radio", "switch")
    beside = _text_beside(page, element, after=follows)
    if follows:
        return beside or _text_beside(page, element, after=False) or hint
    # A paragraph that happens to come before a field is no label.
    return beside if 0 < len(beside) <= _SHORT_LABEL else hint or beside
