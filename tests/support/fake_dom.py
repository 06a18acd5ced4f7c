"""The fake browser's elements, parsed from simple HTML. There is no layout, no style and no frame."""

import re
from html.parser import HTMLParser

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
        self.value = self.attrs.get("value", "")
        if tag in _UNSUPPORTED or (tag == "input" and self.type not in _INPUT_ROLES):
            raise Unsupported(f"<{tag}> with {self.attrs}")

    @property
    def type(self):
        return self.attrs.get("type", {"input": "text", "button": "submit"}.get(self.tag))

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
