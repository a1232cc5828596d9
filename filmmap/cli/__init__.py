"""The `filmmap` command. Each subcommand is a thin wrapper on the Python function of the same name."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

import filmmap
from filmmap.errors import InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A Chinese Windows console has no "²".
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Commands,
    commands=[getattr(import_module(f"filmmap.cli.{name}"), name) for name in filmmap.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(filmmap.__version__, prog_name="filmmap")
def main() -> None:
    """Map residual plastic mulch film from drone imagery."""
    # Otherwise half a second goes on searching the libraries' own objects for garbage, while loading and at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
