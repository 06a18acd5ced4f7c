"""Chrome DevTools Recorder JSON, in and out."""

from tabwarden.replay.chrome_recorder.exporting import export
from tabwarden.replay.chrome_recorder.parsing import MAX_BYTES, parse

__all__ = ["MAX_BYTES", "export", "parse"]
