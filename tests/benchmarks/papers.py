"""The table in docs/papers.md: python -m tests.benchmarks.papers IMAGE_SETS DRONE_FILES FOLDER [--split validation]

Trains the models that FOLDER does not hold yet, then scores them.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from filmmap.inference.opening import open_finder
from filmmap.jobs.evaluate import score_examples
from filmmap.labels.example import Example, LabelledPhoto
from filmmap.mapping.photo import find_film
from filmmap.training.export import TILE, export
from filmmap.training.image_sets import photos
from filmmap.training.loop import fit, pixel_loss
from filmmap.training.network import PRETRAINED, FilmNet
from filmmap.training.papers.catalogue import ARCHITECTURES, Architecture
from filmmap.training.shipped_crops import shipped_crops
from tests.benchmarks.model import MAVIC_3M_FOCAL_PX, fields
from tests.support.crops import StoredCrops

RESOLUTION_MM = 3.0
CROPS = 8000
# What a short timing said fits into six minutes on one core. Fixed, so that a faster machine gives the same models.
STEPS = {
    "rse-yolo-seg": 1100,
    "yolo-egasf": 1800,
    "inception-unet": 1350,
    "cotton-yolo-seg": 920,
    "rdt-net": 370,
    "shipped-network": 10_000,
}
CONTESTANTS = ARCHITECTURES | {"shipped-network": Architecture(FilmNet, pixel_loss, 3e-3, PRETRAINED)}


def stored_crops(sources, folder):
    path = folder / "crops.npz"
    if not path.exists():
        pixels, film, weights = shipped_crops(*sources, ("train",), RESOLUTION_MM, seed=0).batch(CROPS)
        np.savez(path, pixels, film.astype(np.float16), weights.astype(np.float16))
    with np.load(path) as layers:
        return StoredCrops(*layers.values())


def train(name, sources, folder, bfloat16):
    contestant, crops, start = CONTESTANTS[name], stored_crops(sources, folder), time.process_time()
    recipe = contestant.recipe(STEPS[name], seed=0, bfloat16=bfloat16)
    network = fit(contestant.untrained(0), crops, recipe, folder / f"{name}.pt", lambda *_: None, loss=contestant.loss)
    print(f"{name}: trained in {(time.process_time() - start) / 60:.1f} CPU minutes", flush=True)
    export(network, RESOLUTION_MM, folder / f"{name}.onnx", side=TILE if name in ARCHITECTURES else None)


def scoring_sets(root, split):
    """Real film of tier A, rendered film on real soil from 7 m, and every fourth photo of film-free cotton."""
    gsd_mm, rendered = 7000 / MAVIC_3M_FOCAL_PX, []
    for pixels, film in fields(root, split, gsd_mm):
        photo = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(pixels, 90, colorsubsampling="422"))
        rendered.append(LabelledPhoto("rendered", photo, film, gsd_mm))
    real = [photo for photo in photos(root, "taco-film", split) if photo.tier == "A"]
    return real, rendered, list(photos(root, "drone-cotton", split))[::4]


def scores(model, real, rendered, film_free):
    def scored(labelled):
        examples = [Example(photo.name, "", lambda photo=photo: photo) for photo in labelled]
        return score_examples(model, examples, 1, lambda *_: None)[0]

    on_real, on_rendered = scored(real), scored(rendered)
    false_pieces = sum(len(find_film(model, photo.pixels, photo.gsd_mm).pieces) for photo in film_free)
    square, start = cv2.resize(rendered[0].pixels, (1344, 1344)), time.process_time()
    find_film(model, square, RESOLUTION_MM)
    return {
        "real IoU": on_real["film_iou"],
        "real box mAP50": on_real["box_map50"],
        "rendered IoU": on_rendered["film_iou_pooled"],
        "rendered box mAP50": on_rendered["box_map50"],
        "rendered coverage bias %": on_rendered["coverage_bias_pct"],
        "false pieces a m²": false_pieces / sum(photo.labels.size * photo.gsd_mm**2 / 1e6 for photo in film_free),
        "CPU s a 100 m²": (time.process_time() - start) * 100 / (len(square) * RESOLUTION_MM / 1000) ** 2,
    }


def print_row(name, model, sets):
    figures = scores(model, *sets).items()
    print(f"{name}: " + "; ".join(f"{key} {value:.3g}" for key, value in figures if value is not None), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("image_sets", type=Path)
    parser.add_argument("drone_files", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test", choices=("test", "validation"))
    parser.add_argument("--only", nargs="+", default=[*STEPS, "pair", "shipped"], choices=[*STEPS, "pair", "shipped"])
    parser.add_argument("--bfloat16", action="store_true")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    given.folder.mkdir(exist_ok=True)
    sets, paths = scoring_sets(given.image_sets, given.split), {name: given.folder / f"{name}.onnx" for name in STEPS}
    for name in (name for name in STEPS if name in given.only):
        if not paths[name].exists():
            train(name, (given.image_sets, given.drone_files), given.folder, given.bfloat16)
        millions = sum(weights.numel() for weights in CONTESTANTS[name].build().parameters()) / 1e6
        print_row(
            f"{name}, {millions:.2f} M, {paths[name].stat().st_size / 1e6:.1f} MB", open_finder(paths[name]), sets
        )
    if "pair" in given.only:
        print_row("shipped model in yolo-egasf's boxes", open_finder(None, paths["yolo-egasf"]), sets)
    if "shipped" in given.only:
        print_row("shipped model", open_finder(None), sets)
