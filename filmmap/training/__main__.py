"""Reproduce the shipped model: python -m filmmap.training IMAGE_SETS DRONE_FILES -o MODEL.onnx"""

from pathlib import Path
from typing import Any

import click
import torch
from torch import nn

from filmmap.progress import reporting
from filmmap.result_folder import require_new
from filmmap.training.export import export
from filmmap.training.image_sets import Split
from filmmap.training.loop import Recipe, film_logits, fit
from filmmap.training.network import PRETRAINED, FilmNet
from filmmap.training.pretrained import pretrained_weights
from filmmap.training.quantising import quantise
from filmmap.training.scoring import score
from filmmap.training.shipped_crops import shipped_crops

RESOLUTION_MM = 3.0
PIECE_THRESHOLD = 0.75


@click.command()
@click.argument("image_sets", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("drone_files", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--steps", default=37_000, show_default=True)
@click.option("--new-crops", default=12, show_default=True, help="Crops made for each step.")
@click.option("--reuses", default=1, show_default=True, help="Earlier crops in a batch, for each new one.")
@click.option("--learning-rate", default=3e-3, show_default=True)
@click.option("--workers", default=0, help="Processes that make crops, to keep up with a GPU.")
@click.option("--validate", is_flag=True, help="Keep the validation photos of film out, and score them as it goes.")
@click.option("--bfloat16", is_flag=True, help="Faster on processors that have it.")
def main(image_sets: Path, drone_files: Path, output: Path, workers: int, validate: bool, **settings: Any) -> None:
    """Train the shipped model. Run it again to go on from the checkpoint kept beside OUTPUT."""

    def print_scores(network: nn.Module) -> None:
        if validate:
            scores = score(lambda *photo: film_logits(network, RESOLUTION_MM, *photo) > 0, image_sets, "validation")
            click.echo("; ".join(f"{name} {value:.3g}" for name, value in scores.items()))

    require_new(output)
    recipe = Recipe(**settings)
    torch.manual_seed(recipe.seed)
    network = FilmNet()
    network.start_from_imagenet(pretrained_weights(PRETRAINED))
    splits: tuple[Split, ...] = ("train",) if validate else ("train", "validation")
    crops = shipped_crops(image_sets, drone_files, splits, RESOLUTION_MM, recipe.seed)
    with reporting(True) as report:
        trained = fit(network, crops, recipe, output.with_suffix(".pt"), report, print_scores, workers=workers)
    export(trained, RESOLUTION_MM, output, PIECE_THRESHOLD)
    quantise(output, crops)


if __name__ == "__main__":
    main()
