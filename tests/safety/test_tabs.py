"""What an agent may do with tabs, and between them."""


def tabs(agent, action, **arguments):
    reply = agent.call("tabs", action=action, **arguments)
    assert reply.status == "done", reply.text
    return reply


def own_tab(agent, tab_id):
    return next(tab for tab in tabs(agent, "list").tabs if tab["tabId"] == tab_id)


def test_transfer_types_what_its_card_showed_and_never_a_password(agent, operator, site):
    source = agent.browse(
        site.page("<p id=code>AB-12</p><input id=v value=typed><input id=p type=password value=x>", "/from")
    )
    target = agent.browse(site.page("<input id=to aria-label=Code>"), newTab=True)
    route = {"action": "transfer", "fromTab": source.tab_id, "toTab": target.tab_id, "toSelector": "#to"}
    assert agent.call("tabs", route, fromSelector="#p", useValue=True).reason == "invalid"
    assert agent.call("tabs", route, fromSelector="#v", useValue=True).effect == "confirmed"
    assert site.evaluate("to.value") == "typed"

    operator.set_mode("ask")
    ticket = agent.ask("tabs", **route, fromSelector="#code")
    card = operator.card()
    assert "AB-12" in card["summary"] and f"{site.origin}/from" in card["summary"]
    site.evaluate("code.text = 'other'", "/from")
    operator.approve(card["id"])
    assert agent.wait(ticket).effect == "confirmed"
    assert site.evaluate("to.value") == "AB-12"


def test_what_disturbs_the_person_asks_and_so_does_anothers_tab(bridge, agent, operator, visit):
    tab = visit("<p>Mine").tab_id
    window = own_tab(agent, tab)["windowId"]
    operator.set_mode("ask")

    def class_of(caller, **arguments):
        ticket = caller.ask("tabs", tabId=tab, **arguments)
        card = operator.card()
        operator.deny(card["id"])
        assert caller.wait(ticket).status == "denied"
        return card["callClass"]

    assert class_of(agent, action="bind", activate=True) == "commit"
    assert {class_of(agent, action=a, windowId=window) for a in ("switch", "focus", "move", "close")} == {
        "commit"
    }
    with bridge.agent("stranger") as stranger:
        assert {class_of(stranger, action=a) for a in ("bind", "switch", "frames", "switchread")} == {"visit"}
        assert "Mine" not in tabs(stranger, "windows").model_dump_json()
    assert not own_tab(agent, tab)["active"]
