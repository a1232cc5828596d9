"""Where to dig, so that the quadrats span the survey's fields and their range of coverage."""

import math

import numpy as np
import shapely

from filmmap.assessment.matching import Ground
from filmmap.layer import Layer
from filmmap.mapping.grid import cells_within
from filmmap.sources.crs import WGS84, transformer

_MOST_FIELDS, _WANTED, _LEAST_A_FIELD, _MOST_A_FIELD = 8, 30, 5, 10
_CANDIDATES = 40


def dig_sites(ground: Ground, observed: Layer) -> Layer:
    """Sites are ranked by the ground around them, since GPS cannot lead back to one square metre."""
    fields, cells, views = ground.fields, ground.cells, shapely.STRtree(observed["geometry"])
    ranked = np.argsort(fields["coverage_pct"])[: np.isfinite(fields["coverage_pct"]).sum()]
    chosen = np.sort(_evenly(ranked, _MOST_FIELDS))
    each = min(_MOST_A_FIELD, max(_LEAST_A_FIELD, math.ceil(_WANTED / max(1, len(chosen)))))
    rows: list[dict[str, object]] = []
    for field, shape in zip(fields["field"][chosen], fields["geometry"][chosen], strict=True):
        inside = cells_within(cells, shape)
        if not len(inside):
            continue
        seen = cells["observed_m2"][inside]
        candidates = _evenly(inside[seen >= 0.9 * np.percentile(seen, 90)], _CANDIDATES)
        coverage = np.array([ground.site_coverage(cells["x"][cell], cells["y"][cell]) for cell in candidates])
        for pick in _evenly(np.argsort(coverage), each):
            point = shapely.Point(cells["x"][candidates[pick]], cells["y"][candidates[pick]])
            lon, lat = transformer(ground.crs, WGS84).transform(point.x, point.y)
            site = {"id": f"Q{len(rows) + 1}", "field": field, "status": "to_dig", "coverage_pct": coverage[pick]}
            place = {"geometry": point, "lon": round(lon, 7), "lat": round(lat, 7)}
            rows.append(site | place | {"nearest_photo": observed["frame"][views.nearest(point)]})
    texts = dict.fromkeys(("geometry", "id", "field", "status", "nearest_photo"), object)
    return Layer.from_rows(rows, **texts, lon=float, lat=float, coverage_pct=float)


def _evenly(items: np.ndarray, count: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]
