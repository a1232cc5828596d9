"""A survey's summary on the terminal."""

from pathlib import Path
from typing import Any

import click

from filmmap.cli.tables import print_table
from filmmap.language import Wording

_MOST_FIELDS = 20


def print_summary(summary: dict[str, Any], folder: Path, say: Wording) -> None:
    from filmmap.outputs.legend import state_labels
    from filmmap.outputs.statements import caveats, findings
    from filmmap.sources.flight import summarise_reasons

    images, totals = findings(summary, say)
    click.echo("\n".join([images, *(f"  {line}" for line in summarise_reasons(summary["skipped"])), totals, ""]))
    labels = state_labels(say)
    fields = sorted(summary["fields"], key=lambda row: row["verdict"] == "not_surveyed")
    print_table(
        (row | {"grade": labels.get(row["grade"]), "verdict": labels[row["verdict"]]} for row in fields[:_MOST_FIELDS]),
        {
            "field": (say("Field"), ""),
            "observed_m2": (say("Ground seen") + " m²", ",.1f"),
            "coverage_pct": (say("Coverage") + " %", ".2f"),
            "pieces": (say("Pieces"), ","),
            "plough_kg_hm2": (say("Weight, 0-30 cm") + " kg/hm²", ".0f"),
            "grade": (say("Grade"), ""),
            "verdict": (say("Verdict"), ""),
        },
    )
    if len(fields) > _MOST_FIELDS:
        click.echo(say("... and {count} more fields.", count=len(fields) - _MOST_FIELDS))
    kept = [say("Your edited copy is kept as {path}.", path=path) for path in summary["edited_files_kept"]]
    where = say("Results are in {folder}: open map.html, or survey.gpkg in QGIS.", folder=folder)
    click.echo("\n".join(["", *caveats(summary, say), *kept, where]))
