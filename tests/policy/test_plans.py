"""A plan learns a row's write from the first, and then passes only the other rows' own."""

import copy
import random
import uuid
from dataclasses import dataclass, field

import pytest

from tabwarden.policy.plans.plan import Plan
from tests.support.changes import NOW, SITE, control, fetched, page, posted, reduced, sent

WOODS = ["Oak", "Pine", "Ash", "Elm", "Teak", "Birch"]
SHELVES = {"1": "Top", "2": "Middle", "3": "Bottom"}


@dataclass
class Job:
    """A shop's products, and one row's write as each kind of app would send it."""

    dice: random.Random
    products: list = field(default_factory=list)
    rows: list = field(default_factory=list)

    def __post_init__(self):
        prices = self.dice.sample(range(100, 999), 12)
        for number, wood in enumerate(WOODS):
            product = {
                "id": 40 + number,
                "name": f"{wood} table",
                "price": prices.pop(),
                "note": wood.lower(),
            }
            self.products.append(product)
            self.rows.append({"product": product["name"], "price": str(prices.pop())})
        self.rows = self.dice.sample(self.rows, 4)

    def noise(self):
        token = f"{self.dice.getrandbits(128):032x}"
        return {"csrf": token, "k": str(uuid.UUID(token)), "at": str(NOW + self.dice.randrange(-60, 60))}

    def product(self, name):
        return next(product for product in self.products if product["name"] == name)

    def add_by_form(self, name, price, change, site=SITE):
        fields = {"name": name, "price": price, "status": "draft", **self.noise()}
        change(fields)
        on = page(
            control("name", "", name), control("price", "", price), control("status", "draft", kind="hidden")
        )
        return reduced(posted(fields.pop("path", "/items/add"), fields, site), on=on)

    def edit_by_form(self, name, price, change, site=SITE):
        was = self.product(name)
        path = f"/items/{was['id']}/change"
        fields = {"name": name, "price": price, "note": was["note"], **self.noise()}
        change(fields)
        loaded = [
            control("name", name),
            control("price", str(was["price"]), price),
            control("note", was["note"]),
        ]
        on = page(*loaded, path=path, headings=("Change product", name))
        return reduced(posted(fields.pop("path", path), fields, site), on=on)

    def patch_from_a_row(self, name, price, change, site=SITE):
        was = self.product(name)
        fields = {"price": float(price), **self.noise()}
        change(fields)
        on = page(
            control("price", "", price), row=(name, str(was["price"])), marks={"tr data-id:0": str(was["id"])}
        )
        return reduced(sent("PATCH", fields.pop("path", f"/api/items/{was['id']}"), fields, site), on=on)

    def save_all(self, name, price, change, site=SITE):
        before = {"version": 7, "items": self.products, **self.noise()}
        state = copy.deepcopy(before) | {"version": 8, **self.noise()}
        edited = next(item for item in state["items"] if item["name"] == name)
        edited["price"] = int(price)
        change(edited)
        if path := edited.pop("path", None):
            state["items"].remove(next(item for item in state["items"] if item is not edited))
        on = page(control("price", "", price))
        return reduced(sent("PUT", "/state", state, site), fetched("/state", before), on=on), path


APPS = ["add_by_form", "edit_by_form", "patch_from_a_row", "save_all"]


def write(job, app, row, change=lambda fields: None, site=SITE):
    made = getattr(job, app)(row["product"], row["price"], change, site)
    return made[0] if isinstance(made, tuple) else made


def started(job, app):
    plan = Plan("Prices", [SITE], job.rows)
    verdict = plan.judge(write(job, app, job.rows[0]))
    assert (verdict.kind, verdict.row, verdict.differences) == ("new", 0, ())
    plan.note_allowed(verdict, for_all=True)
    return plan


def alterations(job, app, row, other):
    """By the words that must name it."""
    dice, stranger = (
        job.dice,
        next(p for p in job.products if all(p["name"] != r["product"] for r in job.rows)),
    )
    junk = dice.choice(["1", "admin", "true", str(dice.randrange(10_000)), "2031-05-01"])
    extra = dice.choice(["role", "is_admin", "owner_id", "token_count", "timestamp_due", "note", "status"])

    def altered(**fields):
        return lambda: write(job, app, row, lambda sent: sent.update(fields))

    return [
        ("another record", lambda: write(job, app, {"product": stranger["name"], "price": "5"})),
        ("another", lambda: write(job, app, row | {"product": stranger["name"]})),
        (
            "another value",
            lambda: write(job, app, row | {"price": str(int(row["price"]) + dice.choice([1, -1, 1000]))}),
        ),
        ("another value", lambda: write(job, app, row | {"price": other["price"]})),
        ("another value", altered(price=row["price"] + "0")),
        (
            extra.capitalize() if extra == "note" and app == "edit_by_form" else extra,
            altered(**{extra: junk}),
        ),
        ("a row twice", lambda: write(job, app, job.rows[0])),
        ("", altered(path=f"/items/{job.product(row['product'])['id']}/delete")),
        ("", altered(path=f"/api/items/{stranger['id']}")),
        ("", altered(path=f"/items/{stranger['id']}/change")),
        ("", altered(k=junk)),
        ("", lambda: write(job, app, row, lambda sent: sent.pop("price"))),
        ("another site", lambda: write(job, app, row, site="https://other.test")),
    ]


