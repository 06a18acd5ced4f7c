"""A line with another element for its target, and how that reads on a card."""

from tabwarden.flows.signs import lookalikes_of
from tabwarden.flows.targets import describe
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.policy.cards import Fact
from tabwarden.routines.model import PRESSES, Line, Whereabouts
from tabwarden.routines.steps import keys_of
from tabwarden.routines.templates import Row, names_in


def repaired(line: Line, page: Inventory, element: Element, row: Row) -> Line:
    """`row` has the values that the page shows, which must not become a part of the routine."""
    target = describe(page, element, row.values())
    target.lookalikes = lookalikes_of(page, element)
    name, where = keys_of(target, line.verb, row)
    kept = {key: value for key, value in line.written.items() if key not in (*Whereabouts.model_fields, "in")}
    return Line.model_validate(kept | {line.verb if line.verb in PRESSES else "in": name} | where)


def target_values(line: Line) -> set[str]:
    """The parameters by which its target is found."""
    where = line.model_dump(include=set(Whereabouts.model_fields))
    return set(names_in(f"{line.name} {list(where.values())}"))


def difference(old: str, new: str) -> list[Fact]:
    """Between two texts of a routine, line by line."""
    was, now = old.splitlines(), new.splitlines()
    lines = [f"- {line.strip()}" for line in was if line not in now] + [
        f"+ {line.strip()}" for line in now if line not in was
    ]
    return [Fact(label="the change", text="\n".join(lines) or "the order of its lines", language="diff")]
