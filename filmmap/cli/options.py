"""Options that several commands share."""

from pathlib import Path

import click

from filmmap.inference.devices import DEVICES
from filmmap.language import LANGUAGES

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

inputs = click.argument("inputs", nargs=-1, required=True, type=click.Path(path_type=Path))
output_folder = click.option("-o", "--output", required=True, type=FOLDER, help="Folder for the results.")
height = click.option("--height", type=float, help="Height above the ground in metres. Overrides the photos' tags.")
pitch = click.option("--pitch", type=float, help="Camera pitch for photos whose tags give none; -90 is straight down.")
poses = click.option(
    "--poses", type=FILE, help="Camera positions to use in place of the tags: CSV, geo.txt, MRK or Pix4D's."
)
register = click.option(
    "--register/--no-register", default=True, show_default=True, help="Mend the poses of overlapping images."
)
model = click.option("--model", type=FILE, help="An ONNX model to use in place of the shipped one.")
detector = click.option(
    "--detector", type=FILE, help="An ONNX model whose boxes are the pieces. --model measures the film in each."
)
film_class = click.option(
    "--film-class", multiple=True, help="A class of --model that is film, by name or number. May be repeated."
)
resolution = click.option(
    "--resolution", type=float, help="The pixel size that --model works at, in mm, if it does not say."
)
device = click.option(
    "--device",
    type=click.Choice(["auto", *DEVICES]),
    default="auto",
    show_default=True,
    help="What the model runs on; auto is the best that is installed.",
)
workers = click.option("--workers", type=int, help="Images worked on at once.  [default: one a core, up to 8]")
encoding = click.option("--encoding", help="Text encoding of the sheet and of shapefiles, if it is detected wrongly.")
lang = click.option(
    "--lang", type=click.Choice(LANGUAGES), default="en", show_default=True, help="Language of the results."
)
