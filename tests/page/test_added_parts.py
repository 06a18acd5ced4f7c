"""What a diff lists of a part that has been added, and what it only counts."""

import pytest

from tabwarden.page.diff import Comparison
from tabwarden.page.diff_text import mutations_of
from tabwarden.page.inventory import ChangeLog, Frame, Patch
from tests.page.test_diffs import told
from tests.support.markup import page_from, patch_from


@pytest.mark.parametrize(("is_open", "names"), [(True, ["Title", "Body"]), (False, ["Title"])])
def test_a_field_in_a_frame_is_listed_if_the_agent_may_see_the_frame(is_open, names):
    page = page_from("<p>Notes</p>")
    outer = patch_from('<p>Notes</p><div><input aria-label="Title"/><iframe/></div>')
    inner = [
        e._replace(id=e.id + 100, content=[part + 100 for part in e.content])
        for e in patch_from('<input aria-label="Body"/>').elements
    ]
    origin, host = "http://editor.test", outer.elements[-1].id
    frame = Frame(id=1, document="two", url=origin, origin=origin, root=101, host=host)
    log, patch = ChangeLog(page), Patch(frames=[*outer.frames, frame], elements=[*outer.elements, *inner])
    log.note(patch)
    page.apply(patch)
    diff = Comparison(log, {}, restricted=() if is_open else page.ids_in_frames([1])).diff
    assert [hit.name for change in mutations_of(diff) for hit in change.controls or ()] == names


@pytest.mark.parametrize(("holder", "is_told"), [("button", False), ("div", True)])
def test_a_buttons_icon_is_only_counted_also_if_its_shapes_are_grouped(holder, is_told):
    drawn = (
        f'<{holder} aria-label="Sync"><svg><g><path/><path {{}}/><path {{}}/></g></svg></{holder}><p>{{}}</p>'
    )
    before, after = drawn.format("", 'hidden=""', "Oak"), drawn.format('hidden=""', "", "Elm")
    text = "\n".join(told(before, after, in_place=True).lines)
    assert ("Elm" in text, "path" in text) == (True, is_told)
