"""The arguments of `act`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from tabwarden.calls.arguments import Arguments, PageArguments
from tabwarden.secrets.vault import PLACEHOLDER

MAX_STEPS = 50

ActionName = Literal[
    "click", "doubleclick", "rightclick", "hover", "drag", "type", "key", "form", "upload", "scroll", "dialog"
]
Modifier = Literal["alt", "ctrl", "meta", "shift"]
_MODIFIER_ALIASES = {"control": "ctrl", "cmd": "meta", "command": "meta", "win": "meta", "option": "alt"}
_REQUIRED = {"type": "text", "key": "key", "form": "value", "upload": "file_path"}


def modifier_name(word: str) -> str:
    return _MODIFIER_ALIASES.get(word.strip().lower(), word.strip().lower())


def _modifiers(given: Any) -> Any:
    return [modifier_name(str(word)) for word in given if word] if isinstance(given, list) else given


class ActionArguments(Arguments):
    action: ActionName | None = Field(
        None, description="type replaces a field's text; form sets any other control."
    )
    ref: str | None = Field(None, max_length=2000, description="The target: a ref such as e41, or CSS.")
    selector: str | None = Field(
        None, max_length=2000, description="The one element that CSS, aria/Name, text/…, xpath/… matches."
    )
    x: float | None = Field(None, description="With y, a target point in viewport pixels, as on a canvas.")
    y: float | None = Field(None, description="See x.")
    text: str | None = Field(
        None,
        description="type: the new text; {{secret:NAME}} is a stored one. dialog: a prompt's.",
    )
    append: bool = Field(False, description="type: add to the text.")
    at_once: SkipJsonSchema[bool] = False
    """For a routine, whose write is checked: the text goes in whole, and one key follows."""
    key: str | None = Field(
        None, max_length=200, description='key: "Enter", "ctrl+a". Goes to the target or the focus.'
    )
    modifiers: Annotated[list[Modifier], BeforeValidator(_modifiers)] = Field(
        default_factory=list, description="Held during a click, drag or key."
    )
    value: Annotated[
        bool | str | list[str] | None,
        WithJsonSchema({"type": "string"}),
    ] = Field(
        None,
        description="form: an option's label (several as JSON), true or false, a number, an ISO date.",
    )
    from_ref: str | None = Field(None, description="drag: what to drag.")
    to_ref: str | None = Field(None, description="drag: where to drop it.")
    to_x: float | None = Field(None, description="drag: with toY, the drop point instead of toRef.")
    to_y: float | None = Field(None, description="See toX.")
    file_path: Annotated[str | list[str] | None, WithJsonSchema({"type": "string"})] = Field(
        None, description="upload: the file's path on the bridge's machine."
    )
    direction: Literal["up", "down", "left", "right"] = Field("down", description="scroll: which way.")
    amount: float = Field(5, gt=0, le=10_000, description="scroll: wheel ticks of 100 pixels.")
    accept: bool = Field(
        True, description="dialog: accept (default) or dismiss. Outside auto mode, a proposal."
    )
    how: Literal["auto", "trusted", "os"] = Field(
        "auto", description="trusted: never fall back to DOM events. os: the real mouse and keyboard."
    )
    verify: bool = Field(True, description="false skips waiting for the effect.")
    why: str | None = Field(None, max_length=1000, description="Your reason, shown to the operator.")

    @property
    def target(self) -> str | None:
        return self.from_ref or self.ref or self.selector

    @property
    def goes_to_focus(self) -> bool:
        return self.action in ("key", "type") and not self.target and self.x is None

    @property
    def typed(self) -> str:
        return self.text if self.text is not None else str(self.value)

    @property
    def names_a_secret(self) -> bool:
        is_text = self.text is not None or isinstance(self.value, str)
        return self.action in ("type", "form") and is_text and bool(PLACEHOLDER.search(self.typed))

    def check(self) -> None:
        if self.action is None:
            raise ValueError("`action` is required")
        if (needed := _REQUIRED.get(self.action)) and getattr(self, needed) is None:
            raise ValueError(f"{self.action} needs `{type(self).model_fields[needed].alias}`")
        if self.append and self.action != "type":
            raise ValueError("`append` goes with the action type")
        if (self.x is None) != (self.y is None) or (self.to_x is None) != (self.to_y is None):
            raise ValueError("a point needs both of its coordinates")
        targets = {self.ref, self.selector, self.from_ref, self.x} - {None}
        if len(targets) > 1:
            raise ValueError("give one target: `ref`, `selector`, or `x` and `y`")
        if not targets and self.action not in ("key", "type", "scroll", "dialog"):
            raise ValueError(f"{self.action} needs a target: `ref`, `selector`, or `x` and `y`")
        if self.action == "drag" and (self.to_ref is None) == (self.to_x is None):
            raise ValueError("drag needs `toRef`, or `toX` and `toY`")


class ActArguments(PageArguments, ActionArguments):
    steps: Annotated[
        list[ActionArguments] | None, WithJsonSchema({"type": "array", "items": {"type": "object"}})
    ] = Field(
        None,
        min_length=1,
        max_length=MAX_STEPS,
        description="Actions with these same arguments, approved as one. Stops at the first failure.",
    )
    outline: bool = Field(
        True, description="false: if this opens a page, give only its title; then use find."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.steps is None:
            self.check()
        elif self.action or self.target:
            raise ValueError("give `steps` or one `action`, not both")
        for number, step in enumerate(self.steps or (), 1):
            try:
                step.check()
            except ValueError as problem:
                raise ValueError(f"step {number}: {problem}") from None
            if step.action == "dialog":
                raise ValueError(f"step {number}: a dialog ends a batch, so answer it in a call of its own")
        return self
