"""Frames and shadow roots are part of one inventory, for reading and for acting."""

import pytest

CONTROLS = """<div style="height: 900px"></div><input aria-label="Deep field">
<button onclick="fetch('/hit', {method: 'POST', body: this.previousElementSibling.value + event.isTrusted}); this.after('Thanks')">Deep button</button>"""


def frame(origin, path, attributes=""):
    return f"<div style='height: 1200px'></div><iframe src='{origin}{path}' style='border: 9px solid; padding: 7px' {attributes}></iframe>"


def in_shadows(site, modes):
    html = CONTROLS
    for mode in modes:
        html = f"<div><template shadowrootmode={mode}>{html}</template></div>"
    return html


def nested_frames(site):
    site.page(frame(site.origin, "/inner"), "/middle")
    return frame(site.cross_origin, "/middle")


PLACES = {
    "same-origin frame": lambda site: frame(site.origin, "/inner"),
    "cross-origin frame": lambda site: frame(site.cross_origin, "/inner"),
    "sandboxed frame": lambda site: frame(site.origin, "/inner", "sandbox=allow-scripts"),
    "scaled frame": lambda site: f"<div style='transform: scale(0.6)'>{frame(site.cross_origin, '/inner')}</div>",
    "srcdoc frame": lambda site: f"""<iframe srcdoc="{CONTROLS.replace('"', "&quot;")}"></iframe>""",
    "nested frames": nested_frames,
    "open shadows": lambda site: in_shadows(site, ["open", "open"]),
    "closed shadows": lambda site: in_shadows(site, ["closed", "open", "closed"]),
    "frame in a closed shadow": lambda site: f"<div><template shadowrootmode=closed>{frame(site.cross_origin, '/inner')}</template></div>",
}  # fmt: skip


@pytest.mark.parametrize("place", PLACES)
def test_found_read_and_hit(visit, agent, site, place):
    site.page(CONTROLS, "/inner")
    visit(PLACES[place](site))
    assert "Deep button" in agent.call("read").text
    assert agent.act("type", agent.ref("deep field"), text="hello").value == "hello"
    reply = agent.act("click", "button")
    assert reply.effect == "confirmed" and "Thanks" in reply.text
    assert [write.body for write in site.writes] == [b"hellotrue"]


def test_a_frame_under_a_cover_is_refused(visit, agent, site):
    site.page(CONTROLS, "/inner")
    visit(frame(site.cross_origin, "/inner") + "<div style='position: fixed; inset: 0'>Cookies?</div>")
    reply = agent.act("click", "button")
    assert reply.reason == "covered" and "Cookies?" in reply.text
    assert site.writes == []


def test_a_point_reaches_into_a_frame(visit, agent, site):
    site.page(
        "<body style='margin: 0' onclick='window.at = [event.clientX, event.clientY]'><canvas></canvas>",
        "/inner",
    )
    visit(
        f"<iframe src='{site.cross_origin}/inner' style='position: fixed; left: 100px; top: 50px; border: 0'>"
    )
    assert agent.act("click", x=130, y=70).effect == "unverifiable"
    assert site.evaluate("at", "/inner") == [30, 20]


def test_a_frame_that_navigates_or_arrives_is_followed(visit, agent, site):
    site.page("<h1>Second</h1>", "/second")
    site.page("<a href=/second>On</a>", "/first")
    visit(
        f"""<button onclick="this.insertAdjacentHTML('afterend', `<iframe src='{site.cross_origin}/first'>`)">Add</button>"""
    )
    assert agent.act("click", "button").effect == "confirmed"
    assert agent.act("click", "a").effect == "confirmed"
    [hit] = agent.find("second").hits
    assert hit.frame == site.cross_origin
    assert agent.find(frameId=hit.frame_id, tag="button").matched == 0


def test_slotted_content_reads_in_its_rendered_place(visit, agent):
    visit("""<div><template shadowrootmode=closed><slot name=b></slot> then <slot></slot></template>
      last<span slot=b>first</span><span slot=nowhere>unseen</span></div>""")
    assert agent.call("read").value == "first then last"
    assert agent.find("unseen").hits[0].visible is False
