"""plan: have a whole job approved once."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from tabwarden.calls.arguments import Arguments, unmasked, validate
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.errors import Denied, Refused
from tabwarden.policy.authority import BY_OPERATOR, Forbidden, by_mode
from tabwarden.policy.cards import PLAN_ROW, Decision, Fact, Intent
from tabwarden.policy.plans.plan import Plan
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.reply import Reply, RowState
from tabwarden.supervision.plans import ENDINGS, RunningPlan
from tabwarden.text import count, quote
from tabwarden.tools.rows import EXAMPLE_ROW, MAX_ROWS, Rows, revised, row_in_words, row_numbers, sources_of

MAX_COLUMNS = 100
MAX_SITES = 20
MAX_MINUTES = 1440


class PlanArguments(Arguments):
    action: Literal["propose", "status", "finish"] = Field("propose", description="finish when you are done.")
    goal: str | None = Field(None, max_length=500, description="propose: the job, in a line.")
    sites: list[str] = Field(
        default_factory=list, max_length=MAX_SITES, description="propose: where you will work."
    )
    rows: Rows = Field(
        default_factory=list,
        max_length=MAX_ROWS,
        description=f"One for each record: its name on the page, and every value to enter. {EXAMPLE_ROW}",
    )
    minutes: float = Field(30, gt=0, le=MAX_MINUTES, description="How long you need.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.action == "propose" and not (self.goal and self.goal.strip() and self.sites):
            raise ValueError('a plan needs a `goal`, and `sites` such as ["https://shop.example.org"]')
        if len(self.columns) > MAX_COLUMNS:
            raise ValueError(f"the rows may have {MAX_COLUMNS} columns at most. Give every row the same ones")
        return self

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def table(self) -> list[dict[str, str]]:
        blank = dict.fromkeys(self.columns, "")
        return [blank | row for row in self.rows]


def _sites(call: ToolContext, arguments: PlanArguments) -> list[str]:
    sites = []
    for given in arguments.sites:
        if "*" in given or not origin_of(url := complete_url(given.strip())):
            raise Refused(
                "invalid", f'{quote(given)} is no site. Name each in full, as in "https://shop.example.org".'
            )
        sites.append(call.site_of(url))
    return list(dict.fromkeys(sites))


def _with_edit(arguments: PlanArguments, decision: Decision) -> PlanArguments:
    given = arguments.given()
    edited = validate(PlanArguments, "plan", given | unmasked(decision.arguments or {}, given))
    if edited.action != "propose" or (arguments.rows and not edited.rows):
        raise Refused("invalid", "That leaves nothing of the plan. Deny it instead.")
    return edited


def _progress(running: RunningPlan) -> Reply:
    states = running.plan.states(is_over=not running.is_in_force)
    totals: Counter[RowState] = Counter(states)
    parts = [
        f"{total:,} {state}" + (f" ({row_numbers([n for n, each in enumerate(states) if each == state])})")
        for state, total in totals.items()
    ]
    standing = ENDINGS[running.ended] if running.ended else "the plan is in force"
    return Reply(text=f"{standing.capitalize()}. {'; '.join(parts)}".strip(), rows=states)


def _propose(call: ToolContext, arguments: PlanArguments) -> PreparedCall:
    sites, goal = _sites(call, arguments), arguments.goal or ""
    if call.permissions.mode == "read-only":
        raise Forbidden("The session is read-only: nothing may change a page.", by_mode("read-only"))

    def check(decision: Decision) -> None:
        if decision.approved:
            _sites(call, _with_edit(arguments, decision))

    async def run() -> Outcome:
        by, approved = by_mode("auto"), arguments
        if call.permissions.mode != "auto":
            decision = await call.ask("plan", check)
            if not (decision and decision.approved):
                raise Denied("The operator said no to the plan. Follow their note, or stop and say why.")
            by, approved = BY_OPERATOR, _with_edit(arguments, decision)
        rows, struck, edits = revised(arguments.table, approved.table)
        plan = Plan(approved.goal or "", _sites(call, approved), rows, frozenset(struck))
        running = call.plans.start(call.step_id, call.agent, call.settled_link, plan, approved.minutes, by)
        lines = [
            f"The plan is in force on {', '.join(plan.sites)} for {approved.minutes:g} min.",
            *([f"The operator edited it. {' '.join(edits)}"] if edits else []),
            *(["Do one row at a time, each in the same way, with exactly its values."] if rows else []),
            'Call plan {"action": "finish"} when you are done.',
        ]
        reply = Reply(text="\n".join(lines), rows=running.plan.states(), value=rows if edits else None)
        return Outcome(reply, "in force", approved=by.is_human)

    facts = [
        Fact(label="sites", text=", ".join(sites)),
        Fact(label="time", text=f"{arguments.minutes:g} min"),
        *sources_of(call, arguments.table, sites[0]),
        *(Fact(label=f"{PLAN_ROW}{n}", text=row_in_words(row)) for n, row in enumerate(arguments.table, 1)),
    ]
    subject = quote(goal, None) + (f", {count(len(arguments.rows), 'row')}" if arguments.rows else "")
    # The plan's own card is the gate.
    return PreparedCall(Intent(verb="propose", subject=subject, call_class="free", facts=facts), run)


async def _prepare(call: ToolContext, arguments: PlanArguments) -> PreparedCall:
    if arguments.action == "propose":
        return _propose(call, arguments)

    async def run() -> Outcome:
        if not (running := call.plans.latest_of(call.agent)):
            return Outcome(Reply(text="You have no plan.", rows=[]), "no plan")
        if arguments.action == "finish" and running.is_in_force:
            running.end("finished")
        reply = _progress(running)
        return Outcome(
            reply, f"{(reply.rows or []).count('done'):,} of {count(len(running.plan.rows), 'row')}"
        )

    return PreparedCall(Intent(verb=arguments.action, subject="the plan", call_class="free"), run)


PLAN = Tool(
    name="plan",
    title="Have a job approved once",
    description=(
        "Call this first for any job of more than a few steps. Once the person approves the plan, you "
        "browse, type and click on its sites with no more waiting. They see the first row's change; each "
        "later one passes only if it is exactly one of the rows."
    ),
    arguments=PlanArguments,
    prepare=_prepare,
    classes="a proposal waits for the operator, except in auto",
)
