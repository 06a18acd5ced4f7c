"""The files that one agent's actions have saved. It may read these, and no others."""

from dataclasses import dataclass, field

from tabwarden.errors import Refused
from tabwarden.protocol.input import Download
from tabwarden.text import quote


@dataclass
class SavedFile:
    download: Download
    step: int
    tab_id: int
    page: str
    """The address of the page that it came from."""


@dataclass
class Downloads:
    by_id: dict[str, SavedFile] = field(default_factory=dict)

    def note(self, downloads: list[Download], step: int, tab_id: int, page: str) -> None:
        """Gives each its id. A step may tell of one several times, as it gets on."""
        for place, download in enumerate(downloads, 1):
            # A batch's actions share their step.
            download.id = f"f{step}-{place}" if download.number is None else f"f{step}.{download.number}"
            self.by_id[download.id] = SavedFile(download, step, tab_id, page)

    def get(self, given: str) -> SavedFile:
        if saved := self.by_id.get(given.strip()):
            return saved
        latest = ", ".join([*self.by_id][-5:])
        advice = (
            f"Your latest are: {latest}." if latest else "The reply to the click that saves a file has it."
        )
        raise Refused("not_found", f"{quote(given)} is not the id of a download of yours. {advice}")
