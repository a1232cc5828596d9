from typing import Any

import click

import filmmap
from filmmap.cli import options


@click.command()
@options.output_folder
@click.option("--fields", default=6, show_default=True, help="Number of fields, from clean to very dirty.")
@click.option("--frames", default=5, show_default=True, help="Photos in each field.")
@click.option("--height", default=5.0, show_default=True, help="Flying height in metres.")
@click.option("--pitch", default=-90.0, show_default=True, help="Camera pitch; -90 is straight down.")
@click.option("--overlap", type=float, help="Percent overlap of a mapping flight.  [default: separate waypoints]")
@click.option("--width", default=1600, show_default=True, help="Photo width in pixels.")
@click.option("--seed", default=0, show_default=True, help="Another seed gives other fields.")
@options.workers
def simulate(**given: Any) -> None:
    """Render a flight, with its exact truth."""
    truth = filmmap.simulate(**given)
    folder = given["output"]
    click.echo(f"Rendered {truth['frames']} photos with {truth['pieces']:,} pieces of film. Survey them with:")
    tables = f'--fields "{folder / "fields.geojson"}" --quadrats "{folder / "quadrats.csv"}"'
    click.echo(f'  filmmap survey "{folder / "photos"}" {tables} -o out')
