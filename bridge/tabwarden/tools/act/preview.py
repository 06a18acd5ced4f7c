"""What an action or a batch would change, for its card: its form as it will stand when it is sent."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tabwarden.page.surroundings import PageField, Surroundings, surroundings_of
from tabwarden.policy.bodies import BodyField
from tabwarden.policy.cards import BATCH_STEP, Fact, FieldChange
from tabwarden.policy.changes.documents import Document, form_tree
from tabwarden.policy.changes.reduction import reduce
from tabwarden.policy.changes.wording import MAX_CHANGES, changes_of, facts_of
from tabwarden.protocol.commands import LoadedBy
from tabwarden.protocol.page import Submission
from tabwarden.text import fold
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActionArguments

_FORM_FACTS = ("with", "left empty", "not ticked")
_OWN_ARGUMENTS = [info.alias or name for name, info in ActionArguments.model_fields.items() if name != "why"]


def _planned(action: Action, control: PageField) -> tuple[str, ...] | None:
    """What the control will hold. None where only the page can tell."""
    args, element = action.args, action.toggled or action.target.element
    value = action.given
    if control.kind == "text":
        return (value,) if args.action in ("type", "form") and value is not None else None
    if element.tag == "select":
        chosen = [key for key, words in control.words.items() if fold(words) == fold(value or "")]
        return tuple(chosen) if len(chosen) == 1 else None
    own = element.attrs.get("value", "on")
    if not (action.toggled or value in ("yes", "no")) or element.tag != "input":
        return None
    if element.role == "radio":
        return (own,)
    others = tuple(text for text in control.now if text != own)
    return (*others, own) if (own not in control.now if action.toggled else value == "yes") else others


def _as_planned(page: Surroundings, actions: Sequence[Action]) -> Surroundings | None:
    fields = list(page.fields)
    for action in actions:
        element = action.toggled or action.target.element
        place = next((n for n, found in enumerate(fields) if element.id in found.element_ids), None)
        if place is None or (now := _planned(action, fields[place])) is None:
            return None
        fields[place] = replace(fields[place], now=now, is_entered=True)
    return replace(page, fields=tuple(fields))


def _folded(facts: list[Fact], *, has_form: bool, keeps_steps: bool) -> list[Fact]:
    """The steps that set fields, and the form's values, are said by the changes."""
    starts = [place for place, fact in enumerate(facts) if fact.label.startswith(BATCH_STEP)]
    setting = range(starts[0], starts[-1]) if starts and not keeps_steps else ()
    return [
        fact.model_copy(update={"is_detail": True})
        if place in setting or (has_form and fact.label in _FORM_FACTS)
        else fact
        for place, fact in enumerate(facts)
    ]


def _are_told_by_name(actions: Sequence[Action]) -> bool:
    """A field that only its row or its column tells from another needs its step's own line."""
    names = {action.target.hit.name for action in actions}
    return "" not in names and len(names) == len(actions) and not any(a.target.hit.column for a in actions)


def _have_own_names(actions: Sequence[Action]) -> bool:
    """For fields that lack a label: whether their form sends each under a name of its own."""
    names = {action.target.element.attrs.get("name", "") for action in actions}
    return "" not in names and len(names) == len(actions) and not all(a.target.hit.name for a in actions)


def _sent_by(form: Submission, labels: Mapping[int, str]) -> list[BodyField]:
    """A script may send a field that has no name, so that goes by its label."""
    return [
        BodyField((entry.name or labels.get(entry.node) or "a field with no label",), entry.value)
        for entry in form.fields
        if not (entry.unset or entry.is_position)
        and (entry.name or (entry.value and not (entry.is_submitter or entry.hidden)))
    ]


async def preview_of(
    actions: Sequence[Action], facts: list[Fact]
) -> tuple[list[FieldChange], list[Fact]] | None:
    """None unless they set plain fields and then press one thing, so that the result is sure."""
    *setting, last = actions
    form, view = last.target.details.form, last.view
    posts = form and last.target.details.commits and form.method == "POST"
    if (
        last.sets_field
        or not (posts or setting)
        or not all(each.sets_field or each.toggled for each in setting)
    ):
        return None
    is_told = _are_told_by_name(setting)
    if not (is_told or (posts and _have_own_names(setting))) or last.target.details.withheld:
        return None
    inputs = [action.as_input() for action in actions]
    if not (page := _as_planned(surroundings_of(view.page, view.mirror.entries, inputs), setting)):
        return None
    own = {found.name or found.label: found for found in page.fields if found.is_entered}
    if not (form and posts):
        named = [replace(found, name=name, form=0) for name, found in own.items()]
        others = [found for found in page.fields if not found.is_entered]
        page, sent = replace(page, fields=(*named, *others)), []
    else:
        if not setting:
            own = {}
        elif any(not found.name or found.form != page.fields[0].form for found in own.values()):
            return None
        sent = _sent_by(form, last.target.details.labels)
    fields = [found for found in sent if found.name not in own]
    fields += [
        BodyField((name,), text) for name, found in own.items() for text in found.now or ([""] * (not sent))
    ]
    if (load := await view.mirror.send(LoadedBy())) and load.method != "GET":
        page = page.as_posted()
    url = form.action if form and posts else view.page.url.partition("?")[0]
    reduction = reduce(Document("POST", url, form_tree(fields), is_form=True), page, (), time.time())
    changes = changes_of(reduction)
    if len(changes) >= MAX_CHANGES:
        return None
    return changes, [*_folded(facts, has_form=bool(posts), keeps_steps=not is_told), *facts_of(reduction)]


def with_values(actions: Sequence[Action], values: Mapping[str, str]) -> dict[str, Any]:
    """The edit that makes a batch of them, with each corrected control set just before the press."""
    *setting, last = actions
    kept = [action for action in setting if (action.toggled or action.target.element).ref not in values]
    steps = [
        *map(_as_step, kept),
        *({"action": "form", "ref": ref, "value": value} for ref, value in values.items()),
        _as_step(last),
    ]
    return dict.fromkeys(_OWN_ARGUMENTS) | {"steps": steps}


def _as_step(action: Action) -> dict[str, Any]:
    """A key that went to the focus must not follow it to a corrected field."""
    given = {name: value for name, value in action.args.given().items() if name in _OWN_ARGUMENTS}
    return given | ({"ref": action.target.element.ref} if action.args.goes_to_focus else {})
