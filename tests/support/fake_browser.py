"""What extension/worker/ does, with no browser behind it. It is for tests of the bridge's decisions."""

import base64
import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatchmethod
from urllib.parse import urljoin, urlsplit

from tabwarden.policy.addresses import Address
from tabwarden.protocol import commands, events
from tabwarden.protocol.input import HoverGesture, PageRequest, Settled
from tabwarden.protocol.messages import PageOperation
from tabwarden.protocol.page import Matching
from tests.support.fake_dom import Unsupported
from tests.support.fake_link import FakeLink
from tests.support.fake_page import POINT, Fault, Page
from tests.support.site import Request, Routes

_WINDOW = 1


class FakeSite(Routes):
    """A `Site` with no server. Only the fake browser reaches it."""

    origin, cross_origin = "http://127.0.0.1:8080", "http://localhost:8080"

    def __init__(self, browser):
        super().__init__()
        self._browser = browser

    def evaluate(self, script, path=None):
        """Runs Python in the page that was defined last, or in the one at `path`."""
        return self._browser.run(script, path or self._latest)

    start = evaluate


@dataclass(eq=False)
class FakeTab:
    id: int
    opener_id: int | None = None
    page: Page | None = None
    attached: bool = False
    gone: str = ""
    watch: Settled | None = None
    """What has happened during the action that is under way."""
    gets: tuple[str, str | None] = ("none", None)
    """The scope of `HoldGets`, and its exception."""
    scripts: int = 0
    """How many are running."""
    dialog: events.DialogInfo | None = None
    answer: tuple[bool, str] = (False, "")
    dismissed: int | None = None
    """How many, while the rest of a run of dialogs is being dismissed."""


@dataclass
class PausedRequest:
    tab: FakeTab
    request: PageRequest
    send: Callable[[], None]
    stalled: bool = False


class _Answer(Settled):
    """With room for the result that some commands add."""

    result: object = None


