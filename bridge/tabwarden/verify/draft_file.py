"""The file that an audit writes to."""

from pathlib import Path

from tabwarden.errors import Refused, TabwardenError
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.text import quote
from tabwarden.verify.audit import RouteCensus
from tabwarden.verify.drafting import Additions, additions, opening
from tabwarden.verify.manifest import Coverage, Manifest, as_origin
from tabwarden.verify.manifest_file import parse_manifest, read_manifest


def web_address(text: str) -> str:
    try:
        url = complete_url(text)
        as_origin(url)
    except (Refused, ValueError):
        raise TabwardenError(
            f"{quote(text)} is no web address. Give one such as http://localhost:3000."
        ) from None
    return url


class Draft:
    def __init__(self, path: Path, urls: list[str], start: Path | None, coverage: Coverage | None) -> None:
        """`start` is a webmcpify manifest. With it, or with a file at `path`, the `urls` may be left out."""
        self.path = path
        self.urls = list(dict.fromkeys(map(web_address, urls)))
        self.manifest = self._starting_point(start)
        if coverage and coverage != self.manifest.coverage:
            if path.exists():
                raise TabwardenError(f"{path} exists, and audit changes no line of it. Set `coverage` there.")
            self.manifest = self.manifest.model_copy(update={"coverage": coverage})
        self.urls = self.urls or [self.manifest.address(route) for route in self.manifest.paths or ["/"]]
        for url in self.urls:
            if origin_of(url) not in self.manifest.origins:
                raise TabwardenError(
                    f"{quote(url, 200)} is not on {self.manifest.origin}, the site of {path}. "
                    "A manifest is for one site: name another file with -o."
                )

    def _starting_point(self, start: Path | None) -> Manifest:
        path = self.path
        if path.suffix.lower() == ".json":
            raise TabwardenError(f"audit writes TOML, so name a .toml file with -o, not {path}.")
        if not path.absolute().parent.is_dir():
            raise TabwardenError(f"There is no folder {path.parent}. Name another file with -o.")
        if start and path.exists():
            raise TabwardenError(f"{path} exists already. Leave --from out, or name a new file with -o.")
        if start:
            imported = read_manifest(start)
            if not imported.is_imported:
                raise TabwardenError(f"{start} is no webmcpify manifest. To add to it, name it with -o.")
            return imported.rooted_at(path.parent)
        if path.exists():
            return read_manifest(path).manifest
        if not self.urls:
            raise TabwardenError("Give the address of each route, as in: audit http://localhost:3000/")
        return Manifest(origin=self.urls[0])

    def save(self, routes: list[RouteCensus]) -> Additions:
        path = self.path
        # Read again, since the person may have saved it while the browser was at work.
        existing = read_manifest(path) if path.exists() else None
        added = additions(existing.manifest if existing else self.manifest, routes)
        if existing and not added.tables:
            return added
        kept = existing.text if existing else ""
        text = added.text if existing else opening(self.manifest, routes) + added.text
        text = text.replace("\n", "\r\n") if "\r\n" in kept else text
        try:
            parse_manifest(kept + text, path)
        except TabwardenError as problem:
            raise TabwardenError(
                f"The findings cannot be added, so nothing was written. Name a new file with -o. {problem}"
            ) from None
        with path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
        return added
