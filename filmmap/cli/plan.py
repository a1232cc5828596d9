from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.summary import print_fields, print_lines
from filmmap.language import Wording


@click.command()
@click.argument("fields", type=options.FILE)
@click.option(
    "-o", "--output", required=True, type=options.FILE, help="The file to write: .csv, .kml, or .kmz for a DJI mission."
)
@click.option("--precision", default=20.0, show_default=True, help="Wanted error of a field's mean, in % of it.")
@click.option("--variation", default=0.5, show_default=True, help="Coefficient of variation of coverage among photos.")
@click.option("--height", default=5.0, show_default=True, help="Height of the photos above take-off, in metres.")
@click.option("--transit-height", default=30.0, show_default=True, help="Height of legs between fields, in metres.")
@click.option("--margin", default=5.0, show_default=True, help="Distance to keep from the boundaries, in metres.")
@click.option(
    "--drone",
    type=click.Choice(["M3M", "M3E", "M3T", "M30", "M30T"]),
    default="M3M",
    show_default=True,
    help="The aircraft that a DJI mission is for.",
)
@options.encoding
@options.lang
def plan(lang: str, **given: Any) -> None:
    """Spread waypoints over each field for a sampling flight.

    FIELDS is the boundaries: GeoPackage, GeoJSON, KML or shapefile.
    """
    made, say = filmmap.plan(**given), Wording(lang)
    columns = {
        "field": (say("Field"), ""),
        "area_hm2": (say("Area") + " hm²", ",.2f"),
        "waypoints": (say("Photos"), ","),
    }
    print_fields(made["fields"], columns, say)
    lines = [
        say("{count:,} photos along {distance:,.1f} km.", count=made["waypoints"], distance=made["distance_m"] / 1000),
        say("Heights are above the take-off point. Check the route for slopes, trees and power lines before you fly."),
    ]
    print_lines(lines, made, say("The waypoints are in {path}.", path=given["output"]), say)
