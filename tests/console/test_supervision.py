"""Writes, questions, grants, the pause and agents, by keystrokes on a scripted session."""

import pytest

from tabwarden.reply import Reply
from tests.console.driver import SMALL
from tests.console.scripted import AGENT, SITE


async def choose(ui, *moves):
    await ui.press(*moves)
    ui.rest()
    await ui.press("enter")


@pytest.mark.parametrize(
    ("ask", "offered"),
    [
        ("ask_write", {"deny_with_note", "always_allow", "show_target"}),
        ("ask_question", {"deny_with_note", "edit", "show_target"}),
        ("ask_to_loosen", set()),
    ],
)
async def test_a_card_offers_only_what_makes_sense_for_it(session, opened, ask, offered):
    getattr(session, ask)()
    await session.set_mode("step")
    some = (
        "deny_with_note",
        "always_allow",
        "show_target",
        "edit",
        "edit_arguments",
        "run_on",
        "dismiss_rest",
    )
    async with opened() as ui:
        await ui.until(lambda: ui.app.main.card.card)
        assert set(filter(ui.app.main.card.can, some)) == offered


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        (["e", *"the second", "enter"], {"decision": "approve", "value": "the second"}),
        (["e", "enter"], {"decision": "approve"}),
        (["a"], {"decision": "approve"}),
        (["d"], {"decision": "deny"}),
    ],
)
async def test_a_question_is_answered_done_or_declined(session, opened, keys, decision):
    card = session.ask_question()
    async with opened(SMALL) as ui:
        await ui.sees("Nothing is read from it until you answer", "#card")
        await ui.decide(keys[0])
        await ui.press(*keys[1:])
        await ui.loses("ASKS you")
        assert session.requests == [(card, decision)]


async def test_a_grant_goes_with_the_approval(session, opened):
    card = session.ask_write()
    async with opened() as ui:
        await ui.decide("g")
        await choose(ui, "down", "j", "down")
        await ui.loses("SEND a request")
        grant = {"scope": "class", "until": "revoked"}
        assert session.requests == [(card, {"decision": "approve", "grant": grant})]


@pytest.mark.parametrize(
    ("keys", "limits"),
    [(("tab", "right", "right"), {"agent": True, "uses": 3}), (("tab", "tab", "left"), {"minutes": 5})],
)
async def test_a_grant_is_limited_in_its_list(session, opened, keys, limits):
    card = session.ask_write()
    async with opened() as ui:
        await ui.decide("g")
        await choose(ui, *keys)
        await ui.loses("SEND a request")
        grant = {"scope": "request", **limits}
        assert session.requests == [(card, {"decision": "approve", "grant": grant})]


async def test_stray_keys_grant_nothing(session, opened):
    session.ask_write()
    async with opened() as ui:
        await ui.sees("SEND a request")
        await ui.press("g")
        await ui.sees("only just appeared")
        await ui.decide("g")
        await ui.enter("o")
        await ui.sees("SEND a request")
        await ui.press("escape", "escape")
        await ui.decide("g")
        for pause in (0, 0.66, 0.2):
            ui.rest(pause)
            await ui.press("enter")
            await ui.sees("too quick", ".box")
        assert session.requests == []


async def test_a_grant_is_never_given_from_a_card_that_came_later(session, opened):
    first = session.ask_write()
    async with opened() as ui:
        await ui.decide("g")
        session.close(first, "expired")
        second = session.ask_write()
        await ui.until(lambda: second in ui.app.ctx.view.state.cards)
        await choose(ui)
        await ui.sees("no longer waits")
        assert session.requests == []


async def test_grants_and_rules_are_listed_and_a_grant_is_revoked(session, opened):
    session.put_in_force()
    async with opened(SMALL) as ui:
        await ui.enter("Pbank")
        await ui.sees("deny site=*.bank.example", "#about")
        await choose(ui, "ctrl+u", "down")
        await ui.sees(f"Revoked: every write on {SITE}")
        assert session.requests == [("revoke", "g2")]


async def test_a_broken_policy_shows_until_it_is_mended(session, opened):
    session.put_in_force(problem="line 3: decison is unknown")
    async with opened(SMALL, banner="Welcome") as ui:
        await ui.press("escape", "4")
        await ui.sees("line 3: decison is unknown", "#notice")
        session.put_in_force()
        await ui.sees("Welcome", "#notice")
        assert "broken" not in ui.screen


@pytest.mark.parametrize("privacy", ["agents are paused", "a question has this tab"])
async def test_no_picture_is_taken_unasked_while_the_tab_is_the_persons(session, opened, privacy):
    card = await session.set_paused(True) if "paused" in privacy else session.ask_question()
    async with opened() as ui:
        await ui.press("3", "[")
        await ui.sees(f"while {privacy}", "#view")
        assert not any(worker.group.endswith(" picture") for worker in ui.app.workers)
        await ui.press("R")
        await ui.sees("▀", "#view")
        await ui.press("2", "j", "j")
        assert not any(worker.group.endswith(" picture") for worker in ui.app.workers)
        assert session.pictures == 1
        session.close(card, "approved") if card else await session.set_paused(False)
        await ui.until(lambda: session.pictures == 2)


async def test_a_tab_is_taken_back_or_shared_and_an_agent_cut_off_or_let_back(session, opened):
    async with opened() as ui:
        await choose(ui, "1", "s")
        await ui.sees(f'Took "Orders" back from {AGENT}')
        await choose(ui, "j", "j", "s")
        await ui.sees(f'Shared "Mail" with {AGENT}')
        await choose(ui, "A", "down")
        await ui.sees(f"{AGENT} (cut off)", "#header")
        await choose(ui, "A")
        await ui.loses("(cut off)")
        orders = [{"takeBack": 1}, {"share": 3}, {"cutOff": True}, {"cutOff": False}]
        assert session.requests == [{"agent": AGENT} | order for order in orders]


async def test_the_timeline_names_the_grant_or_rule_and_the_detail_gives_it_whole(session, opened):
    grant = f'grant: click button "Refund" on {SITE}/orders'
    session.plan("click")
    session.finish("confirmed", allowed_by=grant)
    session.plan("browse", "visit")
    session.finish("denied", Reply(status="denied", text="no"), None, None, "rule: deny site=*.bank.example")
    async with opened() as ui:
        await ui.sees("rule: deny site=*.bank.example", "#timeline")
        await ui.press("4", "enter")
        await ui.sees("denied by  rule: deny site=*.bank.example", ".box")
        await ui.press("escape", *"/grant", "enter", "enter")
        await ui.sees(f"allowed by  {grant}", ".box")
        assert "1 of 5 steps" in ui.screen
