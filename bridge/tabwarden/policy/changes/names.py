"""Names the record that a write changes."""

import re
from collections.abc import Sequence

from tabwarden.change_words import destructive_words
from tabwarden.page.entries import ID_NAME
from tabwarden.page.surroundings import Surroundings
from tabwarden.policy.bodies import query_of
from tabwarden.policy.changes.documents import Document, own_id
from tabwarden.policy.changes.records import QUERY, Record
from tabwarden.policy.shown_values import last_name
from tabwarden.policy.tokens import words_in
from tabwarden.text import MASK

_NAMING = (
    "name",
    "title",
    "label",
    "subject",
    "displayname",
    "fullname",
    "username",
    "filename",
    "summary",
    "text",
)
_QUOTED = re.compile(r'["“„«‘]\s?([^"“”«»‘’]+?)\s?["”“»’]')
_FILE_NAME = re.compile(r".+\.(?!(json|xml|php|aspx?|jsp|do|cgi)$)[a-z]{2,5}")
_ORDER = re.compile(r"(\w+) ([A-ZÀ-Þ\d][^?]*)(?:\?.*)?")
"""A verb, and a name. "Delete this page?" has none."""
_SHALLOW = 2


def has_letters(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))


def _is_beside_the_point(records: Sequence[Record], sent: Document) -> bool:
    """A page that sends all its state is about the record that it changes, and not about the rest."""
    root, *others = records
    has_id = root.id or (type(sent.tree) is dict and own_id(sent.tree))
    changed = [value for value in root.changed if not value.noise]
    is_layout = sent.method == "PUT" and not sent.address_id and all(v.path[_SHALLOW:] for v in changed)
    is_entered = any(value.is_entered and not (is_layout and value.is_pressed) for value in changed)
    return bool(changed and (others or is_layout)) and not (has_id or is_entered)


def _name_in_address(sent: Document, known: Sequence[Document]) -> str:
    """The end of the address, where the site keeps records under their names."""
    if sent.method not in ("PUT", "PATCH", "DELETE"):
        # Here it may as well be the name of a script, unless the site's data has it too.
        trees = [each.tree for each in (sent, *known) if type(each.tree) is dict]
        files = filter(_FILE_NAME.fullmatch, sent.segments[-2:])
        return next((name for name in files if any(name in tree.values() for tree in trees)), "")
    name = "".join(sent.segments[-1:])
    if MASK in name or not has_letters(name):
        return ""
    trees = [each.tree for each in (sent, *known) if each.segments[-1:] == (name,)]
    is_its_name = any(type(tree) is dict and name in map(tree.get, _NAMING[:2]) for tree in trees)
    return name if is_its_name or " " in name or _FILE_NAME.fullmatch(name) else ""


def _to_be_removed(text: str) -> str:
    """What a question or a heading such as "Delete Oak table?" is about."""
    order = _ORDER.fullmatch(text)
    return order[2] if order and destructive_words(order[1]) else ""


def _names_on(page: Surroundings, sent: Document, *, has_values: bool) -> list[str]:
    # The row of a press is not that of all that the page says on a connection afterwards.
    is_chatter = sent.method == "SEND" and not page.is_after_input
    headings = page.headings if page.has_subject else ()
    # Here the address says in words what goes, and a heading that says otherwise is only the page's.
    if (
        sent.method == "DELETE"
        and sent.segments
        and not (sent.address_id or has_values or query_of(sent.address))
    ):
        headings = tuple(text for text in headings if words_in(text) == words_in(sent.segments[-1]))
    # Nor does a group of options that was filled in on the way name the form's record.
    given = page.row_input
    is_option = given and given.role == "radio" and given is not page.inputs[-1]
    row = () if is_chatter or is_option or not given else filter(has_letters, given.names)
    return [*filter(None, [_to_be_removed(page.question)]), *row, *(_to_be_removed(h) or h for h in headings)]


def name_of(
    record: Record, records: Sequence[Record], sent: Document, page: Surroundings, known: Sequence[Document]
) -> str:
    """From its address or its own fields, or else the page's question, the pressed row, or a heading."""
    if not record.place and (name := _name_in_address(sent, known)):
        return name
    own = (value for value in record.values if not (value.noise or value.is_flag or QUERY in value.path[:1]))
    texts = [(value, text) for value in own if (text := value.before or value.after)]
    outermost_first = sorted(texts, key=lambda pair: len(pair[0].path))
    by_key = {
        last_name(value.path): text
        for value, text in reversed(outermost_first)
        if (has_letters(text) or len(value.path) == 1) and not (record.place and value.path[_SHALLOW:])
    }
    names = [by_key[key] for key in _NAMING if key in by_key and (record.place or not records[1:])]
    if record.place:
        names += [text for value, text in texts if has_letters(text) and not ID_NAME.search(value.key)]
        within = f" of {record.holder.name}" if record.holder and record.holder.place else ""
        return names[0] if names else f"{record.place[-2:][0]} {record.id}".strip("* ") + within
    address = "/".join(sent.segments[-2:])
    is_named = any(key in by_key for key in _NAMING) and not records[1:]
    if address and MASK not in address and not is_named and _is_beside_the_point(records, sent):
        return address
    names += _QUOTED.findall(page.question)
    if record.kind == "sent":
        names += [
            text for value, text in texts if value.is_entered and not value.shown_after and has_letters(text)
        ]
    names += [*_names_on(page, sent, has_values=bool(texts)), address]
    return next((name for name in names if MASK not in name), "")
