"""A flow as a Playwright for Python test, which needs only pytest and playwright."""

import re

from tabwarden.exports.playwright.body import body_of
from tabwarden.exports.playwright.scaffold import FIXTURE, HEADER, HELPERS, SECRETS
from tabwarden.exports.playwright.source import identifier, literal, with_secrets
from tabwarden.policy.sites import origin_of
from tabwarden.replay.flow import AnswerDialog, Flow, ToolCall
from tabwarden.replay.variables import secrets_of
from tabwarden.secrets.store import variable_for

_IMPORTS = {
    "import fnmatch": r"fnmatch\.",
    "import os": "",
    "import re": r"\bre\.compile",
    "import shutil": "",
    "from contextlib import contextmanager": "@contextmanager",
    "from functools import cache": "@cache",
}


def _base_url(flow: Flow) -> str:
    """The first site that it visits."""
    visits = (step for step in flow.steps if isinstance(step.do, ToolCall) and step.do.tool == "browse")
    addresses = (
        str(url)
        for step in visits
        for url in (
            getattr(step.do, "arguments", {}).get("url"),
            step.expect.navigation and step.expect.navigation.url,
        )
    )
    return next(filter(None, map(origin_of, addresses)), "")


def _context_options(flow: Flow) -> str:
    answers = (step.do for step in flow.steps if isinstance(step.do, AnswerDialog))
    login = next((answer.text for answer in answers if answer.type == "login" and answer.text), None)
    return f", http_credentials=login({with_secrets(login)})" if login else ""


def export(flow: Flow) -> str:
    base = _base_url(flow)
    body = "\n".join(f"    {line}".rstrip() for line in body_of(flow, base)).rstrip()
    if all(line.lstrip().startswith("#") for line in body.splitlines()):
        body = f'{body}\n    pytest.skip("The recording has no step that changes anything.")'.lstrip("\n")
    test = f"def test_{identifier(flow.title)}(page: Page):\n{body}\n"
    secrets = list(dict.fromkeys(variable_for(name) for step in flow.steps for name in secrets_of(step)))
    fixture = FIXTURE.format(
        secrets=SECRETS.format(names=literal(secrets)) if secrets else "",
        flags=', args=["--enable-features=WebMCP"]' if "call_page_tool(" in body else "",
        options=_context_options(flow),
    )
    helpers = [source for name, source in HELPERS.items() if re.search(rf"[\s(=]{name}\(", test + fixture)]
    code = "\n\n".join([test, fixture, *helpers])
    imports = "\n".join(line for line, use in _IMPORTS.items() if re.search(use, code))
    return HEADER.format(imports=imports, base=literal(base)) + code
