"""Finds how a write's data stood before it, among what its page has fetched or sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from tabwarden.page.entries import ID_NAME
from tabwarden.policy.bodies import Path
from tabwarden.policy.changes.documents import Document, Node, branches, node_at, own_id, text_of

_COMPARED = 50
"""Records of a list that are looked at to tell whether it is the same list."""


@dataclass(frozen=True)
class Baseline:
    path: Path
    """The part of the write that it is for."""
    tree: Node
    source: Document
    record_id: str = ""
    """The id by which it was found, if it is one record."""
    is_whole: bool = True
    """Whether a record that the write lacks has been removed, and not merely left alone."""


def find_baseline(sent: Document, known: Sequence[Document], *, is_edit_form: bool) -> Baseline | None:
    """`known` has the newest first. `is_edit_form`: the page's fields came filled with a record."""
    for position, earlier in enumerate(known):
        if _has_removed(earlier, sent):
            break
        found = _same_address(sent, earlier, is_edit_form) or _same_lists(sent, earlier)
        if found := found or _same_record(sent, earlier, known):
            return _around(found, sent, known[position:], is_edit_form) or found
    return None


def _has_removed(earlier: Document, sent: Document) -> bool:
    """A record that is made again under the same name does not start as the last one ended."""
    is_all = earlier.method == "DELETE" and "?" not in earlier.address and not earlier.tree
    return is_all and sent.method == "PUT" and earlier.segments[-2:] == sent.segments[-2:]


def _around(part: Baseline, sent: Document, known: Sequence[Document], is_edit_form: bool) -> Baseline | None:
    """An older account of more of the write, brought up to date with the parts that were seen since."""
    for position, earlier in enumerate(known if part.path else ()):
        if _has_removed(earlier, sent):
            break
        if (whole := _same_address(sent, earlier, is_edit_form)) and _holds(whole, part):
            tree, depth = whole.tree, len(whole.path)
            newer = (_same_lists(sent, document) for document in reversed(known[1:position]))
            for each in (*newer, part):
                if each and each.is_whole and _holds(whole, each):
                    tree = _updated(tree, each.path[depth:], each.tree, node_at(sent.tree, each.path))
            return replace(whole, tree=tree)
    return None


def _holds(whole: Baseline, part: Baseline) -> bool:
    return whole.path != part.path and part.path[: len(whole.path)] == whole.path


def _updated(tree: Node, path: Path, part: Node, sent: Node) -> Node:
    """A part that is fetched by itself may have more keys, or fewer, than it has in the whole."""
    if path:
        is_there = type(tree) is dict and path[0] in tree
        return tree | {path[0]: _updated(tree[path[0]], path[1:], part, sent)} if is_there else tree
    if type(tree) is type(part) is type(sent) is dict:
        return tree | {key: value for key, value in part.items() if key in tree or key in sent}
    return part


def _share_keys(sent: Node, earlier: Node) -> bool:
    return type(sent) is type(earlier) is dict and 2 * len(sent.keys() & earlier.keys()) >= max(len(sent), 1)


def _ids_in(tree: Node) -> dict[Path, str]:
    members = ((path, node) for path, node in branches(tree, 2) if type(node) is dict)
    return {
        (*path, key): text_of(value)
        for path, node in members
        for key, value in node.items()
        if type(value) in (str, bytes) and value and ID_NAME.search(key)
    }


def _same_address(sent: Document, earlier: Document, is_edit_form: bool) -> Baseline | None:
    """A second POST to one address is more often another record than the same one again."""
    if (sent.address, sent.operation) != (earlier.address, earlier.operation):
        return None
    if earlier.is_response and earlier.method != "GET":
        return None
    if not earlier.is_response:
        names_one = sent.method in ("PUT", "PATCH") or is_edit_form
        if not (earlier.is_whole or (names_one and _ids_in(sent.tree) == _ids_in(earlier.tree))):
            return None
    for path, node in branches(sent.tree, 1):
        for _, before in branches(earlier.tree, 1):
            is_same_list = type(node) is type(before) is list and not path
            is_another = type(node) is type(before) is dict and own_id(node) not in ("", own_id(before))
            if is_same_list or (_share_keys(node, before) and not is_another):
                return Baseline(path, before, earlier, sent.address_id)
    return None


def _same_lists(sent: Document, earlier: Document) -> Baseline | None:
    for path, records in sent.collections:
        for earlier_path, before in earlier.collections:
            shared = [key for key in records if key in before]
            if not _are_alike(
                records, before, shared[:_COMPARED], is_named_alike=path[-1:] == earlier_path[-1:]
            ):
                continue
            while path and path[-1:] == earlier_path[-1:]:
                path, earlier_path = path[:-1], earlier_path[:-1]
            is_whole = sent.method == "PUT" or earlier.is_whole or 2 * len(shared) >= len(before)
            return Baseline(path, node_at(earlier.tree, earlier_path), earlier, is_whole=is_whole)
    # A list that is empty before or after has no ids to go by.
    for path, node in branches(sent.tree, 1) if earlier.is_response else ():
        for _, before in branches(earlier.tree, 1):
            if type(node) is type(before) is dict and node.keys() == before.keys():
                lists = [
                    (node[key], before[key]) for key in node if type(node[key]) is type(before[key]) is list
                ]
                if not own_id(node) and any(bool(now) != bool(was) for now, was in lists):
                    return Baseline(path, before, earlier)
    return None


def _are_alike(
    records: dict[str, Node], before: dict[str, Node], shared: list[str], *, is_named_alike: bool
) -> bool:
    """Users and products may both be numbered from 1."""
    if not shared or not all(_share_keys(records[key], before[key]) for key in shared):
        return False
    same = sum(value == before[key].get(name) for key in shared for name, value in records[key].items())
    return same > len(shared) or (is_named_alike and len(shared) == len(before))


def _record_with(values: dict[str, Node], record_id: str, earlier: Document) -> Node:
    listed = (records[record_id] for _, records in earlier.collections if record_id in records)
    alone = (
        node for _, node in branches(earlier.tree, 2) if type(node) is dict and own_id(node) == record_id
    )
    return next(
        (record for record in chain(listed, alone) if not values or _share_keys(values, record)), None
    )


def _same_record(sent: Document, earlier: Document, known: Sequence[Document]) -> Baseline | None:
    """By its id, in a list or by itself. With other records of that id about, the addresses must agree."""
    ids = _ids_in(sent.tree)
    for path, node in branches(sent.tree, 3):
        outer = [text for place, text in ids.items() if place[:-1] == path[: len(place) - 1]]
        record_id = type(node) is dict and (own_id(node) or sent.address_id or "".join(outer[:1]))
        if not record_id:
            continue
        values = {key: value for key, value in node.items() if not ID_NAME.search(key)}
        before = _record_with(values, record_id, earlier)
        rivals = (
            _record_with(values, record_id, other) for other in known if other.segments != earlier.segments
        )
        if before and (_are_related(sent, earlier, record_id) or (values and not any(rivals))):
            return Baseline(path, before, earlier, record_id)
    return None


def _are_related(sent: Document, earlier: Document, record_id: str) -> bool:
    """Whether both addresses name the same collection, as /products/7 and /products?page=2 do."""

    def collection(document: Document) -> str:
        parts = document.segments
        before_id = parts[: parts.index(record_id)] if record_id in parts else parts
        return "".join(before_id[-1:]).removesuffix(".json").removesuffix("s")

    return collection(sent) == collection(earlier)
