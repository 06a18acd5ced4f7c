"""What the markup of a thing with no text says of it: "fa-trash", "destroy", "star.png"."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from tabwarden.change_words import CHANGING, DESTRUCTIVE
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory

SHAPES = frozenset({"circle", "ellipse", "rect", "polygon", "polyline", "line", "path"})
_PICTURES = SHAPES | {"img", "svg", "canvas", "i", "span", "div", "a", "li"}
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_STYLING = re.compile(
    r"ui|fa[srlb]?|bi|mdi|js|ng|btn|button|icons?|glyphicon|svg|img|widget|corner|all|state|default|content|"
    r"helper|front|only|scope|binding|pristine|valid|xs|sm|md|lg|xl|solid|regular|outlined?|material|stroke|fill"
)
_COLOUR = re.compile(r"(?:^|;)\s*(?:background(?:-color)?|fill)\s*:\s*([a-z]+)\s*(?:;|$)")

_LOOKS = """background double invisible
    active inactive disabled enabled selected checked focus focused focusable hover hovered hidden
    visible small medium large mini tiny big size sized primary secondary tertiary ghost light dark basic
    plain compact round rounded filled bold thin fw alt root base wrap wrapper container inner outer holder
    component components element el control form field item group box bg color colour theme style styled
    minimal mod is has no not clickable draggable pointer ripple flex grid inline block relative absolute
    fixed sticky static shadow border transition truncate clearfix center middle nowrap"""
_UTILITIES = """items justify self place text font bg border rounded shadow ring outline opacity cursor
    overflow flex grid col gap space inset top bottom left right float pull align min max transition
    duration ease translate scale select pointer whitespace leading tracking shrink grow object stroke fill
    size drop is has css sc ng jsx svelte emotion"""
_SIDES = "input output source target left right top bottom up down"
_THINGS = """link connection
    port handle node edge wire zoom search filter sort menu settings help info back next prev
    previous expand collapse play refresh reload undo redo copy paste download share print more resize drag
    grip plus minus check home user calendar"""
_AMBIGUOUS = "set change block clear end flag mark like start toggle"
"""More often about layout or state."""
_LOOK_WORDS, _UTILITY_WORDS, _SIDE_WORDS = (frozenset(text.split()) for text in (_LOOKS, _UTILITIES, _SIDES))
_KNOWN = (_SIDE_WORDS | frozenset(_THINGS.split()) | CHANGING) - frozenset(_AMBIGUOUS.split())
_ICON_CLASS = re.compile(r"^(?:fa|bi|mdi|i)-|icons?[-_]|[a-z]Icon$|-icon$")
_GENERATED = re.compile(r"\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]|^\d[a-zA-Z]|[A-Z][a-z]?[A-Z][a-z]?[A-Z][a-z]")
_MOST, _LOOKED_AT = 2, 16


def is_picture(element: Element) -> bool:
    """Whether it shows, if anything, only what its style or its geometry draws."""
    return not element.content and bool(element.attrs) and element.tag in _PICTURES and not element.name


def _parts(page: Inventory, element: Element) -> list[Element]:
    return [part for part in islice(page.walk(element), 4) if part.visible == element.visible]


def _colours(element: Element) -> list[str]:
    attrs = element.attrs
    colours = [attrs.get("fill", ""), attrs.get("data-color", ""), *_COLOUR.findall(attrs.get("style", ""))]
    return [colour for colour in colours if colour.isalpha() and colour not in ("none", "currentColor")]


def _figure(element: Element) -> str:
    return element.tag if element.tag in SHAPES - {"path"} else ""


def _files(element: Element) -> list[str]:
    attrs = element.attrs
    source = attrs.get("src", "")
    file = "" if source.startswith("data:") else source.rpartition("/")[2].partition(".")[0][:30]
    symbol = (attrs.get("href") or attrs.get("xlink:href", "")) if element.tag == "use" else ""
    return [symbol.rpartition("#")[2], file]


def hint_in_markup(page: Inventory, element: Element) -> str:
    """Every word that may mean something, in no order. It is searched and judged, and never shown."""
    names = ("name", "data-icon", "data-testid", "id", "class")
    clues = " ".join(
        clue
        for part in _parts(page, element)
        for clue in (*_colours(part), _figure(part), *(part.attrs.get(n, "") for n in names), *_files(part))
    )
    return _hint_in(clues[:500])


@lru_cache(maxsize=5000)
def _hint_in(clues: str) -> str:
    words = dict.fromkeys(word.lower() for word in _WORD.findall(clues))
    return " ".join([word for word in words if not _STYLING.fullmatch(word)][:6])


class _Markup(NamedTuple):
    """What an element's attributes say. The rows of a list repeat it, so words are picked once for all."""

    tag: str
    classes: str
    given: tuple[str, ...]
    """Its name, test id and id."""
    pictures: tuple[str, ...]

    @classmethod
    def of(cls, element: Element) -> "_Markup":
        get = element.attrs.get
        given = get("name", ""), get("data-testid", ""), get("id", "")
        pictures = get("data-icon", "").rpartition(":")[2], *_files(element)
        return cls(element.tag, get("class", "")[:1000], given, pictures)


