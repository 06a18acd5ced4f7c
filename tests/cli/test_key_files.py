"""Whatever a key's file holds, the result is a real key or a message that names the file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tabwarden import Client, TabwardenError
from tabwarden.home import Home
from tests.support.bridge import RunningBridge, run_cli
from tests.support.mcp_clients import over_stdio


@pytest.fixture
def keys(home):
    return Home.at(home).folder("keys")


@pytest.mark.parametrize("content", [b"", b" \t\r\n", b"\xef\xbb\xbf\n"])
def test_a_blank_key_is_made_anew_and_kept(home, keys, content):
    (keys / "pairing").write_bytes(content)
    key = Home.at(home).key("pairing")
    assert (len(key), (keys / "pairing").read_text(), Home.at(home).key("pairing")) == (43, key, key)
    assert (keys / "pairing").stat().st_mode & 0o077 == 0


def test_a_key_that_an_editor_saved_is_the_same_key(home, keys):
    (keys / "agent").write_bytes(b"\xef\xbb\xbfmy-own-key\r\n")
    assert Home.at(home).key("agent") == "my-own-key"


@pytest.mark.parametrize(
    "content", [b"\xff\xfe", "clé".encode(), b"one\ntwo", b"\0" * 43, b"k" * 70_000], ids=len
)
def test_what_is_no_key_is_named_and_left_alone(home, keys, content):
    (keys / "agent").write_bytes(content)
    with pytest.raises(TabwardenError, match=r"keys.agent holds no key.*Remove it"):
        Home.at(home).key("agent")
    assert (keys / "agent").read_bytes() == content


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (Path.mkdir, "is not a file"),
        (os.mkfifo, "is not a file"),
        (lambda file: file.symlink_to(file), "cannot be read"),
    ],
    ids=["folder", "pipe", "unreadable"],
)
def test_what_cannot_be_read_is_named(home, keys, make, problem):
    make(keys / "agent")
    with pytest.raises(TabwardenError, match=f"keys.agent {problem}"):
        Home.at(home).key("agent")


@pytest.mark.parametrize(("name", "command"), [("agent", "serve"), ("pairing", "serve"), ("agent", "setup")])
def test_a_command_gives_the_message_in_one_line(home, keys, name, command):
    (keys / name).write_bytes(b"\xff")
    result = run_cli(home, command, "--port", "0")
    [message] = result.stderr.splitlines()
    assert (result.returncode, str(keys / name) in message) == (2, True)


@pytest.mark.parametrize("is_blank", [False, True])
def test_those_who_make_a_key_at_once_agree(home, keys, is_blank):
    together = Barrier(8)

    def make(name):
        together.wait()
        return Home.at(home).key(name)

    with ThreadPoolExecutor(8) as pool:
        for name in map(str, range(20)):
            if is_blank:
                (keys / name).touch()
            assert set(pool.map(make, [name] * 8)) == {(keys / name).read_text()}


def test_an_empty_key_opens_nothing(home, keys):
    (keys / "agent").touch()
    with RunningBridge(home) as bridge:
        request = Request(f"{bridge.url}/api/tools/guide", b"{}", {"Authorization": "Bearer "})
        with pytest.raises(HTTPError, match="401"):
            build_opener(ProxyHandler({})).open(request)
        assert run_cli(home, "call", "guide").returncode == 0


async def test_clients_say_so_when_the_key_is_spoilt_under_a_running_bridge(home, keys):
    with RunningBridge(home):
        (keys / "agent").write_text("")
        assert "missing or blank. Restart the bridge" in run_cli(home, "call", "guide").stderr
        assert (keys / "agent").read_text() == ""
        (keys / "agent").write_text("another-key")
        async with over_stdio(home) as client:
            [answer] = (await client.call_tool("guide", {})).content
        assert "does not take this client's key" in answer.text


@pytest.mark.parametrize("key", ["clé", "one\ntwo", " "])
def test_a_key_that_cannot_go_in_a_header_is_an_error_of_ours(key):
    with pytest.raises(TabwardenError, match="That is no key"):
        Client("http://127.0.0.1", key)
