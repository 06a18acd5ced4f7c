"""Writes the extension's copy of the words that name a change. With --check, fails if it is out of date."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from tabwarden.change_words import ALSO_NOUNS, CHANGING, JOINED, OPENERS, PHRASES, UNSPACED
from tabwarden.policy import addresses

COPY = Path(__file__).parent.parent / "extension" / "worker" / "interception" / "change-words.js"
_HEADING = "// Generated from bridge/tabwarden/change_words.py by `make generate`. Do not edit."
_STEM = 5


def _set(words: Iterable[str]) -> str:
    return f"new Set({json.dumps(sorted(words), ensure_ascii=False)})"


def _patterns(verbs: Iterable[str]) -> list[str]:
    """Chrome's patterns know only `*` and tell case apart. Any other script than Latin arrives as %XX."""
    parts = {
        "%",
        "=POST",
        "=PUT",
        "=PATCH",
        "_method",
        "mutation",
        "-out",
        *(verb[:_STEM].upper() for verb in JOINED),
    }
    for verb in filter(str.isascii, verbs):
        if len(verb) > _STEM:
            parts.add(verb[1 : _STEM + 1])
        else:
            # So short a word is inside many others, as "set" is in "assets".
            parts |= {verb.title(), *(mark + verb for mark in ("/", "=", "\\?", "&"))}
    shortest = (part for part in parts if not any(other in part for other in parts - {part}))
    return sorted(f"*{part}*" for part in shortest)


def main() -> None:
    verbs = CHANGING - UNSPACED - {"edit"}
    anywhere = [*sorted(JOINED | UNSPACED), *(r"\P{L}*".join(pair) for pair in PHRASES), "mutation", "method"]
    rules = {
        "VERBS": _set(verbs - ALSO_NOUNS - OPENERS),
        "WEAK_VERBS": _set(verbs & (ALSO_NOUNS | OPENERS)),
        "ANYWHERE": f"/{'|'.join(anywhere)}/iu",
        "SEARCHES": _set(addresses.SEARCHES),
        "VIEWS": _set(addresses.VIEWS),
        "FILE": f"/{addresses.FILE.pattern}/i",
        "OVERRIDE": f"/^(?:{addresses.OVERRIDE.pattern})$/i",
        "PATTERNS": json.dumps(_patterns(verbs - (OPENERS - {"add", "set", "update", "create"}))),
    }
    text = "\n".join([_HEADING, *(f"export const {name} = {rule};" for name, rule in rules.items()), ""])
    if "--check" not in sys.argv:
        COPY.write_text(text, encoding="utf-8", newline="\n")
    elif not COPY.exists() or COPY.read_text(encoding="utf-8") != text:
        sys.exit(f"{COPY.name} in the extension is out of date. Run `make generate`.")


if __name__ == "__main__":
    main()
