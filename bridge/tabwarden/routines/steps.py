"""A routine's line as the step of a flow for one row, and a flow's target as the keys of a line."""

from functools import partial
from typing import Any, get_args
from urllib.parse import quote as percent_encode

from tabwarden.calls.arguments import validate
from tabwarden.errors import Refused
from tabwarden.flows.model import (
    REF_ARGUMENTS,
    Aspect,
    FlowStep,
    FrameHost,
    Region,
    Target,
    TargetRow,
    ToolCall,
)
from tabwarden.flows.similarity import segments_of
from tabwarden.flows.variables import map_texts
from tabwarden.page.roles import ROLES
from tabwarden.policy.tokens import is_random
from tabwarden.routines.model import ENTRIES, PRESSES, Line, Whereabouts
from tabwarden.routines.templates import Row, fill, names_in, template_of
from tabwarden.text import quote, squeeze, suggest
from tabwarden.tools.registry import TOOLS

RECORDER_CALL = "recorder"
"""In place of a tool, for a step that only Chrome's Recorder has."""
_USUAL_ROLES = {"type": "textbox", "key": "textbox", "choose": "combobox"}
_SIGNS = ("name", "type", "data-testid", "id", "href", "value")
_MAX_SELECTORS = 3


def _usual_role(verb: str) -> str:
    return _USUAL_ROLES.get(verb, "button")


def _signs_of(target: Target, values: Row, *, varies: bool) -> dict[str, str]:
    """A target that differs from row to row keeps none that belongs to the recorded record."""
    signs = {"tag": target.tag} if target.role in ("generic", "none") else {}
    for key in _SIGNS:
        text, is_told = target.attrs.get(key, ""), key in target.told_by
        is_spare = is_random(text) or key == "value" or text == "text" or (key == "id" and "name" in signs)
        if text and (is_told or not (is_spare or (varies and key not in ("name", "type")))):
            signs[f"{key}!" if is_told else key] = template_of(text, values)
    return signs


def keys_of(target: Target, verb: str, values: Row) -> tuple[str, dict[str, Any]]:
    """Its name, and the keys of `Whereabouts` that it takes to find it again."""
    put = partial(template_of, values=values)
    frame = [host.title or "/".join(["", *segments_of(host.url)]) or host.index for host in target.frames]
    if not target.role:
        chains = [[*map(put, chain)] for chain in target.selectors]
        # The others would find the recorded record for every row.
        own = [chain for chain in chains if names_in(" ".join(chain))] or chains
        return "", {"selectors": own[:_MAX_SELECTORS], "frame": [host.index for host in target.frames]}
    is_label = target.role in ("button", "textbox", "searchbox") and target.name.strip() in values.values()
    name = target.name if is_label and verb in ENTRIES else put(target.name)
    cells = [cell for cell in map(put, target.row.cells if target.row else ()) if names_in(cell)]
    row = cells[:1] or [*map(put, target.row.key if target.row else ())]
    told_by, varies = target.told_by, bool(cells or names_in(name))
    return name, {
        "role": "" if target.role == _usual_role(verb) and name else target.role,
        "near": put(target.label) if not (varies and row) else "",
        "row": [] if row == [name] or (names_in(name) and not cells) else row,
        "column": [*map(put, target.column)] if row or "column" in told_by else [],
        "under": [*map(put, target.groups)] if "group" in told_by else [],
        "region": [f"{each.role} {put(each.name)}".strip() for each in target.regions if "region" in told_by],
        "beside": put(target.near) if "near" in told_by else "",
        "frame": frame,
        "signs": _signs_of(target, values, varies=varies),
        "unlike": [] if varies else [*map(put, target.lookalikes[:3])] if verb in PRESSES else [],
        "nth": (target.position + 1, target.alike) if target.alike > 1 else None,
    }


