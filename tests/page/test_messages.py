"""Which of a page's messages are news by the time of the next reply."""

import pytest

from tabwarden.page.messages import Message, MessageLog


def passed(*reports, documents=("one",)):
    """Each report is a serial, a role, a text and a state. A negative serial was known before the log."""
    log, known = MessageLog(), set()
    for serial, role, text, state in reports:
        is_new = serial > 0 and serial not in known
        known.add(serial)
        log.note(Message(("one", serial), (), 1, 1, role, text, state, is_new))
    return [message.text for message in log.passed(set(documents))], log.dropped


@pytest.mark.parametrize(
    ("reports", "expected"),
    [
        ([(1, "alert", "Jam", "showing"), (1, "alert", "Jam", "over")], ["Jam"]),
        ([(1, "alert", "Jam", "showing")], []),
        ([(-1, "alert", "Jam", "over")], []),
        ([(1, "alert", "Jam", "over"), (2, "alert", "Jam", "over")], ["Jam"]),
        ([(1, "alert", "Jam", "over"), (2, "alert", "Jam", "showing")], []),
        ([(1, "alert", "9 s left", "over"), (2, "alert", "8 s left", "showing")], []),
        ([(1, "status", "Try a rake", "over"), (1, "status", "Try a rake", "routine")], []),
        ([(1, "status", "Saving…", "over"), (2, "status", "Saving failed", "over")], ["Saving failed"]),
    ],
)
def test_what_came_and_went(reports, expected):
    assert passed(*reports) == (expected, 0)


def test_a_message_goes_with_its_page():
    assert passed((1, "toast", "Sent", "showing"), documents=["two"]) == (["Sent"], 0)


def test_a_flood_is_counted_and_a_clock_pushes_nothing_out():
    clock = [(serial, "status", f"{serial} s", "routine") for serial in range(2, 500)]
    assert passed((1, "alert", "Jam", "over"), *clock) == (["Jam"], 0)
    texts, dropped = passed(*((serial, "alert", f"Jam {serial}", "over") for serial in range(1, 501)))
    assert (len(texts), texts[-1], dropped) == (50, "Jam 500", 450)
