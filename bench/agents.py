"""How a frugal agent uses each contender. It knows the task's words, and acts only on refs it was shown.

Nobody runs scripts or guesses selectors, and nobody looks again when an earlier reply holds the answer.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

from bench.contenders import AgentBrowser, Contender, DevTools, Playwright, Tabwarden
from bench.stdio import BenchError

_SEARCHES = 5


@dataclass(frozen=True)
class Control:
    role: str
    name: str

    @property
    def pattern(self) -> str:
        return f'{self.role} "{re.escape(self.name)}'


class Agent(ABC):
    def __init__(self, tool: Contender) -> None:
        self.tool = tool
        self.seen = ""
        """The replies that still describe the page, newest first."""

    def call(self, name: str, /, **arguments: object) -> str:
        text = self.tool.call(name, **arguments)
        self.seen = f"{text}\n{self.seen}"
        return text

    def refs(self, *controls: Control) -> list[str]:
        # An app may draw a control a moment after its page.
        for _ in range(_SEARCHES):
            if missing := [
                control for control in controls if not re.search(self.line_of(control), self.seen)
            ]:
                self.seek(missing)
        return [self.tool.ref(self.seen, self.line_of(control)) for control in controls]

    def line_of(self, control: Control) -> str:
        return control.pattern

    def learn(self, words: str, pattern: str) -> str:
        """The first group of `pattern`, in what has been seen or else in what a search for `words` shows."""
        if found := re.search(pattern, self.seen) or re.search(pattern, self.search(words)):
            return found[1]
        raise BenchError(f"{self.tool.name} never showed {pattern!r}.")

    def visit(self, url: str) -> None:
        self.seen = ""
        self.go(url)

    def follow(self, link: Control) -> None:
        [ref] = self.refs(link)
        self.seen = ""
        self.click(ref)

    def send_form(self, fields: dict[Control, str], button: Control) -> None:
        *refs, button_ref = self.refs(*fields, button)
        self.seen = ""
        self.submit(dict(zip(refs, fields.values(), strict=True)), button_ref)

    @abstractmethod
    def go(self, url: str) -> None: ...

    @abstractmethod
    def seek(self, controls: list[Control]) -> None: ...

    @abstractmethod
    def search(self, words: str) -> str: ...

    @abstractmethod
    def click(self, ref: str) -> None: ...

    @abstractmethod
    def submit(self, values: dict[str, str], button: str) -> None: ...

    @abstractmethod
    def enter_lines(self, ref: str, lines: list[str]) -> None: ...

    @abstractmethod
    def checkbox_beside(self, text: str) -> str: ...

    @abstractmethod
    def passage(self, words: str, asked_for: str) -> str:
        """The part of a long page that says what is `asked_for` about the thing that `words` describe."""

    def _ref_before(self, snapshot: str, text: str) -> str:
        """Of the checkbox that comes last before a text."""
        return self.tool.ref("\n".join(reversed(snapshot.partition(text)[0].splitlines())), "checkbox")


class TabwardenAgent(Agent):
    """Takes every reply as it comes."""

    options: dict[str, object] = {}  # noqa: RUF012

    def go(self, url: str) -> None:
        self.call("browse", url=url, **self.options)

    def seek(self, controls: list[Control]) -> None:
        for control in controls:
            self.call("find", query=control.name, role=control.role, limit=1)

    def search(self, words: str) -> str:
        return self.call("find", query=words, limit=1)

    def click(self, ref: str) -> None:
        self.call("act", action="click", ref=ref, **self.options)

    def submit(self, values: dict[str, str], button: str) -> None:
        typing = [{"action": "type", "ref": ref, "text": text} for ref, text in values.items()]
        self.call("act", steps=[*typing, {"action": "click", "ref": button}], **self.options)

    def enter_lines(self, ref: str, lines: list[str]) -> None:
        pairs = [
            ({"action": "type", "ref": ref, "text": t}, {"action": "key", "key": "Enter"}) for t in lines
        ]
        self.call("act", steps=[step for pair in pairs for step in pair])

    def checkbox_beside(self, text: str) -> str:
        return self.tool.ref(self.seen, f'checkbox near "{text}"')

    def passage(self, words: str, asked_for: str) -> str:
        # Words may be spread over a row, so one search can ask for both.
        return self.call("find", query=f"{words} {asked_for}", limit=2)


class FrugalTabwardenAgent(TabwardenAgent):
    options = {"outline": False}  # noqa: RUF012


class PlaywrightAgent(Agent):
    """Snapshots are off, and it searches for what it needs."""

    def go(self, url: str) -> None:
        self.call("navigate", url=url)

    def seek(self, controls: list[Control]) -> None:
        self.call("find", regex="|".join(map(self.line_of, controls)), maxResults=len(controls))

    def line_of(self, control: Control) -> str:
        """A button whose words are emphasised has them on a line of their own."""
        own = f'{control.role} "{control.name}'
        return f"{own}|emphasis .*: {control.name}" if control.role == "button" else own

    def search(self, words: str) -> str:
        return self.call("find", text=words, maxResults=1)

    def click(self, ref: str) -> None:
        self.call("click", target=ref)

    def submit(self, values: dict[str, str], button: str) -> None:
        fields = [{"target": ref, "name": ref, "type": "textbox", "value": v} for ref, v in values.items()]
        self.call("fill_form", fields=fields)
        self.click(button)

    def enter_lines(self, ref: str, lines: list[str]) -> None:
        for line in lines:
            self.call("type", target=ref, text=line, submit=True)

    def checkbox_beside(self, text: str) -> str:
        return self._ref_before(self.search(text).partition("\n\n")[2], text)

    def passage(self, words: str, asked_for: str) -> str:
        return self.call("snapshot", target=self.tool.ref(self.search(words), "definition"), depth=2)


class AgentBrowserAgent(Agent):
    """Snapshots hold only the controls, and text is read as plain text."""

    def go(self, url: str) -> None:
        self.call("open", url=url)

    def seek(self, controls: list[Control]) -> None:
        self.call("snapshot", interactive=True, compact=True)

    def search(self, words: str) -> str:
        return self.call("get_text", selector="body")

    def click(self, ref: str) -> None:
        self.call("click", selector=f"@{ref}")
        # Its click does not wait for a new page. A real agent's thinking would, so this is not counted.
        self.tool.server.call("agent_browser_wait_for_load", {"state": "networkidle"})

    def submit(self, values: dict[str, str], button: str) -> None:
        for ref, text in values.items():
            self.call("fill", selector=f"@{ref}", text=text)
        self.click(button)

    def enter_lines(self, ref: str, lines: list[str]) -> None:
        for line in lines:
            self.call("fill", selector=f"@{ref}", text=line)
            self.call("press", key="Enter")

    def checkbox_beside(self, text: str) -> str:
        return self._ref_before(self.call("snapshot", interactive=False, compact=True), text)

    def passage(self, words: str, asked_for: str) -> str:
        return self.call("read", filter=words).partition(words)[2]


class DevToolsAgent(Agent):
    """It has one way to see a page, which is all of it."""

    def go(self, url: str) -> None:
        self.call("navigate_page", url=url, timeout=120_000)

    def seek(self, controls: list[Control]) -> None:
        self.call("take_snapshot")

    def search(self, words: str) -> str:
        return self.call("take_snapshot")

    def click(self, ref: str) -> None:
        self.call("click", uid=ref)

    def submit(self, values: dict[str, str], button: str) -> None:
        self.call("fill_form", elements=[{"uid": ref, "value": text} for ref, text in values.items()])
        self.click(button)

    def enter_lines(self, ref: str, lines: list[str]) -> None:
        self.click(ref)
        for line in lines:
            self.call("type_text", text=line, submitKey="Enter")

    def checkbox_beside(self, text: str) -> str:
        return self._ref_before(self.call("take_snapshot"), text)

    def passage(self, words: str, asked_for: str) -> str:
        return self.search(words).partition(words)[2]


AGENTS: dict[str, tuple[type[Contender], type[Agent]]] = {
    "tabwarden": (Tabwarden, FrugalTabwardenAgent),
    "tabwarden, with outlines": (Tabwarden, TabwardenAgent),
    "agent-browser": (AgentBrowser, AgentBrowserAgent),
    "@playwright/mcp": (Playwright, PlaywrightAgent),
    "chrome-devtools-mcp": (DevTools, DevToolsAgent),
}
