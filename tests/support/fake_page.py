"""A document in the fake browser. It answers as extension/page/ would, and runs scripts written in Python.

Scripts are `<script>`, the attributes `onclick`, `oninput`, `onmouseover` and `onsubmit`, and what a test
gives to `site.evaluate`. They see `this`, the methods of `Window`, and each element under its id.
"""

import itertools
import json
import re
from functools import singledispatchmethod
from urllib.parse import quote_plus, urlencode, urljoin, urlsplit

from tabwarden.page.element import Flag
from tabwarden.protocol import page as operations
from tabwarden.protocol.commands import FrameDelta
from tabwarden.protocol.input import ClickGesture, HoverGesture, KeyGesture, Point, TypeGesture
from tabwarden.text import MASK
from tests.support.fake_dom import Node, Unsupported

POINT = Point(x=10, y=10)
"""Where a pointer reaches any element that is not hidden."""


class Fault(Exception):
    """What the extension answers in place of a result: a reason and a message."""


class Window:
    """What a page's scripts can call."""

    def __init__(self, browser, tab, page):
        self._browser, self._tab, self._page = browser, tab, page

    def select(self, selector):
        return self._page.select(selector)[0]

    def fetch(self, url, method="GET", body="", then=None, resource="Fetch"):
        """`then` is called once the server has answered."""
        answered = then and (lambda *_: self._browser.start_script(self._tab, then))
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


