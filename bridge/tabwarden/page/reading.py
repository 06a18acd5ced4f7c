"""A page, or a part of it, as Markdown or as plain text."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from urllib.parse import urljoin

from tabwarden.page.cells import TABLES, marked_table, measured_tables
from tabwarden.page.context import is_block, text_runs
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.icons import is_picture
from tabwarden.page.inventory import Inventory
from tabwarden.page.roles import CELLS
from tabwarden.page.tables import Line, Table, number_in
from tabwarden.text import squeeze

_MAX_DEPTH, _SAMPLE = 150, 20
_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_SPACED = frozenset({"p", "ul", "ol", "dl", "blockquote", "figure", "section", "article", "form"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")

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


def _code_block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}\n{code.strip(chr(10))}\n{fence}"


def _reads_as_table(table: Table) -> bool:
    """It has a header, a span or two halves. Other boxes side by side may be a form's labels and fields."""
    has_spans = len(table.places) < sum(len(line.cells) for line in table.lines)
    holders = {table.page.parents[cell.element.id] for cell in table.lines[-1].cells}
    return (has_spans or len(holders) > 1 or bool(table.header_lines)) and _has_like_lines(table)


def _has_like_lines(table: Table) -> bool:
    """Unrelated bars and fields may also happen to line up."""
    start = max(table.header_lines, default=-1) + 1
    body = [line.cells for line in table.lines[start : start + _SAMPLE] if line.cells[1:]]
    if len(body) == 1 and start:
        return len(body[0]) == len(table.lines[start - 1].cells)
    ends = ((side, cells[side].element) for cells in body for side in (0, -1))
    builds = Counter((side, end.tag, *end.attrs.get("class", "").split()[:1]) for side, end in ends)
    return max(builds.values(), default=0) >= max(2, len(body) * 0.6)


def fallback_of(page: Inventory, canvas: Element) -> set[int]:
    """The ids of what a visible canvas holds. None of it is drawn, so only markup can say what is hidden."""
    found: set[int] = set()
    stack = page.children(canvas) if canvas.visible else []
    while stack:
        part = stack.pop()
        is_hidden = "hidden" in part.attrs or _HIDING_STYLE.search(part.attrs.get("style", ""))
        if not (is_hidden or part.tag in UNRENDERED_TAGS or part.attrs.get("type") == "hidden"):
            found.add(part.id)
            stack += [page.elements[child] for child in part.child_ids]
    return found


