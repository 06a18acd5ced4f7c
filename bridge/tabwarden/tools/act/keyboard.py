"""Actions of the keyboard: typing text and pressing a key."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.access_requests import AccessRequest, path_of
from tabwarden.policy.cards import TYPES, Fact
from tabwarden.policy.modes import CallClass
from tabwarden.policy.triggers import TYPING, Trigger
from tabwarden.protocol.commands import EditorText, ExpectSecret
from tabwarden.protocol.input import MODIFIER_BITS, Stroke
from tabwarden.protocol.page import Focused, ReadField
from tabwarden.secrets.addresses import holds_masked_address
from tabwarden.secrets.table import USER_NAME
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, count, quote, squeeze
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.details import shown_value_of
from tabwarden.tools.act.driver import InputDriver, modifier_names, parse_key
from tabwarden.tools.act.target import Actionability, Use
from tabwarden.tools.act.terminals import terminal_output
from tabwarden.tools.act.twins import Twin, keying, twins_on
from tabwarden.tools.editors import editor_around, is_editor, text_in
from tabwarden.tools.locators import MAX_CANDIDATES
from tabwarden.tools.placeholders import check_site, stored_secrets

_QUOTED = 400
_ENDING = 120
_MOVING_KEY = re.compile(r"Tab|Escape|Home|End|Arrow\w+|Page\w+")
_SUGGESTING_CLASS = re.compile("autocomplete|typeahead|suggest", re.IGNORECASE)


def only_moves(args: ActionArguments) -> bool:
    """Whether the step is a key that goes somewhere, and presses or types nothing."""
    return args.action == "key" and bool(_MOVING_KEY.fullmatch(parse_key(args.key or "", args.modifiers).key))


def _text_field_in(view: View, named: Element) -> Element:
    """The element itself, the editor that it is a part of, or the one field in a wrapper."""
    page = view.page
    named = editor_around(page, named) or named
    inside = [e for e in page.walk(named) if e.flags & Flag.EDITABLE and e.visible]
    fields = [named] if named.flags & Flag.EDITABLE else inside if named.tag not in ("html", "body") else []
    title = f"{title_of(hit_for(page, named))} ({named.ref})"
    if len(fields) != 1:
        advice = 'Set it with action "form".' if named.flags & Flag.FIELD else "Give the ref of a text field."
        raise Refused("invalid", f"{title} takes no typed text. {advice}", view.show(inside[:MAX_CANDIDATES]))
    if fields[0].flags & Flag.READONLY:
        raise Refused("disabled", f"{title} is read-only. A picker may set it: try clicking it.")
    return fields[0]


def suggests(field: Element) -> bool:
    is_marked = field.attrs.get("aria-autocomplete", "none") != "none" or field.role == "combobox"
    return is_marked or bool(_SUGGESTING_CLASS.search(field.attrs.get("class", "")))


def _difference(typed: str, value: str, *, secret: bool) -> str:
    only_spacing = " in white space" if squeeze(value) == squeeze(typed) else ""
    remark = f"The value differs{only_spacing} from what you typed."
    if secret or len(value) <= _QUOTED:
        return f"{remark} The field now holds {quote(value, _QUOTED)}."
    differing = (place for place, (one, other) in enumerate(zip(typed, value, strict=False)) if one != other)
    same = next(differing, min(len(typed), len(value)))
    start = max(same - 20, 0)
    return (
        f"{remark} The field now holds {count(len(value), 'character')}, and the first {same:,} agree. "
        f"It has {quote(value[start:])} where you typed {quote(typed[start:])}."
    )


def _ending(text: str) -> str:
    return quote(text if len(text) <= _ENDING else f"…{text[-_ENDING:]}", None)


class TypeAction(Action):
    _stored: dict[str, str]
    """The values of the secrets that the text names."""
    _editor: EditorText | None = None
    """What it holds, if it is an editor or a terminal."""

    @property
    def _is_terminal(self) -> bool:
        return self._editor is not None and self._editor.kind == "terminal"

    @property
    def text(self) -> str:
        """With its placeholders still in it."""
        return self.args.typed.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def is_secret(self) -> bool:
        return self.args.names_a_secret or super().is_secret

    @property
    def _hides_text(self) -> bool:
        return self.is_secret and not self.args.names_a_secret

    @cached_property
    def _password(self) -> str:
        """The text if it is one to mask everywhere, which the user's name or a part of the address is not."""
        page = self.view.page
        if not self._hides_text or self.text in path_of(page.url).split("/"):
            return ""
        fields = (e for e in page.elements.values() if e.flags & Flag.EDITABLE)
        is_user_name = any(
            e.value == self.text and USER_NAME.search(f"{e.name} {e.attrs.get('name')}") for e in fields
        )
        return "" if is_user_name else self.text

    async def prepare(self) -> None:
        if holds_masked_address(self.text):
            raise Refused(
                "invalid",
                f"In that address {MASK} stands for a secret, and would be typed as dots. Ask the person.",
            )
        frame = self.view.page.frame_of(self.target.element)
        self._stored = await stored_secrets(self.call, self.text, frame.address)
        if self.args.how == "os" and not all(v.isascii() and v.isprintable() for v in self._stored.values()):
            raise Refused("invalid", 'OS input cannot type this secret. Use how "auto".')
        for value in (self._password, *self._stored.values()):
            self.call.vault.keep(value, self.view.tab_id)
        if is_editor(self.target.element):
            self._editor = await text_in(self.view, self.target.element)

    def shown_arguments(self) -> dict[str, Any]:
        return self.args.given() if self.args.names_a_secret else super().shown_arguments()

    def choose_element(self, named: Element) -> Element:
        return _text_field_in(self.view, named)

    def needs(self, element: Element) -> Actionability:
        # Some editors take their keys through a field that no pointer can reach.
        return Actionability(hover=False, pointer=not element.flags & Flag.TRANSPARENT)

    @property
    def detail(self) -> str:
        shown = self.call.vault.hide(self.text, self.view.tab_id)
        arrow = "← at its end" if self.args.append and not self._is_terminal else "←"
        return f"{arrow} {MASK if self._hides_text else quote(shown, 60)}"

    def facts(self) -> list[Fact]:
        present = self._editor.text if self._editor else self.target.element.value
        types = Fact(label=TYPES, text=f"{MASK} (a secret)" if self._hides_text else quote(self.text, None))
        if not present:
            return [types]
        if self.args.append or self._is_terminal:
            return [types, Fact(label="after", text=_ending(present))]
        return [types, Fact(label="in place of", text=quote(present, 300))]

    async def _reveal(self) -> str:
        """The text to send, once the extension knows what to mask and the site has been checked again."""
        if not self.is_secret:
            return self.text
        origin = await self.view.mirror.send(
            ExpectSecret(target=self.target.address, typed=self._password, stored=[*self._stored.values()])
        )
        if self._stored:
            check_site(self.call, self.text, origin)
        return PLACEHOLDER.sub(lambda match: self._stored[match[1]], self.text)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        element, text = self.target.element, await self._reveal()
        # A line break in a one-line field would be Enter, and could submit its form.
        typed = text.replace("\n", " ") if element.tag == "input" else text
        # Input masks and rows of boxes take a number key by key.
        needs_keys = re.fullmatch(r"[\d -]*", typed) or element.attrs.get("maxlength") == "1"
        at_once = (self.is_secret or (self.args.at_once and not suggests(element))) and not needs_keys
        if self._is_terminal:
            before = await text_in(self.view, element)
            await driver.type(self.target, typed, at_once=self.is_secret)
            return await terminal_output(driver, element, before.text, echo=self.text)
        append = self.args.append
        await driver.type(self.target, typed, at_once=at_once, append=append, commits=not suggests(element))
        kept = (self._editor.text if self._editor else element.value or "") if append else ""
        shown = shown_value_of(self.view.page, element)
        shown = replace(shown, value=MASK if self.is_secret else kept + typed, is_secret=self.is_secret)
        self.call.note_typed(self.view.tab_id, element.id, shown)
        is_code = self._editor is not None and self._editor.kind == "code"
        if typed and self.args.verify and suggests(element) and not is_code:
            await driver.wait_for_popup()
        if driver.observation.interrupted or driver.observation.settled.committed:
            return None
        frame = self.view.page.frame_of(element)
        editor = self.target.address.node if self._editor else None
        field = await self.view.mirror.ask(frame, ReadField(expected=text, editor=editor))
        if field is None:
            return None
        value = field.value
        if field.matches:
            return ReadBack("confirmed", value=value)
        if field.unchanged or (self.text and not value):
            holds = f"still holds {quote(value, 200)}" if value else "is empty"
            return ReadBack("failed", f"The field did not take the text, and {holds}.", value)
        remark = _difference(kept + self.text, value or "", secret=self.is_secret)
        return ReadBack("confirmed", remark, value, differs=True)