class Page:
    _names = (f"document-{number}" for number in itertools.count(1))

    def __init__(self, browser, tab, url, html="", method="GET", status=200):
        self.document, self.url, self.method, self.status = next(self._names), url, method, status
        self.posted = ""
        """The body of the request that loaded it."""
        self.fetched = []
        self.root = Node("html")
        head, self.body = self.root.children = [Node(tag, parent=self.root) for tag in ("head", "body")]
        self.body.append(html)
        for node in [*self.select("meta"), *self.select("title")]:
            node.remove()
            node.parent = head
            head.children.append(node)
        self.focused = self.body
        self.is_unchanged = None
        """The guard: says whether the target is as it was inspected."""
        self._window = window = Window(browser, tab, self)
        self._globals = {name: getattr(window, name) for name in dir(window) if not name.startswith("_")}
        self._numbers, self._records, self._version = {}, {}, 0
        self._secrets = {}

    @property
    def title(self):
        return "".join(node.text for node in self.select("title"))

    def select(self, selector):
        return [node for node in self.root.walk() if node.matches(selector)]

    def number_of(self, node):
        return self._numbers.setdefault(node, len(self._numbers) + 1)

    @property
    def origin(self):
        return "{}://{}".format(*urlsplit(self.url))

    def node(self, number):
        for node in self.root.walk():
            if self._numbers.get(node) == number:
                return node
        raise Fault("stale", "The element has left the page. Find it again.")

    # Scripts and input

    def run(self, script, this=None):
        """Returns the value of a script that is one expression."""
        self._globals |= {node.attrs["id"]: node for node in self.root.walk() if "id" in node.attrs}
        try:
            code = compile(script, "<page>", "eval")
        except SyntaxError:
            code = compile(script, "<page>", "exec")
        self._globals["this"] = this
        return eval(code, self._globals)

    def fire(self, node, event):
        """Runs the handlers from a node upwards. One that gives False prevents the default."""
        results = [
            self.run(up.attrs[f"on{event}"], up) for up in node.lineage() if up.attrs.get(f"on{event}")
        ]
        return not any(result is False for result in results)

    def perform(self, gesture, node):
        match gesture:
            case HoverGesture():
                return self.fire(node, "mouseover")
            case ClickGesture(button="left", count=count):
                self.focused = node
                return [self._use(node, "press") for _ in range(count)]
            case TypeGesture(text=text, append=False):
                self.focused, node.value = node, text
                return self.fire(node, "input")
            case KeyGesture(strokes=[stroke]) if stroke.key == "Enter" or (stroke.key, node.tag) == (
                " ",
                "button",
            ):
                self.focused = node
                return self._use(node, "enter" if node.tag == "input" else "press")
        raise Unsupported(repr(gesture))

    def _use(self, node, use):
        if use == "press" and not self.fire(node, "click"):
            return
        href, form, submitter = self._consequences(node, use)
        if form and self.fire(form, "submit"):
            self._window.submit(form, submitter)
        elif href:
            (self._window.open if node.closest("a[target=_blank]") else self._window.go)(href)

    def _consequences(self, node, use):
        """The address that using a node would go to, the form that it would send, and its submitter."""
        if use == "other":
            return None, None, None
        link = node.closest("a")
        href = urljoin(self.url, link.attrs["href"]) if link and "href" in link.attrs else None
        if submitter := next((up for up in node.lineage() if up.is_submitter), None):
            return href, submitter.closest("form"), submitter
        if use == "enter" and node.tag == "input" and (form := node.closest("form")):
            return None, form, next((other for other in form.walk() if other.is_submitter), None)
        return href, None, None

    def submission(self, form, submitter=None):
        """A form's method and address, and the fields that it would send."""
        overrides = submitter.attrs if submitter else {}
        method = overrides.get("formmethod", form.attrs.get("method", "get")).upper()
        action = urljoin(self.url, overrides.get("formaction", form.attrs.get("action", "")))
        fields = [n for n in form.walk() if n.tag == "input" or (n is submitter and "name" in n.attrs)]
        return method, action, fields

    # What the bridge is told

    def _record(self, node):
        content = [
            re.sub(r"\s+", " ", child) if isinstance(child, str) else self.number_of(child)
            for child in node.children * (node.tag != "script")
        ]
        attrs = node.attrs | ({"value": MASK} if node.type == "password" and "value" in node.attrs else {})
        value = node.shown_value if node.tag == "input" else None
        return [self.number_of(node), node.tag, node.role, node.name, node.flags, content, attrs, value]

    def changes_since(self, version, *, fresh):
        walked = fresh or not self._records
        full = walked or version != self._version
        numbered = {self.number_of(node): node for node in self.root.walk()}
        before, self._records = self._records, {n: self._record(node) for n, node in numbered.items()}
        changed = [record for n, record in self._records.items() if full or record != before.get(n)]
        removed = sorted(before.keys() - self._records.keys())
        self._version += bool(changed or removed)
        return FrameDelta(
            frame_id=0,
            document=self.document,
            url=self.url,
            origin=self.origin,
            version=self._version,
            full=full,
            walked=walked,
            root=self.number_of(self.root),
            last_id=len(self._numbers),
            elements=json.dumps(changed),
            removed=removed,
        )

    @singledispatchmethod
    def answer(self, operation):
        raise Unsupported(repr(operation))

    @answer.register
    def _(self, operation: operations.Matching):
        search = operation.search
        if search.kind == "xpath" or search.within:
            raise Unsupported(repr(operation))
        return [self.number_of(node) for node in self.select(search.selector)]

    @answer.register
    def _(self, operation: operations.InView):
        shown = [node for node in self.root.walk() if node.flags & Flag.VISIBLE]
        controls = [node for node in shown if node.flags & Flag.INTERACTIVE or node.role == "heading"]
        return [self.number_of(node) for node in (controls if operation.controls_only else shown)]

    @answer.register
    def _(self, _: operations.Ticking):
        return []

    @answer.register
    def _(self, _: operations.Focused):
        return self.number_of(self.focused)

    @answer.register
    def _(self, _: operations.GetViewport):
        return operations.ViewportInfo(x=0, y=0, max_x=0, max_y=0, width=800, height=600, status=self.status)

    @answer.register
    def _(self, operation: operations.ReadField):
        field = self.focused
        matches = field.value == operation.expected
        return operations.FieldReading(value=field.shown_value, matches=matches, unchanged=not field.value)

    @answer.register
    def _(self, operation: operations.InspectTarget):
        node = self.node(operation.node)
        if terms := operation.guard:
            row = self.node(terms.row) if terms.row else node

            def fingerprint():
                text = re.sub(terms.ignored, "", row.text, flags=re.IGNORECASE)
                return node in self.root.walk(), text, terms.details and self._sets_off(node, operation.use)

            inspected = fingerprint()
            self.is_unchanged = lambda: fingerprint() == inspected
        href, form = self._sets_off(node, operation.use)
        control = next((up for up in node.lineage() if up.flags & Flag.INTERACTIVE), node)
        return operations.Inspection(
            href=href,
            form=form,
            point=POINT if operation.pointer and node.flags & Flag.VISIBLE else None,
            untried=not operation.pointer,
            disabled="disabled" in control.attrs,
            activated=self.number_of(control),
        )

    def _sets_off(self, node, use):
        href, sent, submitter = self._consequences(node, use)
        form = sent or (node.closest("form") if use != "other" and not href else None)
        if not form:
            return href, None
        method, action, fields = self.submission(form, submitter)
        written = form.attrs | (submitter.attrs if submitter else {})
        searches = any(f.type == "search" or f.attrs.get("name") in ("q", "query", "search") for f in fields)
        return href, operations.Submission(
            method=method,
            action=action,
            has_action=not written.get("formaction", written.get("action", "#")).startswith("#"),
            submits=bool(sent),
            searches=searches and not any(field.type == "password" for field in fields),
            submitter=submitter and self.number_of(submitter),
            fields=[self._entry(field, submitter) for field in fields],
        )

    def masked(self, body):
        for secret in filter(
            None, (field.value for field in self.select("input") if field.type == "password")
        ):
            body = body.replace(quote_plus(secret), quote_plus(MASK))
        return body

    def _entry(self, field, submitter):
        is_secret = field.type == "password"
        return operations.SubmittedField(
            node=self.number_of(field),
            name=field.attrs.get("name", ""),
            value=field.shown_value,
            hidden=field.type == "hidden",
            is_secret=is_secret,
            is_submitter=field is submitter,
            revision=self._secrets.setdefault(field.value, len(self._secrets) + 1) if is_secret else 0,
        )
