"""Tabwarden's Python interface. The names in `__all__` are public; every module is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from tabwarden.errors import TabwardenError

__all__ = ["Client", "Operator", "Reply", "TabwardenError"]

if TYPE_CHECKING:
    from tabwarden.client.api import Client, Operator
    from tabwarden.reply import Reply
else:
    # These bring httpx2 and the models, which a command such as `tabwarden call` has no time for.
    _MODULES = {"Client": "client.api", "Operator": "client.api", "Reply": "reply"}

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
