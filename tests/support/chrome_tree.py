"""Chrome's own accessibility tree, from a separate browser, set beside what `find` reports."""

from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import sync_playwright

from tests.support import needs

CONTROL_ROLES = {
    *("button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio"),
    *("option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem"),
}
# HTML-AAM gives these no ARIA role, so Chrome shows internal ones and Tabwarden the nearest.
_NEAREST_ROLES = {"DisclosureTriangle": "button"} | dict.fromkeys(
    ("Date", "DateTime", "InputTime", "ColorWell"), "textbox"
)
_NUMBER_ELEMENTS = """() => {
  let place = 0;
  const visit = (element) => {
    element.setAttribute("data-place", place++);
    const own = [...element.children];
    const children = element.shadowRoot
      ? [...element.shadowRoot.children, ...own.filter((child) => !child.assignedSlot)]
      : [...(element.assignedElements?.() ?? []), ...own];
    children.forEach(visit);
  };
  visit(document.documentElement);
  return place;
}"""


@dataclass
class Pair:
    tag: str
    visible: bool
    ours: tuple[str, str]
    chromes: tuple[str, str]

    @property
    def is_control(self):
        return self.visible and not CONTROL_ROLES.isdisjoint([self.ours[0], self.chromes[0]])


@contextmanager
def separate_browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs.browser())
        yield browser
        browser.close()


def _places(node):
    attributes = node.get("attributes", [])
    if "data-place" in attributes:
        yield node["backendNodeId"], int(attributes[attributes.index("data-place") + 1])
    for child in node.get("shadowRoots", []) + node.get("children", []):
        yield from _places(child)


def all_hits(agent):
    reply = agent.find(limit=400)
    hits = list(reply.hits)
    while reply.cursor:
        reply = agent.find(limit=400, cursor=reply.cursor)
        hits += reply.hits
    return {hit.index: hit for hit in hits}


def pairs_for(agent, page):
    """One for each element that Chrome exposes. Both browsers must show the same page."""
    hits = all_hits(agent)
    assert page.evaluate(_NUMBER_ELEMENTS) == len(hits)
    session = page.context.new_cdp_session(page)
    places = dict(_places(session.send("DOM.getDocument", {"depth": -1, "pierce": True})["root"]))
    pairs = []
    for node in session.send("Accessibility.getFullAXTree")["nodes"]:
        if not node["ignored"] and (hit := hits.get(places.get(node.get("backendDOMNodeId")))):
            role, name = node["role"]["value"], node.get("name", {}).get("value", "")
            chromes = _NEAREST_ROLES.get(role, role), " ".join(name.split())
            pairs.append(Pair(hit.tag, hit.visible, (hit.role, " ".join(hit.name.split())), chromes))
    return pairs


def assert_agreement(pairs, *, at_least):
    controls = [pair for pair in pairs if pair.is_control]
    differing = [pair for pair in controls if pair.ours != pair.chromes]
    print(f"{len(controls) - len(differing)} of {len(controls)} controls agree", *differing, sep="\n")  # noqa: T201
    assert len(controls) >= at_least
    assert len(differing) <= 0.02 * len(controls)
