"""Boundaries whose coordinates and CRS disagree: mending what is certain, and naming what is likely."""

from collections.abc import Iterator

import numpy as np
import shapely
from pyproj import CRS

from filmmap.sources.crs import WGS84, transformer, utm_zone

_PREFIX_M = 1_000_000
_NEAR_M = 2000
_FALSE_EASTING, _CENTRAL_MERIDIAN = "8806", "8802"
"""EPSG's codes for these parameters."""


def with_stated_prefix(shapes: np.ndarray, stated: CRS) -> np.ndarray:
    """Gauss-Krüger eastings are written with the zone's number in front or without, whatever the .prj says."""
    projection = stated.coordinate_operation
    if not projection or projection.method_name != "Transverse Mercator":
        return shapes
    values = {parameter.code: float(parameter.value) for parameter in projection.params}
    meridian, (wanted, middle) = values.get(_CENTRAL_MERIDIAN, 0), divmod(values.get(_FALSE_EASTING, 0), _PREFIX_M)
    written = np.unique(shapely.get_coordinates(shapes)[:, 0] // _PREFIX_M)
    if middle != 500_000 or len(written) != 1 or written[0] not in (0, meridian / 3, (meridian + 3) / 6):
        return shapes
    return shapely.transform(shapes, lambda points: points + np.array([(wanted - written[0]) * _PREFIX_M, 0]))


def likely_cause(shapes: np.ndarray, stated: CRS | None, crs: CRS, imagery: np.ndarray) -> str | None:
    """The other reading of the file's own coordinates that puts them beside the imagery, which is in `crs`."""
    centres, tree = shapely.get_coordinates(shapely.centroid(shapes)), shapely.STRtree(imagery)
    lon, lat = transformer(crs, WGS84).transform(*shapely.get_coordinates(imagery[0])[0])
    for candidate in _candidates(stated, lon, lat):
        for swapped in (False, True):
            points = np.column_stack(transformer(candidate, crs).transform(*centres.T[:: -1 if swapped else 1]))
            if tree.query(shapely.points(points[np.isfinite(points).all(axis=1)]), "dwithin", _NEAR_M).size:
                if candidate is not stated:
                    axes = " with x and y swapped" if swapped else ""
                    return f"Its coordinates fit {candidate.to_string()}{axes}: assign that CRS in QGIS and save again"
                if swapped:
                    return "Its axes are swapped: run Swap X and Y coordinates in QGIS"
                return "Amap and Tencent maps are in GCJ-02, 50-700 m off: if it was drawn on one, convert it to WGS 84"
    return None


def _candidates(stated: CRS | None, lon: float, lat: float) -> Iterator[CRS]:
    yield from (stated, WGS84) if stated else (WGS84,)
    # CGCS2000's 3-degree zones 25 to 45 and 6-degree zones 13 to 23, without the prefix and with it.
    own = round(lon / 3)
    for zone in (zone for zone in (own, own - 1, own + 1) if 25 <= zone <= 45):
        codes = [4509 + zone, 4488 + zone] + [4478 + (zone + 1) // 2] * (zone % 2)
        yield from map(CRS.from_epsg, codes)
    yield utm_zone(lon, lat)
    yield CRS.from_epsg(3857)
