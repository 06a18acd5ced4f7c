"""Our own `customStep`, which says in full what the standard steps just before it stand for."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from tabwarden.model import Model
from tabwarden.replay.chrome_recorder.schema import BaseStep
from tabwarden.replay.flow import FlowStep

NAME = "tabwarden"
VERSION = 1


class Note(Model):
    version: int
    replaces: int = Field(0, ge=0)
    """How many of the steps before it."""
    digest: str = ""
    """Of those steps as they were written, so that an edit to one is noticed and not overruled."""
    step: FlowStep | None = None
    """None if those steps only help other players along."""


def digest_of(steps: Sequence[BaseStep]) -> str:
    """Unmoved by what Chrome does to a file that it saves: key order, defaults and spelling of numbers."""
    canonical = json.dumps([step.model_dump(exclude_defaults=True) for step in steps], sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:12] if steps else ""


def compact(step: FlowStep) -> dict[str, Any]:
    """As JSON with no defaults in it."""
    written = step.model_dump(mode="json", exclude_defaults=True)
    return written | {"do": {"kind": step.do.kind, **written["do"]}}
