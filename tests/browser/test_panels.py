"""In an app made of panels, refs outlive what the panels show, and what has no name can be told apart."""

import pytest

APP = """<style>
  #app, .bar { display: flex; gap: 20px } .pane { width: 220px } .pane a { display: block; padding: 8px }
  .step { position: relative; width: 90px; margin: 8px; cursor: grab }
  .step i { position: absolute; top: 0; padding: 5px; cursor: crosshair } .pin-output { right: 0 }
</style>
<div class=bar><span>Disk</span><span id=usage>41 GB free</span></div>
<div class=bar><button>Scan</button><button>Eject</button></div>
<div id=app>
  <div class=pane><a href=# class="acme-tool acme-tool-search"></a><p>Albums</p><p id=advice>Drag to sort</p></div>
  <div class=pane><a href=# class="acme-tool acme-tool-print"></a><p id=photo>Harbour</p><p><button>Delete</button></div>
</div>
<div><div class=step><i class="pin pin-output"></i>Crop</div><div class=step><i class="pin pin-output"></i>Blur</div></div>
<canvas><table><tr><th>Photo<th>Size<tr><td>Harbour<td>3 MB</table></canvas>
<script>hits = []; onclick = ({ target }) => { hits.push(target.parentNode.innerText.split("\\n")[0]) }</script>"""


@pytest.mark.safety
def test_only_a_change_of_meaning_makes_a_ref_stale(visit, agent, site):
    visit(APP)
    search, eject, delete, pin = map(agent.ref, ("search in Albums", "Eject", "Delete", "output of Blur"))
    site.evaluate("advice.innerText = 'Hold to pick'; usage.innerText = 'Full'; photo.innerText = 'Pier'")
    replies = [agent.act("click", ref, verify=False) for ref in (search, eject, delete, pin)]
    assert [reply.reason for reply in replies] == [None, None, "stale", None]
    assert site.evaluate("hits") == ["Albums", "Scan", "Blur"]
    assert agent.call("read").value.splitlines()[-1] == "| Harbour | 3 MB |"
