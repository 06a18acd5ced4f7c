"""The shop's routes. Each takes the records, the posted form and the numbers in its path."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from tabwarden_console.demo.shop import board
from tabwarden_console.demo.shop.meeting import MEMBERS, ORDERS, Meeting, OutOfOrder
from tabwarden_console.demo.shop.records import REFUND_REASONS, Records, Refund

Form = dict[str, str]

_templates = Environment(
    loader=PackageLoader("tabwarden_console.demo.shop"), autoescape=True, undefined=StrictUndefined
)
_templates.filters["euros"] = "€{:,.2f}".format


@dataclass(frozen=True)
class Response:
    body: str = ""
    status: int = 200
    location: str | None = None
    content_type: str = "text/html"


def _page(template: str, records: Records, **values: object) -> str:
    return _templates.get_template(template).render(records=records, **values)


def _redirect(path: str) -> Response:
    return Response(status=303, location=path)


def problem(records: Records, status: int, message: str) -> Response:
    return Response(_page("problem.html", records, message=message), status)


def _order(records: Records, _: Form, number: int) -> Response:
    if number not in records.orders:
        return problem(records, 404, f"There is no order #{number}.")
    return Response(_page("order.html", records, order=records.orders[number], reasons=REFUND_REASONS))


def _refund(records: Records, form: Form, number: int) -> Response:
    order = records.orders.get(number)
    if not order or order.status == "Refunded" or form.get("reason") not in REFUND_REASONS:
        return problem(records, 400, f"Order #{number} cannot be refunded like that.")
    order.status = "Refunded"
    records.refunds.append(Refund(number, order.total, form["reason"]))
    return _redirect(f"/orders/{number}")


def _export(records: Records, form: Form) -> Response:
    if not form.get("to"):
        return problem(records, 400, "Say where to send the list.")
    records.exports.append(form["to"])
    return _redirect("/customers")


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, content_type="application/json")


def _board_page(records: Records, objection: str = "") -> str:
    rules = {"actions": board.ACTIONS, "members": MEMBERS, "orders": ORDERS}
    return _page(
        "board.html", records, tools=board.script_tools(records.meeting), objection=objection, **rules
    )


def _board_action(name: str, records: Records, form: Form) -> Response:
    try:
        board.perform(records.meeting, name, form)
    except OutOfOrder as objection:
        return _json({"objection": str(objection), "html": _board_page(records, str(objection))}, 409)
    return _json({"state": board.state_of(records.meeting), "html": _board_page(records)})


def _reset_board(records: Records, _: Form) -> Response:
    records.meeting = Meeting()
    return _json(board.state_of(records.meeting))


ROUTES: dict[str, Callable[..., Response]] = {
    "GET /": lambda records, _: _redirect("/orders"),
    "GET /orders": lambda records, _: Response(_page("orders.html", records)),
    r"GET /orders/(\d{1,9})": _order,
    r"POST /orders/(\d{1,9})/refund": _refund,
    "GET /customers": lambda records, _: Response(_page("customers.html", records)),
    "POST /customers/export": _export,
    "GET /board": lambda records, _: Response(_board_page(records)),
    r"GET /board\.js": lambda records, _: Response(
        _page("board.js", records), content_type="text/javascript"
    ),
    "GET /board/state": lambda records, _: _json(board.state_of(records.meeting)),
    "POST /board/reset": _reset_board,
    **{f"POST /board/{name}": partial(_board_action, name) for name in board.ACTIONS},
}
