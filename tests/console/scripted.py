"""A session whose events a test writes, and which notes what the console asks of it."""

import asyncio
import base64
import io
import itertools
from contextlib import closing

from PIL import Image

from tabwarden.console_models import TabPicture, ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.inventory import Inventory
from tabwarden.policy.cards import Card, Fact, Intent
from tabwarden.policy.grants import Grant, Permission
from tabwarden.policy.triggers import Trigger
from tabwarden.protocol.events import LogEntry
from tabwarden.replay.progress import ReplayProgress
from tabwarden.reply import Change, Dialog, Diff, Reply
from tabwarden.session import events
from tabwarden.session.events import EVENT, Tab
from tabwarden.session.journal import Journal
from tests.console import pages

NOW = 1_790_000_000.0
AGENT = "claude-code"
_ACT = {
    "action": {"enum": ["click", "type", "key", "form"]},
    "ref": {"type": "string"},
    "tabId": {"type": "integer"},
}
TOOLS = [ToolInfo(name="act", description="Acts.", input_schema={"properties": _ACT})]
SITE = "http://shop.localhost:8400"
THIS_REQUEST = Permission(
    scope="request",
    site=SITE,
    call_class="write",
    method="POST",
    path="/api/orders/*",
    fields=["amount", "reason"],
    trigger=Trigger.of("click", "button", "Save"),
    navigates=False,
)
EVERY_WRITE = Permission(scope="class", site=SITE, call_class="write")


class ScriptedReplay:
    def __init__(self):
        self.orders, self.commands, self.refusal = [], [], None
        self._news, self._versions = asyncio.Queue(), itertools.count(1)

    def report(self, state, position, steps):
        version = next(self._versions)
        self._news.put_nowait(
            ReplayProgress(version=version, title="refunds", state=state, position=position, steps=steps)
        )

    async def start(self, order):
        if self.refusal:
            raise TabwardenError(self.refusal)
        self.orders.append(order)

    async def command(self, command):
        self.commands.append(command.to_json())

    async def follow(self):
        while True:
            yield await self._news.get()


