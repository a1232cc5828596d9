from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.labelled import label_options, print_scores
from filmmap.training.papers import NAMES


@click.command()
@label_options
@click.option("-o", "--output", required=True, type=options.FILE, help="The ONNX file to write.")
@click.option(
    "--model", type=options.FILE, help="A model from an earlier `train` to start from.  [default: the shipped one]"
)
@click.option("--arch", type=click.Choice(NAMES), help="Train this paper's network from the start instead.")
@click.option("--steps", default=3000, show_default=True, help="Batches to learn from.")
@click.option("--seed", default=0, show_default=True, help="Another seed gives other crops.")
def train(**given: Any) -> None:
    """Fine-tune the model on your labels. Needs the `train` extra.

    DATA is as for `evaluate`. If stopped, the same command goes on from its checkpoint.
    """
    result = filmmap.train(**given)
    click.echo(f"Trained on {result['trained_on']} images. Held out {result['held_out']}: {result['split']}.")
    before, after = ("Shipped model", given["arch"]) if given["arch"] else ("Before", "After")
    print_scores({before: result["before"], after: result["after"]}, result["photos_without_labels"])
    only_boxes = result["after"]["false_cover_pct"] is None
    click.echo(f"Use it with {'--detector' if only_boxes else '--model'} {given['output']}")
