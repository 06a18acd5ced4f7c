from textual import events

from tabwarden.policy.cards import Fact
from tabwarden.text import MASK
from tabwarden_console.tui.sources import SourceStatus
from tests.console.driver import SMALL

APPROVE = {"decision": "approve"}


async def test_a_typed_into_any_field_approves_nothing(session, opened):
    session.ask_refund()
    async with opened() as ui:
        for opener in ("/", ":", "ctrl+p", "m", "?"):
            ui.rest()
            await ui.press(opener, "a")
            ui.rest()
            await ui.press("a", "escape", "a")
        ui.rest()
        ui.app.post_message(events.Paste("a"))
        await ui.press("j")
        assert session.requests == []


async def test_a_key_held_since_before_the_card_approves_nothing(session, opened):
    async with opened() as ui:
        await ui.press("a")
        card = session.ask_refund()
        await ui.sees("wants to CLICK")
        for pause in (0.66, 0.03, 0.03, 0.66):
            ui.rest(pause)
            await ui.press("a")
        await ui.sees("the key was held")
        assert session.requests == []
        await ui.decide("a")
        assert session.requests == [(card, APPROVE)]


async def test_a_key_as_the_card_appears_or_changes_approves_nothing(session, opened):
    async with opened() as ui:
        first = session.ask_refund()
        await ui.sees("· approve")
        await ui.press("a")
        await ui.sees("only just appeared")
        ui.rest()
        await ui.sees("a approve")
        session.ask("browse", "visit", subject="http://other.localhost/")
        session.close(first, "expired")
        await ui.sees("wants to BROWSE")
        await ui.press("a")
        assert session.requests == []


async def test_a_sentence_meant_for_another_window_decides_nothing(session, opened):
    session.ask_refund()
    async with opened() as ui:
        ui.rest()
        for key in "jade":
            await ui.press(key)
            ui.rest(0.15)
        await ui.press("enter")
        ui.rest()
        await ui.press("escape")
        assert session.requests == []


async def test_a_new_card_calls_the_operator_and_leaves_their_field_alone(session, opened):
    async with opened() as ui:
        await ui.press("/", "a", "l")
        session.ask_refund()
        await ui.sees("wants to CLICK")
        await ui.decide("a")
        await ui.sees("/ ala")
        written = "".join(ui.terminal)
        assert '\x1b]2;(1) claude-code wants to CLICK button "Refund"' in written
        assert written.count("\a") == written.count("\x1b]9;Tabwarden: claude-code wants") == 1
        assert session.requests == []


async def test_a_note_for_a_card_that_expired_reaches_no_other_card(session, opened):
    first = session.ask_refund()
    session.ask("browse", "visit", subject="http://other.localhost/")
    async with opened() as ui:
        await ui.decide("n")
        session.close(first, "expired")
        await ui.sees("no longer waiting")
        await ui.decide("a")
        await ui.press("enter")
        await ui.sees("nothing was sent")
        assert session.requests == []


async def test_moving_among_cards_decides_the_one_on_show(session, opened):
    session.ask_refund()
    second = session.ask("browse", "visit", agent="other", subject="http://other.localhost/")
    async with opened() as ui:
        await ui.sees("1 of 2")
        await ui.press("o", ">")
        await ui.sees("other wants to BROWSE")
        await ui.decide("d")
        assert session.requests == [("show", 1, "e26"), (second, {"decision": "deny"})]


async def test_the_palette_does_not_approve_a_card_that_came_while_it_was_open(session, opened):
    first = session.ask_refund()
    async with opened() as ui:
        await ui.decide("ctrl+p")
        session.close(first, "expired")
        second = session.ask("browse", "visit", subject="http://other.localhost/")
        await ui.until(lambda: ui.app.main.card.card and ui.app.main.card.card.id == second)
        await ui.enter("approve")
        await ui.sees("the card changed")
        assert session.requests == []
        await ui.decide("ctrl+p")
        await ui.enter("approve")
        assert session.requests == [(second, APPROVE)]


