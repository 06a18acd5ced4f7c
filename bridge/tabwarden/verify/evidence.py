"""What is to be verified, and what earlier runs proved, with fingerprints of all that each proof rests on."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from tabwarden.errors import TabwardenError
from tabwarden.model import Model
from tabwarden.text import inert, quote
from tabwarden.verify.coverage import SeenControl
from tabwarden.verify.manifest import Manifest

Example = Literal["valid", "invalid"]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def source_digests(root: Path, patterns: Iterable[str]) -> dict[str, str]:
    """By path, for each file, folder or glob. Line endings do not count: checkouts differ in them."""
    digests = {}
    for pattern in patterns:
        spelt = pattern.replace("\\", "/")
        is_glob = "*" in spelt and not Path(spelt).is_absolute()
        try:
            found = list(root.glob(spelt)) if is_glob else [root / spelt]
        except ValueError:
            found = []
        files = [file for one in found for file in (one, *one.rglob("*")) if file.is_file()]
        if not files:
            raise TabwardenError(f"The source {quote(pattern)} matches no file in {root}. Correct it.")
        for file in files:
            content = file.read_bytes().replace(b"\r\n", b"\n")
            digests[Path(os.path.relpath(file, root)).as_posix()] = hashlib.sha256(content).hexdigest()[:32]
    return dict(sorted(digests.items()))


class Fingerprints(Model):
    contract: str
    """The tool as the page declared it."""
    entry: str
    """Its entry in the manifest, with the origins and whatever runs before it."""
    sources: dict[str, str]
    browser: str
    mechanism: str
    tabwarden: str

    def changes_to(self, now: "Fingerprints") -> list[str]:
        names = {
            "contract": "its contract",
            "entry": "its entry in the manifest",
            "browser": "the browser",
            "mechanism": "the WebMCP implementation",
            "tabwarden": "Tabwarden",
        }
        files = sorted({path for path, _ in self.sources.items() ^ now.sources.items()})
        changed = [name for field, name in names.items() if getattr(self, field) != getattr(now, field)]
        return changed + [inert(path) for path in files]


class Sent(Model):
    """A mutation whose outcome is not known yet."""

    example: Example
    checks: str
    """A fingerprint of the probes that `before` was read with."""
    before: list[Any]
    problems: list[str] = Field(default_factory=list)
    """What the run had found wrong until then."""


class Record(Model):
    outcome: Literal["passed", "failed", "sent"]
    at: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    fingerprints: Fingerprints
    recording: str
    findings: list[str] = Field(default_factory=list)
    controls: list[SeenControl] = Field(default_factory=list)
    """Those that its set-up or its call brought out, which coverage counts while this record stands."""
    sent: Sent | None = None


class _File(Model):
    version: Literal[1] = 1
    tools: dict[str, Record] = Field(default_factory=dict)
    """By route and name."""


class EvidenceStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.records = _File.model_validate_json(path.read_text(encoding="utf-8-sig")).tools
        except FileNotFoundError:
            self.records = {}
        except (ValidationError, UnicodeDecodeError):
            raise TabwardenError(
                f"{path} is damaged, or from a newer Tabwarden. Upgrade, or remove it: "
                "then every tool runs again, an interrupted one too."
            ) from None

    def keep(self, key: str, record: Record | None) -> None:
        """On the disk itself by the time that it returns. None forgets the tool."""
        self.records.pop(key, None)
        if record:
            self.records[key] = record
        text = _File(tools=dict(sorted(self.records.items()))).model_dump_json(indent=1, exclude_none=True)
        draft = self.path.with_name(f"{self.path.name}.{os.getpid()}.tmp")
        try:
            with draft.open("w", encoding="utf-8") as file:
                file.write(f"{text}\n")
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise TabwardenError(
                f"{self.path} cannot be written ({error.strerror}), so nothing more is sent. "
                "Name another place with --evidence."
            ) from None


@dataclass
class Job:
    """All that can be settled, or be wrong, before a browser starts."""

    manifest: Manifest
    root: Path
    """What the manifest's `sources` are relative to."""
    evidence: EvidenceStore
    again: bool = False
    """Whether to run even what has evidence that still holds."""
    retry: Collection[str] = ()
    """The interrupted mutations that may be sent again."""
    sources: dict[str, dict[str, str]] = field(init=False)
    """By tool, then by file."""

    def __post_init__(self) -> None:
        manifest = self.manifest
        if manifest.coverage is None:
            raise TabwardenError(
                'The manifest chooses no coverage. At its top, write coverage = "curated" (chosen actions, '
                'with reasons for the rest) or coverage = "parity" (every control has a tool or a reason).'
            )
        if not manifest.paths:
            raise TabwardenError(
                "The manifest has no route and no approved tool. Approve one, or draft some with "
                "`tabwarden webmcp audit URL`."
            )
        if unknown := set(self.retry) - {tool.name for tool in manifest.tool}:
            raise TabwardenError(f"--retry {quote(min(unknown))} names no tool of the manifest.")
        shared = source_digests(self.root, manifest.sources)
        approved = (tool for tool in manifest.tool if tool.approved)
        self.sources = {tool.key: shared | source_digests(self.root, tool.sources) for tool in approved}
