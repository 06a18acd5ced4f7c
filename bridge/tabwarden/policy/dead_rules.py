"""Finds the rule that no call could ever match, and says why. Such a rule would protect nothing, silently."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from tabwarden.page.roles import ROLES
from tabwarden.policy.access_requests import MAX_AGENT_NAME, PAGE_TOOL_ROLE
from tabwarden.policy.patterns import fits
from tabwarden.text import quote, squeeze, suggest

Vocabulary = Mapping[str, Collection[str]]
"""Each tool, with its actions."""
Conditions = Mapping[str, tuple[str, ...]]

# By tool, or tool and action. One that is not here may have any class.
_CLASSES = {
    **dict.fromkeys(("find", "read", "wait", "page_slice", "debug", "tabs", "page_tools"), "read"),
    **dict.fromkeys(("ask", "preflight", "guide", "debug guide", "act dialog"), ""),
    "act": "input commit",
    "tabs transfer": "read input commit",
    **dict.fromkeys(("act hover", "debug evaluate", "debug main_world", "tabs bind"), "read commit"),
    **dict.fromkeys(("tabs switch", "tabs close", "tabs focus", "tabs move", "page_tools call"), "commit"),
    **dict.fromkeys(("debug cookies", "debug clipboard", "debug reload", "debug respawn"), "commit"),
    **dict.fromkeys(("act upload", "routines run"), "commit"),
    **dict.fromkeys(("routines list", "routines save", "routines repair"), ""),
    "act scroll": "read",
}
_WITH_TARGET = ("act", "tabs transfer", "page_tools call")
_WITH_NO_PAGE = (
    "preflight",
    "guide",
    "debug guide",
    "debug session",
    "debug reload",
    "tabs list",
    "tabs windows",
    "tabs focus",
)
_ROLE_OF_WORD = {
    "a": "link", "anchor": "link", "input": "textbox", "textarea": "textbox", "text": "textbox",
    "field": "textbox", "password": "textbox", "select": "combobox", "dropdown": "combobox", "img": "image",
    "submit": "button", "clickable": "generic", "div": "generic", "span": "generic", "canvas": "generic",
    "presentation": "none", "li": "listitem", "tr": "row", "td": "cell",
}  # fmt: skip
_HINTS = {
    "method": "Only a write has a method, and it has no action, role or name. ",
    "role": "Only an action's target or a page tool has a role. ",
    "name": "Only an action's target, a page tool or a routine that is run has a name. ",
}


@dataclass(frozen=True)
class _Kind:
    """One kind of request that the gate can meet."""

    tool: str
    action: str
    classes: Collection[str]
    roles: Collection[str] = ()
    methods: Collection[str] = ()
    has_page: bool = True

    def can_meet(self, key: str, patterns: tuple[str, ...]) -> bool:
        if key in ("site", "path", "name"):
            is_named = bool(self.roles) or (self.tool == "routines" and "commit" in self.classes)
            return is_named if key == "name" else self.has_page
        values = {
            "tool": [self.tool],
            "action": [self.action],
            "class": self.classes,
            "role": self.roles,
            "method": self.methods,
        }
        return any(fits(patterns, value) for value in values[key])


def _kinds(vocabulary: Vocabulary, methods: Collection[str], *, allows: bool, hints: bool) -> Iterator[_Kind]:
    yield _Kind("", "", ("write", "commit"), methods=methods)
    for tool, actions in vocabulary.items():
        for action in actions or [""]:
            names = {tool, f"{tool} {action}"}
            classes = _CLASSES.get(f"{tool} {action}", _CLASSES.get(tool, "read input commit")).split()
            has_target, has_page = classes and names & {*_WITH_TARGET}, not names & {*_WITH_NO_PAGE}
            # The clipboard belongs to no site, but the page that the agent is on counts against it.
            has_page &= not (allows and action == "clipboard")
            roles: Collection[str] = ROLES if has_target else ()
            if has_target and tool == "page_tools":
                roles = {PAGE_TOOL_ROLE} if allows else {PAGE_TOOL_ROLE, *ROLES}
                classes += ["read"] * hints
            yield _Kind(tool, action, classes, roles, has_page=has_page)
            # Any call may first have to ask for its tab or its site.
            yield _Kind(tool, action, ["visit"], has_page=has_page)
            # What a call sets off counts only against it.
            if (has_target or tool == "browse") and not allows:
                yield _Kind(tool, "", ("write", "commit"), methods=methods)
                yield _Kind(tool, "", ["visit"], methods=["get"])


def usual_call(tool: str, action: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """The tool and the class that a call most likely has, given one or both of its tool and its action."""
    tool = tool or next((name for name, actions in vocabulary.items() if action in actions), "act")
    classes = _CLASSES.get(f"{tool} {action}", _CLASSES.get(tool, "visit")).split() or ["free"]
    if action in ("evaluate", "main_world"):
        return tool, "commit"
    return tool, "input" if "input" in classes else classes[0]


def _advice(key: str, word: str, known: Collection[str], vocabulary: Vocabulary) -> str:
    if "," in word or "|" in word:
        return f"Several go in a list, as in {key} = [{', '.join(map(quote, sorted(known)[:2]))}]."
    owners = [tool for tool, actions in vocabulary.items() if word in actions]
    if key == "tool" and owners:
        return f"Did you mean tool = {quote(owners[0])} with action = {quote(word)}?"
    if key == "action" and word in vocabulary:
        return f"Did you mean tool = {quote(word)}?"
    if key == "role" and word in _ROLE_OF_WORD:
        return f"Did you mean {quote(_ROLE_OF_WORD[word])}?"
    otherwise = 'Write an ARIA role, as find gives it, such as "button".' if key == "role" else None
    return suggest(word, known, shown=quote, otherwise=otherwise)


def _unknown_word(conditions: Conditions, vocabulary: Vocabulary) -> tuple[str, str] | None:
    actions = list(dict.fromkeys(action for actions in vocabulary.values() for action in actions))
    words = {"tool": list(vocabulary), "action": actions, "role": sorted({*ROLES, PAGE_TOOL_ROLE})}
    for key, known in words.items():
        for word in conditions.get(key, ()):
            if not any(fits((word,), name) for name in known):
                return key, f"there is no {key} {quote(word)}. {_advice(key, word, known, vocabulary)}"
    tools = [tool for tool in vocabulary if fits(conditions.get("tool", ("*",)), tool)]
    for word in conditions.get("action", ()):
        owners = [tool for tool, actions in vocabulary.items() if any(fits((word,), a) for a in actions)]
        if not set(owners) & set(tools):
            named = " or ".join(map(quote, tools))
            return (
                "action",
                f"the tool {named} has no action {quote(word)}. Did you mean tool = {quote(owners[0])}?",
            )
    for name in conditions.get("agent", ()):
        if len(squeeze(name).replace("*", "")) > MAX_AGENT_NAME:
            return (
                "agent",
                f"an agent's name has {MAX_AGENT_NAME} characters at most. End a shorter one with *.",
            )
    return None


def why_dead(
    conditions: Conditions, vocabulary: Vocabulary, *, allows: bool, trusts_hints: bool
) -> tuple[str, str] | None:
    """The condition at fault and what to do about it, or None for a rule that can match."""
    if unknown := _unknown_word(conditions, vocabulary):
        return unknown
    keys = [key for key in conditions if key not in ("agent", "profile")]
    kinds = _kinds(vocabulary, conditions.get("method", ()), allows=allows, hints=trusts_hints)
    met = [{key for key in keys if kind.can_meet(key, conditions[key])} for kind in kinds]
    subsets = (subset for size in range(2, len(keys) + 1) for subset in combinations(keys, size))
    clash = next((subset for subset in subsets if not any(some.issuperset(subset) for some in met)), None)
    if clash is None:
        return None
    terms = " and ".join(f"{key} = {', '.join(map(quote, conditions[key]))}" for key in clash)
    hint = next((hint for key, hint in _HINTS.items() if key in clash and "class" not in clash), "")
    problem = f"{terms} exclude each other, so this rule matches nothing."
    return clash[-1], f"{problem} {hint}Remove one, or give each a rule of its own."
