"""Tabwarden's Python interface. The names in `__all__` are public; every module is private."""

from tabwarden.client import Client, Operator
from tabwarden.errors import TabwardenError
from tabwarden.reply import Reply

__all__ = ["Client", "Operator", "Reply", "TabwardenError"]
