from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.assessing import depth_share
from filmmap.cli.summary import print_lines
from filmmap.cli.tables import print_table
from filmmap.language import Wording


@click.command()
@click.argument("quadrats", type=options.FILE)
@click.option("-o", "--output", required=True, type=options.FILE, help="The calibration file to write (.json).")
@click.option("--survey", type=options.FOLDER, help="The survey that saw the quadrats, unless the sheet has coverage.")
@click.option(
    "--method", type=click.Choice(["ridge", "linear"]), default="ridge", show_default=True, help="The regression."
)
@click.option(
    "--covariate",
    multiple=True,
    type=click.Choice(["years_mulched", "thickness_mm", "soil"]),
    help="A column of the sheet to fit on beside coverage. May be repeated.",
)
@depth_share
@options.encoding
@options.lang
def calibrate(**given: Any) -> None:
    """Fit and validate weight against coverage.

    QUADRATS is the sheet of weighed quadrats, CSV or xlsx.
    """
    from filmmap.outputs.statements import calibration_lines, model_labels

    fit, say = filmmap.calibrate(**given), Wording(given["lang"])
    print_table(
        (score | {"model": model_labels(say)[score["model"]]} for score in fit["compared"]),
        {"model": (say("Regression"), ""), "r2": ("R²", ".2f"), "rmse_kg_hm2": ("RMSE kg/hm²", ".1f")},
    )
    path = given["output"]
    where = say("The calibration is in {path}, and its plot in {plot}.", path=path, plot=path.with_suffix(".png"))
    print_lines(calibration_lines(fit, say), fit, where, say)
