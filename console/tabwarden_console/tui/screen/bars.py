"""The lines at the top and the foot of the screen."""

from collections import Counter
from collections.abc import Callable

from rich.text import Text

from tabwarden.policy.modes import Mode
from tabwarden.replay.progress import ReplayProgress
from tabwarden.routines.requests import time_left
from tabwarden.session.events import POLICY_FILE, PlanChanged
from tabwarden.session.wording import linked_browsers
from tabwarden.text import count
from tabwarden_console.tui.commands import COMMANDS, KeyCommand
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.panes.replay import STATE_STYLES, progress_words
from tabwarden_console.tui.render.text import clickable, clock_time, day_and_time, spread, styled
from tabwarden_console.tui.sources import SourceStatus
from tabwarden_console.tui.widgets import fit

Banner = str | Callable[[], str | None] | None
"""A line of guidance, or a function that gives the current one."""

_MODE_STYLES = {"auto": "bad.badge", "step": "doubtful.badge", "read-only": "read.badge"}
_BRIDGE_TROUBLE = {
    SourceStatus.LOST: "Link to the bridge lost, reconnecting… What you see may be out of date.",
    SourceStatus.FOREIGN: "The bridge is from another version of Tabwarden. Restart it, and the console.",
    SourceStatus.REJECTED: "Another bridge now has this port. Quit, and start tabwarden again.",
}
_BROWSER_TROUBLE = {
    "lost": ("Link to the browser lost, reconnecting… Is Chrome still open?", "bad.badge"),
    "stopped": ("Stopped from the browser. Resume in the Tabwarden extension's popup.", "doubtful.badge"),
}
_ALWAYS_IN_FOOTER = ("help", "quit")
_FIRST_IF_NARROW = ("command_line", "go_live", "pause", "end_plan")
_FIRST_IN_RECORDING = ("play", "next_step", "previous_step", "back", "jump", "faster", "slower", "replay")


def _mode(mode: Mode) -> Text:
    badge = _MODE_STYLES.get(mode)
    return styled((f" mode: {mode} ", badge)) if badge else styled(("mode: ", "muted"), (mode, "bold"))


def _badge(words: str, style: str, command: str) -> Text:
    return clickable(styled((f" {words} ", f"{style}.badge")), command)


def _plan_progress(plan: PlanChanged) -> str:
    totals = Counter(plan.rows.values())
    rows = f" {totals['done']:,}/{plan.total:,}" if plan.total else ""
    troubles = "".join(f", {totals[state]:,} {state}" for state in ("denied", "unknown") if totals[state])
    if plan.seconds_left is not None:
        return f"run{rows}{troubles}, {time_left(plan.seconds_left)} left"
    return f"plan{rows}{troubles} until {clock_time(plan.ends_at)[:5]}"


def _recording_header(ctx: ScreenContext, width: int) -> Text:
    view, step = ctx.view, ctx.view.leading_step
    parts = [styled((" tabwarden ", "key"), _badge("RECORDING", "structure", "sessions"))]
    parts += [_mode(view.mode), *([styled((day_and_time(step.at), "muted"))] if step else [])]
    parts += [styled(", ".join(view.agents)[:40])] if view.agents else []
    right = Text()
    if step:
        total = f"{next(reversed(view.state.steps)):,}{'+' if view.growing else ''}"
        place = f"{'▶' if view.playing else '‖'} {view.speed:g}×  step {step.id:,} of {total}"
        right = _badge(place, "accent", "play")
    if ctx.waiting:
        right = styled(right, " ", _badge(f"{len(ctx.waiting)} waiting", "waiting", "back"))
    return spread(fit(parts, width - right.cell_len - 1), right, width)


def header(ctx: ScreenContext, width: int) -> Text:
    if ctx.view.recorded:
        return _recording_header(ctx, width)
    view, state = ctx.view, ctx.view.state
    up = view.link is SourceStatus.UP
    browser = styled(("○ no browser", "muted"))
    if up and (names := linked_browsers(state)):
        browser = styled(("● ", "good"), names[:32])
    agents = [agent[:20] + (" (cut off)" if agent in state.cut_off else "") for agent in view.agents]
    names = ", ".join(agents[-2:]) + (f" +{len(agents) - 2}" if len(agents) > 2 else "")
    parts = [
        styled((" tabwarden", "key")),
        clickable(_mode(state.mode), "mode"),
        browser,
        styled(names or ("no agent", "muted")),
    ]
    if state.paused:
        parts.insert(1, _badge("‖ PAUSED", "waiting", "pause"))
    if view.replay and not view.replay.is_over:
        parts.insert(
            2, _badge(f"replay {progress_words(view.replay)}", STATE_STYLES[view.replay.state], "=Replay")
        )
    parts[2:2] = [styled((f" {_plan_progress(plan)} ", "accent.badge")) for plan in view.plans if up]
    if state.recording and up:
        parts.append(styled(("● ", "bad"), ("recording", "muted")))
    right = styled((f" {len(view.cards)} waiting ", "waiting.badge")) if view.cards else Text()
    if view.past:
        moment = _badge(f"◀ step {view.past.id}, {clock_time(view.past.at)}", "accent", "go_live")
        right = styled(moment, " " if right else "", right)
    return spread(fit(parts, width - right.cell_len - 1), right, width)


