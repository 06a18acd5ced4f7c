"""From one step of arguments to a bound action, and from that to its result."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.news import take_news
from tabwarden.calls.observation import DIFF_BUDGET, Observation
from tabwarden.calls.plans import Outcome
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import Step
from tabwarden.tools.act.binding import ATTEMPTS, Binding
from tabwarden.tools.act.hand import Hand
from tabwarden.tools.act.keyboard import Key, Type
from tabwarden.tools.act.os_input import refuse_if_impossible
from tabwarden.tools.act.pointing import Click, Drag, Hover, Scroll
from tabwarden.tools.act.setting import ActionKind, TypedValue, form_action_for, has_fixed_format
from tabwarden.tools.act.uploading import UploadFiles
from tabwarden.tools.targets import Point, resolve, resolve_focus, resolve_point

_KINDS: dict[str | None, ActionKind] = {
    "click": Click,
    "doubleclick": Click,
    "rightclick": Click,
    "hover": Hover,
    "drag": Drag,
    "scroll": Scroll,
    "type": Type,
    "key": Key,
    "upload": UploadFiles,
}
_INTERRUPTIONS = ("stale", "dialog_open", "no_tab", "no_browser", "unavailable", "unresponsive")


async def _named_element(view: View, step: Step) -> tuple[Element, Point | None]:
    if step.target:
        return await resolve(view, step.target), None
    if step.x is not None and step.y is not None:
        return await resolve_point(view, step.x, step.y)
    return view.root if step.action == "scroll" else await resolve_focus(view), None


async def prepare(call: ToolContext, view: View, step: Step) -> Action:
    """Refuses what cannot be done, so that the operator is never asked about it."""
    for _ in range(ATTEMPTS):
        try:
            return await _prepare(call, view, step)
        except Refused as refusal:
            version = view.page.version
            if refusal.reason not in ("stale", "not_found") or refusal.candidates:
                raise
            await view.mirror.sync()
            if view.page.version == version or view.page.top is None or not view.may_see(view.page.top):
                raise
    return await _prepare(call, view, step)


async def _prepare(call: ToolContext, view: View, step: Step) -> Action:
    if step.how == "os":
        await refuse_if_impossible(call, step)
    named, point = await _named_element(view, step)
    if step.names_a_secret:
        kind: ActionKind = Type
    elif step.action == "form":
        kind = form_action_for(view, named, step)
    else:
        kind = TypedValue if step.action == "type" and has_fixed_format(named) else _KINDS[step.action]
    action = kind(call, view, step)
    element = action.choose_element(named)
    action.target = await Binding.of(
        view, element, action.needs(element), point if element is named else None
    )
    await action.prepare()
    return action


async def get_ready(action: Action) -> None:
    """The last look before dispatch. An approval also binds the link and the form that its card showed."""
    call, view = action.call, action.view
    if action.step.how == "trusted" and (problem := await view.mirror.request("debuggerProblem")):
        raise Refused("unavailable", f'Trusted input needs the debugger, but {problem}. Use how "auto".')
    await action.target.get_ready(stakes_too=call.approved)
    call.news += await take_news(view)


async def perform(action: Action, budget: int = DIFF_BUDGET) -> Outcome:
    observation = Observation(action.call, action.view, budget)
    hand = Hand(observation, verify=action.step.verify, is_real=action.step.how == "os")
    read_back: ReadBack | None = None
    try:
        try:
            read_back = await action.perform(hand)
        except Refused as refusal:
            # Once input has landed, a page that moves on or opens a dialog is a result, not a refusal.
            if not hand.has_acted or refusal.reason not in _INTERRUPTIONS:
                raise
        done = f"{action.step.action} {action.subject}"
        return await observation.conclude(done, read_back, blind=action.blind_spot, verify=action.step.verify)
    finally:
        await observation.end()
