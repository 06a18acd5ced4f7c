"""A flow as a routine: what it entered becomes parameters, and what came of each step becomes checks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from urllib.parse import quote as percent_encode
from urllib.parse import quote_plus

from tabwarden.errors import TabwardenError
from tabwarden.flows.effects import changes_in, text_gained
from tabwarden.flows.evidence import is_press
from tabwarden.flows.model import DialogAnswer, ExpectedWrite, Flow, FlowStep, MoveKey, ToolCall
from tabwarden.flows.recorder_format import MODIFIERS, compact
from tabwarden.flows.variables import entered, map_texts, recorder_field, secrets_of, slug
from tabwarden.policy.access_requests import AccessRequest, path_of
from tabwarden.policy.changes.documents import looks_like_id
from tabwarden.policy.changes.fields import MAX_FIELDS, SentField
from tabwarden.policy.plans.spellings import PLAIN, TRUTH, WORDS, plain, spellings_between
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.routines.model import ENTRIES, PRESSES, Kind, Line, Parameter, Routine
from tabwarden.routines.steps import RECORDER_CALL, keys_of
from tabwarden.routines.templates import ANY, escaped, names_in, respelling, spelt, template_of
from tabwarden.text import MASK, quote

_QUANTITY = re.compile(r"amount|price|cost|total|sum|qty|quantity|count|stock")
_LISTED = 12
"""Values of the page's own that a check spells out."""
_EXAMPLE = 60
_LOGIN_VALUES = 3
"""Such as a company, a user's name and "remember me"."""


def _as_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list) else str(value)


def _kind_of(step: FlowStep, name: str, cell: str) -> Kind:
    input_type = step.target.attrs.get("type") if step.target else None
    if step.act_action == "upload":
        return "file"
    if isinstance(entered(step), bool) or (step.target and step.target.role in ("checkbox", "switch")):
        return "yes-no"
    if input_type == "date" or re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return "date"
    is_amount = input_type in ("number", "range") or re.search(r"\.\d\d$", cell) or _QUANTITY.search(name)
    # A slider may be set by the words on it.
    is_figures = isinstance(plain(cell), Decimal) or input_type == "number"
    return "number" if is_amount and is_figures else "text"


def _is_needless(step: FlowStep, following: list[FlowStep]) -> bool:
    """Chrome's Recorder notes much that only a person's hands need."""
    if isinstance(key := step.do, MoveKey):
        return (
            not key.down or key.key in MODIFIERS or (key.key not in ("Enter", "Escape") and not key.modifiers)
        )
    if step.do.kind in ("viewport", "network", "scroll", "custom") or step.act_action == "scroll":
        return step.act_action != "scroll" or not step.target
    if step.variable and any(
        other.variable == step.variable for other in following[:5] if recorder_field(other)
    ):
        return True
    is_focus = step.act_action == "click" and following and following[0].act_action == "type"
    return bool(is_focus and recorder_field(step) and recorder_field(step) == recorder_field(following[0]))


def _by_its_option(step: FlowStep) -> FlowStep:
    """A radio that was set stands for a choice among its group, which a row makes by name."""
    if not (step.target and step.target.role == "radio" and entered(step) is True):
        return step
    arguments = step.arguments | {"value": step.target.name or step.target.label}
    return step.model_copy(update={"do": ToolCall(tool="act", arguments=arguments)})


def _login_length(steps: list[FlowStep]) -> int:
    """How many steps it takes to get past the press that sends the first secret, if the job comes after."""
    typing = next((at for at, step in enumerate(steps) if secrets_of(step)), len(steps))
    presses = (at for at in range(typing, len(steps)) if is_press(steps[at]) and not secrets_of(steps[at]))
    end = next(presses, len(steps)) + 1
    while end < len(steps) and isinstance(steps[end].do, DialogAnswer):
        end += 1
    is_form = sum(bool(step.variable) for step in steps[:end]) > _LOGIN_VALUES
    is_later = any(step.expect.changes for step in steps[:typing])
    has_job = any(entered(step) or step.expect.changes for step in steps[end:])
    return end if has_job and not (is_form or is_later) else 0


