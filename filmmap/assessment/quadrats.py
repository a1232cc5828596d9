"""Weighed quadrats, and the coverage that a survey saw at each."""

from pathlib import Path, PureWindowsPath

import numpy as np
import shapely
from pyproj import CRS

from filmmap.assessment.sheet import Row, read_sheet
from filmmap.errors import InputError
from filmmap.layer import Layer
from filmmap.sources.crs import WGS84, transformer

_TITLES = {
    "id": "quadrat quadrat_id 编号 样方 样方号 样方编号",
    "field": "field_id parcel 地块 地块名称 地块编号 地块编码 田块 DKBM DKMC",
    "weight_g": "weight mass_g 重量 重量g 重量克 质量 质量g 残膜重量 残膜重量g 残膜质量 残膜质量g",
    "area_m2": "area 面积 面积m2 样方面积 样方面积m2",
    "depth_cm": "depth 深度 深度cm 取样深度 取样深度cm",
    "lon": "longitude lng long 经度",
    "lat": "latitude 纬度",
    "photo": "frame image 照片 照片名 影像",
    "coverage_pct": "coverage 覆盖率 覆盖度 残膜覆盖率",
}
_SITE_RADIUS_M = 5


def read_quadrats(path: Path, encoding: str | None = None) -> Layer:
    rows = [_quadrat(row) for row in read_sheet(path, _TITLES, "weight_g", encoding)]
    texts, numbers = ("id", "field", "photo"), ("weight_g", "area_m2", "depth_cm", "lon", "lat", "coverage_pct")
    quadrats = Layer.from_rows(rows, **dict.fromkeys(texts, object), **dict.fromkeys(numbers, float))
    return quadrats.adding(weight_kg_hm2=10 * quadrats["weight_g"] / quadrats["area_m2"])


def _quadrat(row: Row) -> dict[str, str | float | None]:
    quadrat: dict[str, str | float | None] = {name: row.text(name) for name in ("id", "field", "photo")}
    quadrat |= {
        "weight_g": row.number("weight_g", 0, 10_000),
        "area_m2": row.number("area_m2", 0.01, 100) or 1,
        "depth_cm": row.number("depth_cm", 1, 100) or 10,
        "lon": row.number("lon", -180, 180),
        "lat": row.number("lat", -90, 90),
        "coverage_pct": row.number("coverage_pct", 0, 100),
    }
    located = quadrat["photo"] or quadrat["coverage_pct"] is not None or None not in (quadrat["lon"], quadrat["lat"])
    if quadrat["weight_g"] is not None and not (located and quadrat["field"]):
        raise InputError(
            f"{row.where}: a quadrat needs its field, and lon and lat, a photo or coverage_pct. Fill them in."
        )
    return quadrat


def match_quadrats(quadrats: Layer, cells: Layer, frames: Layer, crs: CRS) -> Layer:
    """Adds geometry, `coverage_pct` and `matched_by`: sheet, photo, position, or None for ground not seen.

    GPS error is larger than a quadrat, so a position takes the mean of all the ground seen around it.
    """
    x, y = transformer(WGS84, crs).transform(quadrats["lon"], quadrats["lat"])
    placed = np.isfinite(x) & np.isfinite(y)
    geometry = shapely.points(x, y)
    geometry[~placed] = None
    coverage = quadrats["coverage_pct"].copy()
    matched_by = np.array([None if np.isnan(value) else "sheet" for value in coverage], dtype=object)
    for index, photo in enumerate(quadrats["photo"]):
        frame = _frame_named(photo, frames["name"]) if photo else None
        if frame is not None and not placed[index]:
            geometry[index] = shapely.centroid(frames["geometry"][frame])
        if matched_by[index]:
            continue
        if frame is not None and np.isfinite(frames["coverage_pct"][frame]):
            coverage[index], matched_by[index] = frames["coverage_pct"][frame], "photo"
        elif placed[index] and (near := np.hypot(cells["x"] - x[index], cells["y"] - y[index]) < _SITE_RADIUS_M).any():
            coverage[index] = 100 * cells["film_m2"][near].sum() / cells["observed_m2"][near].sum()
            matched_by[index] = "position"
    return quadrats.adding(geometry=geometry, coverage_pct=coverage, matched_by=matched_by)


def _frame_named(photo: str, names: np.ndarray) -> int | None:
    wanted = PureWindowsPath(photo.lower()).with_suffix("").parts

    def same(name: str) -> bool:
        return all(
            a == b
            for a, b in zip(wanted[::-1], PureWindowsPath(name.lower()).with_suffix("").parts[::-1], strict=False)
        )

    found = [index for index, name in enumerate(names) if same(name)]
    if len(found) > 1:
        raise InputError(
            f"The quadrat photo {photo} could be {names[found[0]]} or {names[found[1]]}. Add its folder in the sheet."
        )
    return found[0] if found else None
