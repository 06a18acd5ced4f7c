"""docs/limits.md states the limits that the code has."""

import re
from pathlib import Path

from tabwarden import json_values, reply, toml_files
from tabwarden.browser import connection, link, throttle
from tabwarden.calls import arguments, tickets, writes
from tabwarden.documents import extraction
from tabwarden.flows import from_recorder
from tabwarden.page import diff
from tabwarden.routines import tables
from tabwarden.server import requests
from tabwarden.session import recorder, state
from tabwarden.supervision import agents
from tabwarden.tools import documents, plan
from tabwarden.tools.act import upload
from tabwarden.tools.act.arguments import MAX_STEPS
from tabwarden.tools.debug.arguments import MAX_SCRIPT
from tabwarden.verify import manifest_file

ROOT = Path(__file__).parents[2]
MESSAGES = "worker/interception/messages.js"


def in_extension(file, name):
    source = (ROOT / "extension" / file).read_text(encoding="utf-8")
    return int(re.search(rf"const {name} = ([\d_]+)", source)[1])


def test_the_table_is_true():
    rows = re.findall(r"(?m)^\| (.+?) \| (\d.*?) \| .+ \|$", (ROOT / "docs/limits.md").read_text("utf-8"))
    assert dict(rows) == {
        "A request's body, by HTTP or MCP": f"{requests.MAX_BODY >> 20} MB",
        "Nesting in a request": f"{requests.MAX_NESTING} levels",
        "Nesting in an argument": f"{json_values.MAX_DEPTH} levels",
        "Text in an argument": f"{arguments.MAX_ARGUMENT:,} characters",
        "A script": f"{MAX_SCRIPT:,} characters",
        "Steps in a batch": f"{MAX_STEPS}",
        "A plan": f"{plan.MAX_ROWS:,} rows, {plan.MAX_COLUMNS} columns, "
        f"{plan.MAX_SITES} sites, {plan.MAX_MINUTES:,} minutes",
        "The rows of a run": f"{tables.MAX_ROWS:,} rows, {tables.MAX_BYTES // 10**6} MB",
        "An upload": f"{upload.MAX_BYTES >> 20} MB, {upload.MAX_FILES} files",
        "Open calls of an agent": f"{tickets.MAX_OPEN_OF_AN_AGENT}",
        "Open calls in all": f"{tickets.MAX_OPEN}",
        "Calls of an agent": f"{agents.CALLS_OF_AN_AGENT}",
        "Calls of all agents": f"{agents.CALLS_IN_ALL}",
        "A document to read": f"{documents.MAX_BYTES // 10**6} MB, {extraction.MAX_PAGES:,} pages, "
        f"{extraction.MAX_LINES:,} rows in a sheet, {documents.READING_SECONDS} s",
        "Profiles in a session": f"{connection.MAX_PROFILES}",
        "Agents in a session": f"{agents.MAX_AGENTS:,}",
        "A reply's text": f"{reply.MAX_TEXT:,} characters",
        "One wait": f"{reply.MAX_WAIT:g} s",
        "Changes in one group of a diff": f"{diff.MAX_CHANGES:,}",
        "Elements in a document": f"{in_extension('page/inventory.js', 'MAX_ELEMENTS'):,}",
        "Nesting in a document": f"{in_extension('page/inventory.js', 'MAX_DEPTH'):,} levels",
        "A page that does not answer": f"{in_extension('worker/tabs/attached.js', 'ANSWER_MS') // 1000} s",
        "Held writes": f"{writes.MAX_HELD}",
        "Messages of a socket on one card": f"{in_extension(MESSAGES, 'MAX_BATCH')}, "
        f"or {in_extension(MESSAGES, 'MAX_BATCH_MB')} MB",
        "Kinds of blocked write reported for a tab": f"{writes.MAX_REPORTED}",
        "A tab's log": f"{state.MAX_LOG:,} entries, "
        f"{in_extension('worker/tabs/traffic.js', 'MAX_TEXT'):,} characters each",
        f"Log entries that a tab sends in {in_extension('worker/tabs/traffic.js', 'FLUSH_MS')} ms": str(
            in_extension("worker/tabs/traffic.js", "MAX_BATCH")
        ),
        "Log entries recorded": f"{throttle.LOG_ENTRIES}",
        "Changes of tabs' titles and addresses recorded": f"{throttle.TAB_CHANGES}",
        "A WebSocket message": f"{link.MAX_MESSAGE >> 20} MB",
        "Events that a console may lag behind": f"{recorder.MAX_BACKLOG:,}",
        "A config, policy, theme or routine file": f"{toml_files.MAX_BYTES >> 10} KB, "
        f"{json_values.MAX_DEPTH} levels",
        "A manifest": f"{manifest_file.MAX_BYTES >> 20} MB, {json_values.MAX_DEPTH} levels",
        "A Recorder file": f"{from_recorder.MAX_BYTES // 10**6} MB, {from_recorder.MAX_STEPS:,} steps, "
        f"{requests.MAX_NESTING} levels",
    }
    assert in_extension("worker/link/socket.js", "MAX_MESSAGE") == link.MAX_MESSAGE >> 20
