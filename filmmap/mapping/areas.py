"""The separate areas of a flight, which stand in for fields when there are no boundaries."""

import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.linking import linked_groups

_LEAST_GAP_M, _MOST_GAP_M = 30, 200


def areas_flown(regions: np.ndarray) -> Layer:
    """Views belong together unless the gap between them is far wider than the flight's usual one."""
    boxes = shapely.envelope(regions)
    tree = shapely.STRtree(boxes)
    _, gaps = tree.query_nearest(boxes, return_distance=True, exclusive=True, all_matches=False)
    reach = np.clip(2.5 * np.median(gaps) if len(gaps) else 0, _LEAST_GAP_M, _MOST_GAP_M)
    first, second = tree.query(boxes, "dwithin", reach)
    area_of = linked_groups(first, second, len(regions))
    order = np.argsort(area_of, kind="stable")
    hulls = shapely.convex_hull(shapely.geometrycollections(regions[order], indices=area_of[order]))
    return Layer({"field": np.array([f"A{index + 1}" for index in range(len(hulls))], dtype=object), "geometry": hulls})