class ScriptedSession:
    def __init__(self):
        self.history, self.requests = [], []
        self.queue, self.replay = None, ScriptedReplay()
        self.start_replay, self.steer_replay = self.replay.start, self.replay.command
        self.follow_replay = self.replay.follow
        self.pictures = 0
        self.page = Inventory()
        self._steps = 0
        self.emit(events.SessionStarted(version="0", recording="session.sqlite", mode="ask"))

    def emit(self, event):
        event.seq = len(self.history) + 1
        event.at = NOW - 60 + event.seq
        self.history.append(event)
        if self.queue:
            self.queue.put_nowait(event)

    def record(self, path):
        """Writes what has happened so far as a real recording."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(Journal.create(path)) as journal:
            self.write_to(journal)
        return path

    def write_to(self, journal, after=0):
        for event in self.history[after:]:
            journal.append(event, EVENT.dump_json(event, exclude_none=True))

    async def updates(self):
        self.queue = asyncio.Queue()
        yield list(self.history)
        while True:
            yield await self.queue.get()

    async def page_at(self, tab_id, seq):
        return [e for e in self.history[:seq] if isinstance(e, events.PagePatched) and e.tab_id == tab_id]

    async def decide(self, card_id, decision):
        self.requests.append((card_id, decision.model_dump(exclude_defaults=True)))
        self.close(card_id, "approved" if decision.approved else "denied")

    async def set_mode(self, mode):
        self.emit(events.ModeChanged(mode=mode))

    async def set_paused(self, paused):
        self.emit(events.PauseChanged(paused=paused))

    async def revoke(self, grant_id):
        self.requests.append(("revoke", grant_id))

    async def manage_agent(self, order):
        self.requests.append(order.to_json())
        if order.cut_off is not None:
            self.emit(events.AgentChanged(agent=order.agent, cut_off=order.cut_off))

    async def tools(self):
        return TOOLS

    async def call(self, tool, arguments):
        self.requests.append((tool, arguments))
        return Reply(text="done")

    async def show(self, tab_id, ref):
        self.requests.append(("show", tab_id, ref))

    async def picture(self, tab_id, ref):
        self.pictures += 1
        jpeg = io.BytesIO()
        Image.new("RGB", (800, 600), "white").save(jpeg, "JPEG")
        box = (300, 200, 200, 100) if ref else None
        return TabPicture(data=base64.b64encode(jpeg.getvalue()).decode(), width=800, height=600, box=box)

    def connect(self):
        self.emit(events.LinkChanged(state="connected", browser="Chrome 156"))

    def show_page(self, patch, title="Orders", agent=AGENT):
        tab = Tab(id=1, window_id=1, title=title, url=patch.frames[0].url, holder=agent, active=True)
        self.emit(events.TabsChanged(changed=[tab]))
        self.emit(events.PagePatched(tab_id=1, patch=patch))
        self.page = pages.inventory_of(patch)

    def hit(self, name, nth=0):
        named = [element for element in self.page.walk() if element.name == name and element.interactive]
        return hit_for(self.page, named[nth])

    def plan(self, verb, call_class="input", *, agent=AGENT, target=None, **more):
        self._steps += 1
        more.setdefault("subject", f"{title_of(target)} ({target.ref})" if target else "")
        more = {"tab_id": 1, "url": self.page.url or None} | more
        intent = Intent(verb=verb, call_class=call_class, target=target, **more)
        tool = verb if verb in ("browse", "find", "read") else "act"
        self.emit(events.StepPlanned(step=self._steps, agent=agent, tool=tool, intent=intent))
        return intent

    def finish(self, outcome, reply=None, diff=None, allowed_by="mode ask", denied_by=None):
        if allowed_by:
            self.emit(events.StepDispatched(step=self._steps, allowed_by=allowed_by))
        reply = reply or Reply(text=outcome)
        self.emit(
            events.StepFinished(
                step=self._steps, reply=reply, outcome=outcome, diff=diff, elapsed_ms=61, denied_by=denied_by
            )
        )

    def browse(self, url, *controls):
        self.plan("browse", "visit", subject=url, arguments={"url": url})
        self.show_page(pages.patch_of([pages.node("button", name=name) for name in controls], url))
        self.finish("done", Reply(text="done", tab_id=1, url=url))

    def ask(
        self,
        verb="click",
        call_class="commit",
        *,
        agent=AGENT,
        dialog=None,
        kind="action",
        tool="act",
        offers=(),
        correctable=(),
        **more,
    ):
        intent = self.plan(verb, call_class, agent=agent, **more)
        card = Card(
            **dict(intent),
            id=f"c{self._steps}",
            kind="dialog" if dialog else kind,
            agent=agent,
            tool=tool,
            offers=list(offers),
            correctable=list(correctable),
            step=self._steps,
            opened_at=NOW - 12,
            expires_at=NOW + 588,
            dialog=dialog,
        )
        self.emit(events.CardOpened(card=card))
        return card.id

    def ask_dialog(self, type, message, default=""):
        return self.ask("answer", dialog=Dialog(type=type, message=message, default=default, url=pages.SHOP))

    def ask_refund(self):
        facts = [
            Fact(label="in row", text='"#1042 · Alan Kay · €84.00"'),
            Fact(label="submits", text="POST http://shop.localhost:8400/orders/1042/refund"),
            Fact(label="with", text='"Amount" = "84.00"'),
            Fact(label="with", text='"Reason" = "damaged in transit"'),
        ]
        target = self.hit("Refund", 1)
        arguments = {"action": "click", "ref": target.ref}
        return self.ask(target=target, facts=facts, why="the parcel arrived broken", arguments=arguments)

    def ask_write(self):
        facts = [
            Fact(label="sends", text=f"POST {SITE}/api/orders/1042"),
            Fact(label="body", text='{\n "reason": "damaged",\n "amount": 84\n}', language="json"),
            Fact(label="caused by", text='click button "Save" (e12)'),
        ]
        subject, offers = f'POST "{SITE}/api/orders/1042"', [THIS_REQUEST, EVERY_WRITE]
        return self.ask("send", "write", kind="write", subject=subject, facts=facts, offers=offers)

    def ask_question(self, question="Please sign in, and tell me which account to refund."):
        return self.ask("ask", "free", kind="question", subject=f'"{question}"', why=question)

    def ask_to_loosen(self):
        facts = [Fact(label="the edit", text="adds: allow site=wiki.example.org class=input")]
        policy = {"agent": "policy.toml", "tool": "policy.toml", "tab_id": None, "url": None}
        return self.ask("loosen", subject="the policy", facts=facts, **policy)

    def put_in_force(self, rules=("deny site=*.bank.example",), problem=None, permission=THIS_REQUEST):
        grants = [
            Grant(id="g1", permission=permission, until="revoked", given_at=NOW),
            Grant(
                id="g2",
                permission=EVERY_WRITE,
                until="session",
                given_at=NOW,
                agent="claude-code",
                uses_left=2,
            ),
        ]
        self.emit(events.GrantsChanged(grants=grants))
        self.emit(events.PolicyChanged(rules=list(rules), problem=problem))

    def close(self, card_id, outcome):
        self.emit(events.CardClosed(card_id=card_id, step=int(card_id[1:]), outcome=outcome))


def shop_session():
    """An agent has browsed, searched and typed."""
    session = ScriptedSession()
    session.connect()
    session.emit(events.AgentJoined(agent=AGENT))
    others = [
        Tab(
            id=2, window_id=1, index=1, opener_id=1, title="Invoice", url="http://shop.localhost:8400/invoice"
        ),
        Tab(id=3, window_id=1, index=2, title="Mail", url="http://mail.localhost/", loading=True),
        Tab(id=4, window_id=2, title="Calendar", url="http://calendar.localhost/"),
    ]
    session.emit(events.TabsChanged(changed=others))
    session.plan("browse", "visit", subject=pages.SHOP)
    session.show_page(pages.shop())
    request = LogEntry(kind="network", at=NOW - 55, text=pages.SHOP, method="GET", status=200, duration_ms=18)
    message = LogEntry(kind="console", at=NOW - 55, text="Stock is not defined", level="error")
    session.emit(events.Logged(tab_id=1, entries=[request, message]))
    session.finish("32 elements")
    session.plan("find", "read", subject='"refund"')
    session.finish("3 hits", Reply(text='3 hits\n<page-content>\ne20 button "Refund"\n</page-content>'))
    reason = session.hit("Reason")
    session.close(
        session.ask("type", "input", target=reason, subject='textbox "Reason" (e10) ← "damaged in transit"'),
        "approved",
    )
    typed = Change(
        kind="changed",
        ref=reason.ref,
        role="textbox",
        name="Reason",
        field="value",
        before="lost in transit",
        after="damaged in transit",
    )
    added = Change(kind="added", ref="e40", role="status", name="Draft saved")
    moved = Change(kind="moved", ref="e14", role="table", name="Open orders")
    diff = Diff(handle="d3", mutated=True, structure=[added], content=[typed], viewport=[moved])
    session.finish("confirmed", Reply(text="confirmed: type", effect="confirmed"), diff, "operator")
    return session


def finished_session():
    """It goes on: a refund is denied, a prompt answered, a receipt opened, and a last card never decided."""
    session = shop_session()
    session.emit(
        events.CardClosed(card_id=session.ask_refund(), step=4, outcome="denied", note="wrong order")
    )
    session.finish("denied", Reply(status="denied", text="denied by the operator"), allowed_by=None)
    session.close(session.ask_dialog("prompt", "How much should be refunded?", "84.00"), "approved")
    answered = 'confirmed: the operator accepted the prompt dialog "How much should be refunded?" with "80"'
    session.finish("accepted", Reply(text=answered, effect="confirmed"), allowed_by="operator")
    session.emit(events.ModeChanged(mode="auto"))
    session.plan("browse", "visit", subject=f"{SITE}/receipt")
    session.show_page(
        pages.patch_of([pages.node("button", name="Print receipt")], f"{SITE}/receipt"), "Receipt"
    )
    session.finish("3 elements", allowed_by="mode auto")
    session.ask(target=session.hit("Print receipt"))
    return session
