"""The visits that a call turns out to need: to a tab that is not its agent's, or to a new site."""

from tabwarden.calls.agents import Agent
from tabwarden.calls.hub import Hub
from tabwarden.calls.plans import VisitNeeded
from tabwarden.calls.view import View
from tabwarden.policy.cards import Fact, Intent
from tabwarden.session.events import Tab
from tabwarden.text import quote


def visit_to_tab(hub: Hub, agent: Agent, tab: Tab, site: str) -> VisitNeeded:
    def allow() -> None:
        agent.tabs.add(hub.browser.tab(tab.id).id)
        agent.taken_back.discard(tab.id)
        hub.desk.sites.add(site)

    owner = Fact(label="now held by", text=tab.holder or "nobody: it is one of your own tabs")
    subject = f"tab {quote(tab.title or tab.url)}"
    intent = Intent(
        verb="use", subject=subject, call_class="visit", tab_id=tab.id, url=tab.url, facts=[owner]
    )
    return VisitNeeded(intent, allow)


def visit_to_site(hub: Hub, view: View, url: str, site: str) -> VisitNeeded:
    how = "its tab was taken there" if url == view.page.url else f"it is a frame in {view.page.url}"
    facts = [Fact(label="new site", text=how)]
    intent = Intent(verb="read", subject=site, call_class="visit", tab_id=view.tab_id, url=url, facts=facts)
    return VisitNeeded(intent, lambda: hub.desk.sites.add(site))
