"""The film in a photo that is not placed on the ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from filmmap.inference.segmentor import Segmentor
from filmmap.inference.tiling import film_scores
from filmmap.mapping.outlines import film_mask, trace_pieces


@dataclass(frozen=True)
class FilmInPhoto:
    mask: np.ndarray
    """1 on film."""
    scores: np.ndarray
    pieces: int


def find_film(model: Segmentor, pixels: np.ndarray, gsd_mm: float, size: tuple[int, int] | None = None) -> FilmInPhoto:
    """The mask and the scores have the width and height `size`, or else those of `pixels`."""
    size = size or (pixels.shape[1], pixels.shape[0])
    scores = film_scores(model, at_working_size(pixels, gsd_mm, model.resolution_mm))
    mask = film_mask(scores, model.threshold)
    pieces = len(trace_pieces(mask, scores))
    if mask.shape[::-1] != size:
        scores[(scores > model.threshold) & (mask == 0)] = 0
        scores = cv2.resize(scores, size)
        mask = film_mask(scores, model.threshold)
    return FilmInPhoto(mask, scores, pieces)


def at_working_size(pixels: np.ndarray, gsd_mm: float, resolution_mm: float) -> np.ndarray:
    """Reduced to the model's resolution, and never enlarged."""
    if gsd_mm >= resolution_mm:
        return pixels
    width, height = (max(1, round(side * gsd_mm / resolution_mm)) for side in pixels.shape[1::-1])
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