class _Writer:
    def __init__(self, site: str, named: Mapping[str, str]) -> None:
        self.site, self._named = site, named
        self.values = dict(named)
        """The recorded value of each parameter that is known so far."""
        self.parameters = {name: Parameter(example=text) for name, text in named.items()}
        self.background: dict[str, None] = {}
        self.is_login = True
        """Its values have defaults, and are no row's: "admin" may also be a part of every address."""
        self._fields: dict[str, str] = {}
        """The parameters, by the names of their fields in the markup."""

    def _put(self, text: str) -> str:
        return template_of(text, self.values)

    def _own(self, url: str) -> str:
        return url.removeprefix(self.site) or "/" if origin_of(url) == self.site else url

    def address(self, url: str) -> str:
        """What was typed counts only in the query, since "admin" may also be a part of the path."""
        path, mark, query = self._own(complete_url(url)).partition("?")
        spellings = (lambda text: percent_encode(text, safe=""), quote_plus)
        slots = {spell(v): f"{{{name}}}" for name, v in self.values.items() for spell in spellings if v}
        named = {spelt(v, "slug"): f"{{{name}:slug}}" for name, v in self._named.items()}
        named |= {spell(v): f"{{{name}}}" for name, v in self._named.items() for spell in spellings}
        path = re.sub(r"(?<=/)[^/#]+", lambda part: named.get(part[0], escaped(part[0])), path)
        return (
            path + mark + re.sub(r"(?<==)[^&#]+", lambda value: slots.get(value[0], escaped(value[0])), query)
        )

    def _pattern(self, url: str) -> str:
        """A path with whatever names a record left open."""
        values = () if self.is_login else self.values.values()
        names = {spelling for value in values for spelling in (value, spelt(value, "slug")) if value}

        def varies(part: str) -> bool:
            has_value = part in names or any(name in part for name in names if len(name) > 2)
            return bool(part) and (has_value or looks_like_id(part) or MASK in part)

        path = "/".join(ANY if varies(part) else part for part in path_of(url).split("/"))
        site = AccessRequest("write", url).site
        return path if site == self.site else site + path

    def _value(self, step: FlowStep) -> Any:
        given = entered(step)
        if not step.variable:
            return map_texts(given, escaped)
        cell = _as_cell(given)
        name = next((own for own, text in self._named.items() if text == cell), step.variable)
        name = name if name[0].isalpha() else f"value_{name}"
        kind, shown = _kind_of(step, name, cell), cell if len(cell) <= _EXAMPLE else ""
        self.parameters[name] = Parameter(
            kind=kind, **{"default": cell} if self.is_login else {"example": shown}
        )
        self.values[name] = PurePath(cell).name if kind == "file" else cell
        if step.target and (field := step.target.attrs.get("name")):
            self._fields[field] = name
        return [f"{{{name}}}"] if isinstance(given, list) and step.act_action == "form" else f"{{{name}}}"

    def _action(self, step: FlowStep, call: ToolCall) -> dict[str, Any]:
        verb = "choose" if step.act_action == "form" else step.act_action
        more = {key: value for key, value in call.arguments.items() if key != "outline"}
        line: dict[str, Any] = {}
        name, where = keys_of(step.target, verb or "", self.values) if step.target else ("", {})
        if call.tool == "browse" and "url" in more:
            return {"go": self.address(more["url"])}
        if verb in ENTRIES:
            given = more.pop(ENTRIES[verb])
            line = {
                verb: given if verb == "key" else self._value(step),
                "in": name or None,
            }
        elif verb in PRESSES:
            line = {verb: name}
        else:
            line = {"call": call.tool, "in": name or None}
        if "call" not in line:
            del more["action"]
        if step.drop:
            drop, there = keys_of(step.drop, "drag", self.values)
            line["to"] = {"name": drop, **there}
        return line | where | {"with": map_texts(more, self._put)}

    def _step(self, step: FlowStep) -> dict[str, Any]:
        match do := step.do:
            case ToolCall():
                return self._action(step, do)
            case DialogAnswer():
                message = self._put(do.message)
                text = self._value(step) if do.accept and do.text else None
                return {"accept" if do.accept else "dismiss": message, "text": text}
            case MoveKey():
                return {"key": "+".join([*do.modifiers, do.key])}
        return {"call": RECORDER_CALL, "with": map_texts(compact(step), self._put)}

    def _slot_for(self, found: SentField) -> str:
        """Where two parameters have the same value, the field's name says which it is."""
        own = self._fields.get(found.name)
        last = slug(found.name.rpartition(".")[2])
        for name in sorted(self.values, key=lambda name: (name != own, name != last)):
            value, is_its_own = self.values[name], name in (own, last)
            is_sure = (
                is_its_own
                or (found.origin != "page" and not found.is_flag)
                or len(value) > 2 + found.value.isdigit()
            )
            if is_sure and set(spellings_between(value, found.as_value)) & {PLAIN, WORDS, TRUTH}:
                if is_its_own or not found.is_flag or self.parameters[name].kind == "yes-no":
                    return f"{{{name}}}"
            elif is_sure and (slot := respelling(found.value, name, value)):
                return slot
        if found.origin == "id":
            return ANY
        return self._put(found.value) if len(found.value) > 2 else escaped(found.value)

    def _sends(self, sent: ExpectedWrite) -> dict[str, Any]:
        write = sent.write
        own = (found for found in write.fields[:MAX_FIELDS] if not (self.is_login and found.origin == "page"))
        slots = [(found, self._slot_for(found)) for found in own]
        is_long = self.is_login or sum(not names_in(slot) for _, slot in slots) > _LISTED
        fields: dict[str, list[str]] = {}
        for found, slot in slots:
            # A document that holds the value among much else is the page's to lay out.
            is_document = len(slot) > _EXAMPLE and names_in(slot)
            if names_in(slot) or not is_long:
                fields.setdefault(found.name, []).append(
                    f"*{{{names_in(slot)[0]}}}*" if is_document else slot
                )
        return {
            "sends": f"{write.method} {self._pattern(write.url)}",
            "record": self._record(write.record) if not any(MASK in f.value for f in write.fields) else "",
            "removes": bool(write.removes),
            "with": {name: each[0] if len(each) == 1 else each for name, each in fields.items()},
            "others": "any" if is_long else "none",
        }

    def _record(self, name: str) -> str:
        """A heading that says more than the record's name may say that in other words the next time."""
        own = names_in(template := self._put(name))
        return f"{{{own[0]}}}" if own else template

    def _checks(self, step: FlowStep) -> Iterator[dict[str, Any]]:
        expected = step.expect
        for sent in expected.sends:
            if sent.is_background:
                self.background[f"{sent.write.method} {self._pattern(sent.write.url)}"] = None
            else:
                yield self._sends(sent) | {"seconds": round(10 + sent.delay) if sent.delay > 1 else None}
        if (
            expected.navigation
            and expected.navigation.url
            and step.tool != "browse"
            and not (step.target and step.target.frames)
        ):
            yield {"at": self._pattern(expected.navigation.url)}
        times = Counter(self.values.values())
        for line in expected.shows:
            if values := [self._put(value) for value in line.values if times[value] == 1]:
                yield {"shows": values, "in_row": line.is_row}
        removed = [self._record(sent.write.record) for sent in expected.changes if sent.write.removes]
        yield from ({"gone": record} for record in removed[:1] if names_in(record))
        if expected.changes and not (expected.shows or expected.navigation):
            said = (
                text_gained(c)
                for c in changes_in(expected.diff)
                if c.notice == "message" and c.kind != "flashed"
            )
            yield from [
                {"shows": self._put(text)}
                for text in said
                if 2 < len(text) < _EXAMPLE and not re.search(r"\d", text)
            ][:1]

    def lines_for(self, steps: list[FlowStep]) -> list[Line]:
        lines = []
        for step in steps:
            written = [self._step(step), *self._checks(step)]
            lines += [Line.model_validate(line | {"tab": step.tab or 0}) for line in written]
        return lines


