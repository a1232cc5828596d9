"""dig_list.csv: the places to dig, as a quadrat sheet that lacks only its weights."""

from pathlib import Path

import shapely

from filmmap.outputs.results import Results
from filmmap.outputs.spreadsheet import write_csv
from filmmap.sources.crs import WGS84, reprojected

DIG_LIST = "dig_list.csv"
_HEADERS = {
    "en": ("id", "field", "lon", "lat", "weight_g", "area_m2", "depth_cm"),
    "zh": ("样方编号", "地块", "经度", "纬度", "残膜重量(g)", "样方面积(m2)", "取样深度(cm)"),
}


def write_dig_list(path: Path, results: Results) -> None:
    """Area and depth are written out, so that whoever digs otherwise sees where to say so."""
    sites = results.to_dig
    places = shapely.get_coordinates(reprojected(sites["geometry"], results.crs, WGS84)).round(7).tolist()
    rows = zip(sites["id"], sites["field"], places, strict=True)
    write_csv(path, _HEADERS[results.say.lang], ([name, field, *place, None, 1, 10] for name, field, place in rows))
