import json
from typing import Any

import click

import filmmap
from filmmap.cli import options
from filmmap.cli.labelled import label_options, print_scores


@click.command()
@label_options
@click.option("-o", "--output", type=options.FOLDER, help="Folder for scores.json and a sheet of the worst errors.")
@options.model
@options.detector
@options.film_class
@options.resolution
@options.device
@options.workers
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(as_json: bool, **given: Any) -> None:
    """Score a model against your labels.

    DATA is a folder of photos with LabelMe, Pascal VOC, YOLO, COCO, mask or blue-painted labels.
    """
    result = filmmap.evaluate(**given)
    if as_json:
        click.echo(json.dumps(result, indent=1))
        return
    print_scores({f"{result['photos']} photos (95% interval)": result}, result["photos_without_labels"])
    output = given["output"]
    click.echo(
        f"The worst errors are in {output / 'errors.html'}."
        if output
        else "Give -o FOLDER for a sheet of the worst errors."
    )
