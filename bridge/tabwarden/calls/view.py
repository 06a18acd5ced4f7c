"""A tab's page as one agent may see it, and what has changed in it since that agent last heard."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.page_tools import ToolOffer, changes_between
from tabwarden.errors import Refused
from tabwarden.page.diff import Comparison, flash_of
from tabwarden.page.diff_text import LOOK_AGAIN, MAX_FLASHED, line_of, mutation_count, mutations_of, tell
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.hits import hit_for
from tabwarden.page.inventory import TOP_FRAME, ChangeLog, Frame, Inventory
from tabwarden.page.late import late_changes, without
from tabwarden.page.messages import Message
from tabwarden.page.outline import SHORT_PAGE, SMALL_PAGE, Occasion, Outline, outline, within_reach
from tabwarden.page.selectors import SelectorPart, by_aria, by_text, chain_of
from tabwarden.page.survey import controls_of, title_of_page, vocabulary
from tabwarden.page_tool import ToolChanges
from tabwarden.protocol.commands import Picture, TakePicture
from tabwarden.protocol.page import InView, Search, Ticking
from tabwarden.reply import Change, Hit
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.gate import Permissions
from tabwarden.text import count, fitting, quote
from tabwarden.webmcp.wording import change_lines

LONGEST_EDGE = 1280
"""Of a picture. Models shrink larger ones themselves, which would spoil the stated scale."""
_CHANGES_BUDGET = 700
_CHANGES_LISTED = 6
_MANY = 500
_MAX_COMPARED = 100_000
ADDRESS = "~ address"
SINCE = "Since your last call:"
_MENUS_KEPT = 20


@dataclass
class View:
    mirror: Mirror
    permissions: Permissions
    frame_id: int | None = None
    """The one frame that the call is about, if it named one."""

    def __post_init__(self) -> None:
        self.permissions = self.permissions.in_profile(self.mirror.link)

    @property
    def agent(self) -> Agent:
        return self.permissions.agent

    @property
    def page(self) -> Inventory:
        return self.mirror.page

    @property
    def tab_id(self) -> int:
        return self.mirror.tab_id

    @property
    def frame(self) -> Frame:
        """The one that the call named, or else the top one."""
        return self.page.frames[self.frame_id or TOP_FRAME]

    @property
    def root(self) -> Element:
        return self.page.elements[self.frame.root]

    @property
    def title(self) -> str:
        return title_of_page(self.page)

    @property
    def documents(self) -> set[str]:
        return {frame.document for frame in self.page.frames.values()}

    def may_see(self, frame: Frame) -> bool:
        return self.permissions.may_read(frame.address)

    @property
    def closed_frames(self) -> tuple[int, ...]:
        return tuple(frame.id for frame in self.page.frames.values() if not self.may_see(frame))

    @property
    def restricted(self) -> set[int]:
        """The ids of the elements in frames whose sites the agent has not been allowed."""
        return self.page.ids_in_frames(self.closed_frames)

    @property
    def frames(self) -> list[Frame]:
        """Those in which the call may look."""
        restricted = self.restricted
        open_frames = [frame for frame in self.page.frames.values() if frame.root not in restricted]
        return [frame for frame in open_frames if self.frame_id in (None, frame.id)]

    def walk(self, *roots: Element) -> list[Element]:
        """The roots and all in them that the agent may see, once each."""
        restricted = self.restricted
        return list(
            {e.id: e for root in roots for e in self.page.walk(root) if e.id not in restricted}.values()
        )

    def show(self, elements: Iterable[Element], branch_depth: int = 0) -> list[Hit]:
        """Describes elements to the agent, which binds their refs to what they mean now."""
        hits = []
        for element in elements:
            self.agent.memory.see(self.page, element)
            hits.append(hit_for(self.page, element, branch_depth))
        return hits

    async def select(self, selector: str) -> list[Element]:
        return await self.follow(chain_of(selector), self.frames)

    async def follow(self, chain: list[SelectorPart], frames: list[Frame]) -> list[Element]:
        """What a chain of selectors finds in some frames, in document order."""
        page = self.page
        found = {frame.document: [page.elements[frame.root]] for frame in frames}
        for depth, (kind, source) in enumerate(chain):
            if kind == "aria" or kind == "text":
                search = by_aria if kind == "aria" else by_text
                found = {
                    document: [element for scope in scopes for element in search(page, scope, source)]
                    for document, scopes in found.items()
                }
            else:
                searches = {
                    document: Search(
                        kind=kind, selector=source, within=self._nodes(scopes) if depth else None
                    )
                    for document, scopes in found.items()
                    if scopes
                }
                found = await self.mirror.match(searches)
            found = {document: list({e.id: e for e in each}.values()) for document, each in found.items()}
        elements = [element for each in found.values() for element in each]
        return sorted(elements, key=lambda element: page.positions[element.id]) if elements[1:] else elements

    def _nodes(self, elements: list[Element]) -> list[int]:
        return [self.mirror.address_of(element).node for element in elements]

    async def in_view(self, *, controls_only: bool = False) -> list[Element]:
        found = await self.mirror.ask_for_elements(self.frames, InView(controls_only=controls_only))
        if len(self.page.frames) == 1 or self.frame_id:
            return found
        ids = {element.id for element in found}
        hosted = self.page.hosted
        return [e for e in found if all(up.id in ids for up in self.page.ancestors(e) if up.id in hosted)]

    async def overview(self, budget: int, occasion: Occasion) -> str:
        """On arrival, a menu that the agent has had before is only counted."""
        page, listed_at = self.page, self.agent.navigation
        known = frozenset(
            menu
            for menu, url in listed_at.items()
            if occasion == "action" or (occasion == "visit" and url != page.url)
        )
        in_view = None
        restricted = self.restricted
        controls, _ = await self.mirror.aside(lambda: (controls_of(page, restricted), page.positions))
        if len(controls) > (SMALL_PAGE if occasion == "map" else SHORT_PAGE):
            in_view = frozenset(element.id for element in await self.in_view(controls_only=True))
        purpose = ("overview", self.closed_frames, in_view, budget, occasion, known)
        drawn = page.derived(purpose, lambda: self._draw(in_view, budget, occasion, known))
        self.agent.navigation = dict(
            [*listed_at.items(), *((menu, page.url) for menu in drawn.menus)][-_MENUS_KEPT:]
        )
        for element in drawn.shown:
            self.agent.memory.see(page, element)
        return "\n".join(drawn.lines)

    def _draw(
        self, in_view: frozenset[int] | None, budget: int, occasion: Occasion, known: frozenset[int]
    ) -> Outline:
        restricted = self.restricted
        everything = controls_of(self.page, restricted)
        listed = everything if in_view is None else within_reach(self.page, everything, in_view)
        counts = f"{count(len(self.page), 'element')}, {count(len(everything), 'control')}"
        heading = "" if occasion == "action" else counts
        if occasion == "map":
            heading += "; those in view are listed" * (len(listed) < len(everything))
            heading += f"\n{vocabulary(self.page, restricted)}"
        room = budget - len(heading)
        drawn = outline(self.page, listed, len(everything), restricted, room, occasion, known)
        return Outline([heading, *drawn.lines], drawn.shown, drawn.menus)

    async def picture(
        self, target: Element | None = None, *, mime_type: str = "image/jpeg", quality: int = 80
    ) -> Picture:
        """Of the viewport, with the restricted frames blanked."""
        restricted = self.restricted
        return await self.mirror.send(
            TakePicture(
                open=[frame.document for frame in self.page.frames.values() if frame.root not in restricted],
                target=self.mirror.address_of(target) if target else None,
                longest_edge=LONGEST_EDGE,
                mime_type=mime_type,
                quality=quality,
            )
        )

    @property
    def offers(self) -> list[ToolOffer]:
        """The page tools in frames that the agent may see, less those that a rule denies it."""
        if not (offers := self.mirror.tools.offers):
            return []
        documents = {frame.document for frame in self.frames}
        present = [offer for offer in offers if offer.document in documents]
        if self.agent.is_operator:
            return present
        policy = self.permissions.policy
        return [offer for offer in present if not offer.denial(policy, self.page.url, self.agent.name)]

    def take_tool_changes(self) -> ToolChanges:
        """The page tools that came and went since the agent last heard."""
        heard, now = self.mirror.tools.heard, replace(self, frame_id=None).offers
        before, heard[self.agent.name] = heard.get(self.agent.name, []), now
        return changes_between(before, now)

    def mark_heard(self) -> None:
        if self.mirror.is_unseen and self.page.top and self.may_see(self.page.top):
            self.mirror.is_unseen = False
        self.agent.pending_changes[self.tab_id] = self.mirror.change_log()

    def remember_newcomers(self, changes: list[Change]) -> None:
        """Binds the refs that a diff introduces, as `find` binds those of its hits."""
        for change in changes[:50]:
            for ref in (change.ref, *(hit.ref for hit in change.controls or ())):
                element = self.page.elements.get(parse_ref(ref) or 0)
                if element and not self.agent.memory.identity(element.id):
                    self.agent.memory.see(self.page, element)

    def compare(self, log: ChangeLog, causes: Mapping[int, str], near: Collection[int] = ()) -> Comparison:
        """What has changed since the log began, as far as the agent may know."""
        return Comparison(log, causes, self.restricted, near, self._passed(log))

    def _passed(self, log: ChangeLog) -> list[Message]:
        return [
            message
            for message in log.messages.passed(self.documents)
            if all(map(self.permissions.may_read, message.addresses))
            and not (message.role == "spoken" and self._was_confirmed(log.late.get(message.holder_id)))
        ]

    def _was_confirmed(self, action_id: int | None) -> bool:
        """What a screen reader goes on to say of such an action is no news."""
        return any(action.id == action_id and action.was_confirmed for action in self.mirror.actions)

    def _message_lines(self, log: ChangeLog) -> list[str]:
        """No diff keeps these, so the older ones are lost."""
        lines = [line_of(flash_of(message)) for message in self._passed(log)]
        told = fitting(lines[::-1][:MAX_FLASHED], _CHANGES_BUDGET)[::-1]
        if rest := len(lines) - len(told) + log.messages.dropped:
            told.append(f"({count(rest, 'more message')} came and went before these, and cannot be read now)")
        return told

    def take_passed_messages(self) -> list[str]:
        """For a call that leaves the page, whose other changes no longer matter."""
        log = self.agent.pending_changes.pop(self.tab_id, None)
        lines = self._message_lines(log) if log else []
        return [SINCE, *lines] if lines else []

    async def take_pending_changes(self) -> list[str]:
        """What the page did since the agent's last reply about it, for the top of the next."""
        log = self.agent.pending_changes.get(self.tab_id)
        self.mark_heard()
        tools = self.take_tool_changes()
        if log is None:
            return []
        messages = self._message_lines(log)
        if log.replaced:
            loaded = f"Since your last call the tab loaded {quote(self.page.url, 200)}. Older refs are void."
            return [loaded, *messages]
        lines = [f"{ADDRESS} {quote(self.page.url, 200)}"] if log.url != self.page.url else []
        lines += [*messages, *change_lines(tools)]
        self.agent.memory.note_changes(self.page, log.before, own=False)
        late_lines: list[str] = []
        if len(log.before) > _MAX_COMPARED:
            lines.append(f"({count(len(log.before), 'element')} changed: {LOOK_AGAIN})")
        elif log.before:
            late_lines, late = self.late_effects(log)
            lines += await self._pending_lines(log, late)
        return late_lines + ([SINCE, *lines] if lines else [])

    def late_effects(self, log: ChangeLog) -> tuple[list[str], list[Change]]:
        """What the agent's earlier actions have done since their replies: in words, and as changes."""
        own = {action.id: action.words for action in self.mirror.actions if action.agent == self.agent.name}
        lines, effects = [], []
        for action, noticed, spoken in late_changes(log, self.restricted):
            narration = spoken if self._was_confirmed(action) else []
            effects += narration
            if action in own and (changes := without(noticed, narration)):
                told = tell(changes[:_CHANGES_LISTED], len(changes), _CHANGES_BUDGET)
                self.remember_newcomers(told.changes)
                lines += [f"After its reply, this came of: {own[action]}", *told.lines]
                lines += [f"({count(told.untold, 'more change')}: {LOOK_AGAIN})"] if told.untold else []
                effects += changes
        return lines, effects

    async def _pending_lines(self, log: ChangeLog, late: list[Change]) -> list[str]:
        lasting = [element_id for element_id, old in log.before.items() if old]
        clocks = dict.fromkeys(await self._ticking(lasting), "ambient")
        diff = Comparison(log, clocks, self.restricted).diff
        # A toast may well appear in a box that is otherwise a clock's.
        noticed = [change for change in diff.ambient if change.notice in ("dialog", "message")]
        changes = [*noticed, *(change for change in mutations_of(diff) if change.notice != "minor")]
        changes = without(changes, late)
        total = len(changes) + mutation_count(diff) - len(diff.structure) - len(diff.content)
        told = tell(changes[:_CHANGES_LISTED], total, _CHANGES_BUDGET, 60)
        self.remember_newcomers(told.changes)
        rest = [f"({count(told.untold, 'more change')}: {LOOK_AGAIN})"] if told.untold else []
        # While a page is being built, its parts look like clocks too.
        if (
            not rest
            and sum(old is None for old in log.before.values()) > _MANY
            and len(diff.ambient) > len(noticed)
        ):
            rest = [f"({count(len(log.before), 'element')} changed in all: {LOOK_AGAIN})"]
        return told.lines + rest

    async def _ticking(self, ids: list[int]) -> set[int]:
        """A clock is not worth telling of."""
        ticking: set[int] = set()
        changed = [self.mirror.address_of(self.page.elements[i]) for i in ids if i in self.page.elements]
        for frame in self.frames:
            if nodes := [address.node for address in changed if address.document == frame.document]:
                # A frame that cannot answer now is no reason to refuse the call.
                with suppress(Refused):
                    ticking |= {
                        e.id for e in await self.mirror.ask_for_elements([frame], Ticking(nodes=nodes))
                    }
        return ticking
