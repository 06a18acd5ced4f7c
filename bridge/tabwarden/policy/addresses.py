"""What an address says of itself: whether a GET for it looks like a change, or like something to read.

A change word counts by where it stands. It is an order in `/users/7/delete` or `?op=remove`, and only a
subject in `/help/how-to-delete`, `?q=delete` or `delete.png`.
"""

import re
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from tabwarden.change_words import ALSO_NOUNS, OPENERS, is_about_the_view, split_words, verbs_in

FILE = re.compile(
    r"\.(?:m?js|css|map|wasm|png|jpe?g|gif|svg|webp|avif|ico|bmp|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav"
    r"|html?|md|rst|txt|pdf|zip|gz)$",
    re.IGNORECASE,
)
"""What a server hands out as it is stored."""
OVERRIDE = re.compile(r"_+method|.{0,9}(?:http.?method|method.?override).{0,9}", re.IGNORECASE)
"""The name of a parameter or a header that tells a server to take a GET for another method."""
WRITING_METHODS = ("POST", "PUT", "PATCH", "DELETE")

_EXTENSION = re.compile(r"\.[a-z\d]{1,6}$", re.IGNORECASE)
_PROGRAM = re.compile(r"\.(?:php\d?|as[phm]x?|jsp|jsf|do|cgi|pl|cfm|json|xml|api|ajax)$", re.IGNORECASE)
_ID = re.compile(r"(?:[a-z]{1,4}[-_]?)?\d[\d,]*|(?=.*\d)[\da-f-]{8,}", re.IGNORECASE)
_NO_ID = re.compile(r"v\d+|20[0-3]\d")
_NAME = re.compile(r"[\w.:$/\[\]-]+")
_MUTATION = re.compile(r"\s*mutation\b[^{]{0,500}\{")
_BESIDE_A_ROUTE = 4
_LONGEST_ORDER = 3
"""In words. Anything longer is a title."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ORDERS = _words("action act a op operation do cmd command task mode method func function fn event verb job")
_ORDERS |= _words("aktion accion acao azione actie")
SEARCHES = _words(
    """q s k query search term terms keyword keywords kw text find filter filters highlight prefix tag tags
    label labels category topic title slug sort order orderby by next return returnto redirect back from ref
    referer referrer continue url utm icon"""
)
"""Parameters whose values are a person's words or another page's address, and so never an order."""
VIEWS = SEARCHES | _words(
    """page p paged pg offset start stop limit per size count cursor after before since dir direction o tab
    view show hide include lang locale hl format v ver version rev t ts time timestamp cb rand rnd random
    nocache cache callback w h width height submit apply year month day"""
)
"""Parameters that say how to show something, and not what to act on."""
_FILTERS = _words("type state status milestone assignee author poster project owner priority")
"""Several of these together narrow a list, and a link's words are then the name of what it is narrowed to."""
_RECORDS = _words("id ids pk uid uuid guid key token nonce wpnonce item user email")
_MANUALS = _words(
    """doc docs documentation help faq faqs guide guides manual reference ref library kb support tutorial
    tutorials howto learn glossary search src blob tree raw blame static assets icons img fonts"""
)
"""Sections of a site under which any name is a subject."""
_COLLECTIONS = _words(
    """blog blogs article articles post posts news story stories wiki tag tags category categories topic
    topics thread threads question questions issues pull pulls commit commits recipes milestone
    milestones release releases ticket tickets bugs task tasks todos notes messages"""
)
"""Sections in which the next name is a title. A verb after that one may still be an order."""
_READS = _words("get load fetch count check validate preview csrf xsrf")
_LISTS = _words("list search refresh")
_PROSE = _words("a an the how why what when your you can of and or is not vs")


def _is_id(text: str) -> bool:
    return len(text) < 200 and bool(_ID.fullmatch(text)) and not _NO_ID.fullmatch(text)


