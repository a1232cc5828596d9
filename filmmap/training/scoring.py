"""Scores of a detector on one split of the public image sets."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from filmmap.labels.example import FILM, GROUND, LabelledPhoto
from filmmap.training.image_sets import Split, photos

type Detector = Callable[[np.ndarray, float], np.ndarray]
"""RGB pixels and their size in mm, to a mask of film of the same shape."""

FILM_FREE_SETS = ("drone-cotton", "tilled-straw", "cracked-soil", "pale-soil", "cotton-bolls-above", "taco-ground")


def score(detect: Detector, root: Path, split: Split) -> dict[str, float]:
    """Film IoU averaged over photos, and the false cover of each film-free set, in percent."""
    film_photos = list(photos(root, "taco-film", split))
    overlaps = [film_iou(detect(photo.pixels, photo.gsd_mm), photo) for photo in film_photos]
    scores = {
        "film IoU, tier A": float(
            np.mean([iou for iou, photo in zip(overlaps, film_photos, strict=True) if photo.tier == "A"])
        ),
        "film IoU, all tiers": float(np.mean(overlaps)),
    }
    for name in FILM_FREE_SETS:
        called = [detect(photo.pixels, photo.gsd_mm)[photo.labels == GROUND] for photo in photos(root, name, split)]
        if called:
            scores[f"false cover, {name}"] = 100 * float(np.concatenate(called).mean())
    return scores


def film_iou(found: np.ndarray, photo: LabelledPhoto) -> float:
    film = photo.labels == FILM
    union = np.count_nonzero(film | (found & (photo.labels == GROUND)))
    return 100 * int(np.count_nonzero(found & film)) / max(int(union), 1)
