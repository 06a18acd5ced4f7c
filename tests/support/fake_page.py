"""A page of the fake browser: simple HTML, described as extension/page/ would describe it.

It has no layout, styles or frames. `hidden` hides an element, and all else can be reached by a pointer.
"""

import itertools
import json
import re
from html.parser import HTMLParser
from urllib.parse import urljoin

from tabwarden.page.element import UNRENDERED_TAGS, Flag
from tabwarden.text import MASK

_VOID = {"br", "img", "input", "meta"}
_CLOSES = {"li": {"li"}, "option": {"option"}, "p": {"p"}, "td": {"td"}, "tr": {"td", "tr"}}
_INLINE = {"a", "b", "button", "img", "input", "label", "span"}
_UNSUPPORTED = {"dialog", "iframe", "select", "style", "textarea"}
_ROLES = {
    "a": "link", "button": "button", "form": "form", "h1": "heading", "h2": "heading", "li": "listitem",
    "main": "main", "p": "paragraph", "table": "table", "td": "cell", "tr": "row", "ul": "list",
}  # fmt: skip
_INPUT_ROLES = {"text": "textbox", "password": "textbox", "search": "searchbox", "hidden": "none"}
_SELECTOR_PART = re.compile(r"""([#.]?)([\w-]+)|\[([\w-]+)=["']?([^]"']*)["']?]""")


class Unsupported(Exception):
    """The fake cannot do what a test needs of it. Teach it, or test in Chromium."""


class Node:
    """An element. Scripts use `text`, `value`, `attrs`, `after`, `append`, `closest` and `remove`."""

    def __init__(self, tag, attrs=(), parent=None):
        self.tag, self.parent, self.children = tag, parent, []
        self.attrs = {name: value or "" for name, value in attrs}
        self.type = self.attrs.get("type", {"input": "text", "button": "submit"}.get(tag))
        self.value = self.attrs.get("value", "")
        if tag in _UNSUPPORTED or (tag == "input" and self.type not in _INPUT_ROLES):
            raise Unsupported(f"<{tag}> with {self.attrs}")

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    @text.setter
    def text(self, text):
        self.children = [text]

    def append(self, html):
        self.children += _Parser(html, self).made

    def after(self, html):
        place = self.parent.children.index(self) + 1
        self.parent.children[place:place] = _Parser(html, self.parent).made

    def remove(self):
        self.parent.children.remove(self)

    def walk(self):
        yield self
        for child in self.children:
            if isinstance(child, Node):
                yield from child.walk()

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else [])]

    def closest(self, selector):
        return next((node for node in self.lineage() if node.matches(selector)), None)

    def matches(self, selector):
        """Knows tags, #ids, .classes and [name=value], joined by spaces and by >."""
        outer, _, own = selector.rpartition(" ")
        if _SELECTOR_PART.sub("", own):
            raise Unsupported(f"The selector {selector}")
        if not all(self._has(*part) for part in _SELECTOR_PART.findall(own)):
            return False
        if not outer or not self.parent:
            return not outer
        return self.parent.matches(outer[:-2]) if outer.endswith(" >") else bool(self.parent.closest(outer))

    def _has(self, sign, word, attribute, value):
        if attribute:
            return self.attrs.get(attribute) == value
        if sign:
            return word in self.attrs.get("id" if sign == "#" else "class", "").split()
        return self.tag == word

    @property
    def shown_value(self):
        return MASK if self.value and self.type == "password" else self.value

    @property
    def is_submitter(self):
        return self.type == "submit" and bool(self.closest("form"))

    @property
    def role(self):
        implicit = _INPUT_ROLES[self.type] if self.tag == "input" else _ROLES.get(self.tag, "generic")
        return self.attrs.get("role", implicit)

    @property
    def name(self):
        source = self if self.role in ("button", "heading", "link") else None
        source = self.closest("label") if self.tag == "input" else source
        return self.attrs.get("aria-label", " ".join(source.text.split()) if source else "")

    @property
    def flags(self):
        is_visible = not any(
            node.tag in UNRENDERED_TAGS or node.type == "hidden" or "hidden" in node.attrs
            for node in self.lineage()
        )
        is_field = self.role in ("textbox", "searchbox")
        return (
            Flag.VISIBLE * is_visible
            | Flag.BLOCK * (is_visible and self.tag not in _INLINE)
            | (Flag.INTERACTIVE | Flag.FOCUSABLE) * (is_field or self.role in ("button", "link"))
            | (Flag.FIELD | Flag.EDITABLE) * is_field
            | Flag.DISABLED * ("disabled" in self.attrs)
            | Flag.SECRET * (self.type == "password")
        )


