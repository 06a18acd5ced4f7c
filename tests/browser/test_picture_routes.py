import httpx2
import pytest

from tests.support.pictures import RED, decode, is_near, shows

TARGET = "<button style='background:red;border:0;width:200px;height:80px' aria-label=Target></button>"


def test_the_picture_boxes_an_element_in_a_frame_of_another_site(bridge, agent, site, visit):
    site.page(f"<p style='height:60px'></p>{TARGET}", "/inner")
    tab = visit(f"<iframe style='margin:90px' height=300 src='{site.cross_origin}/inner'></iframe>").tab_id
    picture = bridge.console.get(f"/api/tabs/{tab}/picture", params={"ref": agent.ref("Target")}).json()
    image, (x, y, width, height) = decode(picture["data"]), picture["box"]
    assert image.size == (picture["width"], picture["height"])
    assert is_near(image.getpixel((x + 4, y + 4)), RED)
    assert is_near(image.getpixel((x + width - 5, y + height - 5)), RED)
    assert not is_near(image.getpixel((x - 6, y - 6)), RED)


def test_show_brings_the_tab_forward_and_scrolls_without_touching_the_dom(bridge, agent, site, visit):
    tab = visit(f"<p style='height:3000px'></p>{TARGET}").tab_id
    ref = agent.ref("Target")
    markup = site.evaluate("document.documentElement.outerHTML")
    assert bridge.console.get(f"/api/tabs/{tab}/picture", params={"ref": ref}).json()["box"] is None

    assert bridge.console.post(f"/api/tabs/{tab}/show", json={"ref": ref}).json() == {"highlighted": True}
    assert site.evaluate("scrollY") > 2000
    assert site.evaluate("document.documentElement.outerHTML") == markup
    assert agent.call("tabs").tabs[0]["active"]
    picture = bridge.console.get(f"/api/tabs/{tab}/picture", params={"ref": ref}).json()
    assert picture["box"] and shows(decode(picture["data"]), RED)


def test_both_routes_answer_while_a_dialog_is_open(bridge, agent, visit):
    tab = visit("<button onclick='confirm(1)'>Ask</button>").tab_id
    ref = agent.ref("Ask")
    assert agent.act("click", ref).dialog
    refusal = bridge.console.get(f"/api/tabs/{tab}/picture")
    assert refusal.status_code == 409 and "dialog" in refusal.json()["error"]
    assert bridge.console.post(f"/api/tabs/{tab}/show", json={"ref": ref}).json() == {"highlighted": False}


@pytest.mark.safety
def test_both_routes_are_for_the_operator_and_for_held_tabs(bridge, visit):
    held = visit("<p>Held").tab_id
    free = next(t["tabId"] for t in bridge.as_operator("tabs", all=True)["tabs"] if "holder" not in t)
    assert bridge.console.get(f"/api/tabs/{free}/picture").status_code == 404
    assert bridge.console.post(f"/api/tabs/{free}/show").status_code == 404
    assert bridge.console.get(f"/api/tabs/{held}/picture?ref=nonsense").status_code == 400
    as_agent = {"Authorization": f"Bearer {bridge.agent_key}"}
    response = httpx2.get(f"{bridge.url}/api/tabs/{held}/picture", headers=as_agent, trust_env=False)
    assert response.status_code == 403
