"""Square cells, aligned with the survey's CRS, and the area of a shape in each."""

import numpy as np
import shapely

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


def _areal(shapes: np.ndarray) -> np.ndarray:
    mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return shapes
