"""Polygons that follow the edges of pixels, so that their area is the count of those pixels."""

import cv2
import numpy as np
import shapely

from filmmap.layer import Layer

LEAST_PIXELS = 4
"""Anything smaller cannot be told from a speck of glare."""
_HAIR = 1e-4


def film_mask(scores: np.ndarray, threshold: float, seen: np.ndarray | None = None) -> np.ndarray:
    mask = (scores > threshold).view(np.uint8)
    return mask if seen is None else np.bitwise_and(mask, seen, out=mask)


def trace_pieces(mask: np.ndarray, scores: np.ndarray, least_score: float = 0) -> Layer:
    """Each 8-connected piece: its outline in pixel coordinates, `pixels` and mean `score`.

    Specks, and pieces that score under `least_score`, are erased from `mask`. Doubtful pieces go whole, because a
    higher threshold for each pixel would shrink the true ones too.
    """
    count, labels = cv2.connectedComponents(mask)
    film = np.flatnonzero(mask.view(bool))
    label_of = labels.ravel()[film].astype(np.intp)
    pixels = np.bincount(label_of, minlength=count)
    score = np.bincount(label_of, scores.ravel()[film].clip(0, 1), count) / np.maximum(pixels, 1)
    dropped = (pixels < LEAST_PIXELS) | (score < least_score)
    mask.ravel()[film[dropped[label_of]]] = 0
    if dropped.all():
        return Layer.from_rows([], geometry=object, pixels=int, score=float)

    # Contours run through pixel centres. On a doubled mask, those round to the original pixels' corners.
    doubled = cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    lengths = np.fromiter(map(len, contours), int)
    points = np.concatenate(contours)[:, 0]
    cols, rows = (points[np.cumsum(lengths) - 1] // 2).T
    ring_label = labels[rows, cols]
    rings = _rings((points + 1) // 2, np.repeat(np.arange(len(contours)), lengths))
    shells_first = np.lexsort((hierarchy[0, :, 3] >= 0, ring_label))
    kept, polygon_of = np.unique(ring_label[shells_first], return_inverse=True)
    polygons = shapely.polygons(rings[shells_first], indices=polygon_of)
    return Layer({"geometry": polygons, "pixels": pixels[kept], "score": score[kept]})


def _rings(corners: np.ndarray, ring_of: np.ndarray) -> np.ndarray:
    """Grown by a hair, so that pixels that meet only at a corner are joined by a neck and the polygon is valid."""
    steps = np.sign(corners[_following(ring_of)] - corners)
    moves = steps.any(axis=1)
    corners, ring_of, leaving = corners[moves], ring_of[moves], steps[moves]
    arriving = np.empty_like(leaving)
    arriving[_following(ring_of)] = leaving
    outward = np.sign(arriving + leaving)[:, ::-1] * [-1, 1]
    return shapely.linearrings(corners + _HAIR * outward, indices=ring_of)


def _following(ring_of: np.ndarray) -> np.ndarray:
    following = np.arange(1, len(ring_of) + 1)
    starts = np.flatnonzero(np.diff(ring_of, prepend=-1))
    following[np.roll(starts, -1) - 1] = starts
    return following


def lengths_of(outlines: np.ndarray) -> np.ndarray:
    """The long side of the smallest rectangle around each."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(outlines)).reshape(-1, 5, 2)
    return np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2).max(axis=1, initial=0)
