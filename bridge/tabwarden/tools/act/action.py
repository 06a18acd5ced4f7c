"""The base of every action: what it needs, how it reads on a card, and how it is done."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from tabwarden.calls.call import Call
from tabwarden.calls.view import View
from tabwarden.gate.cards import Fact
from tabwarden.gate.modes import CallClass
from tabwarden.page.element import Element, Flag
from tabwarden.page.verdict import ReadBack
from tabwarden.text import MASK
from tabwarden.tools.act.arguments import Step
from tabwarden.tools.act.binding import Binding, Needs
from tabwarden.tools.act.hand import Hand


class Action(ABC):
    base_class: ClassVar[CallClass] = "input"
    target: Binding
    set_earlier: frozenset[int] = frozenset()
    """In a batch: the fields that will have been set by the time this runs."""

    def __init__(self, call: Call, view: View, step: Step) -> None:
        self.call, self.view, self.step = call, view, step

    def choose_element(self, named: Element) -> Element:
        """The element to work on, given the one that the agent named. Raises Refused for a wrong one."""
        return named

    def needs(self, element: Element) -> Needs:
        return Needs()

    async def prepare(self) -> None:  # noqa: B027
        """Anything more that can be checked, once the target is bound, before the operator is asked."""

    @abstractmethod
    async def perform(self, hand: Hand) -> ReadBack | None:
        """Returns what the action checked for itself, or None to be judged by the diff."""

    @property
    def call_class(self) -> CallClass:
        return "commit" if self.target.stakes.submits or self.step.how == "os" else self.base_class

    @property
    def detail(self) -> str:
        """What follows the target in a one-line account, such as the text that is typed."""
        return ""

    @property
    def subject(self) -> str:
        step = self.step
        place = f" at {step.x:g}, {step.y:g}" if step.x is not None else ""
        held = f" with {'+'.join(step.modifiers)}" if step.modifiers else ""
        return f"{self.target.title}{place}{held} {self.detail}".rstrip()

    @property
    def blind_spot(self) -> str:
        """Why this action could work and leave the page's elements as they were."""
        is_drawn = self.target.element.tag in ("canvas", "video", "audio", "embed", "object")
        return "What it draws or plays does not show in the page. Take a screenshot." if is_drawn else ""

    @property
    def is_secret(self) -> bool:
        return bool(self.target.element.flags & Flag.SECRET)

    def facts(self) -> list[Fact]:
        return self.target.stakes.facts(self.set_earlier)

    def shown_arguments(self) -> dict[str, Any]:
        given = self.step.given()
        return given | {name: MASK for name in ("text", "value", "key") if name in given and self.is_secret}
