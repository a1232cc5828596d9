"""One box for each piece, from the boxes of overlapping tiles."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from filmmap.inference.detector import Detector
from filmmap.inference.tiling import DEFAULT_TILE, tiles

_CUT_WITHIN_PX = 6
_LEAST_IOU, _LEAST_INSIDE = 0.4, 0.7


def film_boxes(
    model: Detector, pixels: np.ndarray, wanted: shapely.Geometry | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The left, top, right and bottom of each piece, and its score."""
    seen = [np.empty((0, 9))]
    for tile in tiles(model, pixels, DEFAULT_TILE, wanted):
        boxes, scores = model.boxes(tile.pixels)
        boxes = boxes + tile.window[:2] * 2
        rows = np.column_stack([boxes, np.tile(tile.window, (len(boxes), 1)), scores])
        seen.append(rows[_area(_common(boxes, np.array(tile.kept))) > 0])
    boxes, windows, scores = np.split(np.concatenate(seen), [4, 8], axis=1)
    count, piece = connected_components(_links(boxes, windows), directed=False)
    first, last, score = np.full((count, 2), np.inf), np.full((count, 2), -np.inf), np.zeros(count)
    np.minimum.at(first, piece, boxes[:, :2])
    np.maximum.at(last, piece, boxes[:, 2:])
    np.maximum.at(score, piece, scores[:, 0])
    merged = np.hstack([first, last]).clip(0, pixels.shape[1::-1] * 2)
    solid = (merged[:, 2:] - merged[:, :2]).min(axis=1) >= 1
    return merged[solid], score[solid]


def _links(boxes: np.ndarray, windows: np.ndarray) -> coo_array:
    """Boxes are compared on the ground that both tiles saw. Each is linked to one box of another tile at most."""
    tile = np.unique(windows, axis=0, return_inverse=True)[1]
    shapes = shapely.box(*boxes.T)
    pairs = shapely.STRtree(shapes).query(shapes)
    one, other = pairs = pairs[:, tile[pairs[0]] < tile[pairs[1]]]
    shared = _area(_common(boxes[one], boxes[other]))
    visible = _area(_common(boxes[pairs], _common(windows[one], windows[other])))
    iou = shared / np.maximum(visible.sum(axis=0) - shared, 1e-9)
    # The boxes around two parts of a slanting strip overlap little, but both run into their tiles' edges.
    cut = (np.abs(boxes - windows) < _CUT_WITHIN_PX).any(axis=1)[pairs]
    alike = (iou > _LEAST_IOU) | cut.all(axis=0) | (cut & (shared > _LEAST_INSIDE * visible)).any(axis=0)
    links = []
    taken: set[tuple[int, int]] = set()
    for first, second in pairs[:, alike].T[np.argsort(-iou[alike])]:
        claims = {(first, tile[second]), (second, tile[first])}
        if not claims & taken:
            taken |= claims
            links.append((first, second))
    return coo_array((np.ones(len(links)), tuple(np.array(links, int).reshape(-1, 2).T)), shape=(len(boxes),) * 2)


def _common(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.concatenate([np.maximum(one, other)[..., :2], np.minimum(one, other)[..., 2:]], axis=-1)


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)
