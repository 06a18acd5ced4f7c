"""What a person gives a routine's run, on the command line or in the console, and the file of its results."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tabwarden.errors import TabwardenError
from tabwarden.exports.changes import as_text
from tabwarden.flows.variables import slug
from tabwarden.home import write_private
from tabwarden.routines.cells import checked, parameter_for
from tabwarden.routines.files import RoutineFile
from tabwarden.routines.requests import RowResult
from tabwarden.routines.tables import Table, read_table
from tabwarden.text import quote


class RunOrder:
    def __init__(
        self, file: RoutineFile, given: Mapping[str, str], rows: Path | None, out: Path | None
    ) -> None:
        """`given` has the secrets, and values for every row. Raises TabwardenError if anything is wrong."""
        self.file, self._out, routine = file, out, file.routine
        secrets = {key: text for key, text in given.items() if slug(key) in map(slug, routine.secrets)}
        values = {
            parameter_for(key, routine) or key: text for key, text in given.items() if key not in secrets
        }
        table = read_table(rows, routine, values) if rows else Table(checked([values], routine, ["--set"]))
        self.rows = [self._with_paths(row, rows.parent if rows else Path()) for row in table.rows]
        self.remark = f"The routine does not use: {', '.join(map(quote, table.unused))}." * bool(table.unused)
        self.arguments: dict[str, Any] = {"action": "run", "name": file.name, "secrets": secrets}
        # One row that is typed out is meant to run, whatever has run before.
        self.arguments |= {"rows": self.rows if routine.parameters else [], "again": not rows}
        if out:
            _check_out(out, rows)

    def _with_paths(self, row: dict[str, str], folder: Path) -> dict[str, str]:
        """A file is named from where its list is, and the bridge may run elsewhere."""
        files = (
            name for name, each in self.file.routine.parameters.items() if each.kind == "file" and row[name]
        )
        return row | {name: str(folder.absolute() / Path(row[name]).expanduser()) for name in files}

    def write_results(self, results: list[RowResult]) -> None:
        if not self._out:
            return
        read = [*dict.fromkeys(name for result in results for name in result.read)]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["row", *self.rows[0], "result", *read, "detail"])
        for row, result in zip(self.rows, results, strict=True):
            cells = [
                *row.values(),
                result.status,
                *(result.read.get(name, "") for name in read),
                result.detail,
            ]
            writer.writerow([result.row, *map(as_text, cells)])
        write_private(self._out, text.getvalue())


def _check_out(out: Path, rows: Path | None) -> None:
    if rows and out.exists() and out.samefile(rows):
        raise TabwardenError(f"The results would overwrite {rows}. Name another file.")
    if out.is_dir() or out.suffix.lower() == ".xlsx":
        raise TabwardenError(f"The results are a CSV file. Name one, such as {out.stem or 'results'}.csv.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch(mode=0o600)
