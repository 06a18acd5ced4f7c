"""Writes the extension's copies of tabwarden.secrets.table. With --check, fails if one is out of date."""

import json
import re
import sys
from pathlib import Path

from tabwarden.secrets import table
from tabwarden.text import MASK

EXTENSION = Path(__file__).parent.parent / "extension"
_HEADING = "// Generated from bridge/tabwarden/secrets/table.py by `make generate`. Do not edit."


def _regex(pattern: re.Pattern[str], flags: str = "") -> str:
    source = pattern.pattern.replace("/", r"\/")
    return f"/{source}/{flags}{'i' if pattern.flags & re.IGNORECASE else ''}"


def _page_script() -> list[str]:
    """Content scripts are classic scripts, which share globals and import nothing."""
    field = table.NAMES["field"]
    rules = {
        "MASK": f'"{MASK}"',
        "WORD_GAP": _regex(table.WORD_GAP, "g"),
        "SHORTEST": str(table.SHORTEST),
        "WORDS": _regex(field.words),
        "UNLESS": _regex(field.unless),
        "FRAGMENTS": _regex(field.fragments),
        "AUTOCOMPLETE": _regex(table.AUTOCOMPLETE),
        "USER_NAME": _regex(table.USER_NAME),
    } | {name: _regex(pattern) for name, pattern in table.FIELD_WORDS.items()}
    return ["const SecretTable = {", *(f"  {name}: {rule}," for name, rule in rules.items()), "};"]


def _worker_module() -> list[str]:
    ends = (f"{place}: {_regex(pattern, 'g')}" for place, pattern in table.VALUE_ENDS.items())
    token_rules = (f"[{_regex(names)}, {_regex(value)}]" for names, value in table.TOKEN_RULES)
    rules = {
        "MASK": f'"{MASK}"',
        "SHORTEST": str(table.SHORTEST),
        "DISTINCT": json.dumps(table.DISTINCT),
        "UNMISTAKABLE": json.dumps(table.UNMISTAKABLE),
        "DIGIT_RUN": _regex(table.DIGIT_RUN),
        "CARD": _regex(table.CARD, "g"),
        "ISSUED": _regex(table.ISSUED),
        "CREDENTIAL_COOKIE": _regex(table.CREDENTIAL_COOKIE),
        "CREDENTIAL_HEADER": _regex(table.CREDENTIAL_HEADER),
        "WORD_GAP": _regex(table.WORD_GAP, "g"),
        "ESCAPE": _regex(table.ESCAPE, "g"),
        "PARAMETER": _regex(table.PARAMETER, "g"),
        "VALUE_ENDS": f"{{{', '.join(ends)}}}",
        "PUNCTUATION": f'"{table.PUNCTUATION}"',
        "TOKEN_RULES": f"[{', '.join(token_rules)}]",
        "LONG_TOKEN": _regex(table.LONG_TOKEN),
        "UNNAMED_TOKENS": f"[{', '.join(_regex(pattern, 'g') for pattern in table.UNNAMED_TOKENS)}]",
    }
    return [f"export const {name} = {rule};" for name, rule in rules.items()]


def main() -> None:
    copies = {"page/secret-table.js": _page_script(), "worker/secrets/table.js": _worker_module()}
    for name, lines in copies.items():
        path, text = EXTENSION / name, "\n".join([_HEADING, *lines, ""])
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"extension/{name} is out of date. Run `make generate`.")


if __name__ == "__main__":
    main()
