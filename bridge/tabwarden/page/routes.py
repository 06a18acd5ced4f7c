"""Tells a route that replaced the view from an anchor or a filter, which also change the address."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from tabwarden.page.context import row_of
from tabwarden.page.diff import Comparison
from tabwarden.page.differ import shows
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.messages import is_tick
from tabwarden.page.redraws import RECORDS
from tabwarden.page.roles import DIALOGS
from tabwarden.page.salience import Finding

_SURROUNDINGS = frozenset({"banner", "navigation", "contentinfo", "complementary"})
_LOOKED_AT = 300
_FEW = 3


def _route_of(url: str) -> tuple[str, str]:
    """Without the queries, which a fragment may have too."""
    parts = urlsplit(url)
    fragment = parts.fragment.partition("?")[0]
    return parts.path, "" if "=" in fragment else fragment


def _loose_parts(page: Inventory, root: Element) -> Iterator[Element]:
    """The texts and controls that make a view what it is: not its records, nor what is around all views."""
    stack = [root]
    while stack:
        element = stack.pop()
        if not shows(element) or element.role in RECORDS | DIALOGS | _SURROUNDINGS:
            continue
        if element.interactive or element.role == "heading" or element.own_text:
            yield element
        if not element.interactive and element.role != "heading":
            stack += page.children(element)


def _is_in_view_proper(page: Inventory, finding: Finding) -> bool:
    around = page.ancestors(page.elements[finding.place])
    return not finding.notice and not any(up.role in DIALOGS | _SURROUNDINGS for up in around)


def _is_loose(page: Inventory, element: Element) -> bool:
    is_listed = any(up.role in RECORDS for up in page.ancestors(element))
    return not is_listed and (element.tag == "h1" or not row_of(page, element))


def replaces_view(comparison: Comparison) -> bool:
    page, before = comparison.page, comparison.log.url
    if page.url == before or not page.top:
        return False
    findings = [finding for finding in comparison.noticed[:_LOOKED_AT] if _is_in_view_proper(page, finding)]
    came: dict[int, Element] = {}
    for finding in findings:
        element = finding.element
        if finding.kind in ("added", "shown"):
            came |= {part.id: part for part in _loose_parts(page, element)}
        elif finding.field == "text" and not is_tick(finding.before or "", finding.after or ""):
            lineage = [element, *page.ancestors(element)]
            heading = next((up for up in lineage if up.role == "heading"), element)
            came |= {heading.id: heading} if element.visible else {}
    loose = [part for part in list(came.values())[-_LOOKED_AT:] if _is_loose(page, part)]
    gone = [finding for finding in findings if finding.kind in ("removed", "hidden")]
    if not loose:
        # A view may be nothing but a list.
        is_swap = any(
            finding.kind in ("added", "shown") and finding.element.role not in RECORDS for finding in findings
        )
        has_lost_prose = any(
            finding.element.role == "heading" or finding.element.interactive for finding in gone
        )
        return is_swap and has_lost_prose and _route_of(before) != _route_of(page.url)
    body = next((e for e in page.children(page.elements[page.top.root]) if e.tag == "body"), None)
    stayed = (part for part in _loose_parts(page, body) if part.id not in came) if body else ()
    is_most = sum(part.role != "link" for part in stayed) <= len(came)
    has_heading = any(part.role == "heading" for part in loose)
    is_filtered = len(loose) <= _FEW and not any(part.interactive for part in loose)
    is_filtered &= any(_left_neighbours(comparison, finding) for finding in findings)
    if _route_of(before) == _route_of(page.url):
        return has_heading and is_most and len(came) > 1 and bool(gone) and not is_filtered
    is_rewritten = bool(gone) or any(finding.field == "text" for finding in findings)
    return (is_most or (has_heading and is_rewritten)) and not is_filtered


def _left_neighbours(comparison: Comparison, finding: Finding) -> bool:
    """Whether it is a record that came or went, in a list in which others stayed."""
    page = comparison.page
    if finding.element.role not in RECORDS or finding.kind == "changed":
        return False
    holder = page.elements[finding.place if finding.kind == "removed" else page.parents[finding.place]]
    return any(shows(row) and row.id not in comparison.arrivals for row in page.children(holder)[:_LOOKED_AT])
