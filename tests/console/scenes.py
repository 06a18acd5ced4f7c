"""Page tools and a replay, as a bridge would report them."""

from tabwarden.page_tool import Fault, Mechanism, PageTool, ToolChanges
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.reply import Change, Diff, Reply
from tabwarden.session import events
from tests.console.scripted import SITE

NATIVE = Mechanism(kind="native", location="document", lists=True, calls=True, events=True, input="object")
REFUND = PageTool(
    name="refund_order",
    description="Pays an order back.",
    origin=SITE,
    annotations={"consequentialHint": True},
    input_schema={
        "type": "object",
        "properties": {
            "order": {"type": "integer", "minimum": 1000, "description": "The order's number"},
            "to": {"enum": ["card", "voucher"]},
            "notify": {"type": "boolean"},
            "reason": {"type": "string"},
        },
        "required": ["order", "to"],
    },
)
LIST = PageTool(
    name="list_orders", description="Lists the open orders.", origin=SITE, annotations={"readOnlyHint": True}
)
SEARCH = PageTool(name="search", description="Finds a customer.", origin=SITE, kind="form", autosubmit=True)
DRAFT = PageTool(name="save_draft", description="Keeps the reason for later.", origin=SITE)
PURGE = PageTool(name="purge_orders", origin=SITE, denied_by="rule: deny name=purge_*")
PAY = PageTool(
    name="pay",
    origin="http://pay.localhost",
    frame_id=7,
    faults=[Fault(severity="error", text="its inputSchema is not JSON")],
)


def list_tools(session, tools, step=None, mechanism=NATIVE):
    session.emit(events.ToolsListed(tab_id=1, origin=SITE, mechanism=mechanism, tools=tools, step=step))


def swap_a_tool(session):
    """Step 4 reads the page. Step 5 takes one tool away, and brings another."""
    list_tools(session, [LIST, PURGE, DRAFT, SEARCH, PAY])
    session.plan("read", "read", subject="the page")
    session.finish("210 characters")
    session.plan("click", target=session.hit("Refund", 1))
    list_tools(session, [LIST, PURGE, REFUND, SEARCH, PAY], step=5)
    diff = Diff(mutated=True, tools=ToolChanges(added=["refund_order"], removed=["save_draft"]))
    session.finish("confirmed", Reply(text="confirmed: click", effect="confirmed"), diff)


def status_diff(text):
    return Diff(mutated=True, structure=[Change(kind="added", ref="e40", role="status", name=text)])


def flow_reports(*outcomes, **third):
    """Four steps, of which the first have these outcomes."""
    summaries = [
        "browse http://shop.localhost:8400/orders",
        'type "damaged" into textbox "Reason"',
        'click button "Refund" in row "#1044"',
        'accept the confirm dialog "Really?"',
    ]
    reports = [StepReport(index=n, number=n + 1, summary=text, tab_id=1) for n, text in enumerate(summaries)]
    reports[1].recorded, reports[2].recorded = status_diff("Draft saved"), status_diff("Refunded")
    for report, outcome in zip(reports, outcomes, strict=False):
        report.outcome, report.seconds = outcome, 0.12
        report.live = report.recorded if outcome == "passed" else None
    reports[2] = reports[2].model_copy(update=third)
    return reports


def lose_the_target(session):
    lost = Divergence(
        problem='No button "Refund" is in a row with "#1044".',
        expected=['button "Refund" in row "#1044"'],
        found=['button "Refund" in row "#1041"', 'button "Refund" in row "#1042"'],
        candidates=[session.hit("Refund", 0), session.hit("Refund", 1)],
        is_lost=True,
    )
    session.replay.report("stuck", 2, flow_reports("passed", "passed", "diverged", divergence=lost))
