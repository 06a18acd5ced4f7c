"""How long it takes to reduce a whole state of JSON to the one field that changed."""

import argparse
import json
import time

from bench.stdio import BenchError
from tabwarden.page.surroundings import Surroundings
from tabwarden.policy.changes.documents import Document, parse
from tabwarden.policy.changes.reduction import reduce
from tabwarden.policy.changes.wording import changes_of

URL = "https://shop.test/catalog.json"


def _catalog(megabytes: float, price: int) -> str:
    def item(number: int) -> dict[str, object]:
        details = {"wood": "oak", "tags": ["table", "spring"], "note": "Made to order, in four weeks."}
        return {"id": number, "name": f"Table {number}", "price": 240, "visible": True, "details": details}

    items = [item(number) for number in range(int(megabytes * 1e6 / len(json.dumps(item(10_000)))))]
    items[len(items) // 2]["price"] = price
    return json.dumps({"items": items})


def _seconds(before: str, after: str) -> float:
    started = time.perf_counter()
    known = [Document("GET", URL, parse(before), is_response=True)]
    changes = changes_of(reduce(Document("PUT", URL, parse(after)), Surroundings(), known, time.time()))
    if [(change.before, change.after) for change in changes] != [("240", "199")]:
        raise BenchError("The state was not reduced to its one change.")
    return time.perf_counter() - started


def run(options: argparse.Namespace) -> None:
    print("\n| Body | Parsing both states and reducing, best run |\n|---|---|")
    for megabytes in (0.5, 5, 50):
        before, after = _catalog(megabytes, 240), _catalog(megabytes, 199)
        best = min(_seconds(before, after) for _ in range(options.repeats))
        print(f"| {megabytes:g} MB | {best * 1000:,.0f} ms |")
