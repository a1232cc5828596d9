"""Training crops from the user's own labels, in bounded memory."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from filmmap.errors import InputError
from filmmap.inference.segmentor import Segmentor
from filmmap.labels.example import FILM, GROUND, IGNORED, Example, LabelledPhoto
from filmmap.labels.resolving import as_model_sees
from filmmap.progress import Report, in_parallel
from filmmap.training import cutouts
from filmmap.training.crops import CropMaker, Ground

_SIDE = 512
_MOST_PARTS = 500


def own_crops(examples: Sequence[Example], model: Segmentor, seed: int, report: Report) -> CropMaker:
    """Photos are cut into parts. If there are too many, those with film or false alarms are the likelier to stay."""
    rng = np.random.default_rng(seed)
    seen = in_parallel(lambda example: as_model_sees(example.load(), model), examples, None, report, "Reading labels")
    parts = (part for photo, scores in seen for part in _parts(photo, scores > model.threshold))
    kept = heapq.nlargest(_MOST_PARTS, parts, key=lambda part: rng.random() ** (1 / part[1]))
    photos = [photo for photo, _ in kept]
    with_ground = [photo for photo in photos if np.mean(photo.labels == GROUND) > 0.1]
    if not with_ground:
        raise InputError(
            f"{examples[0].name}: too little of these images is labelled to train on. "
            "For a few marks, use `filmmap adapt`."
        )
    film = [(cutouts.real_film(photos[:60], rng, copies=2, least_area=40), 0.6), (cutouts.rendered_film(rng, 400), 0.4)]
    look_alikes = [(cutouts.ground_rags(with_ground, rng, 100), 0.7), (cutouts.salt_crusts(rng, 30), 0.3)]
    grounds = [(Ground(photo), odds) for photo, odds in kept]
    film, look_alikes = ([kind for kind in kinds if kind[0]] for kinds in (film, look_alikes))
    return CropMaker(grounds, film, look_alikes, float(np.median([photo.gsd_mm for photo in photos])), rng)


def _parts(photo: LabelledPhoto, found: np.ndarray) -> Iterator[tuple[LabelledPhoto, float]]:
    rows, cols = (np.linspace(0, side, -(-side // _SIDE) + 1).astype(int) for side in found.shape)
    for top, bottom in pairwise(rows):
        for left, right in pairwise(cols):
            window = np.s_[top:bottom, left:right]
            labels = photo.labels[window].copy()
            if (labels != IGNORED).any() and min(labels.shape) >= 32:
                telling = ((labels == FILM) | (found[window] & (labels == GROUND))).any()
                yield LabelledPhoto(photo.name, photo.pixels[window].copy(), labels, photo.gsd_mm), 4 if telling else 1
