"""Reproduce the shipped impurity model: python -m filmmap.training.impurity IMAGE_SETS -o MODEL.onnx"""

import json
from pathlib import Path

import click
import onnx
import torch

from filmmap.progress import reporting
from filmmap.result_folder import require_new
from filmmap.training.export import export
from filmmap.training.impurity_crops import ImpurityCrops
from filmmap.training.lint import lint_photos
from filmmap.training.loop import Recipe, fit
from filmmap.training.network import PRETRAINED, FilmNet
from filmmap.training.pretrained import pretrained_weights

_ROUGH_RESOLUTION_MM = 0.35
_THRESHOLD = 0.52  # Where the rates of the validation heap lose their bias.


@click.command()
@click.argument("image_sets", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--steps", default=4000, show_default=True)
@click.option("--bfloat16", is_flag=True, help="Faster on processors that have it.")
def main(image_sets: Path, output: Path, steps: int, bfloat16: bool) -> None:
    """Train the impurity model. Run it again to go on from the checkpoint kept beside OUTPUT."""
    require_new(output)
    recipe = Recipe(steps, learning_rate=4e-3, bfloat16=bfloat16, mosaic=True, mine=False)
    torch.manual_seed(recipe.seed)
    network = FilmNet()
    network.start_from_imagenet(pretrained_weights(PRETRAINED))
    crops = ImpurityCrops(list(lint_photos(image_sets, "train")), recipe.seed)
    with reporting(True) as report:
        trained = fit(network, crops, recipe, output.with_suffix(".pt"), report)
    export(trained, _ROUGH_RESOLUTION_MM, output, piece_threshold=0)
    model = onnx.load(output)
    own = {"class_names": json.dumps({"0": "impurity"}), "seg_thresh": json.dumps(_THRESHOLD)}
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in model.metadata_props} | own)
    onnx.save(model, output)


if __name__ == "__main__":
    main()
