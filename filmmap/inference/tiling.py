"""Sliding-window inference. Tiles overlap and only their middles are kept, so no seam shows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from filmmap.inference.model import STRIDE, Model

DEFAULT_TILE = 1024


class Tile(NamedTuple):
    pixels: np.ndarray
    window: tuple[int, int, int, int]
    """Left, top, right and bottom in the image. Beyond the image's edge, the pixels are mirrored."""
    kept: tuple[int, int, int, int]
    """The part of the image that this tile answers for."""


def film_scores(
    model: Model, pixels: np.ndarray, tile: int = DEFAULT_TILE, wanted: shapely.Geometry | None = None
) -> np.ndarray:
    """A score for each pixel. Tiles that miss `wanted`, in pixel coordinates, are not run and score 0."""
    scores = np.zeros(pixels.shape[:2], np.float32)
    for its_pixels, (x, y, _, _), (left, top, right, bottom) in tiles(model, pixels, tile, wanted):
        scores[top:bottom, left:right] = model.scores(its_pixels)[top - y : bottom - y, left - x : right - x]
    return scores


def tiles(model: Model, pixels: np.ndarray, tile: int, wanted: shapely.Geometry | None) -> Iterator[Tile]:
    height, width = pixels.shape[:2]
    for top, bottom, first_row, end_row in _spans(model, height, tile, axis=0):
        for left, right, first_col, end_col in _spans(model, width, tile, axis=1):
            kept = first_col, first_row, end_col, end_row
            if wanted is None or wanted.intersects(shapely.box(*kept)):
                window = pixels[max(0, top) : bottom, max(0, left) : right]
                beyond = max(0, -top), max(0, bottom - height), max(0, -left), max(0, right - width)
                window = cv2.copyMakeBorder(window, *beyond, cv2.BORDER_REFLECT) if any(beyond) else window
                yield Tile(window, (left, top, right, bottom), kept)


def _spans(model: Model, length: int, tile: int, axis: int) -> Iterator[tuple[int, int, int, int]]:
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
    # Small tiles have many seams, and the little that each one loses would add up.
    margin *= 2 if tile < DEFAULT_TILE / 2 else 1
    for first in range(0, length, step):
        yield max(0, first - margin), min(padded, first + step + margin), first, min(first + step, length)


def _rounded_up(length: float) -> int:
    return math.ceil(length / STRIDE) * STRIDE
