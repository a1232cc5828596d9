import json
from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.tables import print_table


@click.command()
@options.inputs
@options.height
@options.pitch
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, one object an image.")
def inspect(as_json: bool, **given: Any) -> None:
    """Show what is read from each image, without looking for film."""
    rows = filmmap.inspect(**given)
    if as_json:
        click.echo(json.dumps(rows, indent=1))
        return
    formats = {
        "name": "",
        "lon": ".6f",
        "lat": ".6f",
        "height_m": ".1f",
        "yaw": ".0f",
        "pitch": ".0f",
        "gsd_mm": ".1f",
        "status": "",
    }
    print_table(rows, {key: (key, spec) for key, spec in formats.items()})
    skipped = [f"  {row['name']}: {row['reason']}" for row in rows if row["reason"]]
    click.echo("\n".join(["", f"{len(rows) - len(skipped)} images usable, {len(skipped)} skipped.", *skipped]))
