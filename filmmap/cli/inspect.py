import json
import re
from collections.abc import Iterable
from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.tables import print_table

_FIX = re.compile(r"(.*@\d+)\.\d{3}s$")


@click.command()
@options.inputs
@options.height
@options.pitch
@options.poses
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, one object an image or telemetry fix.")
def inspect(as_json: bool, **given: Any) -> None:
    """Show what is read from each image, video or SRT file, without looking for film."""
    from filmmap.sources.flight import summarise_reasons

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
    print_table(_one_a_second(rows), {key: (key, spec) for key, spec in formats.items()})
    reasons = {row["name"]: row["reason"] for row in rows if row["reason"]}
    fixes = {name: reason for name, reason in reasons.items() if _FIX.fullmatch(name)}
    lines = [f"{name}: {reason}" for name, reason in reasons.items() if name not in fixes] + summarise_reasons(fixes)
    what = "images or telemetry fixes" if any(_FIX.fullmatch(row["name"]) for row in rows) else "images"
    click.echo(f"\n{len(rows) - len(reasons)} {what} usable, {len(reasons)} skipped.")
    for line in lines:
        click.echo(f"  {line}")


def _one_a_second(rows: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    """Telemetry may hold sixty fixes a second."""
    first: dict[str, dict[str, Any]] = {}
    for row in rows:
        first.setdefault(_FIX.sub(r"\1", row["name"]), row)
    return first.values()
