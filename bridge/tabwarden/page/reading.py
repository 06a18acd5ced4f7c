"""A page, or a part of it, as Markdown or as plain text."""

import re
from collections.abc import Collection
from urllib.parse import urljoin

from tabwarden.page.context import text_runs
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.text import squeeze

_MAX_DEPTH = 150
_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_SPACED = frozenset({"p", "ul", "ol", "dl", "blockquote", "figure", "section", "article", "form"})
_CELLS = frozenset({"cell", "gridcell", "columnheader", "rowheader"})

# Stand-ins, from the private use area, for white space that tidying must leave alone.
_KEPT_SPACE, _KEPT_BREAK, _LINE, _PARAGRAPH = "\U0010fff0", "\U0010fff1", "\U0010fff2", "\U0010fff3"
_BREAKS = re.compile(f"[ {_LINE}{_PARAGRAPH}]*[{_LINE}{_PARAGRAPH}][ {_LINE}{_PARAGRAPH}]*")


def _tidy(text: str) -> str:
    """Joins the edges of blocks that meet into one line break, or two around a paragraph."""
    text = re.sub(" +", " ", text).strip(f" {_LINE}{_PARAGRAPH}")
    return _BREAKS.sub(lambda edges: "\n\n" if _PARAGRAPH in edges[0] else "\n", text)


def _keep(text: str) -> str:
    return text.replace(" ", _KEPT_SPACE).replace("\n", _KEPT_BREAK)


def _prefix_lines(text: str, first: str, others: str) -> str:
    return _keep(first) + re.sub(f"[\n{_KEPT_BREAK}]", _keep(f"\n{others}"), text)


def _code_span(text: str) -> str:
    if not (code := squeeze(text)):
        return text
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", code))])
    pad = " " * (len(ticks) > 1)
    return f"{' ' * text[0].isspace()}{ticks}{pad}{code}{pad}{ticks}{' ' * text[-1].isspace()}"


def _span(cell: Element, attribute: str) -> int:
    span = cell.attrs.get(attribute, "1")
    return max(min(int(span[:9]), 50), 1) if span.isdecimal() else 1


