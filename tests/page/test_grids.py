"""A grid reads as one table, however it is cut up or drawn."""

from tabwarden.page.element import Flag
from tabwarden.page.reading import read
from tests.support.markup import page_from


def lines_of(page):
    return read(page, page.elements[1], (), markdown=True).splitlines()


def row(index, *cells, start=1, key=None, role="gridcell"):
    keyed = f'row-index="{key}"' if key is not None else ""
    inner = "".join(f'<div role="{role}" aria-colindex="{at}">{c}</div>' for at, c in enumerate(cells, start))
    return f'<div role="row" aria-rowindex="{index}" {keyed}>{inner}</div>'


HEADER = row(1, "Tree", "Age", role="columnheader")
TREES = ["| Tree | Age |", "| --- | --- |", "| Oak | 90 |"]


def test_a_pinned_row_with_a_borrowed_index_comes_last_and_missing_rows_are_counted():
    panes = [HEADER, row(2, "Oak", key=0), row(2, "90", start=2, key=0)]
    panes += [row(1, "All", key="b-0"), row(1, "200", start=2, key="b-0")]
    page = page_from(f'<div role="grid" aria-rowcount="9">{"".join(f"<div>{p}</div>" for p in panes)}</div>')
    assert lines_of(page) == [*TREES, "| All | 200 |", "", "[3 of 9 rows are drawn: scroll for the others]"]


def test_a_column_that_is_pinned_as_a_copy_reads_once():
    panes = (HEADER + row(2, "Oak", "90"), row(2, "Oak"))
    tables = "".join(f'<table role="none">{pane}</table>' for pane in panes)
    assert lines_of(page_from(f'<div role="grid">{tables}</div>')) == TREES


def test_a_canvas_reads_as_its_fallback_while_it_shows():
    def drawn(attribute):
        grid = f'<div role="grid">{HEADER}{row(2, "Oak", "90")}</div><p hidden="">Draft</p>'
        page = page_from(f"<canvas {attribute}>{grid}</canvas>")
        for part in list(page.walk(page.elements[3]))[1:]:
            page.elements[part.id] = part._replace(flags=part.flags & ~(Flag.VISIBLE | Flag.BLOCK))
        return page

    assert (lines_of(drawn("")), lines_of(drawn('hidden=""'))) == (TREES, [])
