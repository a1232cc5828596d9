import json
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import CRS

import filmmap
from filmmap import InputError
from filmmap.sources.boundaries import read_boundaries
from tests.support.ground import Photo, from_local
from tests.support.reading import read_layer

GRID = CRS.from_epsg(4538)
CODE = 6590011000000000123
HALVES = [shapely.box(-9, -9, 0, 9), shapely.box(0, -9, 9, 9)]


def save(path, shapes=HALVES, crs="EPSG:4326", options=None, **columns):
    columns = columns or {"DKMC": ["东一号地", "西二号地"], "DKBM": [str(CODE), str(CODE + 1)], "ZJRXM": ["甲", "乙"]}
    placed = shapely.to_wkb(shapely.transform(shapes, from_local(crs), interleaved=False))
    values = [np.array(column, dtype=object if isinstance(column[0], str) else None) for column in columns.values()]
    pyogrio.raw.write(str(path), placed, values, list(columns), crs=crs, geometry_type="Unknown", **options or {})
    return path


@pytest.mark.parametrize(
    ("name", "crs"),
    [("a.gpkg", "EPSG:4517"), ("a.geojson", "EPSG:4326"), ("a.shp", "EPSG:4538"), ("a.shp", "EPSG:4490")],
)
def test_identifiers_are_kept_and_people_are_not(tmp_path, name, crs):
    path = save(tmp_path / name, crs=crs)
    fields = read_boundaries(path, GRID)
    assert fields.without("geometry").rows()[0] == {"field": "东一号地", "DKMC": "东一号地", "DKBM": str(CODE)}
    assert shapely.area(fields["geometry"]) == pytest.approx([162, 162], rel=0.003)
    assert read_boundaries(path, GRID, keep=["zjrxm"])["ZJRXM"].tolist() == ["甲", "乙"]


def test_a_zipped_gbk_shapefile_with_no_cpg(tmp_path):
    save(tmp_path / "a.shp", options={"encoding": "GBK"}, 地块名称=["东一号地", "西二号地"])
    (tmp_path / "a.cpg").unlink()
    with zipfile.ZipFile(tmp_path / "地块.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, f"folder/{part.name}")
    for name in ("a.shp", "地块.zip"):
        assert read_boundaries(tmp_path / name, GRID)["地块名称"].tolist() == ["东一号地", "西二号地"]


def test_kml_and_kmz(tmp_path):
    save(tmp_path / "doc.kml", options={"driver": "KML"}, Name=["北", "南"])
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "doc.kml", "doc.kml")
    for name in ("doc.kml", "a.kmz"):
        assert read_boundaries(tmp_path / name, GRID)["field"].tolist() == ["北", "南"]


def test_a_19_digit_integer_beside_a_null_keeps_every_digit(tmp_path):
    path = save(tmp_path / "a.geojson", code=[CODE, 1])
    content = json.loads(path.read_text())
    content["features"][1]["properties"]["code"] = None
    path.write_text(json.dumps(content))
    assert read_boundaries(path, GRID)["code"].tolist() == [str(CODE), None]


def test_each_field_gets_its_own_part_of_a_frame(tmp_path, perfect):
    bow_tie = shapely.Polygon([(-1, -1), (1, 1), (1, -1), (-1, 1)])
    shapes = [*HALVES, bow_tie, shapely.box(30, 0, 40, 9)]
    path = save(tmp_path / "a.gpkg", shapes, name=["west", "east", "overlapping", "unseen"], Grade=list("abcd"))
    photo = Photo().save(tmp_path / "a.jpg", [shapely.box(-0.1, 1.2, 0.3, 1.4)])
    filmmap.survey(photo, tmp_path / "out", fields=path, model=perfect)
    fields = read_layer(tmp_path / "out", "fields")
    np.testing.assert_allclose(fields["observed_m2"], [Photo().footprint().area / 2] * 2 + [2, 0], rtol=0.005)
    np.testing.assert_allclose(fields["film_m2"], [0.02, 0.06, 0, np.nan], rtol=0.03)
    assert fields["pieces"].tolist() == [0, 1, 0, 0]
    assert fields["verdict"].tolist() == ["uncalibrated"] * 3 + ["not_surveyed"]
    assert fields["Grade_input"].tolist() == list("abcd")


def test_boundaries_that_miss_the_imagery_name_the_likely_cause(tmp_path, perfect):
    path = save(tmp_path / "a.gpkg", [shapely.box(200, 100, 220, 120)], name=["a"])
    with pytest.raises(InputError, match="GCJ-02"):
        filmmap.survey(Photo().save(tmp_path / "a.jpg"), tmp_path / "out", fields=path, model=perfect)


def test_unusable_boundaries(tmp_path):
    save(tmp_path / "bare.shp")
    (tmp_path / "bare.prj").unlink()
    save(tmp_path / "points.gpkg", [shapely.Point(0, 0)], name=["a"])
    (tmp_path / "broken.gpkg").write_text("no")
    for name, cause in {"bare.shp": "no CRS", "points.gpkg": "no polygons", "broken.gpkg": "cannot be read"}.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_boundaries(tmp_path / name, GRID)
