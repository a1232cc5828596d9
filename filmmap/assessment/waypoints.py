"""Where to take the photos of a sampling flight."""

import math

import numpy as np
import shapely
from scipy.spatial import KDTree

from filmmap.layer import Layer
from filmmap.mapping.grid import points_over

_LEAST_PHOTOS = 5
_FRAME_SIDE_IN_HEIGHTS = 1.45
"""The long side of the ground in a photo from a 24 mm lens."""


def photos_needed(precision_pct: float, variation: float) -> int:
    """Sized for 95%, so that the survey's 90% interval is narrow enough in most flights and not only in half."""
    return max(_LEAST_PHOTOS, math.ceil((1.96 * variation * 100 / precision_pct) ** 2))


def route(fields: Layer, photos: int, height_m: float, margin_m: float) -> Layer:
    """Waypoints in flying order. `climb` marks those reached by a leg that leaves the field."""
    rows: list[dict[str, object]] = []
    centres = shapely.get_coordinates(shapely.centroid(fields["geometry"]))
    last = centres.min(axis=0)
    for index in _nearest_first(centres, last):
        shape = fields["geometry"][index]
        # Trees and power lines stand on the boundaries. A field too narrow for the margin is flown along its middle.
        widest_m = shapely.maximum_inscribed_circle(shape).length
        inner = shape.buffer(-min(margin_m, 0.8 * widest_m))
        room = math.floor(shape.area / (_FRAME_SIDE_IN_HEIGHTS * height_m) ** 2)
        places = _spread(inner, max(1, min(photos, room)))
        places = places[_nearest_first(places, last)]
        legs = shapely.linestrings(np.stack([places[:-1], places[1:]], axis=1)) if len(places) > 1 else []
        clear = shape.buffer(-min(margin_m, 0.8 * widest_m) / 2)
        for (x, y), climb in zip(places, [True, *~shapely.covers(clear, legs)], strict=True):
            rows.append({"field": fields["field"][index], "x": x, "y": y, "climb": climb})
        last = places[-1]
    return Layer.from_rows(rows, field=object, x=float, y=float, climb=bool)


def _spread(shape: shapely.Geometry, count: int) -> np.ndarray:
    """The middles of compact parts of about equal area, by Lloyd's method."""
    points = points_over(shape, 40 * count)
    centres = points[np.random.default_rng(0).choice(len(points), min(count, len(points)), replace=False)]
    for _ in range(25):
        part = KDTree(centres).query(points)[1]
        sizes = np.bincount(part, minlength=len(centres))
        sums = np.column_stack([np.bincount(part, axis, len(centres)) for axis in points.T])
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return points[np.unique(KDTree(points).query(centres)[1])]


def _nearest_first(places: np.ndarray, start: np.ndarray) -> list[int]:
    order: list[int] = []
    waiting = np.arange(len(places))
    while len(waiting):
        step = int(np.hypot(*(places[waiting] - start).T).argmin())
        order.append(int(waiting[step]))
        start, waiting = places[waiting[step]], np.delete(waiting, step)
    return order
