from typing import Any

import click

import filmmap
from filmmap.cli import options


@click.command()
@options.inputs
@options.output_folder
@click.option("--gsd", type=float, required=True, help="Size of a pixel on the ground, in mm.")
@options.model
@options.film_class
@options.resolution
@options.workers
def segment(**given: Any) -> None:
    """Find film in photos that have no position."""
    rows = filmmap.segment(**given)
    used = [row for row in rows if not row["reason"]]
    mean = sum(row["coverage_pct"] for row in used) / len(used)
    click.echo(f"{len(used)} photos: {sum(row['pieces'] for row in used):,} pieces, {mean:.2f}% mean coverage.")
    for row in rows:
        if row["reason"]:
            click.echo(f"  Skipped {row['name']}: {row['reason']}")
    click.echo(f"Masks, overlays and segment.csv are in {given['output']}.")
