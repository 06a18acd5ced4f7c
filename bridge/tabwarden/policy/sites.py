"""Addresses: which an agent may use at all, and which site each belongs to."""

import ipaddress
import re
from functools import lru_cache

import httpx2

from tabwarden.errors import Denied, Refused
from tabwarden.text import quote

BLANK = "about:blank"
FILES = "file:"
"""The one site that all local files count as."""
_HOST_AND_PORT = re.compile(r"(?!(?:javascript|data|file|about|tel|sms):)[^/:?#]+:\d+(?:[/?#]|$)", re.I)
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
# Chrome reads b%61nk.example, 127.1 and 0x7f000001 as other hosts, which rules would not recognise.
_DISGUISED_HOST = re.compile(r"%|^[^:]*(?:^|\.)(?:0x[0-9a-f]*|\d+)\.?$", re.I)
_PLAIN_IPV4 = re.compile(r"(?:(?:0|[1-9]\d{0,2})\.){3}(?:0|[1-9]\d{0,2})")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def _is_loopback(host: str) -> bool:
    host = host.rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def host_of(origin: str) -> str:
    """Still in punycode: httpx2 cannot decode every name that Chrome can visit."""
    return httpx2.URL(origin).raw_host.decode()


def is_file(url: str) -> bool:
    return url[:5].lower() == FILES


@lru_cache(maxsize=256)
def origin_of(url: str) -> str | None:
    """None for what is no web address."""
    try:
        parsed = httpx2.URL(url.removeprefix("blob:"))
    except httpx2.InvalidURL:
        return None
    if parsed.scheme not in _DEFAULT_PORTS or not parsed.raw_host:
        return None
    host = parsed.raw_host.decode()
    if _DISGUISED_HOST.search(host) and not _PLAIN_IPV4.fullmatch(host):
        return None
    return f"{parsed.scheme}://{parsed.netloc.decode().removesuffix(f':{_DEFAULT_PORTS[parsed.scheme]}')}"


def origin_only(url: str) -> str:
    """All that is told of an address whose site is not allowed. For what is no web address, its scheme."""
    scheme = _SCHEME.match(url)
    return origin_of(url) or (BLANK if url.startswith(BLANK) else scheme[0].lower() if scheme else "")


def complete_url(text: str) -> str:
    """What a person would mean by it: "example.org" is https, and "localhost:8000" is http."""
    # Chrome reads a backslash as a slash, so the site on the card must be worked out the same way.
    address, mark, rest = re.sub(r"[\t\r\n]", "", text.strip()).partition("?")
    url = address.replace("\\", "/") + mark + rest
    if _SCHEME.match(url) and not _HOST_AND_PORT.match(url):
        return url
    origin = origin_of(f"http://{url.removeprefix('//')}")
    if origin is None:
        raise Refused("invalid", f"{quote(text)} is no web address. Give one such as https://example.org.")
    host = host_of(origin)
    is_plain = _is_loopback(host) or "." not in host
    return f"{'http' if is_plain else 'https'}://{url.removeprefix('//')}"


@lru_cache(maxsize=256)
def site_of(url: str, bridge_port: int) -> str:
    """The origin of an address that agents may visit."""
    if url.startswith(BLANK):
        return BLANK
    if is_file(url):
        return FILES
    origin = origin_of(url)
    if origin is None and url.lower().startswith(("http:", "https:")):
        raise Refused("invalid", f"{quote(url)} is no web address. Give one such as https://example.org.")
    if origin is None:
        raise Denied(f"Agents may use only http and https addresses, and {quote(url)} is neither.")
    parsed = httpx2.URL(origin)
    if (parsed.port or _DEFAULT_PORTS[parsed.scheme]) == bridge_port and _is_loopback(host_of(origin)):
        raise Denied("That is the bridge's own address, which agents may not open in the browser.")
    return origin
