"""Tables on the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any


def print_table(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, tuple[str, str]]) -> None:
    """`columns` gives each key's title and number format. Columns with no values are left out."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = list(rows)
    shown = {key: column for key, column in columns.items() if any(row.get(key) is not None for row in rows)}
    table = Table(
        *(Column(title, justify="right" if spec else "left", overflow="fold") for title, spec in shown.values()),
        box=None,
    )
    for row in rows:
        table.add_row(
            *(Text("" if row.get(key) is None else format(row[key], spec)) for key, (_, spec) in shown.items())
        )
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)
