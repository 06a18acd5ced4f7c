"""Every exception that Tabwarden raises on purpose. Each message names the cause and the fix."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tabwarden.reply import Hit, Reason


class TabwardenError(Exception):
    """The bridge could not be started or reached, or it rejected a request."""


class NoBridgeError(TabwardenError):
    """Nothing answers where the bridge should be, so the request was never sent."""

    def __init__(self) -> None:
        super().__init__(
            "No Tabwarden bridge is running. Start one with `tabwarden` (the console) "
            "or `tabwarden serve`, then try again."
        )


class KeyRejectedError(TabwardenError):
    """A bridge answers, but does not let this client in."""


class CallError(Exception):
    """Ends a call early. The message becomes the reply's text."""


class Refused(CallError):
    """Nothing was dispatched."""

    def __init__(self, reason: "Reason", message: str, candidates: "list[Hit] | None" = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.candidates = candidates


class Denied(CallError):
    """The operator or a rule said no."""


class Failed(CallError):
    """The call was dispatched and did not work."""


class BrowserFailed(Failed):
    """Chrome broke off a request with an error of its own, as it does when the tab goes meanwhile."""


class LinkLost(CallError):
    """The browser was asked and never answered, so the request may have been carried out."""
