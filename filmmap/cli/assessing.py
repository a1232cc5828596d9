"""The options that turn coverage into weight and grades."""

from collections.abc import Callable
from typing import Any

import click

from filmmap.cli import options


def assessing_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


_OPTIONS = [
    click.option(
        "--quadrats",
        type=options.FILE,
        help="Weighed quadrats (CSV or xlsx). Without them there is no weight or grade.",
    ),
    options.lang,
]
