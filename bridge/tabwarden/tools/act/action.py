"""The base of every action: what it needs, how it reads on a card, and how it is done."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

from tabwarden.calls.observation import DIFF_BUDGET
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import ToolContext
from tabwarden.calls.view import View
from tabwarden.change_words import change_words
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.entries import Input
from tabwarden.page.identity import has_twin
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.access_requests import AccessRequest, path_pattern
from tabwarden.policy.cards import LOOKS_LIKE_A_CHANGE, Fact, Intent
from tabwarden.policy.controls import write_by_get
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.modes import CallClass
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.sites import origin_of
from tabwarden.policy.triggers import TYPING, Trigger
from tabwarden.protocol.commands import DebuggerProblem
from tabwarden.reply import Change
from tabwarden.text import MASK
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.details import requests_of
from tabwarden.tools.act.driver import FieldAltered, InputDriver
from tabwarden.tools.act.expectation import expectation_of
from tabwarden.tools.act.gets import ControlUse
from tabwarden.tools.act.target import Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, control_around, filling, pressing, twins_on

_INTERRUPTIONS = ("stale", "dialog_open", "no_tab", "no_browser", "unavailable", "unresponsive")


class Action(ABC):
    """Goes through `choose_element`, `needs` and `prepare`; then the gate; then `get_ready` and `run`."""

    base_class: ClassVar[CallClass] = "input"
    actionability: ClassVar[Actionability] = Actionability()
    target: ResolvedTarget
    set_earlier: frozenset[int] = frozenset()
    """In a batch: the fields that will have been set by the time this runs."""
    entered: Mapping[int, ShownValue] = {}
    """In a batch, by element: what its earlier steps have put into fields."""
    read_back: ReadBack | None = None
    """What it checked for itself, once it has run."""

    def __init__(self, call: ToolContext, view: View, args: ActionArguments) -> None:
        self.call, self.view, self.args = call, view, args

    def choose_element(self, named: Element) -> Element:
        """The element to work on, given the one that the agent named. Raises Refused for a wrong one."""
        return named

    def passes_to(self, cover: Element, face: Element) -> bool:
        """Whether to work on a native field that lies unseen over the face that a page drew for it."""
        page = self.view.page
        around = [{up.id for up in islice(page.ancestors(each), 2)} for each in (cover, face)]
        is_unseen = cover.tag == "input" and cover.flags & Flag.TRANSPARENT
        return bool(is_unseen and self.args.action in ("click", "upload") and around[0] & around[1])

    def needs(self, element: Element) -> Actionability:
        """Overridden where it depends on the element or the arguments."""
        return self.actionability

    async def prepare(self) -> None:  # noqa: B027
        """Anything more that can be checked, once the target is bound, before the operator is asked."""

    @abstractmethod
    async def perform(self, driver: InputDriver) -> ReadBack | None:
        """Returns what the action checked for itself, or None to be judged by the diff."""

    def is_effect(self, change: Change) -> bool:
        """False for what it does only to look, which a refusal may leave behind."""
        return True

    @property
    def call_class(self) -> CallClass:
        commits = self.target.details.commits or self.use.commits(
            is_held=self.call.permissions.relies_on_holds
        )
        return "commit" if commits or self.args.how == "os" else self.base_class

    @cached_property
    def use(self) -> ControlUse:
        return ControlUse(self.target, self.args)

    @property
    def sets_field(self) -> bool:
        return self.args.action in ("type", "form")

    @cached_property
    def toggled(self) -> Element | None:
        """The browser's own checkbox or radio that it clicks, as that was when first asked for."""
        box = self.target.element_for(self.target.details.activated) or self.target.element
        is_box = box.tag == "input" and box.attrs.get("type", "").lower() in ("checkbox", "radio")
        return box if is_box and self.args.action == "click" else None

    @property
    def next_focus(self) -> Element | None:
        """What will have the focus after it, where that can be told beforehand."""
        element = self.target.element
        return element if self.sets_field or element.flags & Flag.FIELD else None

    @property
    def detail(self) -> str:
        """What follows the target in a one-line account, such as the text that is typed."""
        return ""

    @property
    def subject(self) -> str:
        args = self.args
        place = f" at {args.x:g}, {args.y:g}" if args.x is not None else ""
        held = f" with {'+'.join(args.modifiers)}" if args.modifiers else ""
        return f"{self.target.title}{place}{held} {self.detail}".rstrip()

    @property
    def blind_spot(self) -> str:
        """Why this action could work and leave the page's elements as they were."""
        is_drawn = self.target.element.tag in ("canvas", "video", "audio", "embed", "object")
        return "What it draws or plays does not show in the page. Take a screenshot." if is_drawn else ""

    @property
    def is_secret(self) -> bool:
        return bool(self.target.element.flags & Flag.SECRET)

    @property
    def is_plannable(self) -> bool:
        """Whether it is a commit only by what the page will send, which a plan checks."""
        return self.target.details.commits and self.base_class != "commit"

    @property
    def requests(self) -> list[AccessRequest]:
        """The target, and all that using it sets off. So no rule is escaped by taking another way to it."""
        page, target, args = self.view.page, self.target, self.args
        details, hit, context = target.details, target.hit, target.identity.context
        form = details.form if details.submits else None
        address = form.action if form else details.href
        main = AccessRequest(
            self.call_class,
            self._frame_address,
            action=args.action or "",
            role=hit.role,
            name=hit.name or hit.label or "",
            row=hit.row or "",
            context=(*context.subgroup_key, *context.column_key),
            has_twin=lambda: has_twin(page, target.identity),
            trigger=self.trigger,
            is_plannable=self.is_plannable and args.how != "os",
            destination=f"{origin_of(address)}{path_pattern(address)}" if address else "",
        )
        twins = dict.fromkeys([Twin(main.action, main.role, main.name), *self.twins()])
        requests = [main] + [
            replace(main, url=url, action=action, role=role, name=name, incidental=True)
            for url in dict.fromkeys((main.url, page.url))
            for action, role, name in twins
        ]
        if form:
            return requests + requests_of(form)
        if address and self.use.link_changes:
            requests.append(write_by_get(address))
        return requests + ([AccessRequest("visit", address, incidental=True)] if address else [])

    @property
    def trigger(self) -> Trigger:
        """Every way to press a control is one trigger, and so is every way to edit text."""
        page, target, action = self.view.page, self.target, self.args.action or ""
        form = target.details.form if target.details.submits else None
        if target.element.flags & Flag.EDITABLE and action in ("type", "form", "click") and not form:
            is_choice = action == "form" and target.needs.use != "other"
            if not is_choice:
                return TYPING
        if action == "form" and change_words(chosen := str(self.args.value)):
            return Trigger.of("choose", "", chosen)
        pressed = target.element_for(form.submitter if form else target.details.activated)
        if (
            pressed
            and target.needs.use != "other"
            and action in ("click", "key", "form")
            and not self.args.modifiers
        ):
            return Trigger.of(*twins_on(page, control_around(page, pressed), "click")[0])
        return Trigger.of(*twins_on(page, target.element, "+".join([*self.args.modifiers, action]))[0])

    def twins(self) -> list[Twin]:
        """The other actions that it amounts to, on its target or on other controls."""
        page, target = self.view.page, self.target
        found = filling(page, target.element) if self.args.action in ("type", "form") else []
        if target.needs.use == "other":
            return found
        form = target.details.form if target.details.submits else None
        pressed = map(target.element_for, (target.details.activated, form.submitter if form else None))
        return found + [twin for control in filter(None, pressed) for twin in pressing(page, control)]

    @property
    def _frame_address(self) -> str:
        page, frame_id = self.view.page, self.target.hit.frame_id
        return page.frames[frame_id].address if frame_id in page.frames else page.url

    @property
    def expectation(self) -> Expectation | None:
        """The request that its card names, if any."""
        hit, is_use = self.target.hit, self.target.needs.use != "other"
        words = f"{hit.name or hit.label or ''} {hit.row or ''}"
        in_form = self.target.form_fields
        shown = {**self.target.pane_values, **self.entered} if self.entered else {}
        entered = [value for element_id, value in shown.items() if element_id not in in_form]
        return expectation_of(self.target.details, self._frame_address, words, entered) if is_use else None

    @property
    def submitted_form(self) -> Expectation | None:
        return self.expectation if self.target.details.commits else None

    def facts(self) -> list[Fact]:
        reason = self.use.link_changes
        changes = [Fact(label=LOOKS_LIKE_A_CHANGE, text=reason)] if reason else []
        return self.target.details.facts(self.set_earlier) + changes

    def shown_arguments(self) -> dict[str, Any]:
        given = self.args.given()
        return given | {name: MASK for name in ("text", "value", "key") if name in given and self.is_secret}

    @property
    def scene(self) -> Element:
        """Where its effect is to be expected."""
        return self.target.element

    def intent(self, call_class: CallClass) -> Intent:
        """What is recorded of any action. A card adds to it."""
        return Intent(
            verb=self.args.action or "",
            call_class=call_class,
            tab_id=self.view.tab_id,
            url=self.view.page.url,
            target=self.target.hit,
            arguments=self.shown_arguments(),
        )

    async def get_ready(self) -> None:
        """The last look before dispatch. An approval also binds the link and form that its card showed."""
        call, view = self.call, self.view
        if self.args.how == "trusted" and (problem := await view.mirror.send(DebuggerProblem())):
            raise Refused("unavailable", f'Trusted input needs the debugger, but {problem}. Use how "auto".')
        await self.target.get_ready(details_too=call.approved)
        await call.tell_pending_changes(view)

    @property
    def given(self) -> str | None:
        """What it types or chooses, as that may be shown."""
        args = self.args
        value = next((value for value in (args.text, args.value, args.key) if value is not None), None)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return MASK if value and self.is_secret else ", ".join(value) if isinstance(value, list) else value

    def as_input(self) -> Input:
        args, element = self.args, self.toggled or self.target.element
        is_keyed = args.action == "key" and element.flags & Flag.FIELD and not self.target.details.submits
        is_edit = bool(self.sets_field or self.toggled or args.action == "upload" or is_keyed)
        return Input.of(self.view.page, element, args.action or "", self.given, sets_field=is_edit)

    async def run(self, budget: int = DIFF_BUDGET) -> Outcome:
        """Performs it under observation. `budget` is the room for its diff, in characters.

        It raises Refused only if its input has left the page as it was.
        """
        if self.target.is_login_withheld and self.call_class != "read":
            await self.target.reveal_login()
            await self.call.tell_pending_changes(self.view)
        await self.call.expect(
            self.view.tab_id,
            self.expectation,
            self.use.promising,
            self.target.details.masked,
            self.target.pane_values,
        )
        if self.call_class != "read":
            self.view.mirror.entries.note_input(self.as_input())
        observation = self.call.observe(self.view, budget)
        observation.near = self.view.page.with_ancestors([self.scene.id])
        driver = InputDriver(
            observation, self.view.mirror.link.platform, verify=self.args.verify, by_os=self.args.how == "os"
        )
        done = f"{self.args.action} {self.subject}"
        async with observation:
            try:
                self.read_back = await self.perform(driver)
            except FieldAltered:
                raise
            except Refused as refusal:
                # Once input has landed, a page that moves on or opens a dialog is a result, not a refusal.
                if not driver.has_acted or refusal.reason not in _INTERRUPTIONS:
                    if not (driver.may_have_acted and await observation.has_changed_page(self.is_effect)):
                        raise
                    outcome = await observation.conclude(done, ReadBack("failed", str(refusal)))
                    outcome.reply.reason = outcome.reply.reason or refusal.reason
                    return outcome
            return await observation.conclude(
                done, self.read_back, blind=self.blind_spot, verify=self.args.verify
            )
