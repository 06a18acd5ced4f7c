"""Puppeteer's selectors. Those by name and text are answered from the inventory, where secrets are masked."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from tabwarden.errors import Refused
from tabwarden.page.context import text_of
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.text import quote, squeeze

_PREFIX = re.compile(r"(aria|text|xpath|pierce)/")
_COMBINATOR = re.compile(r"(?<=\S) +(>>>>?) +(?=\S)")
_ARIA_TEST = re.compile(r"""\[\s*(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]""")
_CHROME_ROLES = {"img": "image", "RootWebArea": "document", "DisclosureTriangle": "button"}
_NAMED_BY_TEXT = frozenset({"cell", "gridcell"})
_NO_TEXT = frozenset({"head", "script", "style"})
_SPACE = re.compile(r"\s+")

SelectorKind = Literal["css", "pierce", "xpath", "aria", "text"]


class SelectorPart(NamedTuple):
    """One selector of a chain. Each looks inside what the one before it found."""

    kind: SelectorKind
    source: str


def parse_part(selector: str, plain: SelectorKind = "css") -> SelectorPart:
    part = SelectorPart(plain, selector)
    if prefix := _PREFIX.match(selector):
        part = SelectorPart(cast(SelectorKind, prefix[1]), selector[prefix.end() :])
    if not part.source.strip():
        raise Refused("invalid", f"The selector {quote(selector)} is empty. Give one such as aria/Save.")
    if part.kind == "aria":
        aria_tests(part.source)
    return part


def chain_of(selector: str, plain: SelectorKind = "pierce") -> list[SelectorPart]:
    """`a >>>> b` looks in a's own shadow root, and `a >>> b` in every one below. `plain` is for a's CSS."""
    first, *rest = _COMBINATOR.split(selector)
    depths: list[SelectorKind] = [plain]
    depths += ["css" if combinator == ">>>>" else "pierce" for combinator in rest[::2]]
    return [parse_part(part, depth) for part, depth in zip([first, *rest[1::2]], depths, strict=True)]


def aria_tests(source: str) -> tuple[str, str]:
    """The name and the role in `Save[role="button"]`. An empty one is not tested."""
    tests = {found[1]: found[2] or found[3] or "" for found in _ARIA_TEST.finditer(source)}
    if unknown := tests.keys() - {"name", "role"}:
        raise Refused("invalid", f"An aria/ selector tests name and role, not {quote(min(unknown))}.")
    role = tests.get("role", "")
    return squeeze(tests.get("name") or _ARIA_TEST.sub("", source)), _CHROME_ROLES.get(role, role)


def in_document(page: Inventory, scope: Element) -> Iterator[Element]:
    """`scope` and all in it, in order, but not what its frames show."""
    stack = [scope]
    while stack:
        yield (element := stack.pop())
        stack.extend(page.elements[child] for child in reversed(element.child_ids))


def accessible_name(page: Inventory, element: Element) -> str:
    return squeeze(element.name or (text_of(page, element) if element.role in _NAMED_BY_TEXT else ""))


def is_exposed(page: Inventory, element: Element) -> bool:
    """Whether assistive technology is told of it."""
    hidden = (part.attrs.get("aria-hidden") == "true" for part in (element, *page.ancestors(element)))
    return element.visible and not any(hidden)


def by_aria(page: Inventory, scope: Element, source: str) -> list[Element]:
    name, role = aria_tests(source)
    return [
        element
        for element in in_document(page, scope)
        if role in ("", element.role)
        and (not name or accessible_name(page, element) == name)
        and is_exposed(page, element)
    ]


def _field_text(element: Element) -> str | None:
    if element.tag == "input" and element.attrs.get("type") in ("button", "submit", "reset"):
        return element.attrs.get("value", "")
    is_field = element.tag in ("input", "textarea", "select") and element.attrs.get("type") != "hidden"
    return element.value if is_field else None


def by_text(page: Inventory, scope: Element, source: str) -> list[Element]:
    """The innermost elements whose text holds `source`. A field's text is its value."""
    wanted = squeeze(source)
    texts: dict[int, str] = {}
    holding: set[int] = set()
    found = []
    for element in reversed(list(in_document(page, scope))):
        if element.tag in _NO_TEXT:
            texts[element.id] = ""
        elif not holding.isdisjoint(element.child_ids):
            holding.add(element.id)
        else:
            runs = (part if isinstance(part, str) else texts.pop(part) for part in element.content)
            value = _field_text(element)
            texts[element.id] = _SPACE.sub(" ", "".join(runs) if value is None else value)
            if wanted in texts[element.id]:
                holding.add(element.id)
                found.append(element)
    return [e for e in reversed(found) if all(up.tag not in _NO_TEXT for up in page.ancestors(e))]
