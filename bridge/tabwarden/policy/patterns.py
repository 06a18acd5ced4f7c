"""The patterns in a rule: what each may look like, and what it matches.

A check raises ValueError, with the fix, for a pattern that could match nothing.
"""

import ipaddress
import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

import httpx2

from tabwarden.policy.sites import FILES, origin_of
from tabwarden.text import MASK, fold, quote, squeeze

_SITE = re.compile(r"(?:(https?)://)?(\*|(?:\*\.)?[^\s/:*?#@\[\]]+|\[[0-9a-f:]+\])(?::(\d+|\*))?(/.*)?")
_LABEL = re.compile(r"[a-z0-9_-]+")
_MAX_PORT = 65535
_HOSTS = 'write a host such as "example.org" or "*.example.org"'


def _host_pattern(host: str) -> str:
    if host == "*":
        return host
    if host.startswith("["):
        return f"[{ipaddress.IPv6Address(host[1:-1]).compressed}]"
    name = host.rstrip(".").removeprefix("*.")
    try:
        name = name if name.isascii() else httpx2.URL(f"http://{name}").raw_host.decode()
    except httpx2.InvalidURL:
        raise ValueError("that is no host name") from None
    if name.startswith("."):
        raise ValueError(f'no host starts with a dot. For a domain and all under it, write "*{name}"')
    if "," in name or ";" in name or "|" in name:
        raise ValueError('several sites go in a list, as in ["a.example", "b.example"]')
    if not all(map(_LABEL.fullmatch, name.split("."))):
        raise ValueError(f"that is no host name. Instead, {_HOSTS}")
    if not host.startswith("*.") and origin_of(f"http://{name}") is None:
        raise ValueError('an IP address is four numbers with no leading zeros, as in "127.0.0.1"')
    return ("*." if host.startswith("*.") else "") + name


def check_site_pattern(text: str) -> str:
    """A host, `*.host`, or an origin. An address is accepted where its site was plainly meant."""
    text = text.strip().lower()
    if text.rstrip(":/") == "file":
        return FILES
    if not (match := _SITE.fullmatch(text)):
        raise ValueError(_HOSTS)
    scheme, host, port, path = match.groups()
    if path not in (None, "/", "/*"):
        raise ValueError(
            f'a site has no path. Write site = "{host}", and path = "{path}" if you mean only that'
        )
    port = None if port == "*" else port
    if port and not (re.fullmatch(r"[1-9][0-9]{0,4}", port) and int(port) <= _MAX_PORT):
        raise ValueError(f"a port is a number from 1 to {_MAX_PORT}, with no leading zeros")
    return (f"{scheme}://" if scheme else "") + _host_pattern(host) + (f":{port}" if port else "")


def _host_matches(pattern: str, host: str) -> bool:
    return pattern in ("*", host, f"*.{host}") or (pattern[:2] == "*." and host.endswith(pattern[1:]))


def site_matches(pattern: str, site: str) -> bool:
    """`*.example.org` takes in example.org itself. A scheme or a port counts only if the pattern has one."""
    if FILES in (pattern, site) or not site:
        return pattern == site
    wanted, given = _SITE.fullmatch(pattern), _SITE.fullmatch(site)
    if not wanted or not given:
        return False
    host, port = given[2].rstrip("."), given[3] or {"http": "80", "https": "443"}[given[1]]
    return _host_matches(wanted[2], host) and wanted[1] in (None, given[1]) and wanted[3] in (None, port)


def site_includes(pattern: str, other: str) -> bool:
    """Whether the pattern matches every site that the other does."""
    wide, narrow = _SITE.fullmatch(pattern), _SITE.fullmatch(other)
    if not wide or not narrow:
        return pattern == other
    return _host_matches(wide[2], narrow[2]) and wide[1] in (None, narrow[1]) and wide[3] in (None, narrow[3])


def check_path_pattern(text: str) -> str:
    """A path is matched decoded, without its query, and with its dots and doubled slashes resolved."""
    if not text.startswith(("/", "*")):
        raise ValueError('a path starts with "/", as in "/admin/*"')
    if mark := re.search(r"[?#]", text):
        raise ValueError(
            f"a path ends before the {quote(mark[0])} of an address, and only * is a wildcard. "
            f"Write {quote(text[: mark.start()], None)}"
        )
    if (decoded := unquote(text)) != text:
        raise ValueError(f"a path is matched decoded. Write {quote(decoded, None)}")
    if re.search(r"//|\\|/\.\.?(/|$)", text):
        plain = posixpath.normpath(re.sub(r"[/\\]+", "/", text))
        advice = (
            'Put the host in `site`, and start with "/"' if "://" in text else f"Write {quote(plain, None)}"
        )
        raise ValueError(f'no path has a backslash, "//", "/." or "/.." in it. {advice}')
    return text


def check_word_pattern(text: str) -> str:
    if not fold(squeeze(text)):
        raise ValueError('an empty value matches nothing. Give one, or "*" for any')
    return text


def fits(patterns: tuple[str, ...], text: str) -> bool:
    """Only * is a wildcard, and case and accents do not count."""
    literals = (re.sub(r"[\[?]", r"[\g<0>]", fold(squeeze(pattern))) for pattern in patterns)
    return bool(text) and any(fnmatchcase(fold(squeeze(text)), literal) for literal in literals)


def may_fit(patterns: tuple[str, ...], text: str) -> bool:
    """A mask could be anything. Otherwise typing "Delete" as a password would hide a button from its rule."""
    if MASK not in text:
        return fits(patterns, text)
    start, *_, end = fold(squeeze(text)).split(MASK)
    for pattern in patterns:
        parts = fold(squeeze(pattern)).split("*")
        opens = parts[0].startswith(start) or (len(parts) > 1 and start.startswith(parts[0]))
        if opens and (parts[-1].endswith(end) or (len(parts) > 1 and end.endswith(parts[-1]))):
            return True
    return False
