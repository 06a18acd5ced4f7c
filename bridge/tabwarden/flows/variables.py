"""The values that `--set` can give a flow: what it types, and its secrets."""

import itertools
import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tabwarden.change_words import change_words
from tabwarden.errors import TabwardenError
from tabwarden.flows.model import DialogAnswer, Flow, FlowStep, MoveKey, ToolCall
from tabwarden.flows.similarity import segments_of
from tabwarden.secrets.addresses import fill_masks
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, fold, quote

_ENTERED = {"type": "text", "form": "value", "upload": "filePath"}
_NAME_IN_SELECTOR = re.compile(r"^aria/([^\[]+)|\[name=['\"]?([\w-]+)|#([\w-]+)$")


def slug(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", fold(text)))[:40].rstrip("_")


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: map_texts(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


def entered(step: FlowStep) -> Any:
    """What the step types or chooses, or None."""
    if isinstance(step.do, DialogAnswer):
        return step.do.text
    argument = _ENTERED.get(str(step.act_action))
    return step.arguments.get(argument) if argument else None


def _enter(step: FlowStep, value: Any) -> None:
    if isinstance(step.do, DialogAnswer):
        step.do.text = value
    elif isinstance(step.do, ToolCall):
        step.do.arguments[_ENTERED[step.do.arguments["action"]]] = value


def secrets_of(step: FlowStep) -> list[str]:
    given = step.do.arguments if isinstance(step.do, ToolCall) else entered(step)
    return [name for text in texts_in(given) for name in PLACEHOLDER.findall(text)]


def takes_placeholders(step: FlowStep) -> bool:
    """Whether its tool fills them in itself. Only such a step can use a stored secret."""
    return step.tool == "page_tools" or step.act_action in ("type", "form")


def _names_for(step: FlowStep) -> list[str]:
    """What a person might call the step's field, best first."""
    names = []
    if isinstance(step.do, DialogAnswer):
        names = ["login" if step.do.type == "login" else step.do.message]
    elif target := step.target:
        names = [target.name, target.label, target.attrs.get("name", ""), target.attrs.get("id", "")]
        if target.role == "radio":
            names.reverse()
        chains = [] if target.role else sorted(target.selectors, key=lambda c: not c[-1].startswith("aria/"))
        names += ["".join(found) for chain in chains for found in _NAME_IN_SELECTOR.findall(chain[-1])]
    return [name for name in map(slug, names) if name] or ["value"]


@dataclass
class _Namer:
    taken: set[str]
    given: dict[object, str] = field(default_factory=dict)
    fields: set[tuple[str, ...]] = field(default_factory=set)

    def name(self, wishes: list[str], identity: object) -> str:
        """The same value in the same field has one name."""
        if identity not in self.given:
            numbered = (f"{wishes[0]}_{number}" for number in range(2, len(self.taken) + 3))
            # Another field with the same label may have a name of its own in the markup.
            is_known_field = tuple(wishes) in self.fields
            plain = (wish for wish in wishes[:2] if wish not in self.taken and not is_known_field)
            self.fields.add(tuple(wishes))
            name = next(plain, None) or next(wish for wish in numbered if wish not in self.taken)
            self.given[identity] = name
            self.taken.add(name)
        return self.given[identity]


def name_variables(flow: Flow) -> None:
    """Names each value that has no name yet, and puts a placeholder wherever the recording has a mask."""
    known = {slug(name) for step in flow.steps for name in [*secrets_of(step), step.variable or ""]}
    namer = _Namer(known)

    def unmask(value: Any, wishes: list[str], place: object) -> Any:
        if isinstance(value, dict):
            return {key: unmask(inner, [slug(key) or "value"], (place, key)) for key, inner in value.items()}
        if not any(MASK in text for text in texts_in(value)):
            return value
        placeholder = f"{{{{secret:{namer.name(wishes, place)}}}}}"
        return map_texts(value, lambda text: text.replace(MASK, placeholder))

    def unmask_address(tool: str, url: str) -> str:
        """Each token is named after its parameter. To wait for an address, any token will do."""
        if tool == "wait":
            return url.replace(MASK, "*")
        places = itertools.count()
        return fill_masks(url, lambda name: unmask(MASK, [slug(name) or "token"], (url, next(places))))

    filling: dict[str, str] = {}
    for step in flow.steps:
        if isinstance(url := step.arguments.get("url"), str):
            step.arguments["url"] = unmask_address(step.tool or "", url)
        wishes, value = _names_for(step), entered(step)
        place = (*wishes, *segments_of(step.url), str(value))
        if value is not None:
            _enter(step, unmask(value, wishes, place))
            if not (step.variable or secrets_of(step)):
                step.variable = filling.get(recorder_field(step)) or namer.name(wishes, place)
            filling |= {recorder_field(step): step.variable} if step.variable and recorder_field(step) else {}
        elif isinstance(step.do, ToolCall):
            step.do.arguments = unmask(step.do.arguments, wishes, step.number)
        if _may_send(step, filling):
            filling = {}


def recorder_field(step: FlowStep) -> str:
    """What tells a Recorder file's step's element from the others. Chrome records a field at each pause."""
    target = step.target
    return repr((step.url, target.frames, target.selectors[:1])) if target and not target.role else ""


def _may_send(step: FlowStep, fields: Container[str]) -> bool:
    """Whether a field that is filled in after it holds another value, and not the same one put right."""
    if isinstance(step.do, MoveKey):
        return step.do.key == "Enter"
    is_click = step.act_action in ("click", "doubleclick") and recorder_field(step) not in fields
    return step.tool == "browse" or step.expect.navigation is not None or (is_click and _is_button(step))


def _is_button(step: FlowStep) -> bool:
    """Chrome records a click on each field before its change, and only selectors say what was clicked."""
    chains = " ".join(part for chain in (step.target.selectors if step.target else ()) for part in chain)
    return bool(re.search(r"button|submit|text/|/a\b", chains) or change_words(chains.replace("aria/", " ")))


@dataclass
class Values:
    """What `--set` gave, under the flow's own names."""

    typed: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def applied_to(self, step: FlowStep) -> FlowStep:
        if step.variable not in self.typed:
            return step
        changed = step.model_copy(deep=True)
        _enter(changed, self.typed[step.variable or ""])
        return changed


def match_values(flow: Flow, given: Mapping[str, str]) -> Values:
    """A name is taken in any case. A field also answers to its `name` or `id`, if no other field does."""
    secrets = {name for step in flow.steps for name in secrets_of(step)}
    owners = [(step, name) for step in flow.steps for name in [*secrets_of(step), step.variable] if name]
    values = Values()
    for asked, value in given.items():
        meant = {name for _, name in owners if slug(name) == slug(asked)}
        meant = meant or {name for step, name in owners if slug(asked) in _names_for(step)}
        if len(meant) != 1:
            known = ", ".join(dict.fromkeys(quote(name) for _, name in owners))
            problem = "more than one value" if meant else "no value"
            advice = f"Its values are: {known}." if known else "It types nothing."
            raise TabwardenError(f"--set: the flow has {problem} named {quote(asked)}. {advice}")
        [name] = meant
        if name in secrets and not value:
            raise TabwardenError(f"--set: the secret {quote(name)} is empty. Give its value after the =.")
        (values.secrets if name in secrets else values.typed)[name] = value
    return values
