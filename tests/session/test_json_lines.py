"""Scripts read the JSON Lines export, so within a format it may gain fields and must lose none."""

import json
from pathlib import Path

from tabwarden.exports.formats import FORMATS


def only_as_in(kept, value):
    """`value` without the keys that `kept` does not have."""
    if isinstance(kept, dict):
        return {key: only_as_in(kept[key], value[key]) for key in kept.keys() & value.keys()}
    if isinstance(kept, list):
        return [only_as_in(*pair) for pair in zip(kept, value, strict=True)]
    return value


def test_an_export_still_says_all_that_format_1_said(recording):
    text = (Path(__file__).with_name("files") / "session-1.jsonl").read_text(encoding="utf-8")
    kept = list(map(json.loads, text.splitlines()))
    written = list(map(json.loads, FORMATS["jsonl"].export(recording, None).splitlines()))
    assert kept[0]["format"] == 1
    assert only_as_in(kept, written) == kept