class _Reader:
    def __init__(self, page: Inventory, restricted: Collection[int], *, markdown: bool) -> None:
        self.page, self.restricted, self.markdown = page, restricted, markdown
        self.depth = 0

    def verbatim(self, element: Element) -> str:
        return "".join(text_runs(self.page.elements.__getitem__, element, lambda e: not e.visible))

    def inner(self, element: Element) -> str:
        if self.depth > _MAX_DEPTH:
            return self.verbatim(element).replace("\n", _LINE)
        self.depth += 1
        parts = []
        follows_control = False
        for part in element.content:
            child = self.page.elements[part] if isinstance(part, int) else None
            # Controls side by side are set apart by their boxes alone.
            if follows_control and child and child.interactive:
                parts.append(" ")
            follows_control = bool(child and child.interactive)
            if child:
                parts.append(self.render(child))
            elif element.visible and isinstance(part, str):
                parts.append(_keep(part) if element.flags & Flag.PREFORMATTED else part)
        self.depth -= 1
        return "".join(parts)

    def render(self, element: Element) -> str:
        if not element.visible:
            # A child can be visible inside a parent that is not.
            return "" if element.tag == "head" else self.inner(element)
        if frame := self.page.hosted.get(element.id):
            if frame.root in self.restricted:
                return f"{_LINE}[frame {frame.id} from {frame.origin}, not opened yet]{_LINE}"
            return _PARAGRAPH + self.render(self.page.elements[frame.root]) + _PARAGRAPH
        if element.tag == "br":
            return _KEPT_BREAK
        if element.tag in ("input", "select", "textarea"):
            return f" {_keep(_field(element))} "
        if element.role in ("table", "grid", "treegrid") and (table := self.table(element)):
            return _PARAGRAPH + table + _PARAGRAPH
        text = self.marked_up(element) if self.markdown else self.inner(element)
        if element.tag in _SPACED or element.role == "heading" or element.tag == "pre":
            above = self.page.ancestors(element)
            is_nested = element.role == "list" and any(up.role == "listitem" for up in above)
            return _LINE + text + _LINE if is_nested else _PARAGRAPH + text + _PARAGRAPH
        if element.role == "button":
            text = f" {text} "
        return _LINE + text + _LINE if element.flags & Flag.BLOCK else text

    def marked_up(self, element: Element) -> str:
        if element.tag == "pre":
            code = self.verbatim(element)
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
            return _keep(f"{fence}\n{code.strip(chr(10))}\n{fence}")
        if element.role == "image" and (element.name or element.tag != "svg"):
            return f"![{element.name}]" if element.name else ""
        if element.tag in ("code", "kbd") and not any(e.role == "link" for e in self.page.walk(element)):
            return _code_span(self.verbatim(element))
        text = self.inner(element)
        if element.role == "heading":
            level = re.fullmatch("h?([1-6])", element.attrs.get("aria-level", element.tag))
            return f"{'#' * int(level[1] if level else 2)} {squeeze(_tidy(text))}"
        if element.role == "listitem" and _tidy(text):
            bullet = self.bullet(element)
            return _prefix_lines(_tidy(text), bullet, " " * len(bullet))
        if element.tag == "blockquote":
            return _prefix_lines(_tidy(text), "> ", "> ")
        return self.inline(element, text)

    def inline(self, element: Element, text: str) -> str:
        if element.role != "link" and element.tag not in _MARKS:
            return text
        words = squeeze(_tidy(text))
        lead, trail = " " * text.startswith(" "), " " * text.endswith(" ")
        if element.role == "link" and (href := element.attrs.get("href")):
            label = words or element.name
            if label.count("[") != label.count("]"):
                label = re.sub(r"([\[\]])", r"\\\1", label)
            return f"{lead}[{label}]({self.address(element, href)}){trail}"
        mark = _MARKS.get(element.tag, "")
        if set(words) == {"*"}:
            words = words.replace("*", "\\*")
        return f"{lead}{mark}{words}{mark}{trail}" if words else text

    def address(self, link: Element, href: str) -> str:
        try:
            address = href if href.startswith("#") else urljoin(self.page.frame_of(link).url, href)
        except ValueError:
            address = href
        return address.replace(" ", "%20").replace("(", "%28").replace(")", "%29")

    def bullet(self, item: Element) -> str:
        parent = self.page.parent(item)
        if not parent or parent.tag != "ol":
            return "- "
        start = parent.attrs.get("start", "1")
        return f"{(int(start) if start.isdecimal() else 1) + parent.child_ids.index(item.id)}. "

    def parts(self, element: Element, roles: Collection[str]) -> list[Element]:
        """The nearest visible descendants with one of these roles."""
        found, stack = [], self.page.children(element)[::-1]
        while stack:
            child = stack.pop()
            if child.role in roles and child.visible:
                found.append(child)
            elif child.role not in roles:
                stack += self.page.children(child)[::-1]
        return found

    def table(self, table: Element) -> str:
        cells = [self.parts(row, _CELLS) for row in self.parts(table, {"row"})]
        # One row of big cells, or a table in a table, is a layout and reads better as prose.
        is_layout = len(cells) < 2 or any(e.tag == "table" for e in self.page.walk(table) if e is not table)
        if is_layout:
            return ""
        rows = self.grid([row for row in cells if row])
        if not rows:
            return ""
        caption = [table.name] if table.name else []
        if not self.markdown:
            return _LINE.join(caption + ["\t".join(row) for row in rows])
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        lines = [f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows]
        return _PARAGRAPH.join([*caption, _LINE.join(lines)])

    def grid(self, rows: list[list[Element]]) -> list[list[str]]:
        """Each cell's text in its own column. One that spans rows is repeated in each."""
        placed: list[dict[int, str]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in placed[number]:
                    column += 1
                texts = [self.cell(cell), *[""] * (_span(cell, "colspan") - 1)]
                for below in placed[number : number + _span(cell, "rowspan")]:
                    below.update(enumerate(texts, column))
        return [[row.get(column, "") for column in range(max(row) + 1)] for row in placed]

    def cell(self, cell: Element) -> str:
        text = squeeze(_tidy(self.inner(cell)).replace(_KEPT_BREAK, " "))
        return text.replace("|", "\\|") if self.markdown else text


def _field(element: Element) -> str:
    if element.role in ("checkbox", "radio", "switch"):
        return "[x]" if element.flags & Flag.CHECKED else "[ ]"
    if element.value is None:
        return element.name
    return f"[{element.value}]"


def read(page: Inventory, element: Element, restricted: Collection[int], *, markdown: bool) -> str:
    if element.tag in ("input", "select", "textarea") and element.value is not None:
        return element.value
    text = _tidy(_Reader(page, restricted, markdown=markdown).render(element))
    return text.replace(_KEPT_SPACE, " ").replace(_KEPT_BREAK, "\n")
