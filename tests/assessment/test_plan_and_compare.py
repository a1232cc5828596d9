import csv
import json
import zipfile
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyogrio
import pytest
import shapely
from click.testing import CliRunner

import filmmap
from filmmap import InputError
from filmmap.cli import main
from filmmap.sources.crs import WGS84, reprojected
from tests.support.measured import CODE, GRID, HOSTILE, ORIGIN, delivered, measurements

SQUARE = shapely.box(0, 0, 300, 300)
HORSESHOE = shapely.box(400, 0, 700, 300) - shapely.box(450, 40, 650, 300)
STRIP = shapely.LineString([(0, 400), (600, 900)]).buffer(4, cap_style="flat")
SHAPES = dict(zip((HOSTILE[0], HOSTILE[1], CODE), (SQUARE, HORSESHOE, STRIP), strict=True))
WPML = "{http://www.dji.com/wpmz/1.0.2}"


@pytest.fixture
def fields(tmp_path):
    def feature(name, shape):
        placed = reprojected(shapely.transform(shape, lambda points: points + ORIGIN), GRID, WGS84)
        return {"type": "Feature", "properties": {"name": name}, "geometry": shapely.geometry.mapping(placed)}

    collection = {"type": "FeatureCollection", "features": [feature(*item) for item in SHAPES.items()]}
    (tmp_path / "f.geojson").write_text(json.dumps(collection))
    return tmp_path / "f.geojson"


def local(lon, lat):
    return shapely.transform(reprojected(shapely.Point(float(lon), float(lat)), WGS84, GRID), lambda p: p - ORIGIN)


@pytest.mark.parametrize(("precision", "photos"), [(20, 25), (10, 97)])
def test_waypoints_are_enough_spread_out_and_clear_of_the_boundary(tmp_path, fields, precision, photos):
    result = CliRunner().invoke(
        main, ["plan", str(fields), "-o", str(tmp_path / "p.csv"), "--precision", str(precision)]
    )
    assert result.exit_code == 0
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["field"] for row in rows} == {"'=1+1", HOSTILE[1], f"'{CODE}"}
    for name, shape in SHAPES.items():
        points = [local(row["lon"], row["lat"]) for row in rows if row["field"].lstrip("'") == name]
        assert len(points) == min(photos, int(shape.area / 7.25**2))
        assert shapely.contains(shape.buffer(-3), points).all()
        assert (
            shapely.multipoints(points)
            .buffer(1.3 * max((shape.area / photos) ** 0.5, shape.length / 2 / photos))
            .covers(shape)
        )


def test_the_mission_photographs_each_waypoint_and_never_leaves_a_field_low(tmp_path, fields):
    made = filmmap.plan(fields, tmp_path / "p.kmz")
    with zipfile.ZipFile(tmp_path / "p.kmz") as archive:
        template, waylines = (
            ElementTree.fromstring(archive.read(f"wpmz/{n}")) for n in ("template.kml", "waylines.wpml")
        )
    marks = waylines.findall(".//{*}Placemark")
    assert [int(mark.findtext(f"{WPML}index")) for mark in marks] == list(
        range(len(template.findall(".//{*}Placemark")))
    )
    stops = [
        (local(*m.findtext(".//{*}coordinates").split(",")), float(m.findtext(f"{WPML}executeHeight"))) for m in marks
    ]
    for mark, (_, height) in zip(marks, stops, strict=True):
        actions = [action.text for action in mark.iter(f"{WPML}actionActuatorFunc")]
        assert actions == (["gimbalRotate", "hover", "takePhoto"] if height == 5 else [])
    assert sum(height == 5 for _, height in stops) == made["waypoints"] == 75
    assert stops[0][1] == stops[-1][1] == 30
    for (start, first), (end, second) in pairwise(stops):
        if min(first, second) < 30 and start != end:
            assert shapely.covers(list(SHAPES.values()), shapely.LineString([start, end])).any()


def test_the_kml_opens_in_gdal_and_no_file_of_the_users_is_overwritten(tmp_path, fields):
    for _ in range(2):
        filmmap.plan(fields, tmp_path / "p.kml")
    meta, _, _, values = pyogrio.raw.read(tmp_path / "p.kml")
    assert {name.rpartition(" ")[0] for name in values[list(meta["fields"]).index("Name")]} == set(SHAPES)
    (tmp_path / "mine.csv").write_text("mine")
    for output, options in (("mine.csv", {}), ("p.txt", {}), ("p.csv", {"precision": 1}), ("p.csv", {"height": 0})):
        with pytest.raises(InputError):
            filmmap.plan(fields, tmp_path / output, **options)
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_compare_pairs_fields_by_their_ground(tmp_path):
    delivered(tmp_path / "before", measurements((2, 1, 0.5, 0), HOSTILE))
    after = measurements((0.5, 1, 1, 0), seed=1)
    delivered(tmp_path / "after", replace(after, fields=after.fields.take(np.arange(5)[::-1])))
    result = CliRunner().invoke(
        main, ["compare", *(str(tmp_path / n) for n in ("before", "after")), "-o", str(tmp_path / "c")]
    )
    assert result.exit_code == 0
    fields = json.loads((tmp_path / "c/comparison.json").read_bytes())["fields"]
    assert [field["change"] for field in fields] == [
        "reduced",
        "undetermined",
        "increased",
        "undetermined",
        "not_surveyed",
    ]
    for field, truth in zip(fields, (75, 0, -100), strict=False):
        assert truth - 25 < field["reduction_low"] < truth < field["reduction_high"] < truth + 25
    assert fields[3]["reduction_pct"] is None
    cell = openpyxl.load_workbook(tmp_path / "c/comparison.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")

    delivered(tmp_path / "coarse", measurements((1,), pixel_mm=12))
    with pytest.raises(InputError, match="very different resolution"):
        filmmap.compare(tmp_path / "before", tmp_path / "coarse", tmp_path / "c")
