import pytest

from tabwarden.page.reading import read
from tests.support.markup import page_from


def read_all(html, *, markdown=True):
    page = page_from(html)
    return read(page, page.elements[1], (), markdown=markdown)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h1>One</h1><p>Some <b>bold </b>text</p>", "# One\n\nSome **bold** text"),
        ('<div role="heading" aria-level="4">Deep</div>', "#### Deep"),
        ('<a href="../a b(1)">x]</a>', r"[x\]](http://site.test/a%20b%281%29)"),
        ('<a href="#top"><img alt="Top"/></a>', "[![Top]](#top)"),
        ('<ol start="3"><li>a<ul><li>b</li></ul></li><li>c</li></ol>', "3. a\n   - b\n4. c"),
        ("<p>Use <code>f(<em>x</em>)</code> or <code>a`b</code></p>", "Use `f(x)` or `` a`b ``"),
        ("<p>f(<em>*</em>)</p>", r"f(*\**)"),
        ("<pre>if x:\n    ```\n</pre>", "````\nif x:\n    ```\n````"),
        ('<p>Seen<span hidden=""> unseen</span></p>', "Seen"),
        ('<span onclick="">2</span><span onclick="">11</span>', "2 11"),
        ("<svg role='image'><text>Axis</text></svg>", "Axis"),
    ],
)
def test_markdown(html, markdown):
    assert read_all(html) == markdown


def test_spanning_cells_keep_their_columns():
    table = (
        '<table><tr><th>Planet</th><th colspan="2">Moon</th></tr>'
        '<tr><td rowspan="2">Mars</td><td>Phobos</td><td>a|b</td></tr><tr><td>Deimos</td></tr></table>'
    )
    assert read_all(table).splitlines() == [
        "| Planet | Moon | |",
        "| --- | --- | --- |",
        r"| Mars | Phobos | a\|b |",
        "| Mars | Deimos | |",
    ]
    assert read_all(table, markdown=False).splitlines()[1] == "Mars\tPhobos\ta|b"


def test_a_table_with_headers_stays_one_though_its_pager_is_a_table_too():
    text = read_all(
        "<table><tr><th>Name</th><th>Phone</th></tr><tr><td>Ann</td><td>1</td></tr>"
        "<tr><td colspan='2'><table><tr><td>1 of 1</td></tr></table></td></tr></table>"
    )
    assert "| Ann | 1 |" in text and "1 of 1" in text
