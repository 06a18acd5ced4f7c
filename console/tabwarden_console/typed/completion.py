"""What Tab offers for the last word of a command."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tabwarden.page.inventory import Inventory
from tabwarden.text import fold, shorten
from tabwarden_console.typed.grammar import FREE_TEXT, Verb, choices_of, properties_of

MAX_OFFERS = 40


class Offer(NamedTuple):
    text: str
    """What replaces the last word."""
    about: str = ""


def complete(
    line: str, verbs: dict[str, Verb], own: Mapping[str, Sequence[str]], page: Inventory | None
) -> list[Offer]:
    """`own` holds the console's own commands, each with the words that may follow it."""
    *before, word = line.lstrip().split(" ")
    if not before:
        return [Offer(name) for name in [*verbs, *own] if name.startswith(word.lower())]
    if before[0] in own:
        return [Offer(choice) for choice in own[before[0]] if choice.startswith(word)]
    verb = verbs.get(before[0].lower())
    return list(islice(_arguments(verb, before[1:], word, page), MAX_OFFERS)) if verb else []


def _arguments(verb: Verb, before: list[str], word: str, page: Inventory | None) -> Iterator[Offer]:
    properties = properties_of(verb.tool)
    name, equals, value = word.partition("=")
    if equals and name in properties:
        yield from (Offer(f"{name}={o.text}", o.about) for o in _values(verb, name, value, page))
        return
    taken = sum(1 for earlier in before if earlier and earlier.partition("=")[0] not in properties)
    places = verb.positions[taken:]
    if verb.name == "scroll" and not taken:
        yield from _values(verb, "direction", word, page)
    if places:
        yield from _values(verb, places[0], word, page)
    types_text = len(verb.positions) > 1 and verb.positions[-1] in FREE_TEXT and len(places) <= 1
    if (word or not places) and not types_text:
        unused = (name for name in properties if name not in verb.fixed and name not in verb.positions)
        yield from (Offer(f"{name}=") for name in unused if name.startswith(word))


def _values(verb: Verb, name: str, typed: str, page: Inventory | None) -> Iterator[Offer]:
    if not name.lower().endswith("ref"):
        choices = choices_of(properties_of(verb.tool).get(name, {}))
        yield from (Offer(choice) for choice in choices if choice.startswith(typed))
        return
    # A ref is found by its name too: nobody remembers numbers.
    wanted = fold(typed)
    for element in page.elements.values() if page else ():
        usable = element.interactive and element.visible
        if usable and (element.ref.startswith(wanted) or wanted in fold(element.name)):
            yield Offer(element.ref, shorten(element.name or element.kind, 24))
