"""The filters that `find` and `page_slice` share, and paging through long answers."""

from typing import Annotated

from pydantic import Field, WithJsonSchema

from tabwarden.calls.arguments import Arguments, PageArguments
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.search import Filters, search
from tabwarden.text import quote

Cursor = Annotated[
    str | None, Field(pattern=r"^[0-9]{1,9}$", description="From the last reply, to get what it left out.")
]


class Attribute(Arguments):
    name: str
    value: str | None = None


class FilterArguments(PageArguments):
    query: str | None = Field(
        None, max_length=500, description='Words of a name, text, role or row: "delete button Venus".'
    )
    role: str | None = Field(None, description="ARIA role, such as button, link or textbox.")
    tag: str | None = Field(None, description="HTML tag.")
    region: str | None = Field(None, description="Inside this region: its role, name or ref.")
    attr: Annotated[str | Attribute | None, WithJsonSchema({"type": ["string", "object"]})] = Field(
        None, description="Has this attribute: a name, or {name, value}."
    )
    selector: str | None = Field(
        None, max_length=2000, description="A ref, CSS, aria/Name, text/… or xpath/…."
    )
    indices: list[int] | None = Field(None, description="Positions in the inventory, from 0.")
    vp: bool | None = Field(None, description="In the viewport (false: outside it).")
    interactive: bool | None = Field(None, description="Controls only (false: none).")
    focusable: bool | None = Field(None, description="Can take keyboard focus.")
    field: bool | None = Field(None, description="Form fields and editors.")
    branch_depth: int = Field(0, ge=0, le=50, description="Name this many ancestors of each hit.")
    limit: int = Field(20, ge=1, description="Most hits to return.")
    cursor: Cursor = None

    def in_words(self) -> str:
        unspoken = {"query", "limit", "cursor", "branchDepth", "tabId"}
        filters = [
            f"{name}:{quote(str(value), 60)}" for name, value in self.given().items() if name not in unspoken
        ]
        return " ".join([*([quote(self.query)] if self.query else []), *filters]) or "everything"


async def matching(view: View, arguments: FilterArguments) -> list[Element]:
    page = view.page
    subsets: list[set[int]] = []
    if arguments.selector:
        ref = parse_ref(arguments.selector)
        subsets.append({ref} if ref else {element.id for element in await view.select(arguments.selector)})
    if arguments.vp is not None:
        in_view = {element.id for element in await view.in_view()}
        subsets.append(in_view if arguments.vp else page.elements.keys() - in_view)
    if arguments.indices is not None:
        order = list(page.positions)
        subsets.append({order[index] for index in arguments.indices if 0 <= index < len(order)})
    if view.frame_id is not None:
        own = page.ids_in_frames([view.frame_id])
        inner = [frame.id for host, frame in page.hosted.items() if host in own]
        subsets.append(own - page.ids_in_frames(inner))
    attribute = Attribute(name=arguments.attr) if isinstance(arguments.attr, str) else arguments.attr
    filters = Filters(
        query=arguments.query,
        role=arguments.role,
        tag=arguments.tag,
        region=arguments.region,
        attr=attribute.name if attribute else None,
        attr_value=attribute.value if attribute else None,
        interactive=arguments.interactive,
        focusable=arguments.focusable,
        field=arguments.field,
        within=set.intersection(*subsets) if subsets else None,
        without=view.restricted,
    )
    return search(page, filters)


def start_of(cursor: str | None, total: int) -> int:
    start = int(cursor or 0)
    if start and start >= total:
        raise Refused("invalid", f"The cursor {start} is past the end ({total}). Ask again without it.")
    return start


def continuation(end: int, total: int, unit: str) -> tuple[str | None, list[str]]:
    """The next cursor, and the line that tells of it."""
    if end >= total:
        return None, []
    return str(end), [f'({total - end:,} more {unit}: add "cursor": "{end}")']


def veil_notice(view: View) -> list[str]:
    closed = [frame for frame in view.page.frames.values() if not view.may_see(frame)]
    return [f"(frame {f.id} from {quote(f.origin)} is not opened yet: pass its frameId)" for f in closed[:3]]
