"""The `upload` action."""

import base64
import hashlib
import mimetypes
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tabwarden.calls.arguments import several
from tabwarden.errors import Denied, Refused
from tabwarden.home import Home
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.rules import Policy
from tabwarden.policy.shown_values import ShownValue
from tabwarden.protocol.input import FilePayload, UploadGesture
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import Actionability

MAX_BYTES = 32 * 1024 * 1024
MAX_FILES = 500


@dataclass(frozen=True)
class Upload:
    given: str
    name: str
    path: Path
    """With links followed: the file that would really be sent."""
    size: int
    digest: bytes


def _upload_folders(policy: Policy, home: Home) -> list[Path]:
    if policy.uploads:
        return [home.config_dir / Path(folder).expanduser() for folder in policy.uploads.folders]
    # The working directory counts only as a project's: never the home folder, or one above it.
    working = [] if Path.home().is_relative_to(Path.cwd()) else [Path.cwd()]
    return [*working, platformdirs.user_downloads_path(), Path(tempfile.gettempdir())]


def _refuse_outside_folders(path: Path, policy: Policy, home: Home) -> None:
    folders = [folder.resolve() for folder in _upload_folders(policy, home)]
    inside = (path.relative_to(folder) for folder in folders if path.is_relative_to(folder))
    # Keys and tokens live in .env, .git and their like.
    if all(any(part.startswith(".") for part in relative.parts) for relative in inside):
        allowed = ", ".join(quote(str(folder), 200) for folder in folders) or "none"
        raise Denied(
            f"{quote(str(path), 300)} is hidden, or outside the upload folders ({allowed}). "
            "The operator can add one under [uploads] in policy.toml."
        )


def _read(given: str, policy: Policy, home: Home) -> tuple[Upload, bytes]:
    try:
        named = Path(given).expanduser()
        # On Windows, merely resolving a path on a share logs in to its host.
        if named.drive.startswith("\\\\"):
            _refuse_outside_folders(Path(os.path.normpath(named)), policy, home)
        path = named.resolve()
        if home.contains(path):
            raise Denied("Tabwarden's own files, which hold its keys and recordings, may not be uploaded.")
        _refuse_outside_folders(path, policy, home)
        if not path.is_file():
            raise Refused("not_found", f"There is no file at {quote(str(path), 300)}. Give an absolute path.")
        if path.stat().st_size > MAX_BYTES:
            raise Refused("too_large", f"{quote(named.name)} is over the limit of {MAX_BYTES >> 20} MB.")
        content = path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise Refused("invalid", f"{quote(given, 300)} cannot be read: {quote(str(error), 200)}.") from None
    return Upload(given, named.name, path, len(content), hashlib.sha256(content).digest()), content


def _is_file_input(element: Element) -> bool:
    return element.tag == "input" and element.attrs.get("type", "").lower() == "file"


class UploadAction(Action):
    """To a file input, hidden or not; to a button that opens a file chooser; or to a drop zone."""

    base_class = "commit"
    uploads: list[Upload]

    def choose_element(self, named: Element) -> Element:
        inputs = list(filter(_is_file_input, self.view.page.walk(named)))
        return inputs[0] if len(inputs) == 1 else named

    def needs(self, element: Element) -> Actionability:
        return Actionability(pointer=False) if _is_file_input(element) else Actionability(use="press")

    async def prepare(self) -> None:
        element, paths = self.target.element, several(self.args.file_path or [])
        if _is_file_input(element) and len(paths) > 1 and "multiple" not in element.attrs:
            raise Refused("invalid", f"{self.target.title} takes one file.")
        if len(paths) > MAX_FILES:
            raise Refused("too_large", f"One upload may hold {MAX_FILES:,} files at most.")
        self.uploads = []
        for path in paths:
            self.uploads.append(_read(path, self.call.permissions.policy, self.call.setup.home)[0])
            if sum(upload.size for upload in self.uploads) > MAX_BYTES:
                raise Refused("too_large", f"Together the files are over the limit of {MAX_BYTES >> 20} MB.")

    @property
    def is_plannable(self) -> bool:
        running = self.call.plans.of(self.call.agent)
        return bool(running and all(running.plan.covers_upload(upload.given) for upload in self.uploads))

    @property
    def expectation(self) -> Expectation | None:
        """A page may send a file as soon as it has it, under its name. A batch's card is for its press."""
        if "steps" in self.call.arguments:
            return None
        files = [ShownValue((), upload.name, is_file=True) for upload in self.uploads]
        names = (name for upload in self.uploads for name in (upload.name, Path(upload.name).stem))
        titles = [ShownValue((), name, is_optional=True) for name in names]
        return Expectation(self._frame_address, (*files, *titles), words="upload", is_context=True)

    @property
    def detail(self) -> str:
        return f"← {', '.join(quote(upload.name) for upload in self.uploads)}"

    def facts(self) -> list[Fact]:
        files = [Fact(label="file", text=f"{upload.path} ({upload.size:,} bytes)") for upload in self.uploads]
        return files + super().facts()

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        files = []
        for prepared in self.uploads:
            upload, content = _read(prepared.given, self.call.permissions.policy, self.call.setup.home)
            if upload != prepared:
                raise Refused("changed", f"{quote(prepared.name)} changed on disk while the call waited.")
            kind = mimetypes.guess_type(upload.name)[0] or "application/octet-stream"
            files.append(FilePayload(name=upload.name, type=kind, data=base64.b64encode(content).decode()))
        if not _is_file_input(self.target.element):
            await driver.click(self.target)
            await driver.wait_until(lambda: driver.observation.settled.file_chooser)
        has_chooser = driver.observation.settled.file_chooser
        await driver.do(self.target, UploadGesture(files=files))
        names = ", ".join(upload.name for upload in self.uploads)
        field = await driver.look(self.target)
        # Many pages empty the input once they have taken its files, and then the diff must tell.
        return ReadBack("confirmed", value=names) if has_chooser or (field and field.value == names) else None