class KeyAction(Action):
    @cached_property
    def stroke(self) -> Stroke:
        return parse_key(self.args.key or "", self.args.modifiers)

    def needs(self, element: Element) -> Actionability:
        uses: dict[str, Use] = {"Enter": "enter", " ": "other" if element.flags & Flag.EDITABLE else "press"}
        if self.args.target and not element.visible:
            raise Refused("hidden", f"{element.ref} is hidden, so it cannot take a key. Reveal it first.")
        return Actionability(use=uses.get(self.stroke.key, "other"), pointer=False)

    @property
    def call_class(self) -> CallClass:
        stroke = self.stroke
        # Ctrl+Enter sends in many apps, and Alt with a letter presses whatever has that access key.
        sends = stroke.key == "Enter" and stroke.is_shortcut
        is_access_key = stroke.modifiers & MODIFIER_BITS["alt"] and len(stroke.key) == 1
        return "commit" if sends or is_access_key or stroke.uses_clipboard else super().call_class

    @property
    def requests(self) -> list[AccessRequest]:
        requests = super().requests
        clipboard = AccessRequest("commit", requests[0].url, "debug", "clipboard", incidental=True)
        return [*requests, clipboard] if self.stroke.uses_clipboard else requests

    @property
    def trigger(self) -> Trigger:
        stroke, focus = self.stroke, self.target.element
        is_plain, is_field = not stroke.modifiers & ~MODIFIER_BITS["shift"], focus.flags & Flag.EDITABLE
        if (
            is_field
            and stroke.key != "Enter"
            and not re.fullmatch(r"F\d+", stroke.key)
            and (is_plain or stroke.commands)
        ):
            return TYPING
        if (
            not stroke.modifiers
            and self.target.needs.use != "other"
            and (self.target.details.submits or not is_field)
        ):
            return super().trigger
        key = MASK if self.is_secret else "+".join([*modifier_names(stroke.modifiers), stroke.key])
        return Trigger.of(*twins_on(self.view.page, focus, f"key {key} in")[0])

    def twins(self) -> list[Twin]:
        return [*super().twins(), *keying(self.view.page, self.target.element, self.stroke)]

    @property
    def is_secret(self) -> bool:
        return super().is_secret and len(self.stroke.key) == 1 and bool(self.stroke.text)

    @property
    def next_focus(self) -> Element | None:
        return None if self.stroke.key == "Tab" else self.target.element

    @property
    def subject(self) -> str:
        held = modifier_names(self.stroke.modifiers)
        key = MASK if self.is_secret else quote("+".join([*held, self.stroke.key]))
        return f"{key} in {'the page' if self.target.element.tag in ('body', 'html') else self.target.title}"

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        element = self.target.element
        before = await text_in(self.view, element) if element.flags & Flag.TERMINAL else None
        settled = await driver.press(self.target, self.stroke)
        if before and before.kind == "terminal":
            return await terminal_output(driver, element, before.text)
        evidence = driver.observation.evidence
        evidence.delivered = settled.delivery == "delivered"
        frame = self.view.page.frames.get(self.target.hit.frame_id)
        if driver.observation.interrupted or settled.committed or not frame:
            return None
        focus = self.view.mirror.element(frame.document, await self.view.mirror.ask(frame, Focused()))
        if focus and focus.id != self.target.element.id and focus.interactive:
            [hit] = self.view.show([focus])
            evidence.noop_remark = f"Only the focus moved, to {title_of(hit)} ({hit.ref})."
        return None
