"""A routine, as its file has it: parameters, and a line for each step and each check."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from tabwarden.flows.variables import texts_in
from tabwarden.routines.templates import names_in
from tabwarden.secrets.vault import PLACEHOLDER

VERSION = 1
PRESSES = ("click", "doubleclick", "rightclick", "hover", "drag")
"""Each is followed by its target's name."""
ENTRIES = {"type": "text", "choose": "value", "upload": "filePath", "key": "key"}
"""Each is followed by the argument of `act` that stands here, and names its target with `in`."""
ANSWERS = ("accept", "dismiss")
CHECKS = ("at", "sends", "shows", "gone", "read")
VERBS = ("go", *PRESSES, *ENTRIES, *ANSWERS, "call", *CHECKS)

Kind = Literal["text", "number", "date", "yes-no", "file"]
Section = Literal["before", "steps"]
Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, validate_by_name=True)


class Parameter(_Strict):
    kind: Kind = "text"
    example: str = ""
    """It is only shown, and never entered."""
    default: Annotated[
        str | None, BeforeValidator(lambda v: ("no", "yes")[v] if isinstance(v, bool) else v)
    ] = None


class Whereabouts(_Strict):
    """All that finds a target, but for its name."""

    role: str = ""
    near: str = ""
    """For a control with no name, what its surroundings call it."""
    row: Texts = Field(default_factory=list)
    column: Texts = Field(default_factory=list)
    under: Texts = Field(default_factory=list)
    region: Texts = Field(default_factory=list)
    """Each is a role and its name, outermost first."""
    beside: str = ""
    frame: list[str | int] = Field(default_factory=list)
    """Outermost first. Each is a title, a path, or a place among its parent's frames."""
    signs: dict[str, str] = Field(default_factory=dict)
    """From its markup. One whose key ends in ! told it from a lookalike, and must be the same."""
    unlike: Texts = Field(default_factory=list)
    nth: tuple[int, int] | None = None
    """Which it is, of how many that look the same."""
    selectors: list[Texts] = Field(default_factory=list)


class Place(Whereabouts):
    name: str = ""


class Line(Whereabouts):
    go: str | None = None
    click: str | None = None
    doubleclick: str | None = None
    rightclick: str | None = None
    hover: str | None = None
    drag: str | None = None
    type: str | None = None
    choose: str | list[str] | None = None
    upload: str | list[str] | None = None
    key: str | None = None
    accept: str | None = None
    dismiss: str | None = None
    call: str | None = None
    at: str | None = None
    sends: Annotated[str | None, Field(pattern=r"^[A-Z]+ (/|[a-z]+://)")] = None
    shows: Texts | None = None
    gone: str | None = None
    read: Annotated[str | None, Field(pattern=r"^[^\W\d]\w*$")] = None

    field: str | None = Field(None, alias="in")
    to: Place | None = None
    more: dict[str, Any] = Field(default_factory=dict, alias="with")
    """A call's other arguments, or a write's values."""
    text: str | None = None
    """The answer to a prompt."""
    record: str = ""
    removes: bool = False
    others: Literal["none", "any"] = "none"
    """Whether a write may have values of the page's own beside those listed."""
    source: str = Field("", alias="from")
    in_row: bool = False
    tab: int = Field(0, ge=0)
    seconds: float | None = Field(None, gt=0, le=600)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        verbs = [verb for verb in VERBS if getattr(self, verb) is not None]
        if len(verbs) != 1:
            does = f"has both {verbs[0]} and {verbs[1]}. Give each a line" if verbs else "says nothing to do"
            raise ValueError(f"this line {does}. It starts with one of: {', '.join(VERBS)}")
        if self.read and self.read not in names_in(self.source):
            raise ValueError(
                f'read needs the words around its value, as in from = "Order #{{{self.read}}} saved"'
            )
        if self.verb in ("choose", "upload") and not self.has_target:
            raise ValueError(f'{self.verb} needs its field, as in: in = "Country"')
        return self

    @property
    def verb(self) -> str:
        return next(verb for verb in VERBS if getattr(self, verb) is not None)

    @property
    def is_check(self) -> bool:
        return self.verb in CHECKS

    @property
    def is_answer(self) -> bool:
        return self.verb in ANSWERS

    @property
    def is_action(self) -> bool:
        return not (self.is_check or self.is_answer)

    @property
    def name(self) -> str:
        return str(getattr(self, self.verb) if self.verb in PRESSES else self.field or "")

    @property
    def has_target(self) -> bool:
        return bool(self.name or self.role or self.near or self.selectors)

    @property
    def written(self) -> dict[str, Any]:
        """With its verb first, and nothing that goes without saying."""
        given = self.model_dump(by_alias=True, exclude_defaults=True)
        return {key: given[key] for key in (self.verb, "in", *given) if key in given}

    @property
    def uses(self) -> list[str]:
        """The names of the values in it."""
        return [name for text in texts_in(self.written) for name in names_in(text) if name != self.read]


class Routine(_Strict):
    version: Literal[1] = 1
    site: str
    """Addresses that start with / are on it."""
    parameters: dict[Annotated[str, Field(pattern=r"^[^\W\d]\w*$")], Parameter] = Field(default_factory=dict)
    background: list[Annotated[str, Field(pattern=r"^[A-Z]+ ")]] = Field(default_factory=list)
    """Requests such as drafts and pings, which the page may send at any time."""
    before: list[Line] = Field(default_factory=list)
    """A login, which is done once for a run, and only if the site asks for it."""
    steps: list[Line] = Field(min_length=1)

    def lines_of(self, section: Section) -> list[Line]:
        return self.before if section == "before" else self.steps

    @property
    def lines(self) -> list[Line]:
        return [*self.before, *self.steps]

    @property
    def secrets(self) -> list[str]:
        texts = (text for line in self.lines for text in texts_in(line.written))
        return [*dict.fromkeys(name for text in texts for name in PLACEHOLDER.findall(text))]

    @property
    def knows_its_writes(self) -> bool:
        return any(line.sends for line in self.steps)

    @property
    def required(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.default is None]
