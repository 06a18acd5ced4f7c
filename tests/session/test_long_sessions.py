"""What is let go, or packed away, so that memory stays level."""

import copy

from tabwarden.page.identity import PAGES_REMEMBERED, Memory
from tabwarden.page.inventory import Inventory, Patch
from tabwarden.policy.cards import Intent
from tabwarden.policy.changes.provenance import Readings
from tabwarden.reply import Reply
from tabwarden.session.events import StepFinished, Tab
from tabwarden.session.shelf import AT_HAND, Shelf
from tabwarden.session.state import StepRecord
from tests.support.markup import page_from, patch_from


def finished_step(number):
    intent = Intent(verb="click", subject=f"button {number}", call_class="input")
    result = StepFinished(step=number, reply=Reply(text=f"é {number}"), outcome="confirmed", elapsed_ms=1)
    tabs = {1: Tab(id=1, window_id=1, index=0, title=f"Page {number // 5}", url="https://a.example")}
    return StepRecord(number, 0, "agent", "act", intent, number, tabs, result=result)


def test_old_steps_go_to_disk_and_come_back_the_same():
    steps, shelf = [finished_step(number) for number in range(AT_HAND + 20)], Shelf()
    originals = copy.deepcopy(steps)
    for step in steps:
        shelf.add(step)
    assert [step.id for step in steps if step.is_on_disk] == list(range(20))
    assert [(step.result, step.intent) for step in steps] == [
        (step.result, step.intent) for step in originals
    ]
    assert steps == originals
    assert steps[0].tabs is steps[4].tabs


def test_refs_of_pages_long_left_are_forgotten_but_not_those_of_another_tab():
    memory, other_tab, tab = Memory(), page_from("<button>Stay</button>"), Inventory()
    memory.see(other_tab, other_tab.elements[3])
    roots = range(100, 100 + PAGES_REMEMBERED + 2)
    for root in roots:
        blank = patch_from("")
        frame = blank.frames[0].model_copy(update={"document": f"d{root}", "root": root})
        tab.apply(
            Patch(reset=True, frames=[frame], elements=[blank.elements[0]._replace(id=root, content=[])])
        )
        memory.see(tab, tab.elements[root])
    assert [root for root in roots if memory.identity(root)] == list(roots[2:])
    assert memory.identity(3)


def test_what_an_agent_read_is_found_once_it_is_packed_until_a_million_characters_have_followed():
    readings, source, here = Readings(), "https://mail.example/1", "https://bank.example/pay"
    readings.note("Pay Zoë at NL91ABNA0417164300", source)
    for filler, place in ((900, source), (200, None)):
        for _ in range(filler):
            readings.note("word " * 200, here)
        assert readings.place_of("NL91ABNA0417164300", here) == place
