"""The public image sets behind the shipped model, and their fixed splits."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from filmmap.errors import InputError
from filmmap.labels.example import FILM, IGNORED, LabelledPhoto

type Split = Literal["train", "validation", "test"]


# Estimated millimetres a pixel.
GSD_MM = {
    "taco-film": 1.25,
    "taco-ground": 1.25,
    "drone-cotton": 4.0,
    "tilled-straw": 1.0,
    "cracked-soil": 1.25,
    "pale-soil": 1.25,
    "stones": 1.0,
    "cc0-ground": 2.0,
    "cotton-bolls-above": 1.25,
}
# Film-free views from high up, with roads, yards and the edges of crops.
_AERIAL_PHOTOS = (
    "frames/dji_FC350_nadir.jpg",
    "frames/dji_FC6310R_dewarp1.jpg",
    "frames/dji_FC6310_16x9_oblique34_17m.jpg",
    "frames/dji_FC6310_4x3_nadir.jpg",
    "frames/dji_FC6310_cropped_1058x997.jpg",
    "frames/dji_L1D-20c_oblique57_25m.jpg",
    "frames/parrot_sequoia_rgb_field.jpg",
    "frames/sensefly_soda.jpg",
    "orthos/rgb_nodata255.tif",
    "runs/seneca_fields/IMG_0461.jpg",
)
_VALIDATION_BATCHES = {"batch_1", "batch_3", "batch_8", "batch_15"}


def photos(root: Path, image_set: str, *splits: Split) -> Iterator[LabelledPhoto]:
    """The photos of one set that belong to any of `splits`."""
    index = _index(root / image_set) if image_set.startswith("taco") else {}
    for path in image_paths(root, image_set):
        row = index.get(path.stem, {})
        if split_of(image_set, path.stem, row) not in splits:
            continue
        pixels = read_pixels(path)
        labels = np.zeros(pixels.shape[:2], np.uint8)
        if index:
            mask = read_mask(path)
            labels[mask > 0] = IGNORED
            labels[(mask == 1) | (mask == 2)] = FILM
        elif image_set == "cotton-bolls-above":
            labels[read_mask(path) > 0] = IGNORED
        yield LabelledPhoto(path.stem, pixels, labels, GSD_MM[image_set], row.get("tier", ""))


def aerial_photos(root: Path, resolution_mm: float) -> Iterator[LabelledPhoto]:
    """Coarse pixels are never enlarged, so a model sees them at about its own resolution, whatever their size."""
    for name in _AERIAL_PHOTOS:
        if not (root / name).is_file():
            raise InputError(f"{root / name}: no such photo. docs/model-card.md shows the folder layout.")
        pixels = read_pixels(root / name)
        yield LabelledPhoto(name, pixels, np.zeros(pixels.shape[:2], np.uint8), resolution_mm / 1.3)


def split_of(image_set: str, stem: str, row: dict[str, str]) -> Split:
    """Splits follow flights, fields and photo batches, so that neighbouring photos stay together."""
    if image_set.startswith("taco"):
        tested, validated = row["split"] == "test", row["batch"] in _VALIDATION_BATCHES
    elif image_set == "drone-cotton":
        tested, validated = stem < "MAX_0100", stem >= "MAX_1020"
    elif image_set == "tilled-straw":
        tested, validated = stem.startswith("Ritzville6"), stem.startswith("Ritzville2")
    else:
        tested = image_set == "cotton-bolls-above"
        validated = (image_set == "cracked-soil" and stem >= "agri_0_8") or (
            image_set == "pale-soil" and stem >= "crop_2"
        )
    return "test" if tested else "validation" if validated else "train"


def image_paths(root: Path, image_set: str) -> list[Path]:
    paths = sorted((root / image_set / "images").glob("*.jpg"))
    if not paths:
        raise InputError(f"{root / image_set / 'images'}: no photos. docs/model-card.md shows the folder layout.")
    return paths


def read_pixels(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def read_mask(photo: Path) -> np.ndarray:
    """The mask filed beside a photo; empty if it has none."""
    for path in (photo.parent.parent / "masks").glob(f"{photo.stem}.*"):
        return np.asarray(Image.open(path))
    return np.zeros(Image.open(photo).size[::-1], np.uint8)


def _index(folder: Path) -> dict[str, dict[str, str]]:
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}
