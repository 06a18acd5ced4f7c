"""A replay's steps and progress, with the recorded effect of one beside its live effect."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from tabwarden.replay.progress import ReplayProgress, State, StepReport, StepStatus
from tabwarden.reply import Diff
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import Pane
from tabwarden_console.tui.render.steps import change_line, tool_lines
from tabwarden_console.tui.render.text import column, duration, paragraphs, spread, styled
from tabwarden_console.tui.widgets import TextView

_MARKS: dict[StepStatus, tuple[str, str]] = {
    "waiting": ("·", "muted"),
    "running": ("…", "waiting"),
    "passed": ("✓", "good"),
    "diverged": ("✗", "bad"),
    "accepted": ("≠", "doubtful"),
    "skipped": ("↷", "doubtful"),
}
STATE_STYLES: dict[State, str] = {
    "running": "accent",
    "held": "waiting",
    "stuck": "bad",
    "passed": "good",
    "failed": "bad",
    "stopped": "doubtful",
}
_MAX_CHANGES = 60
_SIDE_BY_SIDE = 120
"""From this width, the comparison is beside the steps rather than under them."""


def progress_words(progress: ReplayProgress) -> str:
    """Such as "held at 3 of 12", or "passed, 1 skipped"."""
    if progress.state != "passed":
        total = len(progress.steps)
        return f"{progress.state} at {min(progress.position + 1, total)} of {total}"
    outcomes = Counter(report.outcome for report in progress.steps)
    return ", ".join(["passed", *(f"{n} {name}" for name, n in outcomes.items() if name != "passed")])


def _changes(diff: Diff | None) -> list[Text]:
    changes = [*diff.structure, *diff.content] if diff else []
    # Refs differ from run to run, and would make equal lines look different.
    bare = (change.model_copy(update={"ref": "", "where": None}) for change in changes[:_MAX_CHANGES])
    lines = [*map(change_line, bare), *(tool_lines(diff) if diff else ())]
    if len(changes) > _MAX_CHANGES:
        lines.append(styled((f"and {len(changes) - _MAX_CHANGES:,} more", "muted")))
    return lines


def _side(lines: list[Text], others: list[Text] | None, *, whole: bool) -> Text:
    """What the other side lacks comes first, marked. Unless `whole`, each change takes one line."""
    shared = {line.plain for line in (lines if others is None else others)}
    ordered = sorted(lines, key=lambda line: line.plain in shared)
    side = Text("\n").join(
        styled(("" if line.plain in shared else "≠ ", "doubtful.strong"), line) for line in ordered
    )
    side.no_wrap, side.overflow = not whole, "fold" if whole else "ellipsis"
    return side


def comparison(report: StepReport, *, whole: bool = False) -> RenderableType:
    divergence, table = report.divergence, Table.grid(padding=(0, 2), expand=True)
    table.add_column(ratio=1, overflow="fold")
    table.add_column(ratio=1, overflow="fold")
    if divergence and (divergence.expected or divergence.found):
        table.add_row(styled(("expected", "muted.strong")), styled(("found", "muted.strong")))
        sides = divergence.expected, divergence.found
        table.add_row(*(styled("\n".join(side), lines=True) for side in sides))
    recorded, live = _changes(report.recorded), _changes(report.live)
    ran = report.outcome in ("passed", "accepted") or (divergence and divergence.dispatched)
    if recorded or live or not divergence:
        if table.row_count:
            table.add_row()
        table.add_row(styled(("recorded", "muted.strong")), styled(("live", "muted.strong")))
        table.add_row(
            _side(recorded, live if ran else None, whole=whole) or styled(("no diff", "said")),
            _side(live, recorded if report.recorded else None, whole=whole)
            or styled(("no diff" if ran else "not run", "said")),
        )
    said = [(divergence.problem if divergence else "", "bad.strong"), (report.remark, "doubtful")]
    return Group(paragraphs(said), table)


class ReplayPane(Pane[StepReport]):
    label = "Replay"
    enter = "compare"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._body, self._comparison = Container(id="replay-body"), TextView(id="comparison")
        self._followed: object = None

    def compose(self) -> ComposeResult:
        with self._body:
            yield from super().compose()
            yield self._comparison

    def draw(self) -> None:
        if not (progress := self.view.replay):
            return
        self._body.set_class(self.app.size.width >= _SIDE_BY_SIDE, "wide")
        own_mode = f" · in {progress.mode} mode" if progress.mode else ""
        self.status = f"{progress.title[:40]} · {progress_words(progress)}{own_mode}"
        # The cursor follows the replay. While that is held, the step just run is the one to look at.
        at = progress.position - (progress.state == "held" and progress.position > 0)
        moved_on = (progress.state, at) != self._followed
        self._followed = progress.state, at
        self.show_rows(progress.steps, at if moved_on else None, progress.version)
        if report := self.rows.current:
            self._comparison.show(report, lambda width: Padding(comparison(report), (0, 1)))

    def paint(self, item: StepReport, width: int) -> Text:
        progress = self.view.replay
        is_next = progress and progress.state == "held" and progress.position == item.index
        mark, style = ("▶", "waiting") if is_next else _MARKS[item.outcome]
        digits = len(str(len(self.rows.items)))
        left = styled(
            (f"{mark} ", f"{style}.strong"),
            column((str(item.index + 1), "muted"), digits, "right"),
            (f"  {item.summary[:300]}", "muted" if item.outcome == "waiting" and not is_next else ""),
        )
        if item.outcome == "passed":
            return spread(left, styled((duration(round(item.seconds * 1000)), "muted")), width)
        outcome = "" if item.outcome == "waiting" else item.outcome
        return spread(left, styled(("next" if is_next else outcome, style)), width)

    async def do_compare(self) -> None:
        if report := self.rows.current:
            title = f"Step {report.index + 1} of {len(self.rows.items)}"
            content = Group(styled((report.summary, "bold"), lines=True), "", comparison(report, whole=True))
            await self.app.push_screen(TextModal(title, content))
