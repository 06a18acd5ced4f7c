"""Small scripted solvers for MiniWoB++ tasks. They use only find, read and act."""

import calendar
import re

SOLVERS = {}


def solves(task, instruction):
    """The solver is given the player, then the groups that `instruction` finds in the task's text."""

    def register(solver):
        SOLVERS[task] = lambda player: solver(player, *re.search(instruction, player.read("#query")).groups())
        return solver

    return register


class Player:
    def __init__(self, agent):
        self.agent = agent

    def read(self, ref="#area", form="text"):
        return self.agent.call("read", ref=ref, format=form).value

    def find(self, query=None, **filters):
        return [hit for hit in self.agent.find(query, limit=100, **filters).hits if hit.visible]

    def named(self, name, **filters):
        return next((hit for hit in self.find(name, **filters) if hit.name == name), None)

    def act(self, action, target, **arguments):
        """The target is a hit, or a query whose best match is taken."""
        hit = self.find(target)[0] if isinstance(target, str) else target
        reply = self.agent.act(action, hit.ref, **arguments)
        assert reply.status == "done", reply.text
        assert reply.effect != "failed", reply.text
        return reply

    def click(self, target):
        return self.act("click", target)

    def type(self, target, text):
        self.act("type", target, text=text)

    def submit(self):
        assert self.click("submit button").effect == "confirmed"

    def pick_date(self, field, date):
        month, day, year = map(int, date.split("/"))
        self.click(field)
        for _ in range(24):
            name, shown_year = self.read(".ui-datepicker-title").split()
            shown = int(shown_year), list(calendar.month_name).index(name)
            if shown == (year, month):
                return self.click(self.named(str(day), role="link"))
            self.click("Prev" if shown > (year, month) else "Next")
        raise AssertionError(f"The picker never reached {date}")

    def suggestions(self, field, text):
        self.type(field, text)
        return self.find(selector=".ui-autocomplete li")


@solves("click-button", '"(.*)"')
def _(player, name):
    player.click(player.find(name, role="button")[0])


@solves("click-checkboxes", "Select (.*) and click")
def _(player, names):
    for name in [] if names == "nothing" else names.split(", "):
        player.act("form", f"{name} checkbox", value=True)
    player.submit()


@solves("click-option", "Select (.*) and click")
def _(player, name):
    player.click(f"{name} radio")
    player.submit()


@solves("choose-list", "Select (.*) from the list")
def _(player, name):
    player.act("form", "dropdown", value=name)
    player.submit()


@solves("enter-text", '"(.*)"')
def _(player, text):
    player.type("text field", text)
    player.submit()


@solves("enter-date", r"(\d+)/(\d+)/(\d+)")
def _(player, month, day, year):
    player.act("form", "date field", value=f"{year}-{month}-{day}")
    player.submit()


@solves("choose-date", r"([\d/]{10})")
def _(player, date):
    player.pick_date("date field", date)
    player.submit()


@solves("login-user", '"(.*)" and the password "(.*)"')
def _(player, user, password):
    player.type("username field", user)
    player.type("password field", password)
    player.click("login button")


@solves("click-tab-2", '"(.*)"')
@solves("click-collapsible-2", '"(.*)"')
def _(player, name):
    tabs = player.find(role="tab")
    while not (link := player.named(name, interactive=True)):
        player.click(tabs.pop())
    player.click(link)


@solves("click-menu", "Select (.*)")
def _(player, path):
    *menus, item = path.split(">")
    for name in menus:
        player.act("hover", player.named(name, role="menuitem"))
    player.click(player.named(item, role="menuitem"))


@solves("navigate-tree", '"(.*)"')
def _(player, name):
    while not (found := player.named(name, selector="#tree span")):
        player.click(player.find(selector=".expandable > .folder")[0])
    player.click(found)


@solves("use-autocomplete", 'starts with "(.*?)"(?: and ends with "(.*)")?')
def _(player, start, end):
    offered = player.suggestions("tags field", start)
    player.click(next(hit for hit in offered if hit.name.startswith(start) and hit.name.endswith(end or "")))
    player.submit()


@solves("use-slider", r"Select (-?\d+)")
def _(player, wanted):
    [handle] = player.find("slider handle")
    while distance := int(wanted) - int(player.read("#val")):
        key = "ArrowRight" if distance > 0 else "ArrowLeft"
        player.agent.call(
            "act", steps=[{"action": "key", "key": key, "ref": handle.ref}] * min(abs(distance), 50)
        )
    player.submit()


@solves("use-spinner", r"Select (-?\d+)")
def _(player, wanted):
    player.act("form", player.find(role="spinbutton")[0], value=wanted)
    player.submit()


@solves("drag-items", r"Drag (\S+) (.*)")
def _(player, name, where):
    items = player.find(role="listitem")
    place = [item.name for item in items].index(name)
    places = {"top": 0, "bottom": len(items) - 1, "down": place + 1, "up": place - 1}
    word = re.search(r"top|bottom|down|up|\d", where)[0]
    player.act("drag", items[place], toRef=items[int(word) - 1 if word.isdigit() else places[word]].ref)


@solves("drag-box", "smaller box")
def _(player):
    player.act("drag", player.named("s"), toRef=player.named("L").ref)
    player.submit()


@solves("scroll-text", "last word")
def _(player):
    player.type("answer field", player.read("textarea").split()[-1].rstrip("."))
    player.submit()


@solves("read-table", "value of (.*) into")
def _(player, key):
    player.type("text field", re.search(rf"\| {key} \| (.*) \|", player.read("table", "markdown"))[1])
    player.submit()


@solves("search-engine", r'enter "(.*?)".* (\d+)\w\w search result')
def _(player, text, place):
    player.type("search box", text)
    player.click("search button")
    page, place = divmod(int(place) - 1, 3)
    if page:
        player.click(f"{page + 1} link")
    player.click(player.find(selector="#page-content a")[place])


@solves("email-inbox-delete", "email by (.*) and click")
def _(player, sender):
    player.click(f"trash icon in the row for {sender}")


@solves("book-flight", r"the (\w+) one-way flight from: (.*) to: (.*) on ([\d/]+)")
def _(player, wish, origin, destination, date):
    for field, place in [("From:", origin), ("To:", destination)]:
        player.click(next(hit for hit in player.suggestions(field, place) if place in hit.name))
    player.pick_date("departure date field", date)
    player.click("search button")

    def cost(offer):
        pattern = r"\$(\d+)" if wish == "cheapest" else r"(\d+)h (\d+)m"
        return [int(number) for number in re.search(pattern, f"{offer.name} {offer.row}").groups()]

    player.click(min(player.find("book flight", role="button"), key=cost))
