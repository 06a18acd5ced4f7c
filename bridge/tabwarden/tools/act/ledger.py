"""What a batch has put into fields, against what they hold when its next step is due."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from tabwarden.browser.mirror import Mirror
from tabwarden.page.context import text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.entries import FORM_TAGS
from tabwarden.page.formatting import is_reformatting
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import Identity, identity_of, relocate
from tabwarden.page.widgets import parts_of
from tabwarden.policy.cards import NOT_AS_SHOWN, Fact
from tabwarden.text import MASK, quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.keyboard import KeyAction, TypeAction, suggests

_TOGGLES = ("checkbox", "switch", "radio", "menuitemcheckbox")
_DERIVED = Flag.READONLY | Flag.DISABLED | Flag.TERMINAL
_CHOICES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem", "gridcell")


@dataclass(frozen=True)
class _Entry:
    identity: Identity
    value: str | None
    """What the field should hold. None if it is known to hold something else."""
    typed: str | None = None
    """The agent's text, until a step of its own changes the field."""
    shown: str | None = None
    """The same, if the card showed it in clear."""
    is_spent: bool = False
    """It has been sent, so the page may reset it."""
    was_mistyped: bool = False
    """Before the batch was prepared again, which need not have brought a card."""


class FieldLedger:
    """Each card has its own, which starts from what that card shows."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._page = mirror, mirror.page
        self._entries: dict[int, _Entry] = {}
        self._log = mirror.change_log()
        """Since the latest press, which may rightly change any field."""

    def _value_of(self, field: Element) -> str:
        if field.role in _TOGGLES or "aria-pressed" in field.attrs:
            if field.flags & Flag.MIXED:
                return "mixed"
            return "checked" if field.flags & (Flag.CHECKED | Flag.PRESSED) else "unchecked"
        if field.role == "listbox" and field.tag != "select":
            return ", ".join(e.name for e in self._page.walk(field) if e.flags & Flag.SELECTED)
        return text_of(self._page, field) if field.value is None else field.value

    def _present(self) -> list[tuple[Element, _Entry]]:
        """Follows a field that the page has drawn again, and forgets one that has gone."""
        page = self._page
        found = ((page.elements.get(i) or relocate(page, e.identity), e) for i, e in self._entries.items())
        present = [(field, entry) for field, entry in found if field]
        self._entries = {field.id: entry for field, entry in present}
        return present

    def note(self, action: Action) -> None:
        """Call after each step."""
        if action.sets_field:
            self._note_entry(action)
        elif action.base_class != "read":
            self._note_press(action)

    def _note_entry(self, action: Action) -> None:
        page, target, read_back = self._page, action.target, action.read_back
        field = page.elements.get(target.element.id) or relocate(page, target.identity)
        # A terminal keeps nothing for a later step to send.
        if not (field and read_back) or field.flags & Flag.TERMINAL:
            return
        if field.role == "radio":
            # Choosing it unticks the one that an earlier step chose.
            others = (e for e, _ in self._present() if e.role == "radio" and e.id in self._log.before)
            for other in [e for e in others if not e.flags & Flag.CHECKED]:
                del self._entries[other.id]
        is_typed = isinstance(action, TypeAction)
        for part in () if field.flags & Flag.FIELD else page.walk(field):
            if part.flags & Flag.FIELD:
                self._entries[part.id] = _Entry(identity_of(page, part), self._value_of(part))
        # A script may have changed it again since it was read back.
        is_read = is_typed and field.tag in ("input", "textarea") and not action.is_secret
        value = read_back.value if is_read else self._value_of(field)
        took = read_back.effect in ("confirmed", "suspected_noop") and not read_back.differs
        typed = action.args.typed if is_typed else None
        if typed and action.args.append:
            typed = value if took else (target.element.value or "") + typed
        # Its value is only the lines in view, which change as it scrolls.
        if took and field.flags & Flag.SURFACE:
            typed = None
        shown = None if action.is_secret else typed
        self._entries[field.id] = _Entry(identity_of(page, field), value if took else None, typed, shown)

    def _note_press(self, action: Action) -> None:
        leaves = isinstance(action, KeyAction) and action.stroke.key == "Tab"
        is_enter = action.target.needs.use == "enter"
        for field, entry in self._present():
            is_taken = not field.value and (
                (is_enter and field.id == action.target.element.id) or self._has_appeared(entry.value)
            )
            self._entries[field.id] = replace(
                entry,
                typed=entry.typed if leaves or self._value_of(field) == entry.value else None,
                is_spent=entry.is_spent or action.call_class == "commit" or is_taken,
            )
        if not leaves:
            self._log.restart()

    def _has_appeared(self, text: str | None) -> bool:
        """As a message or an item of a list does, while its field is emptied for the next."""
        changed = map(self._page.elements.get, self._log.before)
        return bool(text) and any(element and str(text) in element.own_text for element in changed)

    def _faces(self) -> set[int]:
        """What a page draws after a select that was set, to show its value. It holds none of its own."""
        page, found = self._page, set[int]()
        for select in filter(None, map(page.elements.get, self._entries)):
            if select.tag == "select" and (parent := page.parent(select)):
                after = parent.child_ids[parent.child_ids.index(select.id) + 1 :]
                parts = (part for box in after[:1] for part in parts_of(page, page.elements[box]))
                found.update(
                    part.id for part in parts if part.role == "combobox" and part.tag not in FORM_TAGS
                )
        return found

    def _side_effects(self) -> Iterator[Element]:
        """Fields that no step was aimed at, and that changed while others were filled in."""
        faces = self._faces()
        for element_id, old in self._log.before.items():
            field = self._page.elements.get(element_id)
            if not (old and field and field.flags & Flag.FIELD and old.visible and field.visible):
                continue
            is_derived = field.flags & _DERIVED or field.attrs.get("maxlength") == "1" or element_id in faces
            is_displaced = field.role == "radio" and not field.flags & Flag.CHECKED
            is_revealed = old.flags & field.flags & Flag.AUTOFILLED and not old.value
            is_other = element_id not in self._entries and not (is_derived or is_displaced or is_revealed)
            if is_other and old.field_state != field.field_state:
                yield field

    def _drifted(self, action: Action | None) -> list[tuple[Element, _Entry]]:
        resent = action.target.form_fields if action and action.target.details.submits else set()
        reset = action.target.element.id if action and action.sets_field else None
        return [
            (field, entry)
            for field, entry in self._present()
            if self._value_of(field) != entry.value
            and field.id != reset
            and (not entry.is_spent or field.id in resent)
        ]

    def surprises(self, action: Action | None = None) -> list[Element]:
        """The fields that do not hold what the card let the operator expect, as `action` is due."""
        if action and action.base_class == "read":
            return []
        drifted = [field for field, _ in self._drifted(action)]
        # A later step may yet set such a field itself.
        return drifted if action and action.sets_field else [*drifted, *self._side_effects()]

    def mistyped(self, action: Action) -> list[Element]:
        """For a batch with no card: the fields that hold another value than was typed, formatting aside."""
        if action.base_class == "read" or isinstance(action, TypeAction):
            return []
        drifted = {field.id for field, _ in self._drifted(action)}
        return [
            field
            for field, entry in self._present()
            if entry.was_mistyped or (field.id in drifted and self._is_mistyped(field, entry))
        ]

    def _is_mistyped(self, field: Element, entry: _Entry) -> bool:
        if not entry.typed:
            return False
        held = self._value_of(field)
        is_completed = suggests(field) and held.casefold().startswith(entry.typed.casefold())
        return not (is_completed or is_reformatting(entry.typed, held))

    def watched_by(self, action: Action) -> list[int]:
        """The nodes for the page's guard. Choosing a suggestion is meant to change its field."""
        if action.target.element.role in _CHOICES:
            return []
        fields = (field for field, entry in self._present() if not entry.is_spent)
        # The step is meant to change its own target, unless it is Enter.
        own = None if action.target.needs.use == "enter" else action.target.element.id
        addresses = (self._mirror.address_of(field) for field in fields if field.id != own)
        return [address.node for address in addresses if address.document == action.target.identity.document]

    def describe(self, field: Element) -> str:
        entry, value = self._entries.get(field.id), self._value_of(field)
        shown = entry.shown if entry and entry.shown != value and value != MASK else None
        instead = f", where {quote(shown, 200)} was typed" if shown else ""
        return f"{title_of(hit_for(self._page, field))} holds {quote(value, None)}{instead}"

    def restated(self, on_card: Collection[int], *, approved: bool) -> tuple["FieldLedger", list[Fact]]:
        """For a new card: a ledger of what the fields hold, and its facts.

        `on_card` are the fields that it shows anyway. `approved` is about the last one.
        """
        ledger, facts = FieldLedger(self._mirror), []
        surprises = {field.id: field for field in self.surprises()}
        unspent = {field.id: field for field, entry in self._present() if not entry.is_spent}
        for field in (surprises | unspent).values():
            value, old = self._value_of(field), self._entries.get(field.id)
            is_wrong = bool(
                old and (old.was_mistyped or (value != old.value and self._is_mistyped(field, old)))
            )
            typed = value if old and old.typed else None
            ledger._entries[field.id] = _Entry(
                identity_of(self._page, field), value, typed, was_mistyped=is_wrong and not approved
            )
            if field.id in surprises:
                facts.append(Fact(label=NOT_AS_SHOWN, text=self.describe(field)))
            elif field.id not in on_card:
                facts.append(Fact(label="set already", text=self.describe(field)))
        return ledger, facts
