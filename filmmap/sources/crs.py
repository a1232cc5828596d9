"""The metric CRS that a survey is drawn in."""

from functools import lru_cache

import numpy as np
import shapely
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError

from filmmap.errors import InputError

WGS84 = CRS.from_epsg(4326)
EARTH = Geod(ellps="WGS84")

# Where offices expect CGCS2000. It is drawn loosely, serves only to choose a default, and is no border.
_CGCS2000_AREA = shapely.from_wkt(
    "POLYGON ((73.4 38.5, 73.6 40, 76 41, 79.8 42.3, 79.7 45.2, 82.6 47.4, 86.8 49.3, 88 49.3, 91.3 46.9, 91.2 45.5,"
    " 95.6 44.5, 96.6 43, 105 42.2, 110 43, 111.5 45.3, 116 46.3, 115.3 48, 116.6 50, 119 50.4, 120.6 53.5, 126 53.3,"
    " 128 49.9, 131 48.9, 131.2 48, 135.2 48.7, 133.3 44.9, 131.5 44.7, 131.2 42.4, 128.3 41.3, 124.4 39.7, 123.3 37,"
    " 123.3 29, 122.3 23, 121 21.6, 111 17.8, 108.3 18, 107.8 21.3, 105 22.7, 102 22.2, 101.8 21, 99 21.7, 97.3 23.7,"
    " 97.4 27.8, 89 27.2, 85.8 27.8, 81 29.9, 78.3 31.3, 77.7 35.3, 74.4 36.9, 73.4 38.5))"
)


def survey_crs(lon: float, lat: float, requested: str | None = None) -> CRS:
    """The CRS asked for, or else the local CGCS2000 3-degree zone in China and UTM elsewhere."""
    if requested is None:
        if shapely.contains_xy(_CGCS2000_AREA, lon, lat):
            return CRS.from_epsg(4534 + round((lon - 75) / 3))
        return utm_zone(lon, lat)
    try:
        crs = CRS.from_user_input(requested)
    except CRSError:
        raise InputError(f"--crs {requested}: not a known CRS. Give a code such as EPSG:4538.") from None
    if not crs.is_projected or not np.allclose(np.hypot(*ground_to_grid(crs, lon, lat)[1]), 1, atol=0.01):
        raise InputError(
            f"--crs {requested}: its units are not true metres at {lon:.2f}, {lat:.2f}. "
            f"Use a local projected CRS such as {survey_crs(lon, lat).to_string()}, or leave the option out."
        )
    return crs


def utm_zone(lon: float, lat: float) -> CRS:
    return CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60)


def transformer(source: CRS, target: CRS) -> Transformer:
    return _transformer(source.srs, target.srs)  # Hashing a CRS writes out its WKT each time.


@lru_cache(maxsize=32)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def reprojected[Shapes](geometry: Shapes, source: CRS, target: CRS) -> Shapes:
    return shapely.transform(geometry, transformer(source, target).transform, interleaved=False)


def ground_to_grid(crs: CRS, lon: float, lat: float) -> tuple[np.ndarray, np.ndarray]:
    """A place in `crs`, and the matrix that turns metres east and true north of it into grid offsets."""
    lons, lats, _ = EARTH.fwd([lon] * 3, [lat] * 3, [0, 90, 0], [0, 10, 10])
    points = np.array(transformer(WGS84, crs).transform(lons, lats))
    with np.errstate(invalid="ignore"):
        return points[:, 0], (points[:, 1:] - points[:, :1]) / 10
