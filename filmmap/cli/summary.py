"""A job's summary on the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from filmmap.cli.tables import print_table
from filmmap.language import Wording

_MOST_FIELDS = 20


def print_summary(summary: dict[str, Any], folder: Path, say: Wording) -> None:
    from filmmap.outputs.legend import state_labels
    from filmmap.outputs.statements import caveats, findings, span
    from filmmap.sources.flight import summarise_reasons

    images, totals = findings(summary, say)
    click.echo("\n".join([images, *(f"  {line}" for line in summarise_reasons(summary["skipped"])), totals, ""]))
    if summary["coverage_pct"] is None:
        counts = {
            "field": (say("Field"), ""),
            "pieces": (say("Pieces"), ","),
            "pieces_per_m2": (say("Pieces per m²"), ".2f"),
        }
        print_fields([row for row in summary["fields"] if row["observed_m2"]], counts, say)
        print_lines(
            [], summary, say("Results are in {folder}: open counts.csv, or survey.gpkg in QGIS.", folder=folder), say
        )
        return
    labels = state_labels(say)
    rows = [
        row
        | {name: labels.get(row[name]) for name in ("grade", "verdict")}
        | {"coverage_span": span(row["coverage_low"], row["coverage_high"], 2)}
        | {"plough_span": span(row["plough_low"], row["plough_high"], 0)}
        for row in sorted(summary["fields"], key=lambda row: row["verdict"] == "not_surveyed")
    ]
    columns = {
        "field": (say("Field"), ""),
        "seen_pct": (say("Seen") + " %", ".1f"),
        "coverage_pct": (say("Coverage") + " %", ".2f"),
        "coverage_span": (say("90% interval"), ">"),
        "plough_kg_hm2": (say("Weight, 0-30 cm") + " kg/hm²", ".0f"),
        "plough_span": (say("90% interval"), ">"),
        "grade": (say("Grade"), ""),
        "verdict": (say("Verdict"), ""),
    }
    print_fields(rows, columns, say)
    where = say("Results are in {folder}: open report.pdf, map.html, or survey.gpkg in QGIS.", folder=folder)
    print_lines(caveats(summary, say), summary, where, say)


def print_fields(rows: Sequence[Mapping[str, Any]], columns: Mapping[str, tuple[str, str]], say: Wording) -> None:
    print_table(rows[:_MOST_FIELDS], columns)
    if len(rows) > _MOST_FIELDS:
        click.echo(say("... and {count} more fields.", count=len(rows) - _MOST_FIELDS))


def print_lines(lines: Sequence[str], summary: Mapping[str, Any], where: str, say: Wording) -> None:
    kept = [say("Your edited copy is kept as {path}.", path=path) for path in summary["edited_files_kept"]]
    click.echo("\n".join(["", *lines, *kept, where]))
