from typing import Any

import click

import filmmap
from filmmap.cli import options


@click.command()
@options.inputs
@options.output_folder
@click.option("--gsd", type=float, required=True, help="Size of a pixel on the ground, in mm.")
@options.model
@options.detector
@options.film_class
@options.resolution
@options.device
@options.workers
def segment(**given: Any) -> None:
    """Find film in photos that have no position."""
    rows = filmmap.segment(**given)
    used = [row for row in rows if not row["reason"]]
    counted, has_masks = f"{len(used)} photos: {sum(row['pieces'] for row in used):,} pieces", used[0]["mask"]
    if has_masks:
        click.echo(f"{counted}, {sum(row['coverage_pct'] for row in used) / len(used):.2f}% mean coverage.")
    else:
        click.echo(f"{counted}. This model gives only boxes, so there is no coverage. For that, give it as --detector.")
    for row in rows:
        if row["reason"]:
            click.echo(f"  Skipped {row['name']}: {row['reason']}")
    click.echo(f"{'Masks' if has_masks else 'Boxes'}, overlays and segment.csv are in {given['output']}.")
