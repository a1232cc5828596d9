from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.assessing import assessing_options
from filmmap.cli.summary import print_summary
from filmmap.language import Wording


@click.command()
@options.inputs
@options.output_folder
@click.option("--fields", type=options.FILE, help="Field boundaries: GeoPackage, GeoJSON, KML or shapefile.")
@assessing_options
@options.height
@options.pitch
@click.option("--register/--no-register", default=True, show_default=True, help="Mend the poses of overlapping images.")
@click.option("--mosaic", is_flag=True, help="Also write mosaic.tif, a backdrop made of the images.")
@click.option("--cell", default=1.0, show_default=True, help="Side of a map cell in metres.")
@click.option("--crs", help="Metric CRS of the results.  [default: the CGCS2000 3-degree zone in China, else UTM]")
@options.model
@options.film_class
@options.resolution
@click.option(
    "--keep-column", multiple=True, help="A personal column of --fields, such as ZJRXM, to keep. May be repeated."
)
@options.encoding
@click.option(
    "--tile", default=768, show_default=True, help="Side of an inference tile in pixels, if the model allows a choice."
)
@options.workers
def survey(**given: Any) -> None:
    """Map the film in a flight.

    INPUTS are folders, photos or orthomosaics.
    """
    print_summary(filmmap.survey(**given), given["output"], Wording(given["lang"]))