def routine_from(flow: Flow, named: Mapping[str, str]) -> Routine:
    """`named` gives names to texts of the flow's, typed or not. Raises TabwardenError if it cannot be one."""
    steps = [
        _by_its_option(step)
        for at, step in enumerate(flow.steps)
        if not _is_needless(step, flow.steps[at + 1 : at + 9])
    ]
    first = steps[0].arguments.get("url") if steps and steps[0].tool == "browse" else None
    if not (site := first and origin_of(complete_url(first))):
        raise TabwardenError("There is no job here to save: it must open a page, and then do something.")
    named = {slug(name): text for name, text in named.items()}
    writer, cut = _Writer(site, named), _login_length(steps)
    before = writer.lines_for(steps[:cut])
    writer.values, writer.is_login = dict(named), False
    start = (
        [Line(go=writer.address(steps[cut].url))]
        if cut and steps[cut].tool != "browse" and steps[cut].url
        else []
    )
    lines = start + writer.lines_for(steps[cut:])
    used = {name for line in before + lines for name in line.uses}
    if unused := [name for name in named if name not in used]:
        raise TabwardenError(
            f"No step has the text {quote(named[unused[0]])}. Give it as the page or the address has it."
        )
    return Routine(
        site=site, parameters=writer.parameters, background=[*writer.background], before=before, steps=lines
    )
