from pathlib import Path
from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.tables import print_table
from filmmap.language import Wording

_MOST_FIELDS = 20


@click.command()
@options.inputs
@options.output_folder
@click.option("--fields", type=options.FILE, help="Field boundaries: GeoPackage, GeoJSON, KML or shapefile.")
@click.option(
    "--quadrats", type=options.FILE, help="Weighed quadrats (CSV or xlsx). Without them there is no weight or grade."
)
@options.height
@options.pitch
@click.option("--cell", default=1.0, show_default=True, help="Side of a map cell in metres.")
@click.option("--crs", help="Metric CRS of the results.  [default: the CGCS2000 3-degree zone in China, else UTM]")
@options.lang
@options.model
@options.film_class
@options.resolution
@click.option(
    "--keep-column", multiple=True, help="A personal column of --fields, such as ZJRXM, to keep. May be repeated."
)
@options.encoding
@click.option(
    "--tile", default=768, show_default=True, help="Side of an inference tile in pixels, if the model allows a choice."
)
@options.workers
def survey(**given: Any) -> None:
    """Map the film in a flight.

    INPUTS are folders, photos or orthomosaics.
    """
    print_summary(filmmap.survey(**given), given["output"], Wording(given["lang"]))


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
