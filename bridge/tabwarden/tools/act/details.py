"""What using an element would set off, how that reads on a card, and what has changed since."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.panes import Pane
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.bodies import BodyField
from tabwarden.policy.cards import IN_COLUMN, IN_ROW, UNDER, Fact
from tabwarden.policy.request_shapes import Fields
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.tokens import is_anti_forgery, is_form_token
from tabwarden.protocol.input import MaskedValue
from tabwarden.protocol.page import Submission, SubmittedField
from tabwarden.reply import Hit
from tabwarden.text import quote

_LISTED = 12
_PANE_SHOWN = 200


@dataclass
class TargetDetails:
    """What using an element would set off, and how that reads on a card."""

    href: str | None = None
    form: Submission | None = None
    activated: int | None = None
    """The node that would really take a click."""
    lands_on: str | None = None
    """The title of that node, if it is another control."""
    labels: dict[int, str] = field(default_factory=dict)
    """Of the form's fields, by node."""
    checkboxes: set[int] = field(default_factory=set)
    row_values: list[ShownValue] = field(default_factory=list)
    masked: tuple[MaskedValue, ...] = ()
    pane: Pane = field(default_factory=Pane)
    ticking: set[int] = field(default_factory=set)
    """The elements in that which keep changing by themselves."""

    @property
    def submits(self) -> bool:
        return bool(self.form and self.form.submits)

    @property
    def commits(self) -> bool:
        form = self.form
        return bool(form and form.submits and not (form.searches and form.method == "GET"))

    @property
    def withheld(self) -> set[int]:
        """The nodes of its form's fields whose values only Chrome knows so far."""
        return {entry.node for entry in (self.form.fields if self.form else ()) if entry.is_withheld}

    def is_submitted_by(self, other: "TargetDetails") -> bool:
        """Whether the other sends all the fields of this one's form, and to the same address."""
        own, sent = self.form, other.form
        if not (own and sent and sent.submits and (own.method, own.action) == (sent.method, sent.action)):
            return False
        return {entry.node for entry in own.fields} <= {entry.node for entry in sent.fields}

    def facts(self, set_earlier: Collection[int] = ()) -> list[Fact]:
        facts = [Fact(label="beside", text=quote(self.pane.text, _PANE_SHOWN))] if self.pane.lines else []
        facts += [Fact(label="link to", text=self.href)] if self.href else []
        if form := self.form:
            label = "submits" if form.submits else "in a form for"
            where = (
                "its dialog, with no request" if form.method == "DIALOG" else f"{form.method} {form.action}"
            )
            facts.append(Fact(label=label, text=where))
            fields = self._telling_fields()
            kept = [(title, entry) for title, entry in fields if entry.node not in set_earlier]
            # A page chooses its labels, so they are quoted where they could pass for ours.
            facts += [Fact(label="with", text=f"{quote(t, 60)} = {_shown(e)}") for t, e in kept if e.value]
            if coming := {e.node: quote(title, 30) for title, e in fields if e.node in set_earlier}:
                facts.append(Fact(label="with", text=f"{', '.join(coming.values())} as set above"))
            if filled := [t for t, e in kept if e.is_withheld]:
                facts.append(Fact(label="filled by Chrome", text=f"{_listed(filled)}, from your saved login"))
            blank = [(t, e) for t, e in kept if not (e.value or e.hidden or e.is_submitter or e.is_withheld)]
            if unticked := [t for t, e in blank if e.unset and e.node in self.checkboxes]:
                facts.append(Fact(label="not ticked", text=_listed(unticked)))
            if empty := [t for t, e in blank if not (e.unset and e.node in self.checkboxes)]:
                facts.append(Fact(label="left empty", text=_listed(empty)))
        elif self.row_values:
            values = ", ".join(quote(shown.value, None) for shown in self.row_values)
            facts.append(Fact(label="the row's fields", text=values))
        return facts

    def differences(self, now: "TargetDetails", own_nodes: Collection[int] = ()) -> list[str]:
        """`own_nodes` are fields that the same batch has set, as its card said it would."""
        changes = []
        if replaced := self.pane.change_to(now.pane, self.ticking | now.ticking):
            changes.append(f"what is beside it changed from {quote(replaced[0])} to {quote(replaced[1])}")
        if self.href != now.href:
            changes.append(
                f"its link changed from {quote(self.href or '', 200)} to {quote(now.href or '', 200)}"
            )
        if _destination(self.form) != _destination(now.form):
            before, after = (quote(_destination_text(side.form), 200) for side in (self, now))
            changes.append(f"its form changed from {before} to {after}")
        if not changes and self._masked_in_address() != now._masked_in_address():
            changes.append("a masked part of its address changed")
        filled = {entry.node for entry in (now.form.fields if now.form else ()) if entry.is_autofilled}
        foretold = {*own_nodes, *(self.withheld & filled)}
        was, is_now = self._values(foretold), now._values(foretold)
        for name in dict.fromkeys([*was, *is_now]):
            if was.get(name) != is_now.get(name):
                old, new = (", ".join(value for value, _ in side.get(name, [])) for side in (was, is_now))
                changes.append(f"the form's {quote(name)} changed from {quote(old)} to {quote(new)}")
        if self.row_values != now.row_values and not own_nodes and not self.form:
            old, new = (", ".join(shown.value for shown in side.row_values) for side in (self, now))
            changes.append(f"its row's fields changed from {quote(old)} to {quote(new)}")
        return changes

    def _masked_in_address(self) -> list[MaskedValue]:
        return [value for value in self.masked if value.in_address and not is_anti_forgery(value.name)]

    def _telling_fields(self) -> list[tuple[str, SubmittedField]]:
        """The form's fields but its tokens, each after its title."""
        fields = []
        for entry in self.form.fields if self.form else ():
            is_unsaid = entry.is_position or (entry.hidden and is_form_token(entry.name, entry.value))
            label = "" if entry.hidden else self.labels.get(entry.node, "").rstrip(":* ")
            if not is_unsaid and (label or entry.name or (entry.value and not entry.hidden)):
                fields.append((label or entry.name or "a field with no label", entry))
        return fields

    def _values(self, own_nodes: Collection[int]) -> dict[str, list[tuple[str, int]]]:
        values: dict[str, list[tuple[str, int]]] = {}
        for title, entry in self._telling_fields():
            # With neither a name nor a value it sends nothing, whatever it is called just now.
            if entry.node not in own_nodes and not entry.unset and (entry.name or entry.value):
                values.setdefault(entry.name or title, []).append((entry.value, entry.revision))
        return values


