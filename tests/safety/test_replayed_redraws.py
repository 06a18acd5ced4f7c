"""A replay holds a redrawn list to what changed in it, whichever way its recording has that."""

import pytest

from tabwarden.reply import Change
from tests.support.replays import serve


def pantry(site, *after):
    def shelf(rows):
        return f"<table id=shelf>{''.join(f'<tr><td>{name}</td><td>{state}</td></tr>' for name, state in rows)}</table>"

    before = shelf([("Rice", "full"), ("Oats", "full"), ("Salt", "full")])
    redraw = f"shelf.remove(); box.append('{shelf(after)}')"
    return serve(site, "/", f'<main id=box>{before}</main><button onclick="{redraw}">Cook</button>')


@pytest.mark.parametrize("is_old", [False, True])
def test_a_redraw_passes_only_if_the_same_rows_changed(replays, site, is_old):
    with replays.recording() as agent:
        agent.browse(pantry(site, ("Rice", "empty"), ("Oats", "full")))
        agent.act("click", "button")
    diff = replays.flow.steps[-1].expect.diff
    assert [change.after for change in diff.content] == ["empty"]
    if is_old:
        blobs = [("removed", "Rice full"), ("removed", "Salt full"), ("added", "Rice empty")]
        diff.structure = [Change(kind=kind, ref="e1", role="row", name=name) for kind, name in blobs]
        diff.content = []
    replays.passes()

    pantry(site, ("Rice", "damp"), ("Oats", "full"))
    assert "empty" in replays.diverges().divergence.problem
    pantry(site, ("Rice", "empty"), ("Oats", "full"), ("Salt", "full"))
    assert "Salt" in replays.diverges().divergence.problem
