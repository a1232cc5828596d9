from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.summary import print_fields, print_lines
from filmmap.language import Wording


@click.command()
@click.argument("before", type=options.FOLDER)
@click.argument("after", type=options.FOLDER)
@options.output_folder
@options.lang
def compare(**given: Any) -> None:
    """Find each field's surface coverage reduction.

    BEFORE and AFTER are the output folders of two surveys.
    """
    from filmmap.outputs.legend import state_labels
    from filmmap.outputs.statements import comparison_caveat, span

    summary, say = filmmap.compare(**given), Wording(given["lang"])
    rows = [
        row | {"span": span(row["reduction_low"], row["reduction_high"], 0), "change": state_labels(say)[row["change"]]}
        for row in sorted(summary["fields"], key=lambda row: row["change"] == "not_surveyed")
    ]
    columns = {
        "field": (say("Field"), ""),
        "before_pct": (say("Coverage before") + " %", ".2f"),
        "after_pct": (say("Coverage after") + " %", ".2f"),
        "reduction_pct": (say("Surface coverage reduction") + " %", ".0f"),
        "span": (say("90% interval"), ">"),
        "change": (say("Change"), ""),
    }
    print_fields(rows, columns, say)
    where = say("Results are in {folder}: open comparison.xlsx, or comparison.gpkg in QGIS.", folder=given["output"])
    print_lines([comparison_caveat(say)], summary, where, say)
