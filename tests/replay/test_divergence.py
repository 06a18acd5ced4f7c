"""A call that did not end well stops a replay by its outcome's data, whatever the reply's text says."""

import pytest

from tabwarden.calls.outcome import Outcome
from tabwarden.replay.session import not_done
from tabwarden.reply import Diff, Reply


@pytest.mark.parametrize(
    ("status", "diff", "dispatched"),
    [("refused", None, False), ("denied", None, False), ("denied", Diff(), True), ("unknown", None, True)],
)
def test_the_text_of_the_reply_is_not_read(status, diff, dispatched):
    reply = Reply(status=status, diff=diff, text=f"{status}: the page's own words\nfailed: and more")
    divergence = not_done(Outcome(reply, status, own_text="It stopped.\nWhy.")).divergence
    assert (divergence.problem, divergence.found) == ("It stopped.", ["Why."])
    assert divergence.dispatched == dispatched
