"""Grants, the pause, questions, agents and the policy, against a real bridge. The site is the judge."""

import asyncio

import pytest

from tests.console.test_live import attached, calling
from tests.console.test_supervision import choose
from tests.support.bridge import RunningBridge

TO_THE_END = ["pagedown"] * 20
NOTES = """<title>Notes</title>
<button onclick="post('/notes', '{&quot;text&quot;: 7}')">Keep</button>"""


@pytest.mark.usefixtures("fake")
async def test_a_held_write_is_granted_and_asks_again_once_revoked(bridge, own_home, agent, site, visit):
    visit(NOTES)
    async with attached(bridge, own_home) as ui:
        await ui.enter("mwrites")
        await ui.sees("mode: writes")
        first = calling(agent, "act", action="click", ref="button")
        for fact in (f"POST {site.origin}/notes", '"text"  7', 'caused by  click button "Keep"'):
            await ui.sees(fact, "#card")
        assert site.writes == []
        await ui.decide("g")
        await choose(ui)
        await first
        await ui.until(lambda: len(site.writes) == 1)
        await calling(agent, "act", action="click", ref="button")
        await ui.until(lambda: len(site.writes) == 2)
        await ui.sees("grant: POST", "#timeline")

        await choose(ui, "P")
        await ui.sees("Revoked: POST")
        third = calling(agent, "act", action="click", ref="button")
        await ui.decide("d")
        await third
        assert len(site.writes) == 2


@pytest.mark.usefixtures("fake")
async def test_a_pause_a_question_and_a_cut_off_reach_the_agent(bridge, own_home, site):
    agent = bridge.agent("a-colleague")
    agent.call("browse", url=site.page(NOTES))
    async with attached(bridge, own_home) as ui:
        await ui.press("space")
        await ui.sees("PAUSED")
        ticket = await asyncio.to_thread(agent.ask, "find", query="keep")
        ui.rest()
        await ui.press("space")
        assert "The operator paused you" in (await calling(agent, "wait", ticket=ticket)).text

        question = calling(agent, "ask", question="Which note?")
        await ui.decide("e")
        await ui.enter("the last")
        assert (await question).value == "the last"

        await choose(ui, "1", "s")
        await ui.sees('Took "Notes" back from a-colleague')
        await choose(ui, "A", *TO_THE_END)
        await ui.sees("a-colleague (cut off)", "#header")
        assert (await calling(agent, "browse", url=site.origin)).status == "denied"
        await choose(ui, "A", *TO_THE_END)
        await ui.sees("a-colleague may call again")


async def test_a_broken_policy_is_shown_and_a_looser_one_confirmed(tmp_path, own_home):
    rule = '[[rule]]\nsite = "wiki.localhost"\ndecision = "allow"\n'
    with await asyncio.to_thread(RunningBridge, tmp_path / "bridge") as bridge:
        async with attached(bridge, own_home) as ui:
            (bridge.home / "policy.toml").write_text(rule.replace("decision", "decison"))
            await ui.sees("decison", "#notice")
            (bridge.home / "policy.toml").write_text(rule)
            await ui.sees("LOOSENS policy.toml")
            assert "broken" not in ui.screen
            await ui.decide("a")
            await ui.sees("in force", "#timeline")
            await ui.press("P")
            await ui.sees("rule   allow site=wiki.localhost", ".box")
