"""Counting once the pieces that lie where one view's ground meets another's."""

import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.linking import linked_groups
from filmmap.mapping.outlines import lengths_of


def join_across_seams(parts: Layer, view_of: np.ndarray, pixel_m: np.ndarray) -> Layer:
    """One row for each piece, from the parts of it that different views saw."""
    outlines = parts["geometry"]
    near = shapely.box(*(shapely.bounds(outlines) + pixel_m[:, None] * [-1, -1, 1, 1]).T)
    pairs = shapely.STRtree(outlines).query(near)
    first, second = pairs[:, view_of[pairs[0]] < view_of[pairs[1]]]
    shapely.prepare(outlines[first])
    linked = shapely.dwithin(outlines[first], outlines[second], 0.75 * pixel_m[first])
    piece_of = linked_groups(first[linked], second[linked], len(parts))

    order = np.lexsort((-parts["area_cm2"], piece_of))
    counts = np.bincount(piece_of)
    starts = np.cumsum(counts) - counts
    pieces = parts.take(order[starts])
    owned_cm2 = np.bincount(piece_of, parts["area_cm2"] * parts["owned"])
    # Where one view saw the whole piece, its outline stands; otherwise the parts are put together.
    for piece in np.flatnonzero((counts > 1) & (pieces["area_cm2"] < 0.999 * owned_cm2)):
        whole = shapely.union_all(outlines[order[starts[piece] : starts[piece] + counts[piece]]])
        pieces["geometry"][piece], pieces["area_cm2"][piece] = whole, owned_cm2[piece]
        pieces["length_cm"][piece] = 100 * lengths_of(np.array([whole]))[0]
    # When frames disagree about where a piece is, the half rule counts it once on average.
    return pieces.take((counts > 1) | (pieces["owned"] >= 0.5))
