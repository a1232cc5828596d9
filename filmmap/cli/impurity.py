from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.summary import print_lines
from filmmap.cli.tables import print_table
from filmmap.language import Wording


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("-o", "--output", required=True, type=options.FILE, help="The CSV file to write. Overlays go beside it.")
@click.option(
    "--weighed",
    type=options.FILE,
    help="Weighed samples to fit to: a sheet with sample, and either weighed_pct or impurity_g and total_g.",
)
@click.option("--pairs", is_flag=True, help="Take the photos two by two, in the order of their names.")
@click.option(
    "--method",
    type=click.Choice(["model", "colour"]),
    default="model",
    show_default=True,
    help="What finds the impurity: the shipped model, or a plain colour threshold.",
)
@options.encoding
@options.workers
@options.lang
def impurity(**given: Any) -> None:
    """Measure the impurity rate of seed cotton.

    FOLDER holds photos of samples on dark cloth. Name a sample's two sides as 7_front.jpg and 7_back.jpg, or give each
    sample a subfolder.
    """
    made, say = filmmap.impurity(**given), Wording(given["lang"])
    columns = {
        "sample": (say("Sample"), ""),
        "photos": (say("Photos"), ","),
        "impurity_pct": (say("By area") + " %", ".2f"),
        "weighed_pct": (say("Weighed") + " %", ".2f"),
        "fitted_pct": (say("Fitted") + " %", ".2f"),
        "note": (say("Note"), ""),
    }
    print_table(made["samples"], columns)
    lines = [say("All samples pooled: {rate:.2f}% impurity by area.", rate=made["pooled_pct"])]
    if fit := made["fit"]:
        lines.append(
            say("By weight: {pooled_pct:.2f}%, as {slope:.3f} x area {intercept:+.2f}, from {n} samples.", **fit)
        )
        lines.append(say("Mean error of a sample left out: {mae:.2f} points; {mae_unfitted:.2f} with no fit.", **fit))
    else:
        lines.append(say("This is a share of the visible area, not of weight. Give --weighed to relate the two."))
    where = say(
        "The rates are in {path}. Check the overlays in {folder}.", path=given["output"], folder=made["overlays"]
    )
    print_lines(lines, made, where, say)
