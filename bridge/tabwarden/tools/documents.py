"""Gets the text of a PDF in a tab, or of a file that the agent has downloaded."""

import asyncio
import base64
import json
import stat
import subprocess
import sys
from pathlib import Path

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.tool import ToolContext, VisitNeeded
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.policy.cards import READ_VERB, Fact, Intent
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.commands import FindDownload, LoadedBy, Redact
from tabwarden.protocol.input import Download
from tabwarden.protocol.page import FetchPdf
from tabwarden.secrets.store import environment_without_secrets
from tabwarden.supervision.downloads import SavedFile
from tabwarden.text import inert, quote
from tabwarden.tools.links import destination_of

MAX_BYTES = 25_000_000
READING_SECONDS = 30
_CLOCK_SLACK = 2
_OVERSIZED = (
    f"The file is oversized: the limit is {MAX_BYTES // 1_000_000} MB. Ask the person for what it says."
)


async def _extract(content: bytes, mirror: Mirror | None) -> str:
    """In a process of its own, so that no file can hold the bridge up."""
    command = [sys.executable, "-P", "-m", "tabwarden.documents.extraction"]
    try:
        ended = await asyncio.to_thread(
            subprocess.run,
            command,
            input=content,
            capture_output=True,
            check=True,
            timeout=READING_SECONDS,
            env=environment_without_secrets(),
        )
    except subprocess.TimeoutExpired:
        raise Refused(
            "too_large", f"The file is oversized: reading it took over {READING_SECONDS} s."
        ) from None
    except subprocess.CalledProcessError:
        raise Refused("unavailable", "The file is damaged, and cannot be read. Get it again.") from None
    answer = json.loads(ended.stdout)
    if "problem" in answer:
        raise Refused(answer["reason"], inert(answer["problem"]))
    text: str = answer["text"].encode(errors="replace").decode()
    return (await mirror.send(Redact(texts=[text])))[0] if mirror and mirror.page.top else text


async def pdf_text(call: ToolContext, view: View) -> str:
    frame, mirror = view.frame, view.mirror
    if call.agent.document[0] != frame.document:
        # To ask the server again must not repeat a form, or a GET that is a change.
        load = await mirror.send(LoadedBy()) if frame.host is None else None
        is_plain = (not load or load.method == "GET") and not (await destination_of(call, frame.url)).reason
        fetched = await mirror.ask(frame, FetchPdf(may_ask_server=is_plain, limit=MAX_BYTES))
        if fetched.fate == "oversized":
            raise Refused("too_large", _OVERSIZED)
        content = base64.b64decode(fetched.data)
        if b"%PDF-" not in content[:1024]:
            problem = "The site gives this PDF only once, or only for a form, and Chrome has kept no copy."
            raise Refused("unavailable", f"{problem} Use a link that downloads it, or ask the person.")
        call.agent.document = frame.document, await _extract(content[content.index(b"%PDF-") :], mirror)
    return call.agent.document[1]


def source_of(call: ToolContext, saved: SavedFile) -> str:
    """Its address, once the agent may read that site. A link can download from any, cookies and all."""
    address = (saved.download.source or saved.download.url).removeprefix("blob:")
    address = address if origin_of(address) else saved.page
    call.work_in(call.browser.connection.link_of(saved.tab_id))
    site, permissions = call.site_of(address), call.permissions
    if permissions.may_read(address):
        return address
    facts = [Fact(label="new site", text=f"it downloaded {quote(saved.download.name)} from there")]
    intent = Intent(verb=READ_VERB, subject=site, call_class="visit", url=address, facts=facts)
    raise VisitNeeded(intent, lambda: permissions.allow_site(site))


def _content_of(download: Download) -> bytes:
    """Only while the file is as Chrome left it."""
    path = Path(download.path or "")
    try:
        found = path.lstat()
        is_later = found.st_mtime > (download.ended_at or 0) + _CLOCK_SLACK
        if not stat.S_ISREG(found.st_mode) or found.st_size != download.bytes or is_later:
            raise Refused("changed", "The file has been changed or replaced since. Download it again.")
        if found.st_size > MAX_BYTES:
            raise Refused("too_large", _OVERSIZED)
        return path.read_bytes()
    except OSError as error:
        raise Refused(
            "not_found", f"The file cannot be opened ({error.strerror}). Download it again."
        ) from None


async def download_text(call: ToolContext, saved: SavedFile, *, goes_on: bool) -> str:
    download = saved.download
    if goes_on and call.agent.document[0] == download.id:
        return call.agent.document[1]
    if download.number is not None and not download.ended_at:
        found = await call.link.send(FindDownload(number=download.number))
        download = saved.download = (found or download).model_copy(update={"id": download.id})
    if download.state != "completed":
        is_coming = download.state == "inProgress"
        problem = "is still coming. Wait, and read it again" if is_coming else "failed. Download it again"
        raise Refused("busy" if is_coming else "unavailable", f"The download {problem}.")
    mirror = call.browser.mirrors.get(saved.tab_id) if saved.tab_id in call.tabs.own else None
    text = await _extract(await asyncio.to_thread(_content_of, download), mirror)
    call.agent.document = download.id or "", text
    return text