class FakeBrowser(FakeLink):
    def __init__(self, bridge, profile=None):
        super().__init__(bridge)
        self.profile = profile
        self.site = FakeSite(self)
        self.interception = commands.SetInterception(hold=False, block=False, exempt=[])
        self.held_writes = {}
        self.tabs = {}
        self._numbers, self._chains = itertools.count(100), itertools.count(1)
        self._active = None
        self._active = self._add_tab(attached=False).id

    def __exit__(self, *exception):
        self.drop_link()
        # Closing the tabs ends the scripts that wait on a dialog.
        with self._turn:
            for tab in list(self.tabs.values()):
                self._remove(tab)
        super().__exit__(*exception)

    def run(self, script, path):
        """Returns once the script has ended or opened a dialog."""
        with self._turn:
            *_, tab = (tab for tab in self.tabs.values() if urlsplit(tab.page.url).path == path)
            values = []
            self.start_script(tab, lambda: values.append(tab.page.run(script)))
        assert self.errors == []
        return values[0] if values else None

    def open_tab(self, url):
        """As the person does."""
        with self._turn:
            tab = self._add_tab(attached=False)
        self.go_to(tab.id, url)
        return tab.id

    def go_to(self, tab_id, url):
        """As the person does, in the address bar."""
        with self._turn:
            self.load(self.tabs[tab_id], url)

    def close_tab(self, tab_id):
        """As the person does."""
        with self._turn:
            self._drop_writes(self.tabs[tab_id])
            self._remove(self.tabs[tab_id])

    # The link

    def _greeting(self):
        dialogs = [events.DialogOpened(tab_id=t.id, dialog=t.dialog) for t in self.tabs.values() if t.dialog]
        named = {"profile": self.profile, "is_named": True} if self.profile else {}
        run, tabs = self.profile or "one", self._describe_tabs()
        return events.Greeting(
            browser="Fake 1", platform="linux", run=run, tabs=tabs, dialogs=dialogs, **named
        )

    def _link_lost(self):
        self._drop_writes()

    @singledispatchmethod
    def _carry_out(self, command):
        raise Unsupported(repr(command))

    @_carry_out.register
    def _(self, _: commands.ShowCards):
        pass

    @_carry_out.register
    def _(self, _: commands.Ping):
        return True

    # Tabs

    def _describe_tabs(self):
        return [
            events.TabInfo(
                id=tab.id,
                window_id=_WINDOW,
                index=index,
                opener_id=tab.opener_id,
                title=tab.page.title or tab.page.url.removeprefix("http://"),
                url=tab.page.url,
                active=tab.id == self._active,
            )
            for index, tab in enumerate(self.tabs.values())
        ]

    def _announce_tabs(self):
        self.notify(events.TabsUpdated(changed=self._describe_tabs()))

    def _tab(self, tab_id):
        if tab_id not in self.tabs:
            raise Fault("no_tab", "The tab was closed.")
        return self.tabs[tab_id]

    def _attach(self, tab_id):
        tab = self._tab(tab_id)
        tab.attached, tab.gone = True, ""
        return tab

    def _add_tab(self, opener_id=None, *, attached=True):
        tab = FakeTab(next(self._numbers), opener_id, attached=attached)
        tab.page, self.tabs[tab.id] = Page(self, tab, "about:blank"), tab
        self._announce_tabs()
        return tab

    def _remove(self, tab):
        del self.tabs[tab.id]
        tab.gone, tab.dialog, tab.answer = "The tab was closed.", None, (False, "")
        self.notify(events.TabsUpdated(removed=[tab.id]))
        self._turn.notify_all()

    def open_popup(self, opener, url):
        tab = self._add_tab(opener.id)
        if opener.watch:
            opener.watch.popups.append(tab.id)
        self.notify(events.PopupOpened(tab_id=tab.id, opener_id=opener.id))
        self.load(tab, url)

    @_carry_out.register
    def _(self, _: commands.OpenTab):
        return self._add_tab().id

    @_carry_out.register
    def _(self, command: commands.CloseTab):
        tab = self._tab(command.tab_id)
        self._drop_writes(tab)
        self._remove(tab)
        return True

    @_carry_out.register
    def _(self, command: commands.ActivateTab):
        self._active = self._tab(command.tab_id).id
        self._announce_tabs()

    @_carry_out.register
    def _(self, command: commands.ReleaseTab):
        if tab := self.tabs.get(command.tab_id):
            self._drop_writes(tab)
            tab.attached, tab.gone = False, "The tab was given back to the person."

    @_carry_out.register
    def _(self, command: commands.Reattach):
        self._drop_writes(self._attach(command.tab_id))
        return ""

    @_carry_out.register
    def _(self, command: commands.DebuggerProblem):
        self._attach(command.tab_id)
        return ""

    @_carry_out.register
    def _(self, command: commands.HoldProblem):
        is_unholdable = self._attach(command.tab_id).page.select("#unholdable")
        return "it kept a socket's send" if is_unholdable else ""

    @_carry_out.register
    def _(self, _: commands.ListWindows):
        return [commands.BrowserWindow(window_id=_WINDOW, type="normal", state="normal", focused=True)]

    # Requests, and their interception

    def is_holding(self, tab):
        return self.interception.hold or tab.id in self.interception.also_hold

    def request(self, tab, method, url, body, resource, answered=None, redirects=None):
        """`redirects` names the chain of requests that this one goes on with."""
        chain = redirects or str(next(self._chains))
        request = PageRequest(method=method, url=url, resource=resource)
        if tab.watch:
            tab.watch.requests.append(request)

        def send():
            parts = urlsplit(url)
            path = f"{parts.path or '/'}?{parts.query}".removesuffix("?")
            response = self.site.respond(Request(method, path, body.encode(), {"Host": parts.netloc}))
            request.status, request.done = response.status, True
            self.log(tab, kind="network", text=url, method=method, status=response.status, resource=resource)
            if resource == "Fetch" and response.status < 300 and response.body[:1] in ("{", "["):
                content = base64.b64encode(response.body.encode()).decode()
                asked = {"number": next(self._numbers), "at": time.time(), "method": method, "url": url}
                tab.page.fetched.append(commands.FetchedResponse(**asked, body=content))
            if answered:
                answered(response, chain)

        wanted = self.interception
        is_blocking = wanted.block and tab.id not in wanted.exempt
        scope, but = tab.gets
        is_suspect = (
            not redirects and (scope == "all" or (scope, resource) == ("pages", "Document")) and url != but
        )
        details = {
            "tab_id": tab.id,
            "method": method,
            "url": url,
            "resource": resource,
            "content_type": "application/x-www-form-urlencoded" if resource == "Document" else "text/plain",
            "body": base64.b64encode(tab.page.masked(body).encode()).decode(),
            "started_at": time.time(),
            "from_posted_page": tab.page.method != "GET",
        }
        if not tab.attached or not (request.is_write or is_suspect or Address(url).order):
            send()
        elif is_blocking and request.is_write:
            request.error, request.done = "net::ERR_BLOCKED_BY_CLIENT", True
            self.notify(events.WriteBlocked(tab_id=tab.id, method=method, url=url))
        elif not (is_blocking or self.is_holding(tab)):
            if not redirects or request.is_write:
                self.notify(events.WritePassed(**details, suspect=is_suspect))
            send()
        elif self._socket:
            held = events.WriteHeld(
                id=f"{tab.id}:{next(self._numbers)}",
                chain=chain,
                follows_redirect=bool(redirects),
                suspect=is_suspect,
                **details,
            )
            self.held_writes[held.id] = PausedRequest(tab, request, send)
            self.notify(held)
        else:
            request.error, request.done = "net::ERR_ABORTED", True

    def load(self, tab, url, method="GET", body="", redirects=None):
        def commit(response, chain):
            if location := response.headers.get("Location"):
                return self.load(tab, urljoin(url, location), redirects=chain)
            tab.gets = ("none", None)
            tab.page = page = Page(self, tab, url, response.body, method, response.status)
            page.posted = body
            if self.is_holding(tab):
                self.notify(events.PageLeft(tab_id=tab.id, new_document=True))
            if tab.watch:
                tab.watch.committed = True
            return self.start_script(tab, lambda: [page.run(node.text) for node in page.select("script")])

        self.request(tab, method, url, body, "Document", commit, redirects)

    def log(self, tab, **details):
        if tab.attached:
            entry = events.LogEntry(at=time.time(), source=tab.page.url, **details)
            self.notify(events.EntriesLogged(tab_id=tab.id, entries=[entry]))

    def _conclude(self, write_id, *, send):
        write = self.held_writes.pop(write_id)
        if send:
            write.send()
        else:
            write.request.error, write.request.done = "net::ERR_ABORTED", True
        self._turn.notify_all()

    def _drop_writes(self, tab=None):
        for write_id, write in list(self.held_writes.items()):
            if tab in (None, write.tab):
                self._conclude(write_id, send=False)
                self.notify(events.WriteEnded(id=write_id, tab_id=write.tab.id))

    @_carry_out.register
    def _(self, command: commands.SetInterception):
        self.interception = command

    @_carry_out.register
    def _(self, command: commands.HoldGets):
        self._attach(command.tab_id).gets = (command.scope, command.but)

    @_carry_out.register
    def _(self, command: commands.StallWrite):
        if write := self.held_writes.get(command.id):
            write.stalled = True

    @_carry_out.register
    def _(self, command: commands.ReleaseWrite):
        if command.id not in self.held_writes:
            raise Fault("changed", "The page had already given the request up, so it was not sent.")
        self._conclude(command.id, send=command.send)

    @_carry_out.register
    def _(self, command: commands.Redact):
        return command.texts

    @_carry_out.register
    def _(self, _: commands.FlushLog):
        """Entries are sent as they come."""

    # Scripts, and their dialogs

    def start_script(self, tab, script):
        """Returns once it has ended or opened a dialog."""
        ended = threading.Event()

        def run():
            with self._turn:
                try:
                    script()
                except Exception as error:
                    self.errors.append(error)
                self._announce_tabs()
                if tab.attached:
                    self.notify(events.PageDirty(tab_id=tab.id))
                ended.set()
                tab.scripts -= 1
                self._turn.notify_all()

        tab.scripts += 1
        threading.Thread(target=run, daemon=True).start()
        self._wait(lambda: ended.is_set() or tab.dialog)

    def show_dialog(self, tab, kind, message, default=""):
        """Whether it was accepted, and with what text."""
        if tab.dismissed is not None:
            tab.dismissed += 1
            return False, ""
        if kind in ("confirm", "prompt"):
            tab.gets = ("all", None)
        tab.dialog = events.DialogInfo(type=kind, message=message, url=tab.page.url, default=default)
        self.notify(events.DialogOpened(tab_id=tab.id, dialog=tab.dialog))
        self._wait(lambda: not tab.dialog)
        return tab.answer

    @_carry_out.register
    def _(self, command: commands.HandleDialog):
        tab = self._attach(command.tab_id)
        if not tab.dialog:
            raise Fault("not_found", "The dialog has already closed.")
        tab.dialog, tab.answer = None, (command.accept, command.text)
        tab.dismissed = 0 if command.rest else None
        self.notify(events.DialogClosed(tab_id=tab.id, accepted=command.accept, text=command.text))
        settled = self._settle(tab)
        settled.result, tab.dismissed = tab.dismissed, None
        return settled

    # Pages and actions

    def _page(self, tab_id, document=None):
        tab = self._attach(tab_id)
        if tab.dialog:
            raise Fault("dialog_open", "A dialog is open.")
        if document not in (None, tab.page.document):
            raise Fault("stale", "The page was replaced meanwhile. Look at it again.")
        if tab.page.url == "about:blank":
            raise Fault("unavailable", "Chrome lets no extension read this page. Browse to a web address.")
        return tab.page

    def _settle(self, tab):
        """Waits for scripts, and for the bridge's word on writes unless it needs a person's."""
        watch = tab.watch = tab.watch or Settled()

        def is_calm():
            held = [w for w in self.held_writes.values() if any(w.request is r for r in watch.requests)]
            return any(write.stalled for write in held) or not (held or tab.scripts)

        self._wait(lambda: tab.gone or tab.dialog or is_calm())
        is_loading = any(request.resource == "Document" and not request.done for request in watch.requests)
        return _Answer(**dict(watch) | {"loading": "requested" if is_loading else None, "gone": tab.gone})

    @_carry_out.register
    def _(self, command: PageOperation):
        return self._page(command.tab_id, command.document).answer(command)

    @_carry_out.register
    def _(self, command: commands.Sync):
        page = self._page(command.tab_id)
        delta = page.changes_since(command.known.get(page.document), fresh=command.fresh)
        if search := command.searches.get(page.document):
            delta.matched = page.answer(Matching(search=search))
        return [delta]

    @_carry_out.register
    def _(self, command: commands.FetchedData):
        page = self._tab(command.tab_id).page
        return [each for each in page.fetched if each.number > command.after]

    @_carry_out.register
    def _(self, command: commands.LoadedBy):
        page = self._tab(command.tab_id).page
        body = base64.b64encode(page.masked(page.posted).encode()).decode()
        return commands.PageLoad(method=page.method, url=page.url, body=body)

    @_carry_out.register
    def _(self, _: commands.ListClickHandlers):
        """Its pages have handlers only in attributes."""
        return commands.ClickHandlers()

    @_carry_out.register
    def _(self, command: commands.Navigate):
        tab = self._attach(command.tab_id)
        if not command.url and command.history != "reload":
            raise Unsupported(repr(command))
        self._drop_writes(tab)
        tab.watch = Settled()
        page = tab.page
        self.load(tab, *([command.url] if command.url else [page.url, page.method, page.posted]))
        return self._settle(tab)

    @_carry_out.register
    def _(self, command: commands.AimPointer):
        page = self._page(command.tab_id, command.target.document)
        node = page.node(command.target.node)
        if command.hover:
            self.start_script(self.tabs[command.tab_id], lambda: page.fire(node, "mouseover"))
        return commands.PointerSpot(point=POINT, document=page.document)

    @_carry_out.register
    def _(self, command: commands.ExpectSecret):
        """Only a password field's own value is masked here. To test the rest takes Chromium."""
        return self._page(command.tab_id, command.target.document).origin

    @_carry_out.register
    def _(self, command: commands.Perform):
        tab, page = self._attach(command.tab_id), self._page(command.tab_id, command.target.document)
        tab.watch = Settled() if command.first or not tab.watch else tab.watch
        if not isinstance(command.gesture, HoverGesture):
            tab.watch.delivery = "delivered" if page.is_unchanged() else "changed"
        if tab.watch.delivery != "changed":
            node = page.node(command.target.node)
            self.start_script(tab, lambda: page.perform(command.gesture, node))
        return self._settle(tab)

    @_carry_out.register
    def _(self, command: commands.RunScript):
        tab, page = self._attach(command.tab_id), self._page(command.tab_id, command.document)
        tab.watch, result = Settled(), commands.ScriptResult()
        self.start_script(tab, lambda: setattr(result, "value", page.run(command.source)))
        return self._settle(tab).model_copy(update={"result": result})

    @_carry_out.register
    def _(self, command: commands.Settle):
        return self._settle(self._attach(command.tab_id))

    @_carry_out.register
    def _(self, command: commands.EndWatch):
        if (tab := self.tabs.get(command.tab_id)) and not tab.dialog:
            tab.watch = None
