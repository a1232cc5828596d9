"""The options that turn coverage into weight and grades."""

from collections.abc import Callable
from typing import Any

import click

from filmmap.cli import options

depth_share = click.option(
    "--depth-share", type=float, help="Share of the 0-30 cm layer's film that lies in the top 10 cm.  [default: 0.45]"
)


def weighing_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def assessing_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return weighing_options(options.lang(command))


_OPTIONS = [
    click.option("--quadrats", type=options.FILE, help="Weighed quadrats (CSV or xlsx) to calibrate weight on."),
    click.option(
        "--calibration", type=options.FILE, help="A file from filmmap calibrate, or rdt-net for the paper's own line."
    ),
    click.option("--limit", type=float, help="Limit for the 0-30 cm layer in kg/hm2.  [default: 75]"),
    click.option(
        "--grade-breaks",
        help="Tops of the first four grades in kg/hm2, with commas.  [default: 1 to 4 times the limit]",
    ),
    depth_share,
    click.option("--depth-share-low", type=float, help="Low end of the depth share's 90% interval.  [default: 0.33]"),
    click.option("--depth-share-high", type=float, help="High end of the depth share's 90% interval.  [default: 0.6]"),
    click.option("--basemap", help="Address of online tiles, with {z}, {x} and {y}, to offer in map.html."),
]