def _recording_notices(ctx: ScreenContext) -> list[tuple[str, str]]:
    found = []
    if ctx.view.damage:
        found.append((f"{ctx.view.damage} The steps before the damage are shown.", "bad"))
    if ctx.waiting:
        back = ctx.keymap.label("back")
        found.append((f"A card waits in the live session. {back} returns to it.", "waiting.badge"))
    return found


def notices(ctx: ScreenContext, banner: Banner) -> list[tuple[str, str]]:
    """The lines under the header and their styles: whatever stops agents, or else the banner."""
    if ctx.view.recorded:
        return _recording_notices(ctx)
    if ctx.view.link is SourceStatus.CONNECTING:
        return [("Connecting to the bridge…", "muted")]
    if trouble := _BRIDGE_TROUBLE.get(ctx.view.link):
        return [(trouble, "bad.badge")]
    state, found = ctx.view.state, []
    for link in state.links.values():
        # With another profile at hand, a closed one matters only if an agent was at work in it.
        is_missed = any(tab.holder and tab.profile == link.profile for tab in state.tabs.values())
        if link.state in _BROWSER_TROUBLE and (is_missed or not linked_browsers(state)):
            words, style = _BROWSER_TROUBLE[link.state]
            found.append((f"{link.profile}: {words}" if len(state.links) > 1 else words, style))
    if state.paused:
        resume = f"Use the browser, then press {ctx.keymap.label('pause')} to resume."
        found.append((f"No agent acts or reads. {resume}", "waiting.badge"))
    if lesson := ctx.view.lesson:
        steps, key = count(len(lesson.steps), "step"), ctx.keymap.label("teach")
        found.append(
            (f"Recording {lesson.name} in the browser: {steps} so far. {key} finishes it.", "bad.badge")
        )
    if state.policy and state.policy.problem:
        found.append((f"{POLICY_FILE} is broken. Every call is denied until you mend it.", "bad.badge"))
        found.append((state.policy.problem, "bad"))
    guidance = banner() if callable(banner) else banner
    return found or ([(guidance, "accent")] if guidance else [])


def _steering_words(progress: ReplayProgress) -> dict[str, str]:
    divergence = progress.steps[progress.position].divergence if progress.state == "stuck" else None
    if not divergence:
        return {"replay_run": "hold"} if progress.state == "running" else {}
    word = "accept" if divergence.dispatched else "retry"
    return {"replay_step": word, "replay_run": f"{word}, run on"}


def footer(ctx: ScreenContext, available: Callable[[KeyCommand], bool], width: int) -> Text:
    """The focused pane's keys first. Help and quit never give way."""
    view, keymap = ctx.view, ctx.keymap
    words = {"pause": "resume"} if view.state.paused else {}
    if view.replay:
        words |= _steering_words(view.replay)
    if view.recorded:
        words = {"play": "stop" if view.playing else "play", "go_live": "last step", "jump": "jump"}
        words |= {"next_step": "next", "previous_step": "previous"}
        words |= {"back": "live", "replay": "replay"} if ctx.live else {}
    offered = (c for c in COMMANDS if c.scope != "card" and c.name not in _ALWAYS_IN_FOOTER)
    hinted = [c for c in offered if (c.hint or c.name in words) and available(c) and keymap.keys(c.name)]
    if view.recorded or width < 110:
        first = _FIRST_IN_RECORDING if view.recorded else _FIRST_IF_NARROW
        hinted.sort(
            key=lambda c: (c.scope != "steering", first.index(c.name) if c.name in first else len(first))
        )
    hints = [keymap.hint(c.name, words.get(c.name)) for c in hinted]
    right = styled(fit(map(keymap.hint, _ALWAYS_IN_FOOTER), width), " ")
    return spread(styled(" ", fit(hints, width - right.cell_len - 4)), right, width)
