from pathlib import Path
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
@options.poses
@click.option(
    "--gsd", type=float, help="Millimetres of ground under one pixel of a video, where no GPS track gives it."
)
@options.register
@click.option("--track", is_flag=True, help="Follow each piece through many views. Slower, and surer of each piece.")
@click.option(
    "--track-area",
    type=click.Choice(["median", "largest"]),
    default="median",
    show_default=True,
    help="Which view of a tracked piece gives its area.",
)
@click.option("--annotate", is_flag=True, help="Also write each video with its pieces outlined and numbered.")
@click.option("--mosaic", is_flag=True, help="Also write mosaic.tif, a backdrop made of the images.")
@click.option("--cell", default=1.0, show_default=True, help="Side of a map cell in metres.")
@click.option("--crs", help="Metric CRS of the results.  [default: the CGCS2000 3-degree zone in China, else UTM]")
@options.model
@options.detector
@options.film_class
@options.resolution
@click.option(
    "--keep-column", multiple=True, help="A personal column of --fields, such as ZJRXM, to keep. May be repeated."
)
@options.encoding
@click.option(
    "--tile", default=1024, show_default=True, help="Side of an inference tile in pixels, if the model allows a choice."
)
@options.device
@options.workers
@click.option("--scheduler", help="Address of a dask scheduler whose workers find the film. They must see the inputs.")
def survey(**given: Any) -> None:
    """Map the film in a flight.

    INPUTS are folders, photos, videos or orthomosaics.
    """
    summary, say = filmmap.survey(**given), Wording(given["lang"] or "en")
    (print_summary if summary.get("placed", True) else _print_unplaced)(summary, given["output"], say)
    if summary["nominal_scale"]:
        click.echo(
            say(
                "The video has no GPS track to check its scale by, so areas rest on its nominal focal length; "
                "coverage does not. For true areas, give --gsd."
            )
        )


def _print_unplaced(summary: dict[str, Any], folder: Path, say: Wording) -> None:
    from filmmap.outputs.statements import findings
    from filmmap.sources.flight import summarise_reasons

    images, totals = findings(summary, say)
    lines = [images, *(f"  {line}" for line in summarise_reasons(summary["skipped"])), totals, ""]
    if summary["stretches"] > 1:
        lines.append(
            say(
                "The video falls into {count} stretches that could not be joined. "
                "Ground that two of them show is counted twice.",
                count=summary["stretches"],
            )
        )
    if summary["shipped_model"]:
        lines.append(say("The shipped detector has not been validated on real mulch. Check the photos."))
    lines += [say("Your edited copy is kept as {path}.", path=path) for path in summary["edited_files_kept"]]
    lines.append(
        say("No position, so no map. Results are in {folder}: pieces.csv and the annotated video.", folder=folder)
    )
    click.echo("\n".join(lines))