class _Reader:
    def __init__(
        self, page: Inventory, restricted: Collection[int], editors: Mapping[int, str], *, markdown: bool
    ) -> None:
        self.page, self.restricted, self.editors, self.markdown = page, restricted, editors, markdown
        self.depth = 0
        self.measured: dict[int, Table] = {}
        """By cell, the tables being read that only look like one."""
        self.lines_read: dict[Table, int] = {}
        self.columns: dict[Table, list[int]] = {}
        self.fallback: set[int] = set()
        """What a canvas holds for those who cannot see it."""

    def shows(self, element: Element) -> bool:
        return element.visible or element.id in self.fallback

    def verbatim(self, element: Element) -> str:
        return "".join(text_runs(self.page.elements.__getitem__, element, lambda e: not self.shows(e)))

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
            elif self.shows(element) and isinstance(part, str):
                parts.append(_keep(part) if element.flags & Flag.PREFORMATTED else part)
        self.depth -= 1
        return "".join(parts)

    def render(self, element: Element) -> str:
        if element.tag == "canvas":
            self.fallback |= fallback_of(self.page, element)
        if not self.shows(element):
            # A child can be visible inside a parent that is not.
            return "" if element.tag == "head" else self.inner(element)
        if frame := self.page.hosted.get(element.id):
            if frame.root in self.restricted:
                return f"{_LINE}[frame {frame.id} from {frame.origin}, not opened yet]{_LINE}"
            return _PARAGRAPH + self.render(self.page.elements[frame.root]) + _PARAGRAPH
        if (measured := self.measured.get(element.id)) is not None:
            return self.lines_up_to(measured, measured.places[element.id])
        if element.tables:
            tables = measured_tables(self.page, element)
            readable = set(filter(_reads_as_table, set(tables.values())))
            self.measured |= {cell: table for cell, table in tables.items() if table in readable}
        return self.render_itself(element)

    def render_itself(self, element: Element) -> str:
        if element.tag == "br":
            is_in_table = any(read < len(table.lines) for table, read in self.lines_read.items())
            return "" if is_in_table else _KEPT_BREAK
        if element.id in self.editors or element.flags & Flag.SURFACE:
            code = self.editors.get(element.id, element.value or "")
            return _PARAGRAPH + _keep(_code_block(code) if self.markdown else code) + _PARAGRAPH
        if element.tag in ("input", "select", "textarea"):
            return f" {_keep(_field(element))} "
        if element.role in TABLES and (table := self.table(element)):
            return _PARAGRAPH + table + _PARAGRAPH
        text = self.marked_up(element) if self.markdown else self.inner(element)
        if element.tag in _SPACED or element.role == "heading" or element.tag == "pre":
            above = self.page.ancestors(element)
            is_nested = element.role == "list" and any(up.role == "listitem" for up in above)
            return _LINE + text + _LINE if is_nested else _PARAGRAPH + text + _PARAGRAPH
        if element.role == "button":
            text = f" {text} "
        return _LINE + text + _LINE if is_block(element) else text

    def marked_up(self, element: Element) -> str:
        if element.tag == "pre":
            return _keep(_code_block(self.verbatim(element)))
        if element.role == "image" and (element.name or element.tag != "svg"):
            return f"![{element.name}]" if element.name else ""
        if element.tag in ("code", "kbd") and not any(e.role == "link" for e in self.page.walk(element)):
            return _code_span(self.verbatim(element))
        text = self.inner(element)
        if element.role == "heading":
            level = re.fullmatch("h?([1-6])", element.attrs.get("aria-level", element.tag))
            return f"{'#' * int(level[1] if level else 2)} {squeeze(_tidy(text))}"
        if element.role == "listitem" and _tidy(text) and not (self.lines_read and _tidy(text)[0] == "|"):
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

    def table(self, element: Element) -> str:
        table = marked_table(self.page, element)
        lines = [line for line in table.lines if line.cells]
        # One row of big cells, or a table around a table with no headers of its own, is a layout.
        has_headers = bool(lines) and all(cell.element.role == "columnheader" for cell in lines[0].cells)
        inner = () if has_headers else (e for e in self.page.walk(element) if e is not element)
        is_layout = len(lines) < 2 or any(e.tag == "table" and e.role in TABLES for e in inner)
        if is_layout or any(cell.element.id in self.measured for cell in lines[0].cells):
            return ""
        caption = [element.name] if element.name else []
        total = number_in(element, "aria-rowcount", default=0)
        is_partial = total > len(table.lines)
        rest = [f"[{len(lines)} of {total} rows are drawn: scroll for the others]"] if is_partial else []
        parts = [*caption, self.lines(lines, _columns(lines), 0), *rest]
        return (_PARAGRAPH if self.markdown else _LINE).join(parts)

    def lines_up_to(self, table: Table, number: int) -> str:
        """A cell brings its whole line, and those above it that the markup puts later."""
        start = self.lines_read.get(table, 0)
        if number < start:
            return ""
        self.lines_read[table] = number + 1
        if table not in self.columns:
            self.columns[table] = _columns(table.lines)
        return _LINE + self.lines(table.lines[start : number + 1], self.columns[table], start) + _LINE

    def lines(self, lines: list[Line], columns: list[int], start: int) -> str:
        """Each cell's text in its own column. One that spans rows is repeated in each."""
        placed = [{cell.column: self.cell(cell.element) for cell in line.cells} for line in lines]
        rows = [[texts.get(column, "") for column in columns] for texts in placed]
        if not self.markdown:
            return _LINE.join("\t".join(row).rstrip("\t") for row in rows)
        if start == 0:
            rows.insert(1, ["---"] * len(columns))
        return _LINE.join(f"| {' | '.join(row)} |" for row in rows)

    def cell(self, cell: Element) -> str:
        is_bare = cell.role not in CELLS
        text = squeeze(
            _tidy(self.render_itself(cell) if is_bare else self.inner(cell)).replace(_KEPT_BREAK, " ")
        )
        return text.replace("|", "\\|") if self.markdown else text


def _columns(lines: list[Line]) -> list[int]:
    """Those in which a cell begins. A grid may draw only some of its columns."""
    cells = (cell for line in lines for cell in line.cells)
    # A grip between two cells is no column.
    return sorted(
        {cell.column for cell in cells if not is_picture(cell.element) or cell.element.role in CELLS}
    )


def _field(element: Element) -> str:
    if element.role in ("checkbox", "radio", "switch"):
        return "[mixed]" if element.flags & Flag.MIXED else "[x]" if element.flags & Flag.CHECKED else "[ ]"
    if element.value is None:
        return element.name
    return f"[{element.spoken_value}]"


def read(
    page: Inventory,
    element: Element,
    restricted: Collection[int],
    *,
    markdown: bool,
    editors: Mapping[int, str] | None = None,
) -> str:
    """`editors` has, by element, the text of those that draw only a part of it."""
    if element.tag in ("input", "select", "textarea") and element.value is not None:
        return element.value
    reader = _Reader(page, restricted, editors or {}, markdown=markdown)
    if canvas := next((up for up in page.ancestors(element) if up.tag == "canvas"), None):
        reader.fallback = fallback_of(page, canvas)
    text = _tidy(reader.render(element))
    return text.replace(_KEPT_SPACE, " ").replace(_KEPT_BREAK, "\n")
