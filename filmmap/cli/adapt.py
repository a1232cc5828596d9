from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.labelled import label_options


@click.command()
@label_options
@click.option("-o", "--output", required=True, type=options.FILE, help="The ONNX file to write.")
@click.option(
    "--model", type=options.FILE, help="A model from `adapt` or `train` to start from.  [default: the shipped one]"
)
def adapt(**given: Any) -> None:
    """Teach the model this farm from a few marks.

    DATA is a flight or an orthomosaic with marks in --labels, or a folder of labelled photos.
    Mark pieces `film` or `right`, and false alarms or clean ground `ground` or `wrong`.
    """
    from filmmap.jobs.adapt import describe

    result = filmmap.adapt(**given)
    click.echo(f"Learnt from {result['film_marks']} pieces of film and {result['ground_marks']} places on the ground.")
    click.echo(f"On held-out marks, {describe(result)}.")
    click.echo(f"Use it with --model {given['output']}, and calibrate again.")
