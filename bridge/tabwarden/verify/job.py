"""What is to be verified: all that can be settled, or be wrong, before a browser starts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.text import quote
from tabwarden.verify.evidence import Evidence, source_digests
from tabwarden.verify.manifest import Manifest


@dataclass
class Job:
    manifest: Manifest
    root: Path
    """What the manifest's `sources` are relative to."""
    evidence: Evidence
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
