from pathlib import Path
from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.assessing import weighing_options
from filmmap.cli.summary import print_summary
from filmmap.language import LANGUAGES, Wording


@click.command()
@click.argument("survey", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=options.FOLDER, help="Another folder for the results.  [default: SURVEY]")
@weighing_options
@click.option("--lang", type=click.Choice(LANGUAGES), help="Language of the results.  [default: as before]")
@options.encoding
def assess(**given: Any) -> None:
    """Redo weight, grades and reports without the photos.

    SURVEY is the output folder of filmmap survey. Pieces marked wrong in its GeoPackage are left out. An option that
    is not given stays as it was.
    """
    summary, survey = filmmap.assess(**given), given["survey"]
    print_summary(summary, given["output"] or (survey if survey.is_dir() else survey.parent), Wording(summary["lang"]))
