"""Square cells, aligned with the survey's CRS, and the area of a shape in each."""

import numpy as np
import shapely

from filmmap.layer import Layer

_ROWS = 1 << 31
_HAIR = 1e-6


def cell_keys(cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return cols * _ROWS + rows + _ROWS // 2


def cell_corners(keys: np.ndarray, cell_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The west and south edge of each cell."""
    return keys // _ROWS * cell_m, (keys % _ROWS - _ROWS // 2) * cell_m


def areas_by_cell(shapes: np.ndarray, cell_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each meeting of a shape and a cell: the shape's index, the cell's key and the area that they share.

    Shapes are halved along grid lines until each part lies in one cell, so a long strip costs little.
    """
    index = np.arange(len(shapes))
    found = [(index[:0], index[:0], np.zeros(0))]
    while len(shapes):
        area = shapely.area(shapes)
        real = area > (_HAIR * cell_m) ** 2
        shapes, index, area = shapes[real], index[real], area[real]
        bounds = shapely.bounds(shapes) / cell_m
        low = np.floor(bounds[:, :2] + _HAIR).astype(np.int64)
        span = np.maximum(1, np.ceil(bounds[:, 2:] - _HAIR).astype(np.int64) - low)
        cells = span.prod(axis=1)
        settled = (cells == 1) | (area > cells * cell_m**2 * (1 - 1e-9))
        of = np.repeat(np.flatnonzero(settled), cells[settled])
        nth = np.arange(len(of)) - np.repeat(np.cumsum(cells[settled]) - cells[settled], cells[settled])
        found.append(
            (
                index[of],
                cell_keys(low[of, 0] + nth % span[of, 0], low[of, 1] + nth // span[of, 0]),
                area[of] / cells[of],
            )
        )

        shapes, index, low, span = shapes[~settled], index[~settled], low[~settled], span[~settled]
        half = span // 2 * (np.arange(2) == span.argmax(axis=1)[:, None])
        before = np.hstack([low, low + np.where(half, half, span)])
        after = np.hstack([low + half, low + span])
        halves = shapely.box(*(np.vstack([before, after]) * cell_m).T)
        shapes, index = _areal(shapely.intersection(np.tile(shapes, 2), halves)), np.tile(index, 2)
    indices, keys, areas = map(np.concatenate, zip(*found, strict=True))
    return indices, keys, areas


def cells_within(cells: Layer, shape: shapely.Geometry) -> np.ndarray:
    """The rows whose centre lies in `shape`. `cells` are in order of `x`, as their keys put them."""
    west, _, east, _ = shape.bounds
    strip = np.arange(*np.searchsorted(cells["x"], [west, east]))
    return strip[shapely.contains_xy(shape, cells["x"][strip], cells["y"][strip])]


def points_over(shape: shapely.Geometry, count: int) -> np.ndarray:
    """About `count` points on a lattice inside `shape`, and at least one."""
    found = []
    for part in shapely.get_parts(shape):
        # The lattice lies along the part, so that a long slanting strip costs no more than a square.
        corner, *others = shapely.get_coordinates(shapely.oriented_envelope(part))[[0, 1, 3]]
        sides = np.array(others) - corner
        steps = np.clip(np.hypot(*sides.T) / np.sqrt(shape.area / count), 1, 4 * count).round().astype(int)
        along, across = np.meshgrid(*((np.arange(number) + 0.5) / number for number in steps))
        points = corner + np.column_stack([along.ravel(), across.ravel()]) @ sides
        found.append(points[shapely.contains_xy(part, *points.T)])
    points = np.concatenate(found)
    return points if len(points) else shapely.get_coordinates(shape.point_on_surface())


def _areal(shapes: np.ndarray) -> np.ndarray:
    mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return shapes
