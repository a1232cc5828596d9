"""CSV files that open rightly in a spreadsheet, with users' text kept as text."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

# A formula, or a code with more digits than a spreadsheet's numbers keep, or with a zero that they would drop.
_NOT_LEFT_ALONE = re.compile(r"[=+\-@\t\r]|\d{12,}$|0\d+$")


def as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the cell or rounding it."""
    return f"'{value}" if isinstance(value, str) and _NOT_LEFT_ALONE.match(value) else value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """With the mark that makes Excel and WPS read it as UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in (header, *rows))
