"""One photo's labels against what a model found in it."""

from dataclasses import dataclass

import numpy as np
import shapely

from filmmap.inference.opening import Finder
from filmmap.labels.example import BOXED, FILM, GROUND, IGNORED, LabelledPhoto
from filmmap.layer import Layer
from filmmap.mapping.outlines import trace_pieces
from filmmap.mapping.photo import find_film


@dataclass(frozen=True)
class Comparison:
    name: str
    counts: np.ndarray
    """Pixels: film found, ground called film, film missed, ground left alone."""
    has_outlines: bool
    """False where film is only boxed, so that its area is unknown."""
    size: tuple[int, int]
    true_pieces: np.ndarray
    found_pieces: Layer


def compare_with_labels(model: Finder, photo: LabelledPhoto) -> tuple[Comparison, np.ndarray]:
    """The comparison, and the mask that the model gave."""
    found = find_film(model, photo.pixels, photo.gsd_mm)
    film = (photo.labels == FILM).view(np.uint8)
    outlines = trace_pieces(film.copy(), film)["geometry"]
    boxes = shapely.box(*np.reshape(photo.boxes, (-1, 4)).T)
    cols, rows = shapely.get_coordinates(shapely.point_on_surface(found.pieces["geometry"])).astype(int).T
    judged = found.pieces.take(photo.labels[rows, cols] != IGNORED)
    mask = found.mask if model.measures_area else _as_if_outlined(found.pieces, photo.labels)
    counts, size = pixel_counts(mask, photo.labels), (film.shape[1], film.shape[0])
    return Comparison(
        photo.name, counts, BOXED not in photo.labels, size, np.concatenate([outlines, boxes]), judged
    ), mask


def _as_if_outlined(boxes: Layer, labels: np.ndarray) -> np.ndarray:
    """For the sheet of errors: the ground in a box is a mistake only if the box holds no film."""
    mask = np.zeros(labels.shape, np.uint8)
    for left, top, right, bottom in np.rint(shapely.bounds(boxes["geometry"])).astype(int):
        film = np.isin(labels[top:bottom, left:right], (FILM, BOXED))
        mask[top:bottom, left:right] |= film if film.any() else True
    return mask


def pixel_counts(found: np.ndarray, labels: np.ndarray) -> np.ndarray:
    film, ground = found[labels == FILM], found[labels == GROUND]
    hits, false_alarms = np.count_nonzero(film), np.count_nonzero(ground)
    return np.array([hits, false_alarms, len(film) - hits, len(ground) - false_alarms])
