import string
import subprocess
import sys

import pytest
from PIL import ImageGrab

from tabwarden.browser.os_device import require_device
from tabwarden.errors import Refused
from tests.support.bridge import RunningBridge
from tests.support.pictures import RED, decode, is_near, shows
from tests.support.site import Response
from tests.support.waiting import eventually

BUTTON = """<button id=b style='margin:70px 200px'>Go</button><script>clicks = [];
b.onclick = e => { clicks.push([e.isTrusted, e.detail, e.shiftKey]); at = [e.screenX, e.screenY]; b.append('!') }</script>"""


@pytest.fixture(scope="module")
def headed(chromium, display, tmp_path_factory):
    flags = (
        "--launch",
        "--mode",
        "auto",
        "--browser-arg=--window-size=1380,900",
    )
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags, DISPLAY=display) as bridge:
        yield bridge


@pytest.fixture
def hands(headed):
    with headed.agent() as agent:
        yield agent
    headed.reset()


def real_pointer(headed):
    script = "import autopy; print(*(round(n * autopy.screen.scale()) for n in autopy.mouse.location()))"
    output = subprocess.check_output([sys.executable, "-c", script], env=headed.environment)
    return [int(number) for number in output.split()]


@pytest.mark.parametrize("framed", [False, True])
def test_the_real_mouse_clicks_the_target(headed, hands, site, framed):
    address = site.page(BUTTON, "/button")
    frame = f"<p style='height:2000px'></p><iframe width=600 src='{site.cross_origin}/button'></iframe>"
    hands.browse(site.page(frame) if framed else address)
    reply = hands.act("click", "#b", how="os", modifiers=["shift"])
    assert reply.effect == "confirmed", reply.text
    assert site.evaluate("clicks", "/button") == [[True, 1, True]]
    assert site.evaluate("at", "/button") == real_pointer(headed)


def test_a_real_double_click_counts_as_one(hands, site):
    hands.browse(site.page(BUTTON))
    hands.act("doubleclick", "#b", how="os")
    assert site.evaluate("clicks") == [[True, 1, False], [True, 2, False]]


@pytest.mark.parametrize("framed", [False, True])
def test_the_operators_highlight_reaches_the_screen_and_no_picture(display, headed, hands, site, framed):
    address = site.page(
        "<button style='background:blue;border:0;width:99px;height:99px' aria-label=Go>", "/go"
    )
    tab = hands.browse(
        site.page(f"<iframe src='{site.cross_origin}/go'></iframe>") if framed else address
    ).tab_id
    headed.console.post(f"/api/tabs/{tab}/show", json={"ref": hands.ref("Go")})
    tinted_blue = (128, 85, 127)
    assert eventually(lambda: shows(ImageGrab.grab(xdisplay=display).crop((20, 170, 110, 250)), tinted_blue))
    assert decode(hands.call("screenshot").image.data).getpixel((50, 50)) == (0, 0, 255)


def test_the_real_keyboard_types_and_submits(hands, site):
    hands.browse(site.page("<form method=post><input id=q name=q value=old></form>"))
    text = f"aZ 09{string.punctuation}"
    typed = hands.act("type", "#q", text=text, how="os")
    assert (typed.effect, typed.value) == ("confirmed", text), typed.text
    assert hands.act("key", "#q", key="Enter", how="os").effect == "confirmed"
    assert [write.form for write in site.writes] == [{"q": text}]


def test_the_real_aliases_click_and_paste_behind_their_gate(hands, site):
    hands.browse(site.page(f"<title>Editor</title><div id=e contenteditable><p>.</p></div>{BUTTON}"))

    def middle(selector):
        x, y, width, height = hands.call("inspect", kind="geometry", selector=selector).records[0]["box"]
        return {"x": x + width / 2, "y": y + height / 2}

    assert hands.call("real_click", middle("#b"), gate="Bank").reason == "changed"
    assert hands.call("real_click", middle("#b"), gate="Editor").effect == "confirmed"
    pasted = hands.call("real_paste", middle("#e"), text="漢字 ✓", gate="Editor")
    assert pasted.effect == "confirmed", pasted.text
    assert "漢字 ✓" in site.evaluate("e.textContent") and len(site.evaluate("clicks")) == 1


def test_nothing_is_clicked_once_the_target_slips_from_under_the_pointer(hands, site):
    cover = """<div id=cover hidden style='position:fixed;inset:0' onmousedown='clicks.push("cover")'></div>
    <script>onmousemove = e => { if (!b.contains(e.target)) cover.hidden = false }</script>"""
    hands.browse(site.page(BUTTON + cover))
    reply = hands.act("click", "#b", how="os")
    assert reply.status == "refused" and "not on the target" in reply.text, reply.text
    assert site.evaluate("clicks") == []


@pytest.mark.parametrize("features", ["", "left=0,top=0,width=600,height=400"], ids=["tab", "window"])
def test_nothing_is_clicked_once_the_person_brings_something_else_forward(headed, hands, site, features):
    site.page("<script>onmousedown = () => opener.clicks.push('other')</script>", "/other")
    # The page waits for the server as the real pointer, which starts in the middle, reaches the button.
    wait = "const request = new XMLHttpRequest(); request.open('GET', '/crossed', false); request.send()"
    hands.browse(
        site.page(f"""{BUTTON}<a id=o href=# onclick="open('/other', '', '{features}')">Open</a>
        <script>onmousemove = e => {{ if ((window.crossed ||= e.clientX > 600) && e.target == b) {{ onmousemove = null; {wait} }} }}</script>""")
    )
    other = hands.act("click", "#o").tabs[0]["tabId"]
    site.route("/crossed", lambda _: Response(headed.console.post(f"/api/tabs/{other}/show").text))
    reply = hands.act("click", "#b", how="os")
    assert reply.status == "refused" and "no real input was sent" in reply.text, reply.text
    assert site.evaluate("[onmousemove, clicks]") == [None, []]


def test_typing_stops_when_the_focus_leaves_the_field(hands, site):
    hands.browse(site.page("<input id=a oninput='if (value.length == 4) other.focus()'><input id=other>"))
    reply = hands.act("type", "#a", text="abcdefgh", how="os")
    assert reply.status == "failed" and "after 4 characters" in reply.text, reply.text
    assert site.evaluate("[a.value, other.value]") == ["abcd", ""]


def test_it_is_a_commit_and_what_it_cannot_do_is_refused(headed, hands, site):
    hands.browse(site.page(f"{BUTTON}<input id=q>"))
    headed.operator.set_mode("ask")
    assert hands.act("scroll", how="os").reason == "invalid"
    assert "real_paste" in hands.act("type", "#q", text="é", how="os").text
    hands.ask("act", action="hover", ref="#b", how="os")
    assert headed.operator.card()["callClass"] == "commit"


def test_a_wide_window_is_pictured_smaller_at_the_stated_scale(hands, site):
    hands.browse(
        site.page("<p style='position:fixed;margin:0;left:1300px;top:600px;padding:6px;background:red'>")
    )
    reply = hands.call("screenshot")
    scale = reply.value["scale"]
    assert scale < 1 and reply.image.width == 1280
    assert is_near(decode(reply.image.data).getpixel((1306 * scale, 606 * scale)), RED)


def test_a_headless_browser_is_refused(agent, site, visit):
    visit(BUTTON)
    reply = agent.act("click", "#b", how="os")
    assert reply.reason == "unavailable" and "--headless" in reply.text
    assert site.evaluate("clicks") == []


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "autopy", None)
    with pytest.raises(Refused, match=r"from its checkout as '\.\[os\]'"):
        require_device()
