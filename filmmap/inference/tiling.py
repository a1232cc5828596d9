"""Sliding-window inference. Tiles overlap and only their middles are kept, so no seam shows."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from filmmap.inference.segmentor import STRIDE, Segmentor

DEFAULT_TILE = 768


def film_scores(
    model: Segmentor, pixels: np.ndarray, tile: int = DEFAULT_TILE, wanted: shapely.Geometry | None = None
) -> np.ndarray:
    """A score for each pixel. Tiles that miss `wanted`, in pixel coordinates, are not run and score 0."""
    height, width = pixels.shape[:2]
    scores = np.zeros((height, width), np.float32)
    for top, bottom, first_row, end_row in _spans(model, height, tile, axis=0):
        for left, right, first_col, end_col in _spans(model, width, tile, axis=1):
            if wanted is not None and not wanted.intersects(shapely.box(first_col, first_row, end_col, end_row)):
                continue
            window = pixels[max(0, top) : bottom, max(0, left) : right]
            beyond = max(0, -top), max(0, bottom - height), max(0, -left), max(0, right - width)
            found = model.scores(cv2.copyMakeBorder(window, *beyond, cv2.BORDER_REFLECT) if any(beyond) else window)
            scores[first_row:end_row, first_col:end_col] = found[
                first_row - top : end_row - top, first_col - left : end_col - left
            ]
    return scores


def _spans(model: Segmentor, length: int, tile: int, axis: int) -> Iterator[tuple[int, int, int, int]]:
    """Along one axis: where each tile starts and ends, and where the part of it that is kept does."""
    if not model.any_size:
        side = model.tile_shape[axis]
        step = side - 2 * model.margin
        for first in range(0, length, step):
            yield first - model.margin, first - model.margin + side, first, min(first + step, length)
        return
    margin, padded = _rounded_up(model.margin), _rounded_up(length)
    count = 1 if padded <= tile else math.ceil(length / max(STRIDE, tile - 2 * margin))
    step = _rounded_up(length / count)
    for first in range(0, length, step):
        yield max(0, first - margin), min(padded, first + step + margin), first, min(first + step, length)


def _rounded_up(length: float) -> int:
    return math.ceil(length / STRIDE) * STRIDE
