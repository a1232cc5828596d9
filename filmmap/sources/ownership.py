"""Sharing overlapping ground out among frames, so that each patch is measured once, by the nearest camera."""

from collections.abc import Sequence

import numpy as np
import shapely

from filmmap.sources.camera import Camera, half_planes
from filmmap.sources.view import polygonal

_RIVALS_AT_ONCE = 8
_LEAST_AREA_M2 = 1e-4


def owned_regions(cameras: Sequence[Camera]) -> list[shapely.Geometry]:
    """For each camera, the part of its footprint that no nearer camera sees. Ties go to the earlier one."""
    first_with: dict[str, int] = {}
    for index, camera in enumerate(cameras):
        first_with.setdefault(camera.pose(), index)
    owned = dict(zip(first_with.values(), _shared_out([cameras[index] for index in first_with.values()]), strict=True))
    return [owned.get(index, shapely.MultiPolygon()) for index in range(len(cameras))]


def _shared_out(cameras: Sequence[Camera]) -> list[shapely.Geometry]:
    footprints = np.array([camera.footprint for camera in cameras], dtype=object)
    origins = np.array([camera.origin for camera in cameras])
    heights = np.array([camera.height_m for camera in cameras])
    tree = shapely.STRtree(footprints)
    regions = []
    for index, footprint in enumerate(footprints):
        rivals = tree.query(footprint)
        rivals = np.sort(rivals[rivals != index])
        away = origins[rivals] - origins[index]
        # The rival is nearer wherever away · point >= offset, with points counted from this camera.
        offsets = ((away**2).sum(axis=1) + heights[rivals] ** 2 - heights[index] ** 2) / 2
        offsets += np.where(away.any(axis=1) | (offsets != 0), 0, np.sign(rivals - index))
        waiting = np.argsort(offsets, kind="stable")
        region = footprint
        while len(waiting) and not region.is_empty:
            corners = shapely.get_coordinates(region.convex_hull) - origins[index]
            waiting = waiting[(corners @ away[waiting].T > offsets[waiting]).any(axis=0)]
            now, waiting = waiting[:_RIVALS_AT_ONCE], waiting[_RIVALS_AT_ONCE:]
            nearer = half_planes(away[now], offsets[now], 2 * np.abs(corners).max())
            nearer = shapely.transform(nearer, origins[index].__add__)
            for lost in shapely.intersection(footprints[rivals[now]], nearer):
                region = region.difference(lost)
        regions.append(without_slivers(region))
    return regions


def without_slivers(region: shapely.Geometry) -> shapely.Geometry:
    parts = shapely.get_parts(polygonal(region))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > _LEAST_AREA_M2]))
