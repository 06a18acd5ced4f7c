"""How a step is put into words, for the console, the command line and the exports alike."""

from tabwarden.session.state import Step

MARKS = {"good": "✓", "doubtful": "?", "bad": "✗", "waiting": "…", "muted": "·"}


def doing(step: Step) -> str:
    return f"{step.intent.verb} {step.intent.subject}".strip()


def verdict_of(step: Step, ended: bool = False) -> tuple[str, str]:
    """Its words and their style. Once the session has `ended`, nothing runs or waits."""
    if not step.result and ended:
        return ("unknown", "doubtful") if step.allowed_by else ("never ran", "muted")
    if not step.result:
        return "waiting" if step.card and not step.decision else "running", "waiting"
    reply = step.result.reply
    if reply.status == "unknown" or reply.effect in ("suspected_noop", "unverifiable"):
        return step.result.outcome, "doubtful"
    if reply.is_error or reply.effect == "failed":
        return step.result.outcome, "bad"
    return step.result.outcome, "good" if reply.effect == "confirmed" else "muted"


def span(seconds: float) -> str:
    """Such as "180 ms", "7.5 s", "4 min 05 s" or "2 h 10 min"."""
    if seconds < 1:
        return f"{max(0, seconds) * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"
