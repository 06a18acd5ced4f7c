"""What using an element would set off, as its page reports it, and how that reads on a card."""

import re
from collections.abc import Collection

from pydantic import Field

from tabwarden.model import Model
from tabwarden.policy.cards import Fact
from tabwarden.text import quote

# These say nothing about what a form does, and some sites renew them every few seconds.
_TOKEN = re.compile(r"csrf|xsrf|authenticity_token|^_token$|requestverificationtoken|nonce$", re.IGNORECASE)


class FormField(Model):
    node: int
    name: str
    value: str
    hidden: bool = False
    shown: str | None = None
    """For a select, the labels of its chosen options."""
    revision: int = 0
    """Stands in for a password's value when comparing."""
    label: str = ""

    @property
    def title(self) -> str:
        return self.label.rstrip(":* ") or self.name or "unnamed field"

    def reads(self) -> str:
        differs = self.shown and self.shown != self.value
        value = f"{quote(self.shown or '', None)} ({self.value})" if differs else quote(self.value, None)
        return f"{value} (hidden)" if self.hidden else value


class Form(Model):
    method: str
    action: str
    submits: bool
    """False for an element that is merely in the form."""
    searches: bool = False
    """It is a search form, whose submission only reads."""
    submitter: int | None = None
    fields: list[FormField]

    @property
    def telling(self) -> list[FormField]:
        return [field for field in self.fields if not (field.hidden and _TOKEN.search(field.name))]


class Stakes(Model):
    href: str | None = None
    form: Form | None = None
    point: dict[str, float] | None = None
    cover: int | None = None
    untried: bool = False
    """Nobody has looked yet whether a pointer can reach it."""
    disabled: bool = False
    inert: bool = False
    activated: int | None = None
    """The node that would really take a click."""
    row_values: list[str] = Field(default_factory=list)

    @property
    def submits(self) -> bool:
        return bool(self.form and self.form.submits)

    @property
    def commits(self) -> bool:
        return bool(
            self.form and self.form.submits and not (self.form.searches and self.form.method == "GET")
        )

    def facts(self, set_earlier: Collection[int] = ()) -> list[Fact]:
        facts = [Fact(label="link to", text=self.href)] if self.href else []
        if form := self.form:
            facts.append(
                Fact(
                    label="submits" if form.submits else "in a form for", text=f"{form.method} {form.action}"
                )
            )
            kept = [field for field in form.telling if field.node not in set_earlier]
            filled = [field for field in kept if field.value]
            # A page chooses its labels, so they are quoted where they could pass for ours.
            facts += [Fact(label="with", text=f"{quote(f.title, 60)} = {f.reads()}") for f in filled]
            if coming := [quote(field.title, 30) for field in form.telling if field.node in set_earlier]:
                facts.append(Fact(label="with", text=f"{', '.join(coming)} as set above"))
            if empty := [quote(field.title, 30) for field in kept if not field.value and not field.hidden]:
                facts.append(Fact(label="left empty", text=", ".join(empty)))
        elif self.row_values:
            facts.append(
                Fact(label="the row's fields", text=", ".join(quote(v, None) for v in self.row_values))
            )
        return facts

    def differences(self, now: "Stakes", own_nodes: Collection[int] = ()) -> list[str]:
        """`own_nodes` are fields that the same batch has set, as its card said it would."""
        changes = []
        if self.href != now.href:
            changes.append(
                f"its link changed from {quote(self.href or '', 200)} to {quote(now.href or '', 200)}"
            )
        before, after = _destination(self.form), _destination(now.form)
        if before != after:
            changes.append(f"its form changed from {quote(before, 200)} to {quote(after, 200)}")
        was, is_now = _values(self.form, own_nodes), _values(now.form, own_nodes)
        for name in dict.fromkeys([*was, *is_now]):
            if was.get(name) != is_now.get(name):
                old, new = (", ".join(value for value, _ in side.get(name, [])) for side in (was, is_now))
                changes.append(f"the form's {quote(name)} changed from {quote(old)} to {quote(new)}")
        if self.row_values != now.row_values and not own_nodes and not self.form:
            old, new = ", ".join(self.row_values), ", ".join(now.row_values)
            changes.append(f"its row's fields changed from {quote(old)} to {quote(new)}")
        return changes


def _destination(form: Form | None) -> str:
    if form is None:
        return "none"
    return f"{'' if form.submits else 'not submitting '}{form.method} {form.action.partition('#')[0]}"


def _values(form: Form | None, own_nodes: Collection[int]) -> dict[str, list[tuple[str, int]]]:
    values: dict[str, list[tuple[str, int]]] = {}
    for field in form.telling if form else ():
        if field.node not in own_nodes:
            values.setdefault(field.name or field.title, []).append((field.value, field.revision))
    return values
