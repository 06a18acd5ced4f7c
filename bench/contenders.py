"""Tabwarden and its peers over MCP stdio, and the quickest way in which each opens, clicks and looks."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil

from bench.peers import command_of
from bench.stdio import BenchError, McpServer
from tests.support.bridge import TABWARDEN, RunningBridge
from tests.support.processes import scratch_folder

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def headless_bridge(folder: Path, browser: str, *flags: str) -> RunningBridge:
    return RunningBridge(
        folder / "home", "--launch", "--headless", "--browser", browser, "--mode", "auto", *flags
    )


@contextmanager
def excusing_a_peer(name: str, failures: list[str]) -> Iterator[None]:
    """A peer that fails is left out of the table, with a note. Tabwarden's own failure ends the run."""
    try:
        yield
    except BenchError as error:
        if name == Tabwarden.name:
            raise
        failures.append(f"\n{name} is left out: {' '.join(str(error).split())[:300]}")


class Contender(ABC):
    name: ClassVar[str]
    _REF: ClassVar[str]
    server: McpServer

    def __init__(self, folder: Path, browser: str, frugal: bool) -> None:
        self.folder, self.browser = folder, browser
        self.frugal = frugal
        """Whether it is set to say the least, and not to answer the soonest."""
        self.transcript: list[tuple[str, str]] = []
        """Each call, and the text that it gave its agent to read."""

    @classmethod
    @contextmanager
    def running(cls, browser: str, *, frugal: bool = False) -> Iterator[Self]:
        with ExitStack() as stack:
            contender = cls(stack.enter_context(scratch_folder()), browser, frugal)
            contender._start(stack)
            yield contender

    def _serve(self, stack: ExitStack, command: list[str], **variables: str) -> None:
        self.server = McpServer(command, self.folder, os.environ | variables)
        stack.callback(self.server.close)

    def call(self, tool: str, **arguments: Any) -> str:
        text = self._answer(tool, arguments)
        self.transcript.append((f"{tool} {arguments}", text))
        return text

    def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        return self.server.call(tool, arguments)

    def ref(self, text: str, pattern: str) -> str:
        """The ref on the first line of a reply that matches `pattern`."""
        for line in text.splitlines():
            if re.search(pattern, line) and (ref := re.search(self._REF, line)):
                return ref[1]
        raise BenchError(f"{self.name} showed no ref for {pattern!r} in:\n{text[:1500]}")

    @property
    def process(self) -> psutil.Process:
        """The one that holds the page's map."""
        return psutil.Process(self.server.process.pid)

    @abstractmethod
    def _start(self, stack: ExitStack) -> None: ...

    @abstractmethod
    def open(self, url: str) -> str: ...

    @abstractmethod
    def look(self) -> str: ...

    @abstractmethod
    def click(self, ref: str) -> str:
        """Clicks, and returns a text that shows what came of it."""


class Tabwarden(Contender):
    name = "tabwarden"
    _REF = r"\b(e\d+)\b"
    flags: tuple[str, ...] = ()

    def _start(self, stack: ExitStack) -> None:
        self.bridge = stack.enter_context(headless_bridge(self.folder, self.browser, *self.flags))
        self._serve(stack, [*TABWARDEN, "mcp"], TABWARDEN_HOME=str(self.bridge.home))

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.bridge.process.pid)

    def open(self, url: str) -> str:
        return self.call("browse", url=url)

    def look(self) -> str:
        return self.call("browse")

    def click(self, ref: str) -> str:
        return self.call("act", action="click", ref=ref)


class AgentBrowser(Contender):
    name = "agent-browser"
    _REF = r"ref=(e\d+)"

    def _start(self, stack: ExitStack) -> None:
        config = self.folder / "config.json"
        config.write_text("{}")
        self._serve(
            stack,
            [*command_of(self.name, "agent-browser"), "mcp", "--config", str(config)],
            AGENT_BROWSER_NO_VERSION_CHECK="1",
            AGENT_BROWSER_EXECUTABLE_PATH=self.browser,
            AGENT_BROWSER_SOCKET_DIR=str(self.folder),
            AGENT_BROWSER_ARGS="--no-sandbox" if IS_ROOT else "",
        )
        # Its daemon would outlive the server.
        stack.callback(self.call, "close")

    def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        return super()._answer(f"agent_browser_{tool}", arguments)

    @property
    def process(self) -> psutil.Process:
        [daemon] = self.folder.glob("*.pid")
        return psutil.Process(int(daemon.read_text()))

    def open(self, url: str) -> str:
        self.call("open", url=url)
        return self.look()

    def look(self) -> str:
        return self.call("snapshot", interactive=True)

    def click(self, ref: str) -> str:
        self.call("click", selector=f"@{ref}")
        return self.look()


class Playwright(Contender):
    name = "@playwright/mcp"
    _REF = r"ref=(\w+)"

    def _start(self, stack: ExitStack) -> None:
        flags = ["--headless", "--isolated", "--executable-path", self.browser, "--codegen", "none"]
        flags += ["--snapshot-mode", "none"] if self.frugal else ["--timeout-settle", "0"]
        flags += ["--no-sandbox"] * IS_ROOT
        self._serve(stack, [*command_of(self.name, "playwright-mcp"), *flags])

    def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        text = super()._answer(f"browser_{tool}", arguments)
        # After an action it names a file that holds the snapshot.
        saved = re.search(r"\[Snapshot\]\((.+?)\)", text)
        return text + (self.folder / saved[1]).read_text(encoding="utf-8") if saved else text

    def open(self, url: str) -> str:
        return self.call("navigate", url=url)

    def look(self) -> str:
        return self.call("snapshot")

    def click(self, ref: str) -> str:
        return self.call("click", target=ref)


class DevTools(Contender):
    name = "chrome-devtools-mcp"
    _REF = r"uid=(\w+)"

    def _start(self, stack: ExitStack) -> None:
        flags = ["--headless", "--isolated", "--executablePath", self.browser, "--viewport", "1280x720"]
        flags += [
            "--no-usage-statistics",
            "--no-performance-crux",
            "--no-page-id-routing",
            "--no-source-maps",
        ]
        flags += ["--chrome-arg=--no-sandbox"] * IS_ROOT
        command = [*command_of(self.name, "chrome-devtools-mcp"), *flags]
        self._serve(stack, command, CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS="1")

    def open(self, url: str) -> str:
        self.call("navigate_page", url=url, timeout=120_000)
        return self.look()

    def look(self) -> str:
        return self.call("take_snapshot")

    def click(self, ref: str) -> str:
        return self.call("click", uid=ref, includeSnapshot=True)


CONTENDERS: dict[str, type[Contender]] = {
    kind.name: kind for kind in (Tabwarden, AgentBrowser, Playwright, DevTools)
}
