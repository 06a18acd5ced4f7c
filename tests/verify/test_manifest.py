import json
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwarden.errors import TabwardenError
from tabwarden.text import inert
from tabwarden.toml_files import toml_pair
from tabwarden.verify.manifest_file import MAX_BYTES, parse_manifest, read_manifest

FILES = Path(__file__).parent / "files"
TEXT = (FILES / "manifest-1.toml").read_text(encoding="utf-8")
THEIRS = (FILES / "webmcpify-4.json").read_text(encoding="utf-8")


def parse(text, name="webmcp.toml"):
    return parse_manifest(text, Path(name)).manifest


def complaint(text, name="webmcp.toml"):
    with pytest.raises(TabwardenError) as error:
        parse(text, name)
    return str(error.value)


def test_a_format_1_file_is_read():
    manifest = read_manifest(FILES / "manifest-1.toml").manifest
    add, undo = manifest.tool
    assert manifest.origins == ("http://localhost:3000", "https://api.example.org")
    assert (add.valid, add.invalid) == ({"title": "Café crème"}, {"title": None})
    assert [probe.place for probe in add.probes] == ['"#todos li"', '"todos" at "/state"', '"#notes"']
    assert manifest.chains == [[add, undo]]
    assert add.approved and not undo.approved


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("http://localhost:3000", "HTTP://LocalHost:3000/todos?x=1"),
        TEXT.replace("http://localhost:3000", "localhost:3000").replace("https://api.", "API."),
        TEXT.replace('"parity"', '"Parity"').replace('"/todos"', '"todos"'),
        json.dumps(tomllib.loads(TEXT)),
    ],
    ids=["bom-crlf", "address", "host", "spelling", "json"],
)
def test_it_means_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "webmcp.toml").write_bytes(saved.encode())
    assert read_manifest(tmp_path / "webmcp.toml").manifest == parse(TEXT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "line 1: version: 2 is unknown. Upgrade"),
        ('"parity"', '"partiy"', 'line 4: coverage: it cannot be "partiy". Did you mean "parity"?'),
        ("approved =", "aproved =", "line 23: tool[0].aproved: there is no such key here. Did you mean"),
        ("mutating = true\nschema", "schema", "line 20: tool[0]: `mutating` is missing."),
        (", adds = 1", "", "line 29: tool[0].expect[0]: say what to expect"),
        (
            'url = "/state"',
            'url = "//evil.example/"',
            'line 29: tool[0].expect: "//evil.example/" is outside',
        ),
        (
            'after = "add_todo"',
            'after = "undo"',
            'line 35: tool[1].after: "undo" must be the tool just above',
        ),
        ('name = "undo"', 'name = "add_todo"', 'line 32: tool[1]: "add_todo" is listed twice'),
        ('after = "add_todo"', "timeout = 3", "line 35: tool[1].timeout: this key belongs at the top"),
        ("https://api.", "https://*.", "line 3: other_origins[0]: write one site's address"),
        ('"Café crème"', "2030-01-31", "line 26: tool[0].valid.title: JSON has no dates"),
        ('"added"', "“added”", "not valid TOML: Invalid value (at line 28"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, message):
    assert message in complaint(TEXT.replace(old, new))


@pytest.mark.parametrize("depth", [50, 100_000])
def test_deep_nesting_is_refused(depth):
    nested = "[" * depth + "]" * depth
    assert "levels deep" in complaint(TEXT.replace('"Café crème"', nested))
    assert "levels deep" in complaint(TEXT.replace("null", nested))
    assert "levels deep" in complaint(THEIRS.replace('"Buy milk"', nested), "manifest.json")


def test_a_file_that_is_too_large_or_not_utf8_is_refused(tmp_path):
    for content, message in [(b"#" * (MAX_BYTES + 1), "limit of 2 MB"), (TEXT.encode("utf-16"), "not UTF-8")]:
        (tmp_path / "webmcp.toml").write_bytes(content)
        with pytest.raises(TabwardenError, match=message):
            read_manifest(tmp_path / "webmcp.toml")


def test_a_webmcpify_manifest_is_translated(tmp_path):
    for folder in (".webmcpify", "src"):
        (tmp_path / folder).mkdir()
    (tmp_path / "src/todos.js").touch()
    file = read_manifest(Path(shutil.copy(FILES / "webmcpify-4.json", tmp_path / ".webmcpify/manifest.json")))
    manifest = file.manifest
    assert manifest.origins == ("http://localhost:3000", "http://localhost:4000")
    assert (manifest.coverage, manifest.paths) == ("parity", ["/lists/home"])
    assert [(tool.name, tool.mutating, tool.approved) for tool in manifest.tool] == [
        ("count_todos", False, True),
        ("add_todo", True, True),
        ("wipe", True, False),
    ]
    assert (manifest.tool[1].valid, manifest.tool[1].invalid) == ({"title": "Buy milk"}, {})
    assert (file.root, manifest.tool[0].sources) == (tmp_path, ("src/todos.js",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"webmcpify": 4', '"webmcpify": 3', "webmcpify v3 manifest, and only v4 is read"),
        ("verificationOrigin", "baseUrl", "app.verificationOrigin: Field required"),
        ("http://localhost:3000", "file:///x", "app.verificationOrigin: write one site's address"),
        ('"/lists/home"', '"https://evil.example/"', 'tools[0].route: "https://evil.example/" is outside'),
    ],
)
def test_a_webmcpify_mistake_is_named_in_its_own_terms(old, new, message):
    theirs = THEIRS.replace(old, new)
    assert message in complaint(theirs.replace('"routeCoverage"', '"ignored"'), "manifest.json")


VALUES = st.recursive(
    st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.text(max_size=8)
    | st.sampled_from(["//[", "\x7f\u202e"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)


@given(st.text(max_size=8), VALUES)
def test_any_value_is_written_as_inert_toml_that_reads_back(key, value):
    line = toml_pair(key, value)
    assert tomllib.loads(line) == {key: value}
    assert inert(line) == line


@given(st.data(), VALUES | st.none(), st.booleans())
def test_any_value_anywhere_gives_a_manifest_or_a_message(data, value, is_theirs):
    holder = document = json.loads(THEIRS) if is_theirs else tomllib.loads(TEXT)
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 4))):
            break
        holder = holder[key]
    holder[key] = value
    with suppress(TabwardenError):
        manifest = parse(json.dumps(document))
        assert all(manifest.address(path).startswith(manifest.origins) for path in manifest.paths)
