"""The kinds of message on the link, and how each is named there."""

from functools import cache
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Generic, TypeVar, get_args

from pydantic import AfterValidator, PlainSerializer, SerializationInfo, TypeAdapter, ValidationInfo

from tabwarden.model import Model

R = TypeVar("R")

Number = int | float
"""A whole number stays whole, for values that a reply repeats."""
Json = Any
"""What a page or an agent may shape freely."""

IDS_OF_A_LINK = 10**10


def _from_chrome(own: int, info: ValidationInfo) -> int:
    link: int | None = info.context
    return own if link is None else link * IDS_OF_A_LINK + own % IDS_OF_A_LINK


def _for_chrome(known: int, info: SerializationInfo) -> int:
    return known if info.context is None else known % IDS_OF_A_LINK


ChromeId = Annotated[int, AfterValidator(_from_chrome), PlainSerializer(_for_chrome)]
"""Of a tab or a window. Two browsers may use the same, so on this side each link has a range of its own."""


class Command(Model, Generic[R]):
    """A request to the extension, which answers with an `R`."""

    op: ClassVar[str]
    """Its name on the link, which is the class's in camelCase."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.op = cls.__name__[0].lower() + cls.__name__[1:]

    def __class_getitem__(cls, result: Any) -> Any:
        """Pydantic would build a class for each result type, which more than doubles the time to import."""
        return GenericAlias(cls, (result,))

    @classmethod
    def result_type(cls) -> Any:
        return get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]

    def encode(self, link: int) -> dict[str, Json]:
        return {"op": self.op, "args": self.model_dump(context=link)}

    def decode_result(self, result: Json, link: int) -> R:
        """Raises a ValidationError for anything but an `R`."""
        adapter = _adapter(self.result_type())
        decoded: R = adapter and adapter.validate_python(result, context=link)  # type: ignore[assignment]
        return decoded


class TabCommand(Command[R], Generic[R]):
    tab_id: ChromeId = -1
    """`Mirror.send` fills it in."""


class PageOperation(TabCommand[R], Generic[R]):
    """A request that the worker passes on to the content script of one document."""

    document: str = ""
    """`Mirror.ask` fills it in."""

    def encode(self, link: int) -> dict[str, Json]:
        args = self.model_dump(context=link)
        envelope = {"tabId": args.pop("tabId"), "document": args.pop("document")}
        return {"op": "ask", "args": envelope | {"op": self.op, "args": args}}


class ElementOperation(PageOperation[R], Generic[R]):
    node: int = 0
    """`Mirror.ask_about` fills it in."""


class LinkEvent(Model):
    """Something that `Connection.on` can listen for."""


class ExtensionEvent(LinkEvent):
    """An event that the extension may send."""

    event: ClassVar[str]
    """Its name on the link."""


@cache
def _adapter(result_type: Any) -> TypeAdapter[Any] | None:
    return None if result_type is None else TypeAdapter(result_type)
