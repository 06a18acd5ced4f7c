"""No message takes down either end of the link."""

import asyncio
import json
import subprocess
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tabwarden.browser.connection import Connection
from tabwarden.errors import CallError
from tabwarden.protocol.events import Greeting
from tabwarden.protocol.messages import Command, Json
from tabwarden.reply import Reply
from tests.support import needs

EVENTS = "up down tabClosed tabs log dirty popup dialog dialogClosed write writeEnded blocked touched tools"
KEYS = "id op args result fault code message tabId changed removed entries dialog type url method frames"
SCALARS = st.none() | st.booleans() | st.sampled_from([1, 7, -1, 10**30, 0.5, "", "stale", "alert", "\x1b"])


class Anything(Command[Json]):
    """Takes whatever answer it gets."""


def objects(values):
    return st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4)


VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | objects(inner), max_leaves=5)
EVENT = st.builds(
    lambda name, rest: {"event": name, "tabId": 7} | rest,
    st.sampled_from(EVENTS.split()) | VALUES,
    objects(VALUES),
)


async def test_the_bridge_outlives_any_message(parts, recorder):
    async def answer(text):
        parts.browser.connection.first.receive(json.dumps({"id": json.loads(text)["id"], "result": "pong"}))

    tabs = [{"id": 7, "windowId": 1}]
    parts.browser.connection.first.up(
        answer, Greeting(browser="Chromium", platform="linux", run="1", tabs=tabs, dialogs=[])
    )

    @settings(max_examples=300, suppress_health_check=list(HealthCheck))
    @given((EVENT | VALUES).map(json.dumps) | st.text(max_size=5) | st.binary(max_size=5))
    @example("[" * 100_000)
    @example('{"id": ' + "9" * 5000 + "}")
    @example('{"event": "down"}')
    def send(text):
        parts.browser.connection.first.receive(text)

    send()
    assert await parts.browser.connection.first.send(Anything()) == "pong"
    assert [e.state for e in recorder.journal.events() if e.kind == "link_changed"] == ["connected"]


@given(objects(VALUES) | st.fixed_dictionaries({"fault": objects(SCALARS)}))
@example({"fault": {"code": "unheard of", "message": "No."}})
def test_any_answer_gives_a_result_or_an_error_that_a_reply_can_carry(answer):
    link = Connection().first

    async def send(text):
        link.receive(json.dumps(answer | {"id": json.loads(text)["id"]}))

    link.up(send, Greeting(browser="Chromium", platform="linux", run="1", tabs=[], dialogs=[]))
    try:
        assert asyncio.run(link.send(Anything())) == answer["result"]
    except CallError as error:
        assert Reply(reason=getattr(error, "reason", None), text=str(error)).text


def test_the_worker_outlives_any_message():
    texts = ["", "{", "null", "[" * 100_000, '{"id": 1, "op": "constructor"}', '{"id": 1, "op": "echo"}']

    @given((VALUES | objects(VALUES).map(lambda rest: {"id": 1} | rest)).map(json.dumps))
    def collect(text):
        texts.append(text)

    collect()
    texts.append('{"id": 2, "op": "echo", "args": {"word": "still here"}}')
    script = Path(__file__).with_name("worker_link.mjs")
    ran = subprocess.run(
        [needs.program("node"), script], input=json.dumps(texts), capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr
    answers = json.loads(ran.stdout)
    assert {"id": 2, "result": "still here"} in answers
    assert all("fault" in answer for answer in answers if answer["id"] != 2)