def _is_named(name: str, names: frozenset[str]) -> bool:
    """By its first word, so that `sort_by` and `filter[state]` count, unless it ends like `page_id`."""
    words = split_words(name)
    return not words or (words[0] in names and words[-1] not in _RECORDS)


def _verbs_of(name: str) -> set[str]:
    """The verbs of a name that is short enough to be an order, such as `delete`, `removeUser` or `do_pay`."""
    words = split_words(name)
    if not _PROSE.isdisjoint(words) or is_about_the_view(words):
        return set()
    # Nobody writes a title in camelCase, so such a name may be longer.
    is_short = len(words) <= _LONGEST_ORDER or (name.isalnum() and len(words) <= 2 * _LONGEST_ORDER)
    is_reading = words[:1] in (["get"], ["list"], ["show"], ["can"], ["last"])
    return {verb for word in words for verb in verbs_in(word)} if is_short and not is_reading else set()


class Address:
    def __init__(self, url: str) -> None:
        start, _, query = url.partition("#")[0].partition("?")
        path = start.partition("://")[2].partition("/")[2] if "://" in start else start
        self.segments = [unquote(part).partition(";")[0] for part in path.split("/") if part]
        self.parameters = parse_qsl(query.replace(";", "&"), keep_blank_values=True)

    @cached_property
    def data(self) -> list[tuple[str, str]]:
        """The parameters that say more than how to show the page."""
        return [
            (name, value)
            for name, value in self.parameters
            if value and not _is_named(name, VIEWS) and (name[0] != "_" or "nonce" in name)
        ]

    @cached_property
    def passes_a_record(self) -> bool:
        """Whether its query names one."""
        return any(_is_id(v) or not _RECORDS.isdisjoint(split_words(name)[-1:]) for name, v in self.data)

    @cached_property
    def names_a_record(self) -> bool:
        return self.passes_a_record or (not self._is_dated and any(map(_is_id, self.segments)))

    @property
    def acts_on_a_record(self) -> bool:
        """Unlike `/orders/7`, which is the record's own page."""
        return self.passes_a_record or (self.names_a_record and not _is_id(self.segments[-1]))

    @property
    def is_file(self) -> bool:
        return bool(self.segments and FILE.search(self.segments[-1])) and not self.passes_a_record

    @property
    def only_shows(self) -> bool:
        """A search, a sort order or a page number, and nothing else."""
        return not self.data and any(v and _is_named(n, VIEWS) and n != "_" for n, v in self.parameters)

    @property
    def says_it_reads(self) -> bool:
        """Such as `/api/getRows?team=7`, `?op=list` or `/list`. With more, `/list?n=7` could do anything."""
        orders = [value for name, value in self.parameters if name.lower() in _ORDERS]
        words = {word for name in (orders or self.segments[-1:]) for word in split_words(name)}
        return not _READS.isdisjoint(words) or (
            not _LISTS.isdisjoint(words) and bool(orders or not self.data)
        )

    @property
    def is_reading_matter(self) -> bool:
        """An article, a page of a manual, a file or a filtered list, whose title may hold any word."""
        names = {name for name, _ in self.data}
        if len(names) > 1 and names <= _FILTERS:
            return True
        if self.passes_a_record or not self.segments:
            return False
        last = split_words(self.segments[-1])
        is_slug = len(last) > _LONGEST_ORDER and not _is_id(self.segments[-1])
        is_filed = not (_MANUALS | _COLLECTIONS).isdisjoint(map(str.lower, self.segments[:-1]))
        return self.is_file or is_slug or is_filed or self._is_dated

    @cached_property
    def _is_dated(self) -> bool:
        return bool(re.search(r"(?:^|/)(?:19|20)\d\d/[01]\d(?:/|$)", "/".join(self.segments)))

    @cached_property
    def method(self) -> str:
        """The method that it tells the server to take it for, or "" if it names none."""
        named = (value.upper() for name, value in self.parameters if OVERRIDE.fullmatch(name))
        return next((method for method in named if method in WRITING_METHODS), "")

    @cached_property
    def order(self) -> str:
        """The word that makes a GET for it look like a change, or "" if there is none."""
        found = self._verbs_in_path()
        for name, value in self.parameters:
            found |= self._verbs_in_parameter(name, value)
        return self.method or min(found, default="")

    def _verbs_in_path(self) -> set[str]:
        names = [(at, part) for at, part in enumerate(self.segments) if not _is_id(part)]
        found: set[str] = set()
        for behind, (at, part) in enumerate(reversed(names[-3:])):
            name = _EXTENSION.sub("", part) if not verbs_in(part.rpartition(".")[2].lower()) else part
            is_bare = len(split_words(name)) == 1
            if (behind and not is_bare) or self._is_subject(at, is_bare=is_bare or name.isalnum()):
                continue
            verbs = _verbs_of(name) - (ALSO_NOUNS | OPENERS if behind else set())
            found |= {verb for verb in verbs if self._is_meant(verb, has_id=at < len(self.segments) - 1)}
        return found

    def _is_subject(self, at: int, *, is_bare: bool) -> bool:
        """Whether the segment there says what a page is about."""
        ending = _EXTENSION.search(self.segments[at])
        is_stored = (
            ending and len(ending[0]) <= 5 and not (_PROGRAM.match(ending[0]) or verbs_in(ending[0][1:]))
        )
        if is_stored or self.is_file or self._is_dated:
            return not self.passes_a_record
        above = [part.lower() for part in self.segments[:at]]
        if self.passes_a_record or (is_bare and self.names_a_record):
            return False
        return not _MANUALS.isdisjoint(above) or not _COLLECTIONS.isdisjoint(above[-1:] if is_bare else above)

    def _is_meant(self, verb: str, *, has_id: bool = False, is_order: bool = False) -> bool:
        """A word that is as often a noun, or a way to a form, needs something to act on."""
        others = len(self.data) - is_order
        if verb in ("add", "create", "insert", "set", "attach"):
            return others > 0 or has_id
        if verb in OPENERS:
            return others > 1 and verb != "edit"
        return verb not in ALSO_NOUNS or is_order or self.names_a_record or others > 0

    def _verbs_in_parameter(self, name: str, value: str) -> set[str]:
        if name == "query" and _MUTATION.match(value):
            return {"mutation"}
        if not _NAME.fullmatch(name) or (_is_named(name, SEARCHES) and name != "q"):
            return set()
        # Some frameworks put the whole route in the query.
        if "/" in (route := value or name) and " " not in route and "://" not in route:
            inner = Address(route.partition("?")[0])
            inner.parameters = [pair for pair in self.data[:_BESIDE_A_ROUTE] if pair != (name, value)]
            return inner._verbs_in_path()
        return set() if name == "q" else self._verbs_in_name(name, value) | self._verbs_in_value(name, value)

    def _verbs_in_name(self, name: str, value: str) -> set[str]:
        words = split_words(name)
        if _is_named(name, VIEWS) or words[-1] in VIEWS or value.lower() in ("0", "false", "no"):
            return set()
        verbs = _verbs_of(name)
        if not (_is_id(value) and (value != "1" or len(self.data) > 1 or self._ends_in_a_record)):
            verbs -= ALSO_NOUNS | OPENERS
        return verbs - (OPENERS - {"add"})

    @property
    def _ends_in_a_record(self) -> bool:
        return any(map(_is_id, self.segments[-3:]))

    def _verbs_in_value(self, name: str, value: str) -> set[str]:
        if not _ORDERS.isdisjoint(split_words(name)[-1:]) or name.lower().endswith("action"):
            return {verb for verb in _verbs_of(value) if self._is_meant(verb, is_order=True)}
        return _verbs_of(value) - ALSO_NOUNS - OPENERS if self.passes_a_record else set()
