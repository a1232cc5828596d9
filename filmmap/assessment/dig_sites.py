"""Where to dig, so that the quadrats span each field's range of coverage."""

import numpy as np
import shapely
from pyproj import CRS

from filmmap.layer import Layer
from filmmap.sources.crs import WGS84, transformer

_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def dig_sites(cells: Layer, fields: Layer, observed: Layer, crs: CRS) -> Layer:
    cells = cells.take(cells["observed_m2"] >= 0.9 * np.percentile(cells["observed_m2"], 90))
    views = shapely.STRtree(observed["geometry"])
    rows: list[dict[str, object]] = []
    for field, shape in zip(fields["field"], fields["geometry"], strict=True):
        west, _, east, _ = shape.bounds
        span = np.arange(*np.searchsorted(cells["x"], [west, east]))
        inside = span[shapely.contains_xy(shape, cells["x"][span], cells["y"][span])]
        ranked = inside[np.argsort(cells["coverage_pct"][inside], kind="stable")]
        for cell in ranked[np.unique((_QUANTILES * len(ranked)).astype(int))] if len(ranked) else []:
            point = shapely.Point(cells["x"][cell], cells["y"][cell])
            lon, lat = transformer(crs, WGS84).transform(point.x, point.y)
            place = {"geometry": point, "lon": lon, "lat": lat, "photo": observed["frame"][views.nearest(point)]}
            rows.append(
                place
                | {
                    "id": f"Q{len(rows) + 1}",
                    "field": field,
                    "status": "to_dig",
                    "coverage_pct": cells["coverage_pct"][cell],
                }
            )
    texts = dict.fromkeys(("geometry", "id", "field", "status", "photo"), object)
    return Layer.from_rows(rows, **texts, lon=float, lat=float, coverage_pct=float)
