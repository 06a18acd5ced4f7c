"""The extension's end of the link, with no browser behind it. It is for tests of the bridge's decisions.

A page's scripts are Python: `<script>`, the attributes `onclick`, `oninput` and `onsubmit`, and what a test
gives to `site.evaluate`. They see `this`, the methods of `Window`, and each element under its id.

Each command and each script has a thread, and only one of them runs at a time. So `confirm()` can block.
"""

import base64
import itertools
import json
import re
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from urllib.parse import urlencode, urljoin, urlsplit

from pydantic.alias_generators import to_snake
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tabwarden.browser.pairing import EXTENSION_ORIGIN, own_build, proof
from tabwarden.home import bundled
from tabwarden.page.element import Flag
from tests.support.fake_page import Page, Unsupported
from tests.support.site import Request, Routes

_PATIENCE = 20
_WINDOW = 1
_POINT = {"x": 10, "y": 10}
_STOPPED = 4000


class FakeSite(Routes):
    """A `Site` with no server. Only the fake browser reaches it."""

    origin, cross_origin = "http://127.0.0.1:8080", "http://localhost:8080"
    browser = None

    def evaluate(self, script, path=None):
        """Runs Python in the page that was defined last, or in the one at `path`."""
        return self.browser.run(script, path or self._latest)

    start = evaluate


class Fault(Exception):
    """What the extension answers in place of a result: a reason and a message."""


@dataclass
class Watch:
    """What happens in a tab during one action."""

    requests: list = field(default_factory=list)
    popups: list = field(default_factory=list)
    committed: bool = False
    delivery: str = "unseen"


@dataclass(eq=False)
class Tab:
    id: int
    page: Page = field(default_factory=lambda: Page("about:blank"))
    opener_id: int | None = None
    attached: bool = False
    gone: str = ""
    watch: Watch | None = None
    guard: object = None
    """Says whether the target is as it was inspected."""
    scripts: int = 0
    """How many are running."""
    dialog: dict | None = None
    answer: tuple | None = None
    dismissed: int | None = None
    """How many, while the rest of a run of dialogs is being dismissed."""


@dataclass
class HeldWrite:
    tab: Tab
    send: object
    report: dict
    stalled: bool = False


class Delay:
    """Keeps back the answer to one command, which the browser has carried out."""

    def __init__(self, kind, when):
        self.applies = lambda command: command.op == kind and when(command)
        self.command = None
        self.reached, self.released = threading.Event(), threading.Event()

    def wait(self):
        assert self.reached.wait(_PATIENCE), "The command never came"

    def release(self):
        self.released.set()


