"""The table in docs/papers.md: python -m tests.benchmarks.papers IMAGE_SETS FOLDER [NAME...]

Trains and scores whatever FOLDER does not hold yet.
"""

import time

import numpy as np

from filmmap.training.export import TILE, export
from filmmap.training.loop import fit, pixel_loss
from filmmap.training.network import PRETRAINED, FilmNet
from filmmap.training.papers.catalogue import ARCHITECTURES, Architecture
from filmmap.training.shipped_crops import shipped_crops
from tests.support.crops import StoredCrops

RESOLUTION_MM = 3.0
CROPS = 8000
# What fits into six minutes on one core. Fixed, so that a faster machine gives the same models.
STEPS = {
    "rse-yolo-seg": 1100,
    "yolo-egasf": 1800,
    "inception-unet": 1350,
    "cotton-yolo-seg": 920,
    "rdt-net": 370,
    "shipped-network": 10_000,
}
CONTESTANTS = ARCHITECTURES | {"shipped-network": Architecture(FilmNet, pixel_loss, 3e-3, PRETRAINED)}


def stored_crops(root, folder):
    path = folder / "crops.npz"
    if not path.exists():
        pixels, film, weights = shipped_crops(root, ("train",), RESOLUTION_MM, seed=0).batch(CROPS)
        np.savez(path, pixels, film.astype(np.float16), weights.astype(np.float16))
    with np.load(path) as layers:
        return StoredCrops(*layers.values())


def train(name, root, folder):
    contestant, crops, start = CONTESTANTS[name], stored_crops(root, folder), time.process_time()
    recipe = contestant.recipe(STEPS[name], seed=0, bfloat16=True)
    network = fit(contestant.untrained(0), crops, recipe, folder / f"{name}.pt", lambda *_: None, loss=contestant.loss)
    print(f"{name}: trained in {(time.process_time() - start) / 60:.1f} CPU minutes", flush=True)
    export(network, RESOLUTION_MM, folder / f"{name}.onnx", side=TILE if name in ARCHITECTURES else None)
