"""The film in a photo that is not placed on the ground."""

from dataclasses import dataclass

import cv2
import numpy as np
from affine import Affine

from filmmap.inference.segmentor import Segmentor
from filmmap.inference.tiling import film_scores
from filmmap.layer import Layer
from filmmap.mapping.outlines import film_mask, trace_pieces
from filmmap.sources.view import transformed


@dataclass(frozen=True)
class FilmInPhoto:
    mask: np.ndarray
    """1 on film."""
    pieces: Layer
    """`geometry` in the mask's pixels, and `score`."""


def find_film(model: Segmentor, pixels: np.ndarray, gsd_mm: float, size: tuple[int, int] | None = None) -> FilmInPhoto:
    """The mask has the width and height `size`, or else those of `pixels`."""
    width, height = size or pixels.shape[1::-1]
    scores = film_scores(model, at_working_size(pixels, gsd_mm, model.resolution_mm))
    mask = film_mask(scores, model.threshold)
    pieces = trace_pieces(mask, scores, model.piece_threshold)
    if mask.shape != (height, width):
        scale = Affine.scale(width / mask.shape[1], height / mask.shape[0])
        pieces = pieces.adding(geometry=transformed(pieces["geometry"], scale))
        scores[(scores > model.threshold) & (mask == 0)] = 0
        mask = film_mask(cv2.resize(scores, (width, height)), model.threshold)
    return FilmInPhoto(mask, pieces)


def at_working_size(
    pixels: np.ndarray, gsd_mm: float, resolution_mm: float, interpolation: int = cv2.INTER_AREA
) -> np.ndarray:
    """Reduced to the model's resolution, and never enlarged."""
    if gsd_mm >= resolution_mm:
        return pixels
    width, height = (max(1, round(side * gsd_mm / resolution_mm)) for side in pixels.shape[1::-1])
    return cv2.resize(pixels, (width, height), interpolation=interpolation)
