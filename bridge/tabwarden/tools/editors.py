"""Editors and terminals: which element is one, and all of its text, drawn or not."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page import reading
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.protocol.commands import EditorText, ReadEditors

_MAX_DEPTH = 12
_REREADS = 4
PARTLY_READ = "(An editor here gave only the lines that it draws. Scroll it, or take a screenshot.)"


def is_editor(element: Element) -> bool:
    """A text field that is not the browser's own."""
    is_text = element.role == "textbox" or element.flags & Flag.EDITABLE
    return bool(is_text) and element.tag not in ("input", "textarea")


def editor_around(page: Inventory, part: Element) -> Element | None:
    """The editor of a line, or the one that the page shows in place of a hidden textarea."""
    if part.tag == "textarea" and not part.visible and (parent := page.parent(part)):
        shown = [e for e in islice(page.walk(parent), 2000) if e.flags & Flag.EDITABLE and e.visible]
        return shown[0] if len(shown) == 1 and is_editor(shown[0]) else None
    around = () if part.interactive else islice(page.ancestors(part), _MAX_DEPTH)
    return next(filter(is_editor, around), None)


async def texts_of(view: View, editors: Iterable[Element]) -> dict[int, EditorText]:
    by_document: dict[str, dict[int, int]] = defaultdict(dict)
    for editor in editors:
        address = view.mirror.address_of(editor)
        by_document[address.document][editor.id] = address.node
    texts: dict[int, EditorText] = {}
    for document, nodes in by_document.items():
        found = await view.mirror.send(ReadEditors(document=document, nodes=[*nodes.values()]))
        texts |= zip(nodes, found, strict=True)
    return texts


async def text_in(view: View, editor: Element) -> EditorText:
    return (await texts_of(view, [editor]))[editor.id]


def _editors_under(view: View, element: Element) -> list[Element]:
    page = view.page
    editors = page.derived("editors", lambda: [e for e in page.elements.values() if is_editor(e)])
    shown = (editor for editor in editors if editor.visible and editor.id not in view.restricted)
    return [editor for editor in shown if element.id in page.with_ancestors([editor.id])]


async def _texts_under(view: View, element: Element) -> dict[int, EditorText]:
    """A notebook may take an editor out of the page between the sync and the reading."""
    for _ in range(_REREADS):
        try:
            return await texts_of(view, _editors_under(view, element))
        except Refused as refusal:
            if refusal.reason != "stale":
                raise
            await view.mirror.sync()
            if element.id not in view.page.elements:
                raise
    return await texts_of(view, _editors_under(view, element))


async def read_whole(view: View, element: Element, *, markdown: bool) -> tuple[str, bool]:
    """An element's text with all that its editors hold, and whether any of them kept a part back."""
    found = {id_: read for id_, read in (await _texts_under(view, element)).items() if read.kind != "rich"}
    page, element = view.page, view.page.elements[element.id]
    texts = {editor: read.text for editor, read in found.items()}
    is_partial = not all(read.is_whole for read in found.values())
    if (own := texts.get(element.id)) is not None:
        return own, is_partial
    return reading.read(page, element, view.restricted, markdown=markdown, editors=texts), is_partial
