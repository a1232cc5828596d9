"""The pieces of film in an array of pixels, whatever kind of model finds them."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from affine import Affine

from filmmap.inference.box_merging import film_boxes
from filmmap.inference.detector import Detector
from filmmap.inference.model import Model
from filmmap.inference.opening import Finder, Pair
from filmmap.inference.tiling import DEFAULT_TILE, film_scores
from filmmap.layer import Layer
from filmmap.mapping.outlines import film_mask, trace_pieces
from filmmap.sources.view import transformed

type Graded = tuple[np.ndarray, float]
"""Scores that place the film's edge more finely than a mask does, and the level of that edge."""


@dataclass(frozen=True)
class Found:
    mask: np.ndarray
    """1 on film; or, from a model that does not measure area, in the boxes."""
    pieces: Layer
    """`geometry` in the mask's pixels, the `pixels` of the mask that are its own, and `score`."""
    graded: Graded | None = None

    def enlarged(self, width: int, height: int) -> "Found":
        scale = Affine.scale(width / self.mask.shape[1], height / self.mask.shape[0])
        pieces = self.pieces.adding(
            geometry=transformed(self.pieces["geometry"], scale), pixels=self.pieces["pixels"] * scale.determinant
        )
        return Found(_enlarged(self.mask, self.graded, width, height), pieces)


def find_pieces(
    finder: Finder,
    pixels: np.ndarray,
    pixel_mm: float,
    tile: int = DEFAULT_TILE,
    wanted: shapely.Geometry | None = None,
    seen: np.ndarray | None = None,
) -> Found:
    """`pixels` are at the finder's resolution or coarser. Tiles that miss `wanted` are not run."""
    if isinstance(finder, Pair):
        # The two may work at different resolutions, so one of them may need the pixels reduced further.
        reduced, there, _ = _reduced(pixels, wanted, pixel_mm, finder.model.resolution_mm)
        scores = film_scores(finder.model, reduced, tile, there)
        film = _enlarged(film_mask(scores, finder.model.threshold), _graded(finder.model, scores), *pixels.shape[1::-1])
        reduced, there, scale = _reduced(pixels, wanted, pixel_mm, finder.detector.resolution_mm)
        boxes, scores = film_boxes(finder.detector, reduced, there)
        found = _boxed(boxes / np.tile(scale, 2), scores, film if seen is None else film & seen)
        return Found(found.mask, found.pieces.take(found.pieces["pixels"] > 0))
    if isinstance(finder, Detector) and not finder.measures_area:
        found = _boxed(*film_boxes(finder, pixels, wanted), np.ones(pixels.shape[:2], np.uint8))
        return Found(found.mask, found.pieces.adding(pixels=shapely.area(found.pieces["geometry"])))
    scores = film_scores(finder, pixels, tile, wanted)
    mask = film_mask(scores, finder.threshold, seen)
    return Found(mask, trace_pieces(mask, scores, finder.piece_threshold), _graded(finder, scores))


def at_working_size(
    pixels: np.ndarray, gsd_mm: float, resolution_mm: float, interpolation: int = cv2.INTER_AREA
) -> np.ndarray:
    """Reduced to the model's resolution, and never enlarged."""
    if gsd_mm >= resolution_mm:
        return pixels
    width, height = (max(1, round(side * gsd_mm / resolution_mm)) for side in pixels.shape[1::-1])
    return cv2.resize(pixels, (width, height), interpolation=interpolation)


def _graded(model: Model, scores: np.ndarray) -> Graded | None:
    """An instance's score is the same all over its mask, and says nothing of where its edge is."""
    return None if isinstance(model, Detector) else (scores, model.threshold)


def _enlarged(mask: np.ndarray, graded: Graded | None, width: int, height: int) -> np.ndarray:
    if mask.shape == (height, width):
        return mask
    scores, level = graded or (mask.astype(np.float32), 0.5)
    scores[(scores > level) & (mask == 0)] = 0
    return film_mask(cv2.resize(scores, (width, height)), level)


def _reduced(
    pixels: np.ndarray, wanted: shapely.Geometry | None, pixel_mm: float, resolution_mm: float
) -> tuple[np.ndarray, shapely.Geometry | None, np.ndarray]:
    reduced = at_working_size(pixels, pixel_mm, resolution_mm)
    scale = np.divide(reduced.shape[1::-1], pixels.shape[1::-1])
    return reduced, wanted and transformed(wanted, Affine.scale(*scale)), scale


def _boxed(boxes: np.ndarray, scores: np.ndarray, film: np.ndarray) -> Found:
    """Film in several boxes counts once, for the smallest. Film in none does not count."""
    shapes, mask, pixels = shapely.box(*boxes.T), np.zeros_like(film), np.zeros(len(boxes), int)
    for piece in np.argsort(shapely.area(shapes)):
        left, top, right, bottom = np.rint(boxes[piece]).astype(int)
        window = np.s_[top:bottom, left:right]
        pixels[piece] = np.count_nonzero(film[window] > mask[window])
        mask[window] = film[window]
    return Found(mask, Layer({"geometry": shapes, "pixels": pixels, "score": scores}))
