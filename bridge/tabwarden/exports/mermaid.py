"""A Mermaid flowchart of the pages visited."""

from tabwarden.exports.excerpt import Excerpt
from tabwarden.session.wording import label, mermaid_edges, moves_in
from tabwarden.text import count, fitting

# By default Mermaid draws nothing beyond 500 edges or 50,000 characters.
_MAX_EDGES, _MAX_TEXT = 499, 49_000


def export(excerpt: Excerpt) -> str:
    edges = mermaid_edges(moves_in(excerpt.steps), labelled=True)
    lines = fitting(edges[:_MAX_EDGES], _MAX_TEXT)
    if left_out := len(edges) - len(lines):
        notice = f"{count(left_out, 'later move')} left out: export a range of steps"
        lines.append(f"  rest[{label(notice)}]")
    if not lines:
        pages = dict.fromkeys(step.intent.url for step in excerpt.steps if step.intent.url)
        nodes = [f"  p{number}[{label(url)}]" for number, url in enumerate(pages or ["no page visited"], 1)]
        lines = fitting(nodes, _MAX_TEXT)
    return "\n".join(["flowchart TD", *lines]) + "\n"
