"""JSON Lines: a heading, then one event a line."""

import json
from itertools import chain

from tabwarden.exports.excerpt import Excerpt
from tabwarden.session.events import EVENT, TabsChanged
from tabwarden.session.files import FORMAT_VERSION
from tabwarden.session.journal import decode
from tabwarden.text import inert_json


def export(excerpt: Excerpt) -> str:
    summary = excerpt.summary
    heading = {"kind": "recording", "format": FORMAT_VERSION, "name": summary.name, "status": summary.status}
    lines = [json.dumps(heading, separators=(",", ":"))]
    endings = filter(None, (excerpt.recording.ending_of(step.id) for step in excerpt.steps))
    for event in chain((decode(summary.path, row) for row in excerpt.rows), endings):
        if isinstance(event, TabsChanged):
            # What the person has open beside the session is nobody else's business.
            event.changed = [
                tab if tab.holder else tab.model_copy(update={"title": "", "url": ""})
                for tab in event.changed
            ]
        lines.append(inert_json(EVENT.dump_json(event, exclude_none=True).decode()))
    return "\n".join(lines) + "\n"