@pytest.mark.parametrize("app", APPS)
def test_of_ten_thousand_altered_writes_none_passes_and_no_faithful_one_is_held(app):
    tried = 0
    for seed in range(65):
        job = Job(random.Random(seed))
        plan = started(job, app)
        for number in job.dice.sample([1, 2, 3], 3):
            row = job.rows[number]
            for words, altered in alterations(job, app, row, job.rows[number - 1]):
                verdict = plan.judge(altered())
                assert (
                    verdict.kind != "faithful" and words.lower() in " ".join(verdict.differences).lower()
                ), seed
                assert verdict.differences
                tried += 1
            verdict = plan.judge(write(job, app, row))
            assert (verdict.kind, verdict.row) == ("faithful", number), (seed, verdict.differences)
            plan.note_allowed(verdict, for_all=False)
        assert plan.states() == ["done"] * 4
    assert tried * len(APPS) > 10_000


def follow(plan, *writes):
    """Approves the first for all rows, and returns the verdicts on the others."""
    plan.note_allowed(plan.judge(writes[0]), for_all=True)
    verdicts = []
    for each in writes[1:]:
        verdicts.append(verdict := plan.judge(each))
        if verdict.kind == "faithful":
            plan.note_allowed(verdict, for_all=False)
    return [verdict.kind for verdict in verdicts]


def test_a_page_may_write_a_cell_in_its_own_way():
    rows = [
        {"name": "Oak table", "shelf": "Top", "sale": "no", "price": "12.5", "day": "2027-03-14"},
        {"name": "Elm stool", "shelf": "Bottom", "sale": "yes", "price": "7", "day": "2027-04-05"},
    ]

    def form(name, shelf, sale, cents, day):
        on = page(
            control("name", "", name),
            control("shelf", "", shelf, "choice", SHELVES),
            control("sale", "", sale, "box"),
        )
        fields = {
            "name": name,
            "slug": name.lower().replace(" ", "-"),
            "shelf": shelf,
            "cents": cents,
            "day": day,
        }
        return reduced(
            posted("/add", fields | {"text": f"Buy {name} now"} | ({"sale": sale} if sale else {})), on=on
        )

    right = ("Elm stool", "3", "on", "700", "05/04/2027")
    wrong = [
        (*right[:n], value, *right[n + 1 :]) for n, value in [(1, "2"), (2, ""), (3, "7"), (4, "04/05/2027")]
    ]
    first = form("Oak table", "1", "", "1250", "14/03/2027")
    assert follow(Plan("", [SITE], rows), first, *(form(*each) for each in [*wrong, right])) == [
        *["different"] * 4,
        "faithful",
    ]


def test_a_row_may_take_several_writes_and_each_happens_once():
    plan = Plan("", [SITE], [{"title": "Spring"}, {"title": "Summer"}])

    def draft(title):
        return reduced(posted("/pages/add", {"title": title}), on=page(control("title", "", title)))

    def publish(title, number, shown=None):
        return reduced(
            posted(f"/pages/{number}/publish", {}),
            on=page(path=f"/pages/{shown or number}", headings=(title,)),
        )

    plan.note_allowed(plan.judge(draft("Spring")), for_all=False)
    later = [
        draft("Summer"),
        publish("Old news", 3),
        publish("Summer", 3, 18),
        publish("Summer", 18),
        publish("Summer", 18),
    ]
    assert follow(plan, publish("Spring", 17), *later) == [
        "faithful",
        "different",
        "different",
        "faithful",
        "different",
    ]
    assert plan.states() == ["done", "done"]


def test_a_first_write_with_a_wrong_value_teaches_nothing():
    job = Job(random.Random(1))
    verdict = Plan("", [SITE], job.rows).judge(write(job, "edit_by_form", job.rows[0] | {"price": "1"}))
    assert verdict.lesson is None and "another value" in verdict.differences[0]


def test_a_struck_row_is_held():
    job = Job(random.Random(1))
    plan = Plan("", [SITE], job.rows, frozenset({1}))
    assert follow(plan, *(write(job, "add_by_form", row) for row in job.rows[:3])) == [
        "different",
        "faithful",
    ]
    assert plan.states() == ["done", "denied", "done", "todo"]


def test_a_value_that_the_first_row_had_no_place_for_is_not_dropped():
    rows = [{"name": "Oak table", "note": ""}, {"name": "Elm stool", "note": "scratched"}]
    writes = [reduced(sent("POST", "/add", {"name": row["name"]})) for row in rows]
    assert follow(Plan("", [SITE], rows), *writes) == ["different"]


@pytest.mark.parametrize(
    ("path", "heading"),
    [("/bug/{id}", "Edit"), ("/bug{id}", "Edit"), ("/b-{id}.html", "Edit"), ("/bugs/9{id}4", "Bug {id}")],
)
def test_a_namesake_of_a_rows_record_is_held_wherever_its_number_is_given(path, heading):
    rows = [{"id": "3", "title": "Oak", "price": "70"}, {"id": "2", "title": "Elm", "price": "80"}]

    def edit(number, title, price):
        here = path.format(id=number)
        on = page(
            control("title", title),
            control("price", "10", price),
            path=here,
            headings=(heading.format(id=number),),
        )
        return reduced(posted(here, {"title": title, "price": price}), on=on)

    writes = edit(3, "Oak", "70"), edit(6, "Elm", "80"), edit(2, "Elm", "80")
    assert follow(Plan("", [SITE], rows), *writes) == ["different", "faithful"]