class _Parser(HTMLParser):
    def __init__(self, html, parent):
        super().__init__()
        self.made, self._parent, self._open = [], parent, []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        while self._open and self._open[-1].tag in _CLOSES.get(tag, ()):
            self._open.pop()
        if tag not in ("html", "body"):
            self.handle_data(node := Node(tag, attrs, self._open[-1] if self._open else self._parent))
            self._open += [node] * (tag not in _VOID)

    def handle_endtag(self, tag):
        while any(node.tag == tag for node in self._open) and self._open.pop().tag != tag:
            pass

    def handle_data(self, data):
        (self._open[-1].children if self._open else self.made).append(data)


class Page:
    _names = (f"document-{number}" for number in itertools.count(1))

    def __init__(self, url, html="", method="GET", status=200):
        self.document, self.url, self.method, self.status = next(self._names), url, method, status
        self.root = Node("html")
        head, self.body = self.root.children = [Node(tag, parent=self.root) for tag in ("head", "body")]
        self.body.append(html)
        for node in [*self.select("meta"), *self.select("title")]:
            node.remove()
            node.parent = head
            head.children.append(node)
        self.focused = self.body
        self.variables = {}
        """Its scripts' globals."""
        self._numbers, self._records, self._version = {}, {}, 0
        self._secrets = {}

    @property
    def title(self):
        return "".join(node.text for node in self.select("title"))

    def select(self, selector):
        return [node for node in self.root.walk() if node.matches(selector)]

    def number_of(self, node):
        return self._numbers.setdefault(node, len(self._numbers) + 1)

    def node(self, number):
        """None once it has left the page."""
        return next((node for node in self.root.walk() if self._numbers.get(node) == number), None)

    def _record(self, node):
        content = [
            re.sub(r"\s+", " ", child) if isinstance(child, str) else self.number_of(child)
            for child in node.children * (node.tag != "script")
        ]
        attrs = node.attrs | ({"value": MASK} if node.type == "password" and "value" in node.attrs else {})
        value = node.shown_value if node.tag == "input" else None
        return [self.number_of(node), node.tag, node.role, node.name, node.flags, content, attrs, value]

    def changes_since(self, version, *, fresh):
        """As `Inventory.sync` in extension/page/inventory.js."""
        walked = fresh or not self._records
        full = walked or version != self._version
        numbered = {self.number_of(node): node for node in self.root.walk()}
        before, self._records = self._records, {n: self._record(node) for n, node in numbered.items()}
        changed = [record for n, record in self._records.items() if full or record != before.get(n)]
        removed = sorted(before.keys() - self._records.keys())
        self._version += bool(changed or removed)
        return {
            "version": self._version,
            "full": full,
            "walked": walked,
            "root": self.number_of(self.root),
            "lastId": len(self._numbers),
            "elements": json.dumps(changed),
            "removed": removed,
        }

    def consequences(self, node, use):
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

    def stakes(self, node, use):
        """As extension/page/stakes.js."""
        href, sent, submitter = self.consequences(node, use)
        form = sent or (node.closest("form") if use != "other" and not href else None)
        if not form:
            return {"href": href}
        method, action, fields = self.submission(form, submitter)
        searches = any(f.type == "search" or f.attrs.get("name") in ("q", "query", "search") for f in fields)
        described = {
            "method": method,
            "action": action,
            "submits": bool(sent),
            "searches": searches and not any(field.type == "password" for field in fields),
            "submitter": submitter and self.number_of(submitter),
            "fields": [self._entry(field) for field in fields],
        }
        return {"href": href, "form": described}

    def _entry(self, field):
        is_secret = field.type == "password"
        return {
            "node": self.number_of(field),
            "name": field.attrs.get("name", ""),
            "value": field.shown_value,
            "hidden": field.type == "hidden",
            "revision": self._secrets.setdefault(field.value, len(self._secrets) + 1) if is_secret else 0,
        }
