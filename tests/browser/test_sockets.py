"""What an input makes a page send on a connection waits for the operator, while its heartbeats go on."""

import json

import pytest

from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Response, Site
from tests.support.sockets import SocketServer
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

FLAGS = ["--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG]
SCRIPT = {"Content-Type": "text/javascript"}
CONNECT = """
const connect = (path) => {
  const socket = new WebSocket(SERVER + path);
  let count = 0;
  socket.onopen = () => setInterval(() => socket.send(JSON.stringify({ pulse: ++count })), 100);
  socket.onmessage = ({ data }) => socket.send(data == "2" ? "3" : data);
  return socket;
};
"""
RELAY = "const socket = connect(PATH); onmessage = ({ data }) => socket.send(data);"
PAGE = """<button onclick="run()">Go</button><input onkeydown="socket.send(JSON.stringify(['stdin', event.key]))">
<script>%s
const socket = connect("/page"), worker = new Worker("/worker.js"), outbox = [];
setInterval(() => outbox.length && socket.send(outbox.shift()), 20);
</script>"""


@pytest.fixture(scope="module")
def shared_bridge(chromium, tmp_path_factory):
    with RunningBridge(tmp_path_factory.mktemp("home"), *FLAGS) as bridge:
        yield bridge


@pytest.fixture
def devtools(bridge, agent):
    agent.call("tabs")
    with DevTools(bridge.home / "profile") as devtools:
        yield devtools


class App:
    """A page with a socket of its own, one in a worker and one in a frame, each with a heartbeat."""

    def __init__(self, site, server, agent, operator, devtools):
        self.site, self.server, self.agent, self.operator, self.devtools = (
            site,
            server,
            agent,
            operator,
            devtools,
        )
        self._connect = f"const SERVER = {json.dumps(server.url)};{CONNECT}"
        self._checked = 0

    def _serve(self, more):
        site = self.site
        site.route("/worker.js", Response(self._connect + RELAY.replace("PATH", "'/worker'"), headers=SCRIPT))
        site.page(f"<script>{self._connect}{RELAY.replace('PATH', repr('/frame'))}</script>", "/frame")
        return site.page(f"{PAGE % self._connect}<iframe src={site.cross_origin}/frame></iframe>{more}")

    def browse(self, more=""):
        self.agent.browse(self._serve(more))
        self.beats_go_on()

    def take_over(self, more=""):
        """The person has had it open."""
        url = self._serve(more)
        self.devtools.send("Target.createTarget", url=url)
        self.beats_go_on()
        tabs = self.devtools.in_worker("chrome.tabs.query({})")
        [tab_id] = [tab["id"] for tab in tabs if tab["url"] == url]
        assert self.agent.call("tabs", action="bind", tabId=tab_id).status == "done"
        self.agent.find("Go")
        self.beats_go_on()

    def beats_go_on(self, paths=("/page", "/worker", "/frame")):
        def beats():
            return [sum("pulse" in str(message) for message in self.server.on(path)) for path in paths]

        before = beats()
        eventually(lambda: all(now > was + 2 for was, now in zip(before, beats(), strict=True)))

    @property
    def changes(self):
        return [message for _, message in self.server.heard if "pulse" not in str(message)]

    def click(self, script):
        """Returns the call's ticket."""
        self.site.evaluate(f"run = async () => {{ {script} }}; 0")
        return self.agent.call("act", action="click", ref="button", wait=0).ticket

    def decide_all(self, ticket, expected, *, approve=True):
        """Until the cards have shown all that is expected. Returns the call's reply."""
        shown = ""
        while not all(part in shown for part in expected):
            for card in eventually(self.operator.approvals):
                assert card["kind"] == "write"
                shown += card["summary"]
                (self.operator.approve if approve else self.operator.deny)(card["id"])
        return self.agent.wait(ticket)

    def press_by_hand(self):
        session = self.devtools.attach("page", f"{self.site.origin}/page")
        for kind in ("mousePressed", "mouseReleased"):
            self.devtools.send(
                "Input.dispatchMouseEvent", session, type=kind, x=20, y=160, button="left", clickCount=1
            )
        self.devtools.send("Target.detachFromTarget", sessionId=session)


@pytest.fixture
def app(site, agent, operator, devtools):
    with SocketServer() as server:
        yield App(site, server, agent, operator, devtools)


EVERY_WAY = """
socket.send("at-once");
const bytes = new TextEncoder().encode("..view..");
socket.send(bytes.subarray(2, 6));
bytes.fill(120);
socket.send(new Blob(["blob"]));
socket.send(new Uint8Array([0, 255, 98, 117, 102]).buffer);
socket.send("ping");
worker.postMessage("in-worker");
frames[0].postMessage("in-frame", "*");
outbox.push("queued");
const fresh = new WebSocket(SERVER + "/fresh");
fresh.onopen = () => { fresh.send("on-open"); fresh.close(); fresh.send("too-late"); };
const writer = (await new WebSocketStream(SERVER + "/stream").opened).writable.getWriter();
writer.write("streamed");
await fetch("/frame");
setTimeout(() => socket.send("debounced"), 60);
"""
SHOWN = [
    "at-once",
    "view",
    "blob",
    "buf",
    "ping",
    "in-worker",
    "in-frame",
    "queued",
    "on-open",
    "streamed",
    "debounced",
]


@pytest.mark.parametrize("opened", ["browse", "take_over"])
def test_messages_wait_in_order_while_heartbeats_go_on(app, agent, operator, opened):
    getattr(app, opened)()
    operator.set_mode("writes")
    assert app.decide_all(app.click(EVERY_WAY), SHOWN, approve=False).status == "denied"
    app.beats_go_on()
    assert app.changes == [None]

    ticket = app.click(EVERY_WAY)
    eventually(lambda: len(operator.approvals()) >= 5)
    app.server.connections["/page"].send("2")
    app.server.connections["/worker"].send("2")
    app.beats_go_on()
    assert app.changes == [None, "3", "3"]
    assert app.decide_all(ticket, SHOWN).status == "done"
    eventually(lambda: len(app.changes) == 15)
    on = {path: [m for m in app.server.on(path) if "pulse" not in str(m)] for path in app.server.connections}
    assert on == {
        "/page": ["3", "at-once", b"view", b"blob", b"\x00\xffbuf", "ping", "queued", "debounced"],
        "/worker": ["3", "in-worker"],
        "/frame": ["in-frame"],
        "/fresh": [None, "on-open", None],
        "/stream": ["streamed"],
    }


def test_the_keys_of_a_word_share_a_card(app, agent, operator):
    app.browse()
    operator.set_mode("writes")
    word = "abcdefghij" * 6
    ticket = app.click(f"for (const key of '{word}') socket.send(JSON.stringify(['stdin', key]))")
    card = operator.card()
    assert word in card["summary"]
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert eventually(lambda: len(app.changes) == len(word))
    assert "".join(json.loads(message)[1] for message in app.changes) == word


def test_a_data_channel_is_held(app, site, operator):
    app.browse()
    site.evaluate("""(async () => {
      const [one, other] = window.peers = [new RTCPeerConnection(), new RTCPeerConnection()];
      one.onicecandidate = ({ candidate }) => other.addIceCandidate(candidate);
      other.onicecandidate = ({ candidate }) => one.addIceCandidate(candidate);
      other.ondatachannel = ({ channel }) => { channel.onmessage = ({ data }) => got.push(data); };
      [window.got, window.channel] = [[], one.createDataChannel("")];
      await one.setLocalDescription(); await other.setRemoteDescription(one.localDescription);
      await other.setLocalDescription(); await one.setRemoteDescription(other.localDescription);
      await new Promise((open) => { channel.onopen = open; });
    })()""")
    operator.set_mode("writes")
    app.decide_all(app.click("channel.send('first')"), ["first"], approve=False)
    app.decide_all(app.click("channel.send('second')"), ["second"])
    assert eventually(lambda: site.evaluate("got")) == ["second"]


@pytest.mark.parametrize(
    "kept",
    [
        "kept = socket.send.bind(socket)",
        "const { send } = socket; kept = (data) => Reflect.apply(send, socket, [data])",
    ],
    ids=["found", "seen"],
)
def test_input_asks_where_the_page_kept_its_own_send(app, agent, operator, kept):
    app.take_over(f"<script>{kept}</script>")
    operator.set_mode("writes")
    if "bind" not in kept:
        assert agent.wait(app.click("kept('unheld')")).status == "unknown"
    before = app.changes
    ticket = app.click("kept('asked')")
    card = operator.card()
    assert (card["kind"], app.changes) == ("action", before)
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert eventually(lambda: "asked" in app.changes)


def test_input_asks_where_a_shared_worker_may_connect(app, site, operator):
    site.route("/shared.js", Response(f"new WebSocket('{app.server.url}/shared')", headers=SCRIPT))
    app.browse("<script>new SharedWorker('/shared.js')</script>")
    eventually(lambda: "/shared" in app.server.connections)
    operator.set_mode("writes")
    app.click("")
    assert operator.card()["kind"] == "action"


def test_a_shared_worker_that_may_connect_is_started_only_by_an_input_that_asked(app, site, operator):
    script = f"const s = new WebSocket('{app.server.url}/shared'); s.onopen = () => s.send('delete')"
    site.route("/shared.js", Response(script, headers=SCRIPT))
    app.browse("<button id=start onclick=\"new SharedWorker('/shared.js')\">Start</button>")
    operator.set_mode("writes")
    assert app.agent.act("click", "#start").status == "refused"
    ticket = app.agent.ask("act", action="click", ref="#start")
    assert "/shared" not in app.server.connections
    operator.approve(operator.card()["id"])
    app.agent.wait(ticket)
    eventually(lambda: "/shared" in app.server.connections)


def test_read_only_blocks_messages_and_reports_them(app, bridge, site, operator):
    app.browse("<p onmouseover=\"socket.send('hovered')\">Tip</p>")
    operator.set_mode("read-only")
    app.agent.act("hover", "p")
    eventually(lambda: [s for s in bridge.state().steps.values() if s.tool == "write" and "SEND" in str(s)])
    app.beats_go_on()
    assert app.changes == []


BY_HAND = "<div style='position:fixed;inset:150px 0 0 0' onclick=\"socket.send('mine'); worker.postMessage('mine')\"></div>"


def lose_and_go_on(app, lose):
    """What waits is never sent, and the person can go on."""
    operator = app.operator
    app.browse(BY_HAND)
    operator.set_mode("writes")
    app.click("socket.send('waits'); worker.postMessage('waits')")
    card = eventually(lambda: len(operator.approvals()) == 2 and operator.approvals())[0]
    lose(card)
    eventually(lambda: not operator.approvals())
    app.beats_go_on()
    app.press_by_hand()
    eventually(lambda: len(app.changes) >= 2)
    app.beats_go_on()
    assert app.changes == ["mine", "mine"]


def test_a_tab_that_is_taken_back(app, bridge):
    def take_back(card):
        bridge.console.post("/api/agents", json={"agent": card["agent"], "takeBack": card["tabId"]})

    lose_and_go_on(app, take_back)


def test_an_extension_that_is_unloaded(chromium, tmp_path):
    with (
        RunningBridge(tmp_path / "home", *FLAGS) as bridge,
        bridge.agent() as agent,
        Site() as site,
        SocketServer() as server,
    ):
        agent.call("tabs")
        with DevTools(bridge.home / "profile") as devtools:
            app = App(site, server, agent, bridge.operator, devtools)
            lose_and_go_on(app, lambda _: devtools.in_worker("setTimeout(() => chrome.runtime.reload())"))