def target_of(name: str, where: Whereabouts, verb: str, row: Row) -> Target:
    keys = map_texts(where.model_dump(include=set(Whereabouts.model_fields)), partial(fill, row=row))
    where, name = Whereabouts.model_construct(**keys), fill(name, row)
    frames = [
        FrameHost(index=host)
        if isinstance(host, int)
        else FrameHost(index=0, **{"url" if host[:1] == "/" else "title": host})
        for host in where.frame
    ]
    if where.selectors and not (name or where.role):
        return Target(selectors=where.selectors, frames=frames)
    stated: dict[str, object] = {
        "column": where.column,
        "group": where.under,
        "region": where.region,
        "near": where.beside,
    }
    stated |= {"label": where.near and not where.row} | {
        key[:-1]: True for key in where.signs if key.endswith("!")
    }
    told_by: list[Aspect] = [aspect for aspect in get_args(Aspect) if stated.get(aspect)]
    signs = {key.removesuffix("!"): text for key, text in where.signs.items()}
    position, alike = where.nth or (1, 1)
    return Target(
        role=where.role or _usual_role(verb),
        name=name,
        label=where.near,
        tag=signs.pop("tag", ""),
        attrs=signs,
        row=TargetRow(role="row", cells=where.row, key=where.row) if where.row else None,
        column=where.column,
        groups=where.under,
        regions=[Region(role=text.partition(" ")[0], name=text.partition(" ")[2]) for text in where.region],
        near=where.beside,
        frames=frames,
        told_by=told_by,
        position=position - 1,
        alike=alike,
        lookalikes=where.unlike,
    )


def _options_in(item: str, row: Row) -> list[str]:
    """A cell lists several with commas."""
    text = fill(item, row)
    return [*filter(None, map(str.strip, text.split(",")))] if names_in(item) else [text]


def _call_of(line: Line, row: Row, site: str) -> ToolCall:
    verb, more = line.verb, map_texts(line.more, partial(fill, row=row))
    if line.go is not None:
        url = fill(line.go, row, str if line.go.startswith("{") else partial(percent_encode, safe=""))
        return ToolCall(
            tool="browse", arguments={"url": site + url if url[:1] == "/" else url, "outline": False}
        )
    if line.call is not None:
        return ToolCall(tool=line.call, arguments=more)
    given = {ENTRIES[verb]: map_texts(getattr(line, verb), partial(fill, row=row))} if verb in ENTRIES else {}
    if isinstance(line.choose, list):
        given = {"value": [option for item in line.choose for option in _options_in(item, row)]}
    action = "form" if verb == "choose" else verb
    return ToolCall(tool="act", arguments={"action": action, "outline": False} | given | more)


def step_of(line: Line, number: int, row: Row, site: str) -> FlowStep:
    """For a line that is neither a check nor an answer."""
    if line.call == RECORDER_CALL:
        return FlowStep.model_validate(map_texts(line.more, partial(fill, row=row)) | {"number": number})
    return FlowStep(
        number=number,
        do=_call_of(line, row, site),
        tab=line.tab,
        target=target_of(line.name, line, line.verb, row) if line.has_target else None,
        drop=target_of(line.to.name, line.to, "drag", row) if line.to else None,
    )


def problem_with(line: Line, *, is_first: bool) -> str | None:
    """What would keep it from running for any row."""
    if is_first and line.go is None and line.call != RECORDER_CALL:
        return 'the first step opens a page, as in { go = "/orders" }'
    if line.role and line.role not in ROLES:
        advice = suggest(line.role, ROLES, otherwise="Write an ARIA role.")
        return f"there is no role {quote(line.role)}. {advice}"
    if not line.is_action or line.call == RECORDER_CALL:
        return None
    call = _call_of(line, dict.fromkeys(line.uses, "1"), "https://example.org")
    if call.tool not in TOOLS or call.tool in ("routines", "plan"):
        return f"a routine cannot call {quote(call.tool)}"
    parts = {"target": line.has_target, "drop": line.to}
    refs = {argument: "e1" for part, argument in REF_ARGUMENTS.get(call.tool, {}).items() if parts.get(part)}
    try:
        validate(TOOLS[call.tool].arguments, call.tool, refs | call.arguments)
    except Refused as refusal:
        return squeeze(str(refusal))
    return None
