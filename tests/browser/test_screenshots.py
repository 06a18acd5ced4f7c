import pytest

from tests.support.pictures import GREEN, RED, decode, shows

BIG_RED = "color:red;font-size:60px;font-weight:900"


def picture(agent, **arguments):
    reply = agent.call("debug", op="screenshot", **arguments)
    assert reply.status == "done", reply.text
    return reply, decode(reply.image.data)


def test_a_background_tab_is_pictured_and_its_scale_leads_to_the_thing_seen(agent, site, visit):
    visit(
        "<div onclick='hit=1' style='position:fixed;right:40px;bottom:40px;padding:4px;background:red'></div>"
    )
    assert not agent.call("tabs").tabs[0]["active"]
    reply, image = picture(agent)
    assert image.size == (reply.image.width, reply.image.height) and "Scale" in reply.text
    reddest = image.getchannel("G").point(lambda green: 255 * (green < 100)).getbbox()
    x, y = ((reddest[axis] + reddest[axis + 2]) / 2 / reply.value["scale"] for axis in (0, 1))
    agent.act("click", x=x, y=y)
    assert site.evaluate("window.hit") == 1


@pytest.mark.parametrize("framed", [False, True])
def test_a_shown_password_is_blanked_with_nothing_written_to_the_page(agent, site, visit, framed):
    field = f"<input id=p type=password value=WWWW style='{BIG_RED}'><button onclick='p.type=`text`'>Show</button>"
    site.page(f"{field}<p style='background:lime;height:50px'>", "/login")
    if framed:
        visit(
            f"<iframe style='margin:150px 99px' width=1000 height=300 src='{site.cross_origin}/login'></iframe>"
        )
    else:
        agent.browse(f"{site.origin}/login")
    agent.act("click", agent.ref("Show"))
    watch = "window.seen = 0; new MutationObserver(() => seen++).observe(document, {subtree: true, attributes: true, childList: true})"
    site.evaluate(watch, "/login")
    _, image = picture(agent)
    assert shows(image, GREEN) and not shows(image, RED)
    assert site.evaluate("[p.type, seen]", "/login") == ["text", 0]


def test_a_frame_is_blank_until_its_site_is_allowed(agent, operator, site, visit):
    site.page("<body style='background:red'>", "/ad")
    visit("<p>First")
    operator.set_mode("ask")
    visit(f"<p style='background:lime;height:50px'></p><iframe src='{site.cross_origin}/ad'></iframe>")
    reply, image = picture(agent)
    assert shows(image, GREEN) and not shows(image, RED) and "frameId" in reply.text

    frame = agent.call("tabs", action="frames").records[1]
    ticket = agent.ask("read", frameId=frame["frameId"])
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    assert shows(picture(agent)[1], RED)


def test_a_dialog_refuses_a_screenshot(agent, visit):
    visit("<button onclick='alert(1)'>Go</button>")
    agent.act("click", agent.ref("Go"))
    assert agent.call("screenshot").reason == "dialog_open"
