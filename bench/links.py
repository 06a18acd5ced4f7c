"""How many of a real site's links and assets are taken for changes. See docs/gets.md.

With no arguments it reads Python's documentation and a stock Django admin. It follows no link that it flags.
"""

import argparse
import re
import tempfile
from collections import deque
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import httpx2

from tabwarden.policy.controls import Control, reason_for_link
from tests.support import django_admin, needs
from tests.support.site import Folder
from tests.support.waiting import eventually


class _Page(HTMLParser):
    """Finds each address, with the words and the attributes of its link."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[tuple[str, list[str], dict[str, str]]] = []
        self._words: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "a" and given.get("href", "#")[:1] not in ("", "#"):
            self._words = [given.get("aria-label", "")]
            self.found.append((given["href"], self._words, given))
        elif source := given.get("src") or (tag == "link" and given.get("href")):
            self.found.append((source, [], {}))

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._words = []

    def handle_data(self, data: str) -> None:
        self._words.append(data)


def measure(name: str, client: httpx2.Client, start: str, limit: int) -> None:
    origin = urljoin(start, "/")
    queue, queued, pages = deque([start]), {start}, 0
    reasons: dict[tuple[str, str], str] = {}
    while queue and pages < limit:
        response = client.get(page := queue.popleft())
        is_html = "html" in response.headers.get("content-type", "")
        pages += is_html
        for href, parts, attrs in _Page(response.text).found if is_html else ():
            with suppress(ValueError):
                url, words = urldefrag(urljoin(page, href)).url, " ".join("".join(parts).split())
                if url.startswith("http") and (url, words) not in reasons:
                    reasons[url, words] = reason_for_link(Control(words, attrs), url)
                    if attrs and url.startswith(origin) and url not in queued and not reasons[url, words]:
                        queued.add(url)
                        queue.append(url)
    flagged = [(*link, reason) for link, reason in reasons.items() if reason]
    print(f"{name}: {len(flagged)} of {len(reasons):,} links and assets, on {pages} pages")
    for url, words, reason in flagged:
        print(f"  {url.removeprefix(origin[:-1])}  {words!r}: {reason}")


def _measure_django(client: httpx2.Client, folder: Path, limit: int) -> None:
    django_admin.create_project(folder)
    admin = django_admin.DjangoAdmin(folder)
    try:
        eventually(admin.is_listening, timeout=60)
        login = f"{admin.url}login/"
        [token] = re.findall(r'csrfmiddlewaretoken" value="(\w+)', client.get(login).text)
        client.post(
            login, data={"username": admin.username, "password": admin.password, "csrfmiddlewaretoken": token}
        )
        measure("Django admin", client, admin.url, limit)
    finally:
        admin.stop()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.links", description=__doc__)
    parser.add_argument("site", nargs="?", help="where to start, on a site that you run yourself")
    parser.add_argument("--cookie", default="", help="its Cookie header")
    parser.add_argument("--pages", type=int, default=150, help="how many to read of each site")
    options = parser.parse_args()
    with httpx2.Client(timeout=60, trust_env=False) as client, tempfile.TemporaryDirectory() as folder:
        if options.site:
            client.headers["Cookie"] = options.cookie
            return measure(options.site, client, options.site, options.pages)
        with Folder(needs.python_docs()) as docs:
            measure("Python's documentation", client, f"{docs.origin}/index.html", options.pages)
        return _measure_django(client, Path(folder), options.pages)


if __name__ == "__main__":
    main()
