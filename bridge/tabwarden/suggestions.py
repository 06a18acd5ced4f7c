"""What to say after a word that is not among the known ones."""

import difflib
from collections.abc import Callable, Collection

_LONGEST = 128


def suggest(
    word: str, known: Collection[str], *, otherwise: str | None = None, shown: Callable[[str], str] = str
) -> str:
    """Asks whether the nearest was meant, in any letter case. With none near: `otherwise`, or all of them."""
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word[:_LONGEST].lower(), by_lower, n=1):
        return f"Did you mean {shown(by_lower[close[0]])}?"
    return f"Use one of: {', '.join(known)}." if otherwise is None else otherwise
