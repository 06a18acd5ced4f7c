"""The links that attached pages have offered, found by address, also after the page has gone."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from tabwarden.page.element import Element
from tabwarden.page.inventory import Frame, Inventory
from tabwarden.page.links import ADDRESS_ATTRIBUTES, addresses_in, link_defaults
from tabwarden.page.nameless import markup_label
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.sites import origin_of
from tabwarden.text import MASK

_GENERATION = 25_000
"""Between this many links and twice as many are remembered."""
_RUN = re.compile(r"\w+")


@dataclass(slots=True)
class OfferedLink:
    tab_id: int
    page: str
    """The address of its document."""
    base: str
    href: str
    element: Element
    label: str
    """What stood for its name, if it has none."""

    def leads_to(self, url: str, *, or_more: bool) -> bool:
        """As a server would see it. With `or_more`, parameters that the link lacks do not count."""
        with suppress(ValueError):
            own = urljoin(self.base, self.href.strip())
            if (origin_of(own), path_of(own)) != (origin_of(url), path_of(url)):
                return False
            offered, given = (parse_qsl(urlsplit(side).query, keep_blank_values=True) for side in (own, url))
            masked = {name for name, value in offered if MASK in value}
            needs, has = (Counter(p for p in side if p[0] not in masked) for side in (offered, given))
            return needs == has or (or_more and needs <= has)
        return False


def _keys_of(address: str) -> list[str]:
    """The last of these is in every spelling of the address, relative or not."""
    return ["", *(_RUN.findall(unquote(address.partition("#")[0])))]


@lru_cache(maxsize=1000)
def _last_key(address: str) -> str:
    """Most of a long page's links differ only in their fragments."""
    return _keys_of(address)[-1]


class OfferedLinks:
    def __init__(self) -> None:
        self._recent: dict[str, dict[tuple[str, str, str], OfferedLink]] = {}
        self._older: dict[str, dict[tuple[str, str, str], OfferedLink]] = {}
        self._count = 0

    def note(self, tab_id: int, page: Inventory, elements: Iterable[Element]) -> None:
        """`elements` have just come into the page, or changed."""
        if self._count > _GENERATION:
            self._older, self._recent, self._count = self._recent, {}, 0
        bases: dict[int, str] = {}
        for element in (e for e in elements if e.attrs and not ADDRESS_ATTRIBUTES.isdisjoint(e.attrs)):
            frame = page.frame_of(element)
            base = bases.get(frame.id) or bases.setdefault(frame.id, _base_of(page, frame))
            for href in addresses_in(element):
                label = "" if any(map(str.isalnum, element.name)) else markup_label(page, element)
                links = self._recent.setdefault(_last_key(href.partition("#")[0]), {})
                self._count -= len(links)
                links[base, href, element.name] = OfferedLink(
                    tab_id, frame.address, base, href, element, label
                )
                self._count += len(links)

    def candidates(self, url: str) -> list[OfferedLink]:
        """Those that lead to the address, or to it but for some of its parameters. The latest first."""
        keys, text = dict.fromkeys(_keys_of(url)), unquote(url)
        links = (
            link for known in (self._older, self._recent) for k in keys for link in known.get(k, {}).values()
        )
        # Resolving an address is slow, and a whole table's links may end alike.
        likely = (link for link in links if all(key in text for key in _keys_of(link.href)[-4:]))
        found = (link for link in likely if link.leads_to(url, or_more=True))
        return sorted(found, key=lambda link: -link.element.id)


def _base_of(page: Inventory, frame: Frame) -> str:
    """What relative addresses in a document start from."""
    with suppress(ValueError):
        return urljoin(frame.url, link_defaults(page, frame).get("href", ""))
    return frame.url
