"""A home and a profile that last for one run, and a browser that can reach only certain origins."""

import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2

from tabwarden.errors import TabwardenError
from tabwarden.home import Home, write_private
from tabwarden.policy.rules import Policy, Rule, parse_policy
from tabwarden.settings import NO_KEYRING, Settings
from tabwarden.supervision.policy_store import policy_content
from tabwarden.text import quote
from tabwarden.toml_files import toml_pair
from tabwarden.tools.registry import vocabulary

_OTHER_PROFILE = re.compile(r"[-/]+(?:user-data-dir|profile-directory)", re.IGNORECASE)
_OTHER_PROXY = re.compile(r"[-/]+(?:no-)?proxy-", re.IGNORECASE)


def _policy_text(own: Policy, origins: Sequence[str]) -> str:
    """The person's restrictions and secrets carry over. Their permissions do not."""
    rules = [rule for rule in own.rule if rule.decision != "allow"]
    if origins:
        rules.append(Rule(decision="allow", site=tuple(origins), because="The manifest names this site"))
    policy = Policy(rule=tuple(rules), secret=own.secret).model_dump(by_alias=True, exclude_none=True)
    return "\n".join(toml_pair(key, value) for key, value in policy.items())


def _confining(origins: Sequence[str], bridge_port: int, dead_port: int) -> list[str]:
    """Every other origin goes to a proxy that is not there: redirects, workers and popups included."""
    direct = [f"ws://127.0.0.1:{bridge_port}", f"http://127.0.0.1:{bridge_port}"]
    for origin in origins:
        url = httpx2.URL(origin)
        spelt = origin if url.port else f"{origin}:{443 if url.scheme == 'https' else 80}"
        direct += [spelt, f"ws{spelt.removeprefix('http')}"]
    return [
        f"--proxy-server=http://127.0.0.1:{dead_port}",
        # Without this first entry, all of loopback would go round the proxy.
        f"--proxy-bypass-list=<-loopback>;{';'.join(direct)}",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    ]


@contextmanager
def _reserved_port() -> Iterator[int]:
    """Nothing listens on it, and while it is held nothing else can."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def _check(settings: Settings, is_confined: bool) -> None:
    for flag in settings.browser_args:
        if _OTHER_PROFILE.match(flag) or (is_confined and _OTHER_PROXY.match(flag)):
            raise TabwardenError(
                f"The browser flag {quote(flag)} cannot be used here: this command sets the profile and "
                "what the browser may reach. Leave it out of --browser-arg and `browser_args`."
            )
    if settings.mode == "step":
        raise TabwardenError("Mode step needs an operator, and this command has none. Leave --mode out.")


@contextmanager
def sandbox(home: Home, settings: Settings, origins: Sequence[str] = ()) -> Iterator[tuple[Home, Settings]]:
    """What to start a bridge with. No `origins` means anywhere. Its recording moves to `home` at the end."""
    _check(settings, bool(origins))
    policy = parse_policy(policy_content(home), vocabulary())
    with ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="tabwarden-webmcp-", ignore_cleanup_errors=True)
        throwaway = Home.at(Path(stack.enter_context(folder)))
        write_private(throwaway.policy_file, _policy_text(policy, origins))
        flags, port = [*NO_KEYRING, *settings.browser_args], settings.port
        if origins:
            dead_port = stack.enter_context(_reserved_port())
            with _reserved_port() as free_port:
                port = port or free_port
            flags += _confining(origins, port, dead_port)
        # In ask mode, whatever the rule for the origins does not allow becomes a card, which is denied.
        mode = "read-only" if settings.mode == "read-only" else "ask" if origins else "auto"
        changes = {"launch": True, "browser_args": flags, "port": port, "mode": mode}
        sessions = home.folder("sessions")
        try:
            yield throwaway, settings.model_copy(update=changes)
        finally:
            for recording in throwaway.folder("sessions").iterdir():
                shutil.move(recording, sessions)