async def test_a_click_approves_once_the_card_is_ready(session, opened):
    card = session.ask_refund()
    async with opened() as ui:
        await ui.click("· approve")
        assert session.requests == []
        ui.rest()
        await ui.sees("a approve")
        await ui.click("a approve")
        await ui.until(lambda: session.requests == [(card, APPROVE)])


async def test_the_json_editor_sends_only_what_changed(session, opened):
    card = session.ask("type", arguments={"text": MASK, "ref": "e10", "why": "because"})
    async with opened() as ui:
        await ui.decide("E")
        area = ui.app.screen.query_one("TextArea")
        for text, complaint in (("{", "not JSON"), (f'{{"text": "{MASK}1"}}', "stands for a secret")):
            area.text = text
            await ui.press("ctrl+s")
            await ui.sees(complaint)
        area.text = f'{{"text": "{MASK}", "ref": "e11"}}'
        await ui.press("ctrl+s")
        await ui.until(lambda: session.requests)
        assert session.requests == [(card, APPROVE | {"arguments": {"ref": "e11", "why": None}})]


async def test_a_login_hides_the_password_and_one_key_ends_a_run_of_alerts(session, opened):
    login, alert = session.ask_dialog("login", "Staff only"), session.ask_dialog("alert", "Again")
    async with opened() as ui:
        await ui.decide("a")
        await ui.press(*"ada", "enter", *"hunter2")
        await ui.sees("password: •••••••")
        await ui.press("enter")
        await ui.sees("an alert dialog")
        await ui.decide("D")
        assert session.requests == [
            (login, APPROVE | {"value": "ada:hunter2"}),
            (alert, {"decision": "deny", "rest": True}),
        ]


async def test_a_long_script_says_what_is_cut_and_can_be_read_whole(session, opened):
    script = "\n".join([*(f"const line{n} = {n};" for n in range(60)), "steal(document.cookie)"])
    session.ask("evaluate", facts=[Fact(label="script", text=script, language="javascript")])
    async with opened(SMALL) as ui:
        ui.rest()
        await ui.sees("more lines")
        await ui.sees("a approve")
        await ui.press("v", "end")
        await ui.sees("steal(document.cookie)")
        assert session.requests == []


async def test_with_the_link_lost_no_card_can_be_decided(session, opened):
    session.ask_refund()
    async with opened() as ui:
        session.queue.put_nowait(SourceStatus.LOST)
        await ui.sees("lost, reconnecting")
        ui.rest()
        await ui.press("a")
        session.queue.put_nowait(list(session.history))
        await ui.sees("· approve")
        assert "reconnecting" not in ui.screen
        assert session.requests == []


async def test_quitting_asks_first_only_while_a_card_waits(session, opened):
    session.ask_refund()
    async with opened() as ui:
        await ui.press("ctrl+q")
        await ui.sees("1 card still waiting. Quit?")
        await ui.press("enter")
        assert ui.app.return_code is None
        await ui.decide("d")
        await ui.loses("wants to")
        await ui.press("ctrl+q")
        assert ui.app.return_code == 0


async def test_a_write_that_is_not_as_approved_leads_with_the_difference(session, opened):
    difference = '"Amount" is "1250", where the card showed "12.50"'
    facts = [Fact(label="not as approved", text=difference), Fact(label="sends", text="SEND ws://shop/live")]
    session.ask("send", "write", kind="write", subject='SEND "ws://shop/live"', facts=facts)
    async with opened(size=SMALL) as ui:
        await ui.sees("wants to SEND on a socket")
        lines = ui.screen.splitlines()
        [title] = [number for number, line in enumerate(lines) if "NOT AS APPROVED" in line]
        assert difference in lines[title + 1]
        assert "sends  ws://shop/live" in lines[title + 2]


async def test_a_batch_repeats_a_text_only_if_its_step_cut_it_short(session, opened):
    lines = [
        ("step 1", 'type e1 ← "Ada"'),
        ("types", '"Ada"'),
        ("step 2", 'type e2 ← "Lo…"'),
        ("types", '"Long"'),
    ]
    facts = [Fact(label=label, text=text) for label, text in lines]
    session.ask("do", subject="2 steps", facts=facts, arguments={"steps": []})
    async with opened() as ui:
        await ui.sees('types  "Long"')
        assert 'types  "Ada"' not in ui.screen