def shown_value_of(page: Inventory, control: Element) -> ShownValue:
    """What a control holds, for one that no form speaks for."""
    name, is_on = control.attrs.get("name") or control.attrs.get("id"), bool(control.flags & Flag.CHECKED)
    shown = ShownValue((name,) if name else (), control.value or "", control.name)
    if control.role in ("checkbox", "switch", "radio"):
        value = control.attrs.get("value", "on") if is_on else ""
        return replace(shown, value=value, text=control.name if is_on else None, ticked=is_on)
    chosen = (e for e in page.walk(control) if e.flags & Flag.SELECTED) if control.tag == "select" else ()
    text = next((option.attrs.get("value") for option in chosen), None)
    return replace(shown, text=text, is_secret=bool(control.flags & Flag.SECRET))


def _listed(titles: list[str]) -> str:
    more = f", and {len(titles) - _LISTED} more" if len(titles) > _LISTED else ""
    return ", ".join(quote(title, 30) for title in titles[:_LISTED]) + more


def _shown(entry: SubmittedField) -> str:
    differs = entry.shown and entry.shown != entry.value
    value = f"{quote(entry.shown or '', None)} ({entry.value})" if differs else quote(entry.value, None)
    return f"{value} (hidden)" if entry.hidden else value


def _destination(form: Submission | None) -> tuple[bool, str, str] | None:
    return (form.submits, form.method, form.action.partition("#")[0]) if form else None


def _destination_text(form: Submission | None) -> str:
    if not (destination := _destination(form)):
        return "none"
    submits, method, address = destination
    return f"{'' if submits else 'not submitting '}{method} {address}"


def context_facts(hit: Hit) -> list[Fact]:
    parts = ((IN_ROW, hit.row), (IN_COLUMN, hit.column), (UNDER, hit.group))
    return [Fact(label=label, text=quote(text, None)) for label, text in parts if text]


def context_in_words(hit: Hit) -> str:
    """To follow its title."""
    return "".join(f" {fact.label} {fact.text}" for fact in context_facts(hit))


def requests_of(form: Submission) -> list[AccessRequest]:
    """What submitting it sets off, for the rules to see."""
    if form.method == "DIALOG":
        return []
    visit = AccessRequest("visit", form.action, incidental=True)
    sent = Fields(
        BodyField((entry.name,), entry.value) for entry in form.fields if entry.name and not entry.unset
    )
    write = AccessRequest("write", form.action, method=form.method, fields=sent, incidental=True)
    return [visit, write] if form.method == "POST" else [replace(visit, method=form.method)]
