import json
import zipfile
from pathlib import Path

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
IMAGERY = shapely.transform([shapely.box(-1, -1, 1, 1)], from_local(GRID), interleaved=False)
HALVES = [shapely.box(-9, -9, 0, 9), shapely.box(0, -9, 9, 9)]


def save(path, shapes=HALVES, crs="EPSG:4326", options=None, **columns):
    columns = columns or {"DKMC": ["东一号地", "西二号地"], "DKBM": [str(CODE), str(CODE + 1)], "ZJRXM": ["甲", "乙"]}
    placed = shapely.to_wkb(shapely.transform(shapes, from_local(crs), interleaved=False))
    values = [np.array(column, dtype=object if isinstance(column[0], str) else None) for column in columns.values()]
    pyogrio.raw.write(str(path), placed, values, list(columns), crs=crs, geometry_type="Unknown", **options or {})
    return path


def zipped(path, *files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.write(file, f"一村/{file.name}")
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
    zipped(tmp_path / "地块.zip", *tmp_path.glob("a.*"))
    for name in ("a.shp", "地块.zip"):
        assert read_boundaries(tmp_path / name, GRID)["地块名称"].tolist() == ["东一号地", "西二号地"]


def test_a_title_that_was_cut_within_a_character(tmp_path):
    table = save(tmp_path / "a.shp", ABCDEFGHIJ=["东一号地", "西二号地"]).with_suffix(".dbf")
    table.write_bytes(table.read_bytes().replace(b"ABCDEFGHIJ", "地块名称".encode()[:10]))
    assert read_boundaries(tmp_path / "a.shp", GRID)["地块名"].tolist() == ["东一号地", "西二号地"]


def test_kml_and_kmz(tmp_path):
    save(tmp_path / "doc.kml", options={"driver": "KML"}, Name=["北", "南"])
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "doc.kml", "doc.kml")
    for name in ("doc.kml", "a.kmz"):
        assert read_boundaries(tmp_path / name, GRID)["field"].tolist() == ["北", "南"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.geojson", "a.kml"])
def test_text_formats_as_windows_saves_them(tmp_path, name, encoding):
    path = save(tmp_path / name, options={"driver": Path(name).suffix[1:]}, Name=["东一号地", "西二号地"])
    path.write_text(path.read_text("utf-8").replace('"utf-8"', f'"{encoding}"'), encoding)
    for given in (path, zipped(tmp_path / "a.zip", path)):
        assert read_boundaries(given, GRID)["field"].tolist() == ["东一号地", "西二号地"]


def test_a_parcel_in_parts_is_one_field_and_a_list_is_text(tmp_path):
    path = save(tmp_path / "a.geojson", [shapely.MultiPolygon([HALVES[0], shapely.box(5, 0, 7, 9)])], name=["a"])
    content = json.loads(path.read_text())
    content["features"][0]["properties"]["years"] = [2024, 2025]
    path.write_text(json.dumps(content))
    fields = read_boundaries(path, GRID)
    assert (shapely.area(fields["geometry"]), fields["years"]) == (pytest.approx([180], rel=0.003), ["2024, 2025"])


def test_a_19_digit_number_in_a_shapefile_keeps_every_digit(tmp_path):
    assert read_boundaries(save(tmp_path / "a.shp", DKBM=[CODE, CODE + 1]), GRID)["field"][0] == str(CODE)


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


def mislabelled(path, written_in, stated, swapped=False, east_m=0):
    shapes = shapely.transform(HALVES, lambda x, y: from_local(written_in)(x + east_m, y), interleaved=False)
    shapes = shapely.transform(shapes, lambda points: points[:, :: -1 if swapped else 1])
    pyogrio.raw.write(str(path), shapely.to_wkb(shapes), [], [], crs=f"EPSG:{stated or 4326}", geometry_type="Polygon")
    if not stated:
        path.with_suffix(".prj").unlink()
    return path


@pytest.mark.parametrize(("written_in", "stated"), [(4517, 4538), (4538, 4517), (4493, 4538)])
def test_a_zone_prefix_that_the_prj_does_not_expect(tmp_path, written_in, stated):
    fields = read_boundaries(mislabelled(tmp_path / "a.shp", written_in, stated), GRID, imagery=IMAGERY)
    assert shapely.contains(shapely.union_all(fields["geometry"]), IMAGERY).all()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((4326, 4326, False, 300), "GCJ-02"),
        ((4326, 4326, True), "axes are swapped"),
        ((4517, 4517, True), "axes are swapped"),
        ((4537, 4538), "fit EPSG:4537:"),
        ((4538, 4326), "fit EPSG:4538:"),
        ((4517, None), "no CRS.*fit EPSG:4517:"),
        ((4538, None, True), "no CRS.*fit EPSG:4538 with x and y swapped"),
        ((4326, 4326, False, 30_000), "29,9.. m away. Check that it is the right file"),
    ],
)
def test_boundaries_that_miss_the_imagery_name_the_likely_cause(tmp_path, fault, cause):
    with pytest.raises(InputError, match=f"a.shp: .*{cause}"):
        read_boundaries(mislabelled(tmp_path / "a.shp", *fault), GRID, imagery=IMAGERY)


def test_a_survey_checks_its_boundaries_before_it_measures(tmp_path, perfect):
    path = mislabelled(tmp_path / "a.shp", 4326, 4326, east_m=300)
    with pytest.raises(InputError, match="GCJ-02"):
        filmmap.survey(Photo().save(tmp_path / "a.jpg"), tmp_path / "out", fields=path, model=perfect)
    assert not (tmp_path / "out").exists()


def test_unusable_boundaries(tmp_path):
    save(tmp_path / "bare.shp")
    (tmp_path / "bare.prj").unlink()
    save(tmp_path / "points.gpkg", [shapely.Point(0, 0)], name=["a"])
    (tmp_path / "broken.gpkg").write_text("no")
    (tmp_path / "broken.zip").write_text("no")
    save(tmp_path / "local.shp").with_suffix(".prj").write_text('LOCAL_CS["site",UNIT["metre",1]]')
    cut = save(tmp_path / "cut.shp")
    cut.write_bytes(cut.read_bytes()[:-50])
    zipped(tmp_path / "parts.zip", tmp_path / "cut.prj", tmp_path / "cut.shx")
    for name, cause in {
        "bare.shp": "no CRS",
        "local.shp": "no CRS",
        "points.gpkg": "no polygons",
        "broken.gpkg": "cannot be read",
        "broken.zip": "not a zip",
        "cut.shp": "cut short",
        "cut.dbf": "only a part",
        "parts.zip": "no file that ends in .shp",
    }.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_boundaries(tmp_path / name, GRID)
