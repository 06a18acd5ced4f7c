"""What a recording may hold of each tab. A console that is attached is shown everything."""

from collections.abc import Callable
from typing import TypeVar

from tabwarden.policy.cards import Card, Intent
from tabwarden.policy.sites import origin_only
from tabwarden.protocol.events import LogEntry
from tabwarden.session.events import CardOpened, Event, StepPlanned, Tab

IntentOrCard = TypeVar("IntentOrCard", bound=Intent)


class Disclosure:
    def __init__(self) -> None:
        self.tabs: dict[int, Tab] = {}
        """As they really are."""
        self.unseen: set[int] = set()
        """Attached tabs that the person may have used since a call last looked at them."""
        self.is_allowed: Callable[[str], bool] = lambda _: True
        """Whether anyone has been let read an address's site. The gate supplies it."""

    def is_personal(self, tab_id: int | None) -> bool:
        tab = self.tabs.get(tab_id or 0)
        return tab is not None and (tab.holder is None or tab.id in self.unseen)

    def of_tab(self, tab: Tab) -> Tab:
        if self.is_personal(tab.id):
            return tab.model_copy(update={"title": "", "url": ""})
        if self.is_allowed(tab.url):
            return tab
        return tab.model_copy(update={"title": "", "url": origin_only(tab.url)})

    def of_entry(self, entry: LogEntry) -> LogEntry:
        """The request for a page names two addresses, and either may be on a site that is not allowed."""
        if entry.resource != "Document":
            return entry
        text, source = (
            url and (url if self.is_allowed(url) else origin_only(url)) for url in (entry.text, entry.source)
        )
        return entry.model_copy(update={"text": text, "source": source})

    def of_event(self, event: Event) -> Event:
        """The event itself, if all of it may be recorded."""
        match event:
            case StepPlanned() if (intent := self._of_intent(event.intent)) is not event.intent:
                return event.model_copy(update={"intent": intent})
            case CardOpened() if (card := self._of_intent(event.card)) is not event.card:
                return event.model_copy(update={"card": card})
        return event

    def _of_intent(self, intent: IntentOrCard) -> IntentOrCard:
        is_personal = self.is_personal(intent.tab_id)
        if not intent.url or (self.is_allowed(intent.url) and not is_personal):
            return intent
        url = None if is_personal else origin_only(intent.url)
        kept = intent.model_copy(update={"url": url, "subject": intent.bare_subject or intent.subject})
        kept.facts = [fact for fact in intent.facts if fact.text != intent.url]
        if isinstance(kept, Card):
            kept.offers = [] if is_personal else kept.offers
            kept.dialog = kept.dialog and kept.dialog.model_copy(update={"url": url or ""})
        return kept
