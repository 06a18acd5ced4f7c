"""A small app with a form, a list, an edit page and a delete, whose list of rows is the tests' witness."""

import html
from urllib.parse import parse_qs, urlsplit

from tests.support.site import Response

_FORM = """<h1>New expense</h1><form method=post action=/expenses>
<input type=hidden name=csrf value={token}>
<p><label>{merchant} <input name=merchant></label>
<p><label>Amount <input name=amount></label>
<p><label>Category <select name=category>
<option value=1>Office<option value=2>Travel<option value=3>Meals</select></label>
<p><label><input type=checkbox name=billable> Billable</label>
<p><button>{save}</button></form>"""
_EDIT = """<h1>{merchant}</h1><form method=post action=/expenses/edit?id={id}>
<label>Amount <input name=amount value={amount}></label><button>Save</button></form>"""
_ROW = """<tr><td><a href=/expenses/edit?id={id}>{merchant}</a><td>${amount}<td>{category}
<td><form method=post action=/expenses/delete onsubmit="return confirm('Delete {merchant}?')">
<input type=hidden name=id value={id}><button>Delete</button></form>"""
_CATEGORIES = {"1": "Office", "2": "Travel", "3": "Meals"}


def _page(body, status=200):
    return Response(f"<!doctype html><meta charset=utf-8><title>Expenses</title><body>{body}", status)


class Expenses:
    def __init__(self, site):
        self._site, self.rows, self._next = site, {}, 100
        self.words = {"merchant": "Merchant", "save": "Save"}
        self.added_to_form = ""
        self.store = lambda row: row
        """Gives what is kept of a new row: a row, None to drop it, or a Response in its place."""
        self.new = site.route("/expenses/new", self._form)
        self.url = site.route("/expenses", self._list)
        site.route("/expenses/edit", self._edit)
        site.route("/expenses/delete", self._delete)

    @property
    def stored(self):
        return [(row["merchant"], row["amount"]) for row in self.rows.values()]

    def add(self, merchant, amount, category="Office", *, billable=False):
        self._next += 1
        row = {"merchant": merchant, "amount": amount, "category": category, "billable": billable}
        self.rows[self._next] = row | {"id": self._next}
        return self._next

    def _form(self, _):
        token = f"{len(self._site.requests) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 16**32:032x}"
        return _page(_FORM.format(token=token, **self.words) + self.added_to_form)

    def _to_list(self, query=""):
        return Response(status=303, headers={"Location": f"/expenses{query}"})

    def _list(self, request):
        if request.method == "POST":
            form = request.form
            row = {
                "merchant": form["merchant"],
                "amount": form.get("amount", ""),
                "billable": "billable" in form,
            }
            row = self.store(row | {"category": _CATEGORIES[form["category"]]})
            if isinstance(row, Response):
                return row
            return self._to_list(f"?saved={self.add(**row) if row else 0}")
        saved = parse_qs(urlsplit(request.path).query).get("saved", [""])[0]
        message = f"<p role=status>Expense #{saved} was saved.</p>" * bool(saved)
        rows = (_ROW.format(**{k: html.escape(str(v)) for k, v in row.items()}) for row in self.rows.values())
        head = "<tr><th>Merchant<th>Amount<th>Category<th>"
        return _page(
            f"<h1>Expenses</h1>{message}<a href=/expenses/new>New</a><table>{head}{''.join(rows)}</table>"
        )

    def _edit(self, request):
        row = self.rows[int(parse_qs(urlsplit(request.path).query)["id"][0])]
        if request.method == "GET":
            return _page(_EDIT.format(**row))
        row["amount"] = request.form["amount"]
        return self._to_list()

    def _delete(self, request):
        del self.rows[int(request.form["id"])]
        return self._to_list()

    def enter(self, agent, merchant="Oak Cafe", amount="12.50"):
        """The job, as an agent does it."""
        agent.browse(self.new)
        agent.act("type", "[name=merchant]", text=merchant)
        agent.act("type", "[name=amount]", text=amount)
        agent.act("form", "select", value="Travel")
        agent.act("form", "[name=billable]", value=True)
        assert agent.act("click", "button").status == "done"
