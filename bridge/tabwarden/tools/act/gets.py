"""What an action's control says of the GETs that it may set off."""

from dataclasses import dataclass
from functools import cached_property

from tabwarden.page.element import Element, Flag
from tabwarden.page.links import leaves_tab
from tabwarden.policy.controls import Control, control_of, reason_for_link
from tabwarden.policy.sites import origin_of
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.target import ResolvedTarget


@dataclass
class ControlUse:
    _target: ResolvedTarget
    _args: ActionArguments

    @property
    def _element(self) -> Element:
        target, form = self._target, self._target.details.form
        node = form.submitter if form and form.submits and form.submitter else target.details.activated
        return target.element_for(node) or target.element

    @cached_property
    def control(self) -> Control | None:
        """None unless the action presses or chooses something. A field is named for what it holds."""
        args, element, row = self._args, self._element, self._target.hit.row or ""
        if element.flags & Flag.EDITABLE:
            return None
        if self._target.needs.use != "other":
            return control_of(self._target.view.page, element, row)
        chosen = args.value if args.action == "form" else args.key
        return Control(chosen, element.attrs, row=row) if isinstance(chosen, str) else None

    @cached_property
    def _link(self) -> str:
        """The address that its link would load, if any."""
        target = self._target
        href, page = target.details.href or "", target.view.page.frame_of(target.element).url
        scrolls = "#" in href and href.partition("#")[0] == page.partition("#")[0]
        return href if origin_of(href) and not scrolls else ""

    @cached_property
    def link_changes(self) -> str:
        """Why its link looks like a change, or "" if it has none that does."""
        return reason_for_link(self.control, self._link) if self._link else ""

    @property
    def promising(self) -> Control | None:
        """Its control, unless that is a link to something to read, which a script may fetch."""
        return None if self._link and not self.link_changes else self.control

    def commits(self, *, is_held: bool) -> bool:
        """Under a hold the question waits, if it can, until a card can show the request that leaves."""
        if not self.link_changes:
            return False
        is_modified = self._args.modifiers or "+" in (self._args.key or "")
        return not is_held or bool(is_modified) or leaves_tab(self._target.view.page, self._element)
