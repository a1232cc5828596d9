"""Reproduce the shipped model: python -m filmmap.training IMAGE_SETS -o MODEL.onnx"""

import logging
from pathlib import Path

import click
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from filmmap.training.export import export
from filmmap.training.loop import Recipe, fit
from filmmap.training.network import PRETRAINED, FilmNet


@click.command()
@click.argument("image_sets", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--steps", default=Recipe.steps, show_default=True)
@click.option("--bfloat16", is_flag=True, help="Faster on processors that have it.")
def main(image_sets: Path, output: Path, steps: int, bfloat16: bool) -> None:
    """Train the shipped model. Run it again to go on from the checkpoint kept beside OUTPUT."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("filmmap").setLevel(logging.INFO)
    recipe = Recipe(steps=steps, bfloat16=bfloat16)
    torch.manual_seed(recipe.seed)
    network = FilmNet()
    network.start_from_imagenet(load_file(hf_hub_download(PRETRAINED, "model.safetensors")))
    export(fit(network, image_sets, recipe, output.with_suffix(".pt")), recipe.resolution_mm, output)


main()
