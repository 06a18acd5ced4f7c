"""Looks at what an interrupted mutation has left, and sends nothing."""

from tabwarden.text import quote
from tabwarden.verify.checks import effect_problems, moved
from tabwarden.verify.driver import Stuck
from tabwarden.verify.evidence import Sent
from tabwarden.verify.manifest import ToolEntry
from tabwarden.verify.trial import Bench, Finding, checks_digest


def inspect(bench: Bench, entry: ToolEntry, sent: Sent, is_current: bool) -> Finding:
    """`is_current` says that no fingerprint has changed since it was sent."""
    opening = f"An earlier run sent the {sent.example} example and never learnt the outcome"
    advice = f"Check the site, then pass --retry {quote(entry.name)} to send it again."
    if sent.checks != checks_digest(bench.job.manifest, entry):
        return "not run", [f"{opening}. The origin or the checks have changed since.", advice]
    try:
        now = bench.observer.read(entry)
    except Stuck as problem:
        return "not run", [f"{opening}. The state cannot be read: {problem}", advice]
    if not (changes := moved(entry, sent.before, now)):
        return "not run", [f"{opening}. The checks show no trace of it.", advice]
    is_proven = sent.example == "valid" and not sent.problems and not effect_problems(entry, sent.before, now)
    # What it returned is lost, so a stated result cannot be vouched for.
    if is_proven and is_current and not entry.returns:
        return "passed", ["found done after an interrupted run", "expected state", "neighbour unchanged"]
    return "not run", [f"{opening}. Since then, {'; '.join(changes)}.", advice]
