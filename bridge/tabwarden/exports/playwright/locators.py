"""A step's element as a Playwright locator."""

from tabwarden.exports.playwright.source import literal
from tabwarden.page.selectors import aria_tests, chain_of
from tabwarden.replay.flow import Target
from tabwarden.replay.hints import Lookup

_CALLS = {
    "text": ".get_by_text({value}{exact})",
    "test_id": ".get_by_test_id({value})",
    "css": ".locator({value})",
    "having_text": ".filter(has_text={value})",
    "having_exactly": ".filter(has={root}.get_by_text({value}, exact=True))",
    "frame": ".content_frame",
}


def _call(lookup: Lookup, root: str) -> str:
    exact = ", exact=True" if lookup.exact else ""
    if lookup.by == "role":
        return (
            f".get_by_role({literal(lookup.value)}{lookup.name and f', name={literal(lookup.name)}'}{exact})"
        )
    if lookup.by == "nth":
        return f".nth({lookup.place})" if lookup.place else ".first"
    return _CALLS[lookup.by].format(value=literal(lookup.value), exact=exact, root=root)


def recorded(page: str, lookups: list[Lookup]) -> str:
    source = root = page
    for lookup in lookups:
        source += _call(lookup, root)
        root = source if lookup.by == "frame" else root
    return source


def frame_in(page: str, target: Target | None) -> str:
    frames = target.frames if target else []
    return page + ".main_frame" * bool(frames) + "".join(f".child_frames[{host.index}]" for host in frames)


def _lookups(chain: list[str]) -> list[Lookup]:
    lookups = []
    for kind, source in (link for part in chain for link in chain_of(part)):
        name, role = aria_tests(source) if kind == "aria" else ("", "")
        if role:
            lookups.append(Lookup(by="role", value=role, name=name, exact=bool(name)))
        elif kind in ("aria", "text"):
            lookups.append(Lookup(by="text", value=name or source, exact=bool(name)))
        else:
            lookups.append(Lookup(by="css", value=f"xpath={source}" if kind == "xpath" else source))
    return lookups


def imported(page: str, target: Target) -> str:
    """Playwright cannot look for a name with no role, so another of the alternatives goes first."""
    chain = min(
        target.selectors, key=lambda parts: any(p.startswith("aria/") and "role" not in p for p in parts)
    )
    root = frame_in(page, target)
    *outer, last = chain
    source = recorded(root, _lookups(chain))
    if last.startswith("aria/") and "role" not in last:
        label = literal(aria_tests(last.removeprefix("aria/"))[0])
        return f"{recorded(root, _lookups(outer))}.get_by_label({label}, exact=True).or_({source}).last"
    return source


def locator(page: str, target: Target | None, lookups: list[Lookup]) -> str | None:
    if lookups:
        return recorded(page, lookups)
    return imported(page, target) if target and target.selectors else None
