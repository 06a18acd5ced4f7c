"""Serves the shop on loopback. Each route takes the records, the posted form and the numbers in its path."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from jinja2 import Environment, PackageLoader, StrictUndefined

from tabwarden_console.demo.shop import board
from tabwarden_console.demo.shop.board import MEMBERS, ORDERS, Meeting, OutOfOrder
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


def _product(records: Records, _: Form, number: int) -> Response:
    if number not in records.catalog:
        return problem(records, 404, "There is no such product.")
    return Response(_page("product.html", records, number=number, listing=records.catalog[number]))


def _save_product(records: Records, form: Form, number: int) -> Response:
    price, stock = form.get("price", ""), form.get("stock", "")
    if number not in records.catalog or not re.fullmatch(r"\d{1,6}(\.\d\d?)? \d{1,6}", f"{price} {stock}"):
        return problem(records, 400, "Give a price such as 19.50, and a whole number in stock.")
    listing = records.catalog[number]
    listing.price, listing.stock = Decimal(price), int(stock)
    return _redirect("/products")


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
    "GET /": lambda records, _: _redirect("/products"),
    "GET /products": lambda records, _: Response(_page("products.html", records)),
    r"GET /products/(\d{1,9})": _product,
    r"POST /products/(\d{1,9})": _save_product,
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


class _ShopServer(ThreadingHTTPServer):
    def __init__(self, records: Records) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._records, self._lock = records, threading.Lock()

    def answer(self, request: str, form: Form) -> Response:
        with self._lock:
            for pattern, route in ROUTES.items():
                if match := re.fullmatch(pattern, request):
                    return route(self._records, form, *map(int, match.groups()))
            return problem(self._records, 404, "There is no such page.")

    def handle_error(self, *_: object) -> None:
        """A browser that closes drops its connections, and the terminal belongs to the console."""


class _Handler(BaseHTTPRequestHandler):
    server: _ShopServer

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        response = self.server.answer(f"{self.command} {self.path.partition('?')[0]}", dict(parse_qsl(body)))
        self.send_response(response.status)
        self.send_header("Content-Type", f"{response.content_type}; charset=utf-8")
        if response.location:
            self.send_header("Location", response.location)
        self.end_headers()
        self.wfile.write(response.body.encode())

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serving(records: Records) -> Iterator[str]:
    """Gives the shop's origin."""
    with _ShopServer(records) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
