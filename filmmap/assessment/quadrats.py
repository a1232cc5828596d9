"""The sheet of weighed quadrats."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from filmmap.assessment.sheet import Row, column_titles, plain_title, read_sheet
from filmmap.errors import InputError
from filmmap.layer import Layer

TIED = ("sheet", "photo")
"""The ways of matching that are sure of the ground. The others go by GPS."""
COVARIATES = {
    "years_mulched": "years mulch_years 覆膜年限 覆膜年限年 覆膜年数 FMNX",
    "thickness_mm": "thickness film_thickness film_thickness_mm 厚度 厚度mm 地膜厚度 地膜厚度mm DMHD",
    "soil": "soil_type 土壤 土壤类型 土壤质地 TRLX",
}
_TITLES = {
    "id": "quadrat quadrat_id 编号 样方 样方号 样方编号",
    "field": "field_id parcel 地块 地块名称 地块编号 地块编码 田块 DKBM DKMC",
    "weight_g": "weight mass_g 重量 重量g 重量克 质量 质量g 残膜重量 残膜重量g 残膜重量克 残膜质量 残膜质量g 残膜量g",
    "area_m2": "area 面积 面积m2 面积平方米 样方面积 样方面积m2 样方面积平方米",
    "depth_cm": "depth 深度 深度cm 深度厘米 取样深度 取样深度cm 采样深度 采样深度cm 土层深度 土层深度cm",
    "lon": "longitude lng long 经度 东经",
    "lat": "latitude 纬度 北纬",
    "photo": "frame image 照片 照片名 照片名称 影像",
    "coverage_pct": "coverage 覆盖率 覆盖度 残膜覆盖率 地表残膜覆盖率",
} | COVARIATES
_TEXTS = ("id", "field", "photo", "soil")
_RANGES = {
    "weight_g": (0, 10_000),
    "area_m2": (0.01, 100),
    "depth_cm": (1, 100),
    "lon": (-180, 180),
    "lat": (-90, 90),
    "coverage_pct": (0, 100),
    "years_mulched": (0, 100),
    "thickness_mm": (0.001, 0.2),
}
COLUMNS: dict[str, type] = {**dict.fromkeys(_TEXTS, object), **dict.fromkeys((*_RANGES, "row"), float)}
_DEFAULTS = {"area_m2": 1, "depth_cm": 10}
_LIKE_DEFAULTS = {"area_m2": r"^(quadrat.?)?area|^(样方|取样|采样)?面积", "depth_cm": "depth|深度|土层"}
"""A title like these, passed over, would leave the default in place of what was really dug."""
_LEAST_TOP_COVERAGE_PCT = 0.1
_MOST_ERRORS_SHOWN = 10


def read_quadrats(path: Path, encoding: str | None = None) -> Layer:
    """Every bad row is named at once, so that the sheet is mended in one go."""
    rows, quadrats, errors = read_sheet(path, _TITLES, "weight_g", encoding), [], []
    for name, pattern in _LIKE_DEFAULTS.items():
        if (
            rows
            and name not in rows[0].cells
            and (like := [t for t in rows[0].titles if re.search(pattern, t.lower())])
        ):
            raise InputError(f"{path}: the column {like[0]} is not understood. Call it {name}, and use that unit.")
    stated = [name for name in _DEFAULTS if any(row.text(name) for row in rows)]
    for row in rows:
        try:
            quadrats.append(_quadrat(row, stated))
        except InputError as error:
            errors.append(str(error))
    if errors:
        more = len(errors) - _MOST_ERRORS_SHOWN
        raise InputError("\n".join(errors[:_MOST_ERRORS_SHOWN] + [f"... and {more} more rows."] * (more > 0)))
    read = Layer.from_rows(quadrats, **COLUMNS)
    if 0 < np.nanmax(read["coverage_pct"], initial=0) < _LEAST_TOP_COVERAGE_PCT:
        raise InputError(
            f"{path}: every coverage_pct is under {_LEAST_TOP_COVERAGE_PCT}, so they look like fractions, as cells "
            "formatted as percentages are. Enter 1.5% as the plain number 1.5."
        )
    return read


def _quadrat(row: Row, stated: list[str]) -> dict[str, str | float | None]:
    quadrat: dict[str, str | float | None] = {name: row.text(name) for name in _TEXTS}
    quadrat |= {name: row.number(name, *span) for name, span in _RANGES.items()}
    if quadrat["weight_g"] is not None:
        if not quadrat["field"]:
            raise InputError(f"{row.where}: field is empty. Name the field that the quadrat lies in.")
        if re.fullmatch(r"\d(\.\d+)?e\+\d\d", str(quadrat["field"]), re.IGNORECASE):
            raise InputError(
                f"{row.where}: field is {quadrat['field']}, a code that a spreadsheet has rounded. "
                "Format that column as text and enter the codes again."
            )
        if not quadrat["photo"] and quadrat["coverage_pct"] is None and None in (quadrat["lon"], quadrat["lat"]):
            raise InputError(f"{row.where}: a quadrat needs lon and lat, a photo or coverage_pct. Fill one in.")
        # Taking a 30 cm dig for the default 10 would double its weight.
        if blank := [name for name in stated if quadrat[name] is None]:
            raise InputError(f"{row.where}: {blank[0]} is empty, though other rows give it. Fill it in.")
    quadrat |= {name: quadrat[name] or default for name, default in _DEFAULTS.items()}
    return quadrat | {"row": row.line, "soil": _soil(quadrat["soil"])}


def covariates_of(fields: Layer) -> dict[str, np.ndarray]:
    """From the boundaries' own columns, which may have any title that a sheet's may."""
    column_of, found = column_titles(COVARIATES), {}
    for title, values in fields.columns.items():
        if (name := column_of.get(plain_title(title))) == "soil":
            found["soil"] = np.array([_soil(value) for value in values.tolist()], object)
        elif name:
            rows = zip(fields["field"], fields.adding(value=values).rows(), strict=True)
            cells = [Row(f"Field {field}", {name: str(row["value"])}, False) for field, row in rows]
            found[name] = np.array([cell.number(name, *_RANGES[name]) for cell in cells], float)
    return found


def _soil(name: object) -> str | None:
    return unicodedata.normalize("NFKC", str(name)).strip(" .。").lower() if name else None
