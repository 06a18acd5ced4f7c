"""Actions of the keyboard: typing text and pressing a key."""

import re
from functools import cached_property

from tabwarden.errors import Refused
from tabwarden.gate.cards import Fact
from tabwarden.gate.modes import CallClass
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.verdict import ReadBack
from tabwarden.text import MASK, count, quote, squeeze
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.binding import Binding, Needs, Use
from tabwarden.tools.act.hand import Hand
from tabwarden.tools.act.keys import MODIFIER_BITS, Stroke, parse_key, stroke_for
from tabwarden.tools.act.popups import suggests, wait_for_popup

_KEYED = 40
"""Text up to this long is typed key by key, as masks and suggestion lists expect."""
_QUOTED = 400


def text_field_in(action: Action, named: Element) -> Element:
    """The element itself, or the one field in a wrapper such as an editor's frame."""
    page = action.view.page
    inside = [e for e in page.walk(named) if e.flags & Flag.EDITABLE and e.visible]
    fields = [named] if named.flags & Flag.EDITABLE else inside if named.tag not in ("html", "body") else []
    title = f"{title_of(hit_for(page, named))} ({named.ref})"
    if len(fields) != 1:
        advice = 'Set it with action "form".' if named.flags & Flag.FIELD else "Give the ref of a text field."
        raise Refused("invalid", f"{title} takes no typed text. {advice}", action.view.show(inside[:10]))
    if fields[0].flags & Flag.READONLY:
        raise Refused("disabled", f"{title} is read-only. A picker may set it: try clicking it.")
    return fields[0]


async def type_into(hand: Hand, target: Binding, text: str, platform: str) -> None:
    keyed = len(text) if len(text) <= _KEYED else 1
    # Keys that are no plain character could move the focus or submit the form.
    tail = re.search(rf"[ -~]{{0,{keyed}}}\Z", text[-_KEYED:])
    keys = tail[0] if tail else ""
    await hand.do(
        target,
        "type",
        text=text,
        inserted=text[: len(text) - len(keys)],
        strokes=[stroke_for(character).to_json() for character in keys],
        selectAll=stroke_for("a", MODIFIER_BITS["meta" if platform == "mac" else "ctrl"]).to_json(),
        backspace=stroke_for("Backspace").to_json(),
    )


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


class Type(Action):
    @property
    def text(self) -> str:
        given = self.step.text if self.step.text is not None else str(self.step.value)
        return given.replace("\r\n", "\n").replace("\r", "\n")

    def choose_element(self, named: Element) -> Element:
        return text_field_in(self, named)

    def needs(self, element: Element) -> Needs:
        # Some editors take their keys through a field that no pointer can reach.
        return Needs(hover=False, pointer=not element.flags & Flag.TRANSPARENT)

    @property
    def detail(self) -> str:
        return f"← {MASK if self.is_secret else quote(self.text, 60)}"

    def facts(self) -> list[Fact]:
        present = self.target.element.value
        facts = [
            Fact(label="types", text=f"{MASK} (a password)" if self.is_secret else quote(self.text, None))
        ]
        return facts + ([Fact(label="in place of", text=quote(present, 300))] if present else [])

    async def perform(self, hand: Hand) -> ReadBack | None:
        element = self.target.element
        # A line break in a one-line field would be Enter, and could submit its form.
        typed = self.text.replace("\n", " ") if element.tag == "input" else self.text
        await type_into(hand, self.target, typed, self.call.hub.browser.platform)
        if typed and self.step.verify and suggests(element):
            await wait_for_popup(hand)
        if hand.observation.interrupted or hand.observation.settled.committed:
            return None
        frame = self.view.page.frame_of(element)
        field = await self.view.mirror.ask(frame, "readBack", expected=self.text)
        if field is None:
            return None
        value = field["value"]
        if field["matches"]:
            return ReadBack("confirmed", value=value)
        if field["unchanged"] or (self.text and not value):
            holds = f"still holds {quote(value, 200)}" if value else "is empty"
            return ReadBack("failed", f"The field did not take the text, and {holds}.", value)
        return ReadBack("confirmed", _difference(self.text, value, secret=self.is_secret), value)


class Key(Action):
    @cached_property
    def stroke(self) -> Stroke:
        return parse_key(self.step.key or "", self.step.modifiers)

    def needs(self, element: Element) -> Needs:
        uses: dict[str, Use] = {"Enter": "enter", " ": "other" if element.flags & Flag.EDITABLE else "press"}
        if self.step.target and not element.visible:
            raise Refused("hidden", f"{element.ref} is hidden, so it cannot take a key. Reveal it first.")
        return Needs(use=uses.get(self.stroke.key, "other"), pointer=False)

    @property
    def call_class(self) -> CallClass:
        stroke = self.stroke
        # Ctrl+Enter sends in many apps, and Alt with a letter presses whatever has that access key.
        sends = stroke.key == "Enter" and stroke.is_shortcut
        is_access_key = stroke.modifiers & MODIFIER_BITS["alt"] and len(stroke.key) == 1
        return "commit" if sends or is_access_key or stroke.uses_clipboard else super().call_class

    @property
    def is_secret(self) -> bool:
        return super().is_secret and len(self.stroke.key) == 1 and bool(self.stroke.text)

    @property
    def subject(self) -> str:
        held = [name for name, bit in MODIFIER_BITS.items() if self.stroke.modifiers & bit]
        key = MASK if self.is_secret else quote("+".join([*held, self.stroke.key]))
        return f"{key} in {'the page' if self.target.element.tag in ('body', 'html') else self.target.title}"

    async def perform(self, hand: Hand) -> ReadBack | None:
        settled = await hand.do(self.target, "key", strokes=[self.stroke.to_json()])
        evidence = hand.observation.evidence
        evidence.delivered = settled.delivery == "delivered"
        if not hand.observation.interrupted and not settled.committed:
            frame = self.view.page.frames.get(self.target.hit.frame_id)
            focus = frame and self.view.mirror.element(
                frame.document, await self.view.mirror.ask(frame, "focused")
            )
            if focus and focus.id != self.target.element.id and focus.interactive:
                evidence.noop_remark = (
                    f"Only the focus moved, to {title_of(self.view.show([focus])[0])} ({focus.ref})."
                )
        return None