@lru_cache(maxsize=5000)
def _words_in(token: str) -> list[str]:
    pieces = (piece for piece in re.split(r"[-_.:/ ]+", token[:80]) if not _GENERATED.search(piece))
    words = (word.lower() for piece in pieces for word in _WORD.findall(piece))
    return [word for word in words if not _STYLING.fullmatch(word) and re.search("[aeiouy]", word)]


def _classes(part: _Markup) -> list[str]:
    """Without those that set one property, as "items-start" and "hover:bg-red" do."""
    tokens = part.classes.split()[:30]
    return [
        token
        for token in tokens
        if not re.search(r"[:\[/]", token) and not ("-" in token and token.split("-")[0] in _UTILITY_WORDS)
    ]


def _icon_names(part: _Markup) -> Iterator[list[str]]:
    """What an icon set calls it. A set may put its own name before that, and also give it as a class."""
    yield from map(_words_in, part.pictures)
    classes = _classes(part)
    for token in [part.given[1], *classes]:
        family, _, rest = token.partition("-")
        if rest and family in classes and part.tag in ("i", "svg", "span"):
            yield _words_in(rest)
        elif found := _ICON_CLASS.search(token):
            yield _words_in(token[found.end() :]) or _words_in(token)[-1:]


def _wrappers(page: Inventory, element: Element) -> list[Element]:
    """The groups that draw nothing but this shape, and may say what it is for."""
    above = islice(page.ancestors(element), 2) if element.tag in SHAPES or element.tag == "g" else ()
    return list(takewhile(lambda up: up.tag == "g" and len(up.child_ids) == 1, above))


def _meaningful(words: list[str]) -> list[str]:
    return [word for word in words if word not in _LOOK_WORDS]


def _tails(tokens: Iterable[str]) -> list[list[str]]:
    """The last words of each that has any. The start of a long name is only its namespace."""
    return [words for token in tokens if (words := _meaningful(_words_in(token)[-_MOST:]))]


@lru_cache(maxsize=5000)
def _pick(parts: tuple[_Markup, ...], icons: tuple[_Markup, ...]) -> list[str]:
    given = _tails(token for part in parts for token in part.given)
    classes = _tails(token for part in parts for token in _classes(part))
    icon = next((words for part in icons for words in _icon_names(part) if _meaningful(words)), [])
    icon = [word for word in icon if word not in ("double", "thin", "alt")][-_MOST:]
    known = list(dict.fromkeys(word for words in given + classes for word in words if word in _KNOWN))
    grave = [word for word in known if word in DESTRUCTIVE]
    if icon:
        return icon if not grave or DESTRUCTIVE.intersection(icon) else [grave[0], icon[-1]]
    if given and (not known or known[0] in given[0]) and set(grave) <= set(given[0]):
        return given[0]
    sides = [word for word in known if word in _SIDE_WORDS]
    others = list(dict.fromkeys(word for word in grave + known if word not in _SIDE_WORDS))
    # Alone, "top" or "left" says how it is aligned.
    sides = sides if others else [side for side in sides if side not in ("left", "right", "top", "bottom")]
    if len(known) == 1 and (phrase := next((words for words in classes if words[:-1] == known), None)):
        return phrase
    return [*sides[:1], *others][:_MOST] or (classes[0][-1:] if classes else [])


def _field_words(field: Element) -> list[str]:
    """A field's classes are about its look."""
    given = (_meaningful(_words_in(field.attrs.get(name, ""))) for name in ("name", "id", "data-testid"))
    hinted = re.findall("search|filter", f"{field.attrs.get('class', '')}".lower())[:1]
    return next(filter(None, ([word for word in words if word != "input"] for words in given)), hinted)[
        -_MOST:
    ]


def icon_words(page: Inventory, element: Element) -> str:
    """The one or two words of its markup that say most, after its colour if it is known by one."""
    if element.flags & Flag.FIELD:
        return " ".join(_field_words(element))
    wrappers = _wrappers(page, element)
    # The outermost is forgotten whenever any of them changes.
    said: dict[int, str] = page.cache("icon words").setdefault((wrappers or [element])[-1].id, {})
    if element.id not in said:
        # What has text is no icon, and the markup of its parts is about those.
        inside = list(islice(page.walk(element), _LOOKED_AT))
        shown = [part for part in inside if part.visible == element.visible]
        is_icon = len(shown) < _LOOKED_AT and not any(_WORD.search(part.own_text) for part in shown)
        parts = _parts(page, element) if is_icon else [element]
        sources = (tuple(map(_Markup.of, part)) for part in (parts + wrappers, parts + inside[:4] * is_icon))
        words = _pick(*sources) or list(filter(None, [_figure(element)]))
        if element.tag in SHAPES and element.attrs.get("class", "").endswith(("button", "btn")):
            words = ["button"]
        said[element.id] = " ".join(dict.fromkeys([*_colours(element)[:1], *words]))
    return said[element.id]
