"""The arguments of `debug`. Those that only its aliases need are left out of the tool list."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema as Unlisted

from tabwarden.calls.arguments import Arguments, PageArguments, plain
from tabwarden.tools.paging import Cursor

MAX_SCRIPT = 20_000
MAX_CLIPBOARD = 100_000

Op = Literal[
    "status", "session", "logs", "cookies", "clipboard", "screenshot", "ax", "evaluate", "main_world",
    "explore_page", "reload", "respawn", "guide",
]  # fmt: skip
StatusKind = Literal["page", "bridge", "doctor", "downloads"]
Direction = Literal["TD", "LR", "BT", "RL"]
Detail = Literal["pages", "pages_actions"]

_ACTIONS = {
    "session": ("map", "mermaid", "reset"),
    "cookies": ("list", "get", "clear", "clear_all"),
    "clipboard": ("read", "copy"),
    "ax": ("state", "read"),
}
_KINDS = {"logs": ("network", "console"), "status": ("page", "bridge", "doctor", "downloads")}
_TAKES: dict[Op, set[str]] = {
    "status": {"kind"},
    "session": {"action", "direction", "detail", "cursor"},
    "logs": {"kind", "query", "limit", "clear"},
    "cookies": {"action", "url", "name"},
    "clipboard": {"action", "text"},
    "screenshot": {"format", "quality", "save"},
    "ax": {"action", "query", "role", "name", "cursor"},
    "evaluate": {"func", "args", "query", "cursor"},
    "main_world": {"func", "args"},
    "explore_page": {"query", "limit"},
    "reload": {"timeoutMs"},
}
_ALWAYS_TAKEN = {"op", "tabId", "frameId", "why"}


class DomQuery(Arguments):
    selector: str | None = Field(None, max_length=2000)
    extract: Literal["value", "text", "attrs", "html"] = "text"
    all: bool = False
    inputs: bool = False
    text: bool = False
    state: bool = False
    max_len: int | None = Field(None, ge=1)


def _as_query(given: Any) -> Any:
    """Validated here, so that a mistake is reported once and not for each member of the union."""
    return DomQuery.model_validate(given) if isinstance(given, dict) else given


def _as_action(given: str) -> str:
    return next((word for words in _ACTIONS.values() for word in words if plain(word) == plain(given)), given)


QueryOrText = Annotated[str | DomQuery | None, BeforeValidator(_as_query)]


class DebugArguments(PageArguments):
    op: Op = Field(description="reload restarts the extension; respawn, the debugger in your tab.")
    kind: Annotated[
        Literal["network", "console"] | StatusKind | None,
        WithJsonSchema({"type": "string", "enum": ["network", "console"]}),
    ] = Field(None, description="logs: only this kind.")
    func: str | None = Field(None, max_length=MAX_SCRIPT, description="evaluate, main_world: JavaScript.")
    query: Annotated[QueryOrText, WithJsonSchema({"type": "string"})] = Field(
        None,
        description="evaluate with no script: CSS, or JSON {selector, extract: text|value|attrs|html, all}. "
        "logs, ax, explore_page: words to match.",
    )
    action: Annotated[str, AfterValidator(_as_action)] | None = Field(
        None, description="cookies: list, get, clear. clipboard: read, copy. session: map, mermaid, reset."
    )
    url: str | None = Field(None, max_length=8000, description="cookies: whose; by default your page's.")
    name: str | None = Field(None, description="cookies: only this one.")
    text: str | None = Field(None, min_length=1, max_length=MAX_CLIPBOARD, description="What to copy.")
    save: bool = Field(False, description="screenshot: also keep it as a file.")
    why: str | None = Field(None, max_length=1000, description="Your reason, shown to the operator.")
    cursor: Cursor = None
    args: Unlisted[list[Any]] = Field(default_factory=list)
    role: Unlisted[str | None] = None
    limit: Unlisted[int] = Field(50, ge=1)
    clear: Unlisted[bool] = False
    format: Unlisted[Literal["png", "jpeg"]] = "jpeg"
    quality: Unlisted[int] = Field(80, ge=0, le=100)
    direction: Unlisted[Direction] = "TD"
    detail: Unlisted[Detail] = "pages_actions"
    timeout_ms: Unlisted[int] = Field(30_000, ge=1, le=40_000)

    @property
    def words(self) -> str:
        return self.query if isinstance(self.query, str) else ""

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        op = self.op
        if stray := self.given().keys() - _ALWAYS_TAKEN - _TAKES.get(op, set()):
            raise ValueError(f"{op} takes no `{min(stray)}`")
        for name, given, choices in (("action", self.action, _ACTIONS), ("kind", self.kind, _KINDS)):
            if given and given not in choices[op]:
                raise ValueError(f"for {op}, `{name}` is one of: {', '.join(choices[op])}")
        if op in ("evaluate", "main_world") and bool(self.func) == bool(self.query):
            raise ValueError(f"{op} needs a script" + (" or a `query`, not both" if op == "evaluate" else ""))
        if isinstance(self.query, DomQuery) and op != "evaluate":
            raise ValueError(f"for {op}, `query` is plain words")
        if (self.action == "copy") != (self.text is not None):
            raise ValueError('`text` and action "copy" go together')
        if self.action == "get" and not self.name:
            raise ValueError("get needs the cookie's `name`")
        return self
