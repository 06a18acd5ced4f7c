"""One self-contained HTML report, with no script and no link or request to anywhere."""

import base64
import hashlib
import json
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from tabwarden.exports.excerpt import Excerpt, ExcerptEntry, Notice, notices_in
from tabwarden.policy.sites import origin_of
from tabwarden.session.wording import MARKS, doing, moves_in, span
from tabwarden.text import inert, shorten


def _as_text(value: object) -> object:
    """Escaping keeps markup out. This keeps out what would reorder or hide the text around it."""
    return inert(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _local(at: float, form: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(at).astimezone().strftime(form)


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("tabwarden.exports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(local=_local, span=span, doing=doing, shorten=shorten)
    environment.filters["as_json"] = lambda value: json.dumps(value, ensure_ascii=False)
    environment.globals["MARKS"] = MARKS
    return environment.get_template("report.html")


def _first_visits(excerpt: Excerpt) -> dict[str, int]:
    """Each page, with the step that first came to it."""
    pages: dict[str, int] = {}
    for step in excerpt.steps:
        for url in (step.intent.url, *(move.to for move in moves_in([step]))):
            if url and origin_of(url):
                pages.setdefault(url, step.id)
    return pages


def export(excerpt: Excerpt) -> str:
    style = files("tabwarden.exports").joinpath("templates/report.css").read_text(encoding="utf-8")
    entries, pages = excerpt.entries, _first_visits(excerpt)
    dialogs = [entry for entry in entries if entry.step.card and entry.step.card.dialog]
    cards = [asked for entry in entries for asked in entry.asked if asked.card.kind != "dialog"]
    refusals = sum(asked.outcome == "denied" for asked in cards)
    timeline: list[ExcerptEntry | Notice] = [*entries, *notices_in(excerpt)]
    return _template().render(
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        excerpt=excerpt,
        agents=[name for name in excerpt.summary.agents if any(e.step.agent == name for e in entries)],
        sites=dict.fromkeys(map(origin_of, pages)),
        pages=pages,
        approved=sum(asked.outcome == "approved" and asked.card.kind != "question" for asked in cards),
        denied=refusals + sum(bool(entry.denied_by) for entry in entries),
        decisions=[e for e in entries if e.denied_by or any(not asked.card.dialog for asked in e.asked)],
        dialogs=dialogs,
        timeline=sorted(timeline, key=lambda item: item.began),
    )