class Window:
    """What a page's scripts can call."""

    def __init__(self, browser, tab):
        self._browser, self._tab, self._page = browser, tab, tab.page

    def select(self, selector):
        return self._page.select(selector)[0]

    def fetch(self, url, method="GET", body="", then=None, resource="Fetch"):
        """`then` is called once the server has answered."""
        answered = then and (lambda _: self._browser.start_script(self._tab, then))
        self._browser.request(self._tab, method, urljoin(self._page.url, url), body, resource, answered)

    def post(self, url, body="", then=None):
        self.fetch(url, "POST", body, then)

    def beacon(self, url, body=""):
        self.fetch(url, "POST", body, resource="Ping")

    def submit(self, form, submitter=None):
        method, action, fields = self._page.submission(form, submitter)
        data = urlencode([(node.attrs["name"], node.value) for node in fields if "name" in node.attrs])
        if method == "GET":
            self.go(f"{action.partition('?')[0]}?{data}")
        else:
            self._browser.load(self._tab, action, method, data)

    def go(self, url):
        self._browser.load(self._tab, urljoin(self._page.url, url))

    def push_state(self, url):
        self._page.url = urljoin(self._page.url, url)

    def set_title(self, title):
        self.select("title").text = title

    def open(self, url):
        self._browser.open_popup(self._tab, urljoin(self._page.url, url))

    def log(self, text):
        self._browser.log(self._tab, kind="console", level="log", text=text)

    def alert(self, message):
        self._browser.show_dialog(self._tab, "alert", message)

    def confirm(self, message):
        return self._browser.show_dialog(self._tab, "confirm", message)[0]

    def prompt(self, message, default=""):
        accepted, text = self._browser.show_dialog(self._tab, "prompt", message, default)
        return text if accepted else None

    def run(self, script, this=None):
        names = self._page.variables
        names |= {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        names |= {node.attrs["id"]: node for node in self._page.root.walk() if "id" in node.attrs}
        names["this"] = this
        try:
            code = compile(script, "<page>", "eval")
        except SyntaxError:
            code = compile(script, "<page>", "exec")
        return eval(code, names)


class FakeBrowser:
    def __init__(self, bridge_url, secret, site):
        self.commands = []
        """All that the bridge has sent, in order."""
        self.errors = []
        """What the fake could not do, and what its pages' scripts raised. Either fails the test."""
        self.interception = SimpleNamespace(hold=False, block=False, exempt=[])
        self.held_writes = {}
        self.site, site.browser = site, self
        self._numbers = itertools.count(101)
        self.tabs = {100: Tab(100)}
        self._active = 100
        self._port, self._secret = urlsplit(bridge_url).port, secret
        self._socket, self._sockets = None, ExitStack()
        self._delays = []
        self._turn = threading.Condition()

    # What a test does: the person's part, and faults.

    def connect(self):
        address = f"ws://127.0.0.1:{self._port}/extension"
        socket = self._sockets.enter_context(connect(address, origin=EXTENSION_ORIGIN, proxy=None))
        version = json.loads((bundled("extension") / "manifest.json").read_text())["version"]
        socket.send(json.dumps({"nonce": "fake", "version": version, "build": own_build()}))
        challenge = json.loads(socket.recv())
        with self._turn:
            greeting = {
                "proof": proof(self._secret, self._port, "extension", ["fake", challenge["nonce"]]),
                "browser": "Fake 1",
                "platform": "linux",
                "run": "one",
                "dialogs": [{"tabId": t.id, "dialog": t.dialog} for t in self.tabs.values() if t.dialog],
                "tabs": [self._describe(tab) for tab in self.tabs.values()],
            }
            socket.send(json.dumps(greeting))
            self._socket = socket
            earlier = len(self.commands)
            threading.Thread(target=self._listen, args=[socket], daemon=True).start()
            # The bridge's first word is how to intercept.
            assert self._turn.wait_for(lambda: self.commands[earlier:], _PATIENCE)

    def drop_link(self, *, stopped=False):
        """Until `connect`. `stopped` is the button in the extension's popup."""
        with self._turn:
            socket, self._socket = self._socket, None
            self._drop_writes()
        if socket:
            socket.close(_STOPPED if stopped else 1001)

    def delay(self, kind, when=lambda command: True):
        """The answer to the next such command waits until the result is released."""
        self._delays.append(delay := Delay(kind, when))
        return delay

    def sent(self, kind):
        return [command for command in self.commands if command.op == kind]

    def run(self, script, path):
        """Returns once the script has ended or opened a dialog."""
        with self._turn:
            [*_, tab] = (tab for tab in self.tabs.values() if urlsplit(tab.page.url).path == path)
            window, values = Window(self, tab), []
            self.start_script(tab, lambda: values.append(window.run(script)))
        assert self.errors == []
        return values[0] if values else None

    def close_tab(self, tab_id):
        """As the person does. Chrome sends what is held when its debugger goes."""
        with self._turn:
            tab = self.tabs[tab_id]
            self._drop_writes(tab, "escaped")
            self._remove(tab)

    def quit(self):
        self.drop_link()
        self._sockets.close()
        with self._turn:
            for tab in list(self.tabs.values()):
                self._remove(tab)
        for delay in self._delays:
            delay.release()

    # The link.

    def _listen(self, socket):
        with suppress(ConnectionClosed):
            for text in socket:
                started = threading.Event()
                threading.Thread(target=self._serve, args=[socket, text, started], daemon=True).start()
                started.wait()
        with self._turn:
            if self._socket is socket:
                self._socket = None
                self._drop_writes()

    def _serve(self, socket, text, started):
        message = json.loads(text)
        delay = None
        with self._turn:
            started.set()
            try:
                command = SimpleNamespace(**{to_snake(k): v for k, v in message["args"].items()})
                command.question, command.op = getattr(command, "op", None), message["op"]
                self.commands.append(command)
                if delay := next((d for d in self._delays if not d.command and d.applies(command)), None):
                    delay.command = command
                answer = {"result": self._handler("_do_", command.op)(command)}
            except Fault as fault:
                answer = {"fault": dict(zip(("code", "message"), fault.args, strict=True))}
            except Exception as error:
                self.errors.append(error)
                answer = {"fault": {"code": "error", "message": repr(error)}}
            self._turn.notify_all()
        if delay:
            delay.reached.set()
            delay.released.wait()
        with suppress(ConnectionClosed):
            socket.send(json.dumps({"id": message["id"]} | answer))

    def _handler(self, prefix, name):
        if not hasattr(self, prefix + to_snake(name)):
            raise Unsupported(name)
        return getattr(self, prefix + to_snake(name))

    def _notify(self, event, **details):
        if self._socket:
            with suppress(ConnectionClosed):
                self._socket.send(json.dumps({"event": event} | details))

    def _wait(self, condition):
        """Lets the other threads run."""
        self._turn.notify_all()
        self._turn.wait_for(condition)

    # Tabs.

    def _describe(self, tab):
        return {
            "id": tab.id,
            "windowId": _WINDOW,
            "index": list(self.tabs).index(tab.id),
            "openerId": tab.opener_id,
            "title": tab.page.title or tab.page.url.removeprefix("http://"),
            "url": tab.page.url,
            "active": tab.id == self._active,
        }

    def _announce_tabs(self):
        self._notify("tabs", changed=[self._describe(tab) for tab in self.tabs.values()])

    def _tab(self, tab_id):
        if tab_id not in self.tabs:
            raise Fault("no_tab", "The tab was closed.")
        return self.tabs[tab_id]

    def _attach(self, tab_id):
        tab = self._tab(tab_id)
        tab.attached, tab.gone = True, ""
        return tab

    def _add_tab(self, opener_id=None):
        tab = Tab(next(self._numbers), opener_id=opener_id, attached=True)
        self.tabs[tab.id] = tab
        self._announce_tabs()
        return tab

    def _remove(self, tab):
        del self.tabs[tab.id]
        tab.gone, tab.dialog = "The tab was closed.", None
        self._notify("tabs", removed=[tab.id])
        self._turn.notify_all()

    def open_popup(self, opener, url):
        tab = self._add_tab(opener.id)
        if opener.watch:
            opener.watch.popups.append(tab.id)
        self._notify("popup", tabId=tab.id, openerId=opener.id)
        self.load(tab, url)

    def _do_ping(self, _):
        return True

    def _do_open(self, _):
        return self._add_tab().id

    def _do_close(self, command):
        tab = self._tab(command.tab_id)
        self._drop_writes(tab)
        self._remove(tab)
        return True

    def _do_activate(self, command):
        self._active = self._tab(command.tab_id).id
        self._announce_tabs()

    def _do_release(self, command):
        if tab := self.tabs.get(command.tab_id):
            self._drop_writes(tab)
            tab.attached, tab.gone = False, "The tab was given back to the person."

    def _do_reattach(self, command):
        self._drop_writes(self._attach(command.tab_id))
        return ""

    def _do_debugger_problem(self, command):
        self._attach(command.tab_id)
        return ""

    def _do_list_windows(self, _):
        return [{"windowId": _WINDOW, "type": "normal", "state": "normal", "focused": True}]

    def _do_loaded_by(self, command):
        return self._tab(command.tab_id).page.method

    def _do_flush_log(self, _):
        """Entries are sent as they come."""

    # Requests, and their interception.

    def request(self, tab, method, url, body, resource, answered=None):
        report = {"method": method, "url": url, "resource": resource, "done": False}
        if tab.watch:
            tab.watch.requests.append(report)

        def send():
            parts = urlsplit(url)
            path = f"{parts.path or '/'}?{parts.query}".removesuffix("?")
            response = self.site.respond(Request(method, path, body.encode(), {"Host": parts.netloc}))
            report.update(status=response.status, done=True)
            self.log(tab, kind="network", text=url, method=method, status=response.status, resource=resource)
            if answered:
                answered(response)

        wanted = self.interception
        if method == "GET" or not tab.attached:
            send()
        elif wanted.block and tab.id not in wanted.exempt:
            report.update(error="net::ERR_BLOCKED_BY_CLIENT", done=True)
            self._notify("blocked", tabId=tab.id, method=method, url=url)
        elif not wanted.hold:
            send()
        elif self._socket:
            write_id = f"{tab.id}:{next(self._numbers)}"
            self.held_writes[write_id] = HeldWrite(tab, send, report)
            content_type = "application/x-www-form-urlencoded" if resource == "Document" else "text/plain"
            encoded = base64.b64encode(body.encode()).decode()
            self._notify(
                "write", id=write_id, tabId=tab.id, method=method, url=url, resource=resource,
                contentType=content_type, body=encoded,
            )  # fmt: skip
        else:
            report.update(error="net::ERR_ABORTED", done=True)

    def load(self, tab, url, method="GET", body=""):
        def commit(response):
            if location := response.headers.get("Location"):
                return self.load(tab, urljoin(url, location))
            tab.page = Page(url, response.body, method, response.status)
            if tab.watch:
                tab.watch.committed = True
            window, scripts = Window(self, tab), tab.page.select("script")
            return self.start_script(tab, lambda: [window.run(script.text) for script in scripts])

        self.request(tab, method, url, body, "Document", commit)

    def log(self, tab, **entry):
        if tab.attached:
            self._notify("log", tabId=tab.id, entries=[{"at": time.time(), "source": tab.page.url} | entry])

    def _conclude(self, write_id, *, send):
        write = self.held_writes.pop(write_id)
        if send:
            write.send()
        else:
            write.report.update(error="net::ERR_ABORTED", done=True)
        self._turn.notify_all()

    def _drop_writes(self, tab=None, fate="blocked"):
        for write_id, write in list(self.held_writes.items()):
            if tab in (None, write.tab):
                self._conclude(write_id, send=fate == "escaped")
                self._notify("writeEnded", id=write_id, tabId=write.tab.id, fate=fate)

    def _do_set_wards(self, command):
        self.interception = command

    def _do_drop_writes(self, _):
        self._drop_writes()

    def _do_stall_write(self, command):
        if write := self.held_writes.get(command.id):
            write.stalled = True

    def _do_release_write(self, command):
        if command.id not in self.held_writes:
            raise Fault("changed", "The page had already given the request up, so it was not sent.")
        self._conclude(command.id, send=command.send)

    # Scripts, and their dialogs.

    def start_script(self, tab, script):
        """Returns once it has ended or opened a dialog."""
        ended = []

        def run():
            with self._turn:
                try:
                    script()
                except Exception as error:
                    self.errors.append(error)
                if tab.attached:
                    self._announce_tabs()
                    self._notify("stirred", tabId=tab.id)
                ended.append(True)
                tab.scripts -= 1
                self._turn.notify_all()

        tab.scripts += 1
        threading.Thread(target=run, daemon=True).start()
        self._wait(lambda: ended or tab.dialog)

    def show_dialog(self, tab, kind, message, default=""):
        """Whether it was accepted, and with what text."""
        if tab.dismissed is not None:
            tab.dismissed += 1
            return False, ""
        tab.dialog, tab.answer = (
            {"type": kind, "message": message, "url": tab.page.url, "default": default},
            None,
        )
        self._notify("dialog", tabId=tab.id, dialog=tab.dialog)
        self._wait(lambda: not tab.dialog)
        return tab.answer or (False, "")

    def _do_answer_dialog(self, command):
        tab = self._attach(command.tab_id)
        if not tab.dialog:
            raise Fault("not_found", "The dialog has already closed.")
        tab.dialog, tab.answer = None, (command.accept, command.text)
        tab.dismissed = 0 if command.rest else None
        self._notify("dialogClosed", tabId=tab.id, accepted=command.accept, text=command.text)
        settled = self._settle(tab) | {"result": tab.dismissed}
        tab.dismissed = None
        return settled

    # Actions.

    def _settle(self, tab):
        """Waits for scripts and for the bridge's word on writes, unless a person's is needed."""
        watch = tab.watch = tab.watch or Watch()

        def is_calm():
            held = [w for w in self.held_writes.values() if any(w.report is r for r in watch.requests)]
            return any(write.stalled for write in held) or not (held or tab.scripts)

        self._wait(lambda: tab.gone or tab.dialog or is_calm())
        is_loading = any(r["resource"] == "Document" and not r["done"] for r in watch.requests)
        return vars(watch) | {"loading": "requested" if is_loading else None, "gone": tab.gone}

    def _do_settle(self, command):
        return self._settle(self._attach(command.tab_id))

    def _do_end_watch(self, command):
        if (tab := self.tabs.get(command.tab_id)) and not tab.dialog:
            tab.watch = None

    def _do_navigate(self, command):
        tab = self._attach(command.tab_id)
        if command.history not in (None, "reload") or (command.history and tab.page.method != "GET"):
            raise Unsupported(f"Going {command.history} from {tab.page.method} {tab.page.url}")
        self._drop_writes(tab)
        tab.watch = Watch()
        self.load(tab, command.url or tab.page.url)
        return self._settle(tab)

    def _do_aim(self, command):
        self._node(command.tab_id, **{k: command.target[k] for k in ("document", "node")})
        return {"point": _POINT, "document": command.target["document"]}

    def _do_expect_secret(self, command):
        """Only a password field's own value is masked. The extension's other masking needs Chromium."""
        return {"origin": _origin_of(self._page(command.tab_id, command.target["document"]))}

    def _do_perform(self, command):
        node = self._node(command.tab_id, command.target["document"], command.target["node"])
        tab, kind = self.tabs[command.tab_id], command.gesture["kind"]
        tab.watch = Watch() if command.first or not tab.watch else tab.watch
        gesture = self._handler("_gesture_", kind)
        if kind != "hover":
            tab.watch.delivery = "delivered" if tab.guard() else "changed"
        if tab.watch.delivery != "changed":
            self.start_script(tab, lambda: gesture(Window(self, tab), tab.page, node, command.gesture))
        return self._settle(tab)

    def _gesture_hover(self, *_):
        pass

    def _gesture_click(self, window, page, node, gesture):
        page.focused = node
        for _ in range(gesture["count"] * (gesture["button"] == "left")):
            if page in (tab.page for tab in self.tabs.values()):
                _use(window, page, node, "press")

    def _gesture_type(self, window, page, node, gesture):
        page.focused, node.value = node, gesture["text"]
        _fire(window, node, "input")

    def _gesture_key(self, window, page, node, gesture):
        page.focused = node
        for key in (stroke["key"] for stroke in gesture["strokes"]):
            if key not in ("Enter", " ") or (key == " " and node.role != "button"):
                raise Unsupported(f"The key {key!r} on {node.role}")
            _use(window, page, node, "enter" if node.tag == "input" else "press")

    # Questions to a page.

    def _page(self, tab_id, document=None):
        tab = self._attach(tab_id)
        if tab.dialog:
            raise Fault("dialog_open", "A dialog is open.")
        if document not in (None, tab.page.document):
            raise Fault("stale", "The page was replaced meanwhile. Look at it again.")
        if tab.page.url == "about:blank":
            raise Fault("unavailable", "Chrome lets no extension read this page. Browse to a web address.")
        return tab.page

    def _node(self, tab_id, document, node):
        if not (found := self._page(tab_id, document).node(node)):
            raise Fault("stale", "The element has left the page. Find it again.")
        return found

    def _do_sync(self, command):
        page = self._page(command.tab_id)
        changes = page.changes_since(command.known.get(page.document), fresh=command.fresh)
        return [
            changes | {"frameId": 0, "document": page.document, "url": page.url, "origin": _origin_of(page)}
        ]

    def _do_ask(self, command):
        page = self._page(command.tab_id, command.document)
        args = SimpleNamespace(**{to_snake(k): v for k, v in command.args.items()})
        node = self._node(command.tab_id, command.document, args.node) if hasattr(args, "node") else None
        return self._handler("_ask_", command.question)(self.tabs[command.tab_id], page, node, args)

    def _ask_matching(self, tab, page, node, question):
        if question.kind == "xpath" or question.within:
            raise Unsupported(f"The selector {question.selector}")
        return [page.number_of(found) for found in page.select(question.selector)]

    def _ask_in_view(self, tab, page, node, question):
        wanted = Flag.VISIBLE | Flag.INTERACTIVE * question.controls_only
        return [page.number_of(found) for found in page.root.walk() if found.flags & wanted == wanted]

    def _ask_ticking(self, *_):
        return []

    def _ask_focused(self, tab, page, *_):
        return page.number_of(page.focused)

    def _ask_viewport(self, tab, page, *_):
        return {"x": 0, "y": 0, "maxX": 0, "maxY": 0, "width": 800, "height": 600, "status": page.status}

    def _ask_read_back(self, tab, page, node, question):
        typed_into = page.focused
        matches = typed_into.value == question.expected
        return {"value": typed_into.shown_value, "matches": matches, "unchanged": not typed_into.value}

    def _ask_inspect(self, tab, page, node, question):
        if guard := question.guard:
            row = page.node(guard["row"]) or node

            def fingerprint():
                return re.sub(guard["ignored"], "", row.text), guard["stakes"] and page.stakes(
                    node, question.use
                )

            inspected = fingerprint()
            tab.guard = lambda: fingerprint() == inspected
        control = next((up for up in node.lineage() if up.flags & Flag.INTERACTIVE), node)
        return page.stakes(node, question.use) | {
            "point": _POINT if question.pointer and node.flags & Flag.VISIBLE else None,
            "untried": not question.pointer,
            "disabled": "disabled" in control.attrs,
            "activated": page.number_of(control),
        }


def _origin_of(page):
    return "{}://{}".format(*urlsplit(page.url))


def _fire(window, node, event):
    """Runs the handlers from a node upwards. Returns whether none gave False, which prevents the default."""
    results = [window.run(up.attrs[f"on{event}"], up) for up in node.lineage() if up.attrs.get(f"on{event}")]
    return not any(result is False for result in results)


def _use(window, page, node, use):
    if use == "press" and not _fire(window, node, "click"):
        return
    href, form, submitter = page.consequences(node, use)
    if form and _fire(window, form, "submit"):
        window.submit(form, submitter)
    elif href:
        (window.open if node.closest("a[target=_blank]") else window.go)(href)
