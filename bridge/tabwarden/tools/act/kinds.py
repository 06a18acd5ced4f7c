"""The kinds of action, and how a step's arguments become one that is bound to its target."""

from tabwarden.calls.tool import ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.protocol.input import Point
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.drag import DragAction
from tabwarden.tools.act.driver import check_os_input
from tabwarden.tools.act.fields import form_action_for
from tabwarden.tools.act.keyboard import KeyAction, TypeAction
from tabwarden.tools.act.pointer import ClickAction, HoverAction, ScrollAction
from tabwarden.tools.act.target import ATTEMPTS, Covered, ResolvedTarget
from tabwarden.tools.act.upload import UploadAction
from tabwarden.tools.act.widgets.native import SetValueAction, has_fixed_format
from tabwarden.tools.locators import resolve, resolve_focus, resolve_point

_KINDS: dict[str | None, type[Action]] = {
    "click": ClickAction,
    "doubleclick": ClickAction,
    "rightclick": ClickAction,
    "hover": HoverAction,
    "drag": DragAction,
    "scroll": ScrollAction,
    "type": TypeAction,
    "key": KeyAction,
    "upload": UploadAction,
}


async def _named_element(view: View, args: ActionArguments) -> tuple[Element, Point | None]:
    if args.target:
        return await resolve(view, args.target), None
    if args.x is not None and args.y is not None:
        return await resolve_point(view, args.x, args.y)
    return view.root if args.action == "scroll" else await resolve_focus(view), None


async def prepare_action(
    call: ToolContext, view: View, args: ActionArguments, focus: Element | None = None
) -> Action:
    """Refuses what cannot be done, so that the operator is never asked about it.

    `focus` stands in for the step's own target, as where an earlier step will have moved the focus.
    """
    for _ in range(ATTEMPTS):
        try:
            return await _resolve_action(call, view, args, focus)
        except Refused as refusal:
            version = view.page.version
            if refusal.reason not in ("stale", "not_found") or refusal.candidates:
                raise
            await view.mirror.sync()
            if view.page.version == version or view.page.top is None or not view.may_see(view.page.top):
                raise
    return await _resolve_action(call, view, args, focus)


async def _resolve_action(
    call: ToolContext, view: View, args: ActionArguments, focus: Element | None
) -> Action:
    if args.how == "os":
        await check_os_input(call, args)
    named, point = (focus, None) if focus else await _named_element(view, args)
    if args.names_a_secret:
        kind: type[Action] = TypeAction
    elif args.action == "form":
        kind = form_action_for(view, named, args)
    else:
        kind = SetValueAction if args.action == "type" and has_fixed_format(named) else _KINDS[args.action]
    action = kind(call, view, args)
    element = action.choose_element(named)
    try:
        action.target = await ResolvedTarget.of(
            view, element, action.needs(element), point if element is named else None
        )
    except Covered as refusal:
        if not action.passes_to(refusal.cover, element):
            raise
        action.target = await ResolvedTarget.of(view, refusal.cover, action.needs(refusal.cover))
    await action.prepare()
    return action
