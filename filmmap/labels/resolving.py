"""A labelled photo made ready to learn from."""

import cv2
import numpy as np

from filmmap.inference.segmentor import Segmentor
from filmmap.inference.tiling import film_scores
from filmmap.labels.example import BOXED, FILM, IGNORED, LabelledPhoto
from filmmap.mapping.finding import at_working_size


def as_model_sees(photo: LabelledPhoto, model: Segmentor) -> tuple[LabelledPhoto, np.ndarray]:
    """The photo at the model's resolution, and the model's scores.

    In a box, the likeliest pixels become film, a quarter of them at least. The rest stay unknown.
    """
    pixels = at_working_size(photo.pixels, photo.gsd_mm, model.resolution_mm)
    labels = at_working_size(photo.labels, photo.gsd_mm, model.resolution_mm, cv2.INTER_NEAREST_EXACT).copy()
    scores = film_scores(model, pixels)
    _, _, boxes, _ = cv2.connectedComponentsWithStats((labels == BOXED).view(np.uint8))
    for left, top, width, height, _ in boxes[1:]:
        there, its_scores = (layer[top : top + height, left : left + width] for layer in (labels, scores))
        if (inside := there == BOXED).any():
            least = min(model.threshold, np.percentile(its_scores[inside], 75))
            there[inside] = np.where(its_scores[inside] >= least, FILM, IGNORED)
    return LabelledPhoto(photo.name, pixels, labels, max(photo.gsd_mm, model.resolution_mm)), scores
