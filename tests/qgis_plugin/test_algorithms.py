"""Each algorithm through qgis_process, under a path with Chinese and spaces, beside the command itself."""

import filecmp
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyogrio
import rasterio.features
import shapely
from affine import Affine
from PIL import Image

from tests.qgis_plugin.driving import Qgis
from tests.support.clips import Flying, pictures, save_video
from tests.support.ground import scatter
from tests.support.odd_farm import odd_farm
from tests.support.seed_cotton import save_samples
from tests.support.textured import Land

GRID = Affine(0.003, 0, 422000, 0, -0.003, 4919000)


def save_orthomosaic(path, pixels):
    with rasterio.open(path, "w", "GTiff", *pixels.shape[1::-1], 3, "EPSG:32645", GRID, "uint8") as raster:
        raster.write(pixels.transpose(2, 0, 1))


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def table(path, layer=None):
    meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer)
    return {"geometry": shapes} | dict(zip(meta["fields"], columns, strict=True))


def logged_command(log):
    (line,) = (line for line in log.splitlines() if line.startswith("filmmap "))
    return shlex.split(line)[1:]


def test_survey_equals_the_command(surveyed, command, flight, folder):
    tables = ["--fields", flight / "fields.geojson", "--quadrats", flight / "quadrats.csv"]
    command("survey", flight / "photos", *tables, "-o", folder)
    assert summary(surveyed) == summary(folder)
    for layer in ("cells", "pieces", "fields"):
        np.testing.assert_equal(table(surveyed / "survey.gpkg", layer), table(folder / "survey.gpkg", layer))


def test_survey_of_a_raster_layer_with_options(qgis, flight, folder):
    save_orthomosaic(folder / "正射 1.tif", np.asarray(Image.open(flight / "photos" / "DJI_0011.JPG")))
    options = {"CELL": 0.5, "CRS": "EPSG:32645", "LANG": "zh", "KEEP_COLUMN": "a; b"}
    results, log = qgis.run("survey", INPUT_LAYER=folder / "正射 1.tif", OUTPUT=folder / "out", **options)
    found = summary(folder / "out")
    assert (found["cell_m"], found["crs"]) == (0.5, "EPSG:32645") and results["PIECES"] == found["pieces"] > 0
    assert "观测面积" in log and "--keep-column a --keep-column b" in log


def test_survey_of_a_video_with_no_position(qgis, perfect, folder):
    flying = Flying(((0, 0, 0), (1, 1.5, 0.5)), size=(640, 360), rate=8)
    land = Land((-3, -3, 5, 4), scatter(flying.seen().buffer(-0.15)))
    video = save_video(folder / "视频 1.mp4", pictures(land, flying), flying)
    options = {"HEIGHT": 3, "PITCH": -90, "MODEL": perfect, "ANNOTATE": True}
    results, log = qgis.run("survey", INPUT=video, OUTPUT=folder / "out", **options)
    assert results["PIECES"] == summary(folder / "out")["pieces"] > 0 and "CELLS_LAYER" not in results
    assert "--annotate" in logged_command(log) and list((folder / "out").rglob("*.mp4"))


def test_the_sample_flight_in_a_chinese_qgis(qgis, plugin_zip, surveyed, folder):
    chinese = Qgis(qgis.prefix, qgis.home, "chinese", "zh_CN").install(plugin_zip)
    described = chinese.profile / "python/plugins/filmmap/commands.json"
    text = described.read_text(encoding="utf-8")
    described.write_text(text.replace("Language of the results.", "Not yet {translated}."), encoding="utf-8")
    shown = chinese.process("help", "filmmap:survey").stdout
    assert "地块边界" in shown and "Not yet {translated}" in shown
    results, log = chinese.run("sample", OUTPUT=folder)
    assert results["PIECES"] == summary(surveyed)["pieces"] and "--lang zh" in log


def test_inspect(qgis, command, flight, folder):
    (folder / "坏 的.jpg").write_text("not a photo")
    inputs = {"INPUT": flight / "photos", "INPUT_FILE": folder / "坏 的.jpg"}
    results, _ = qgis.run("inspect", **inputs, OUTPUT=folder / "范围.gpkg", POSITIONS=folder / "位置.gpkg")
    assert (results["USED"], results["SKIPPED"]) == (30, 1)
    expected, points = json.loads(command("inspect", *inputs.values(), "--json")), table(folder / "位置.gpkg")
    assert list(points["name"]) == [row["name"] for row in expected]
    assert [shape.x for shape in shapely.from_wkb(points["geometry"]) if shape] == [
        r["lon"] for r in expected if r["lon"]
    ]
    footprints = shapely.from_wkb(table(folder / "范围.gpkg")["geometry"])
    assert shapely.contains(footprints, shapely.from_wkb(points["geometry"])).sum() == 30


def test_inspect_does_not_overwrite_a_users_file(qgis, flight, folder):
    mine = shutil.copy(flight / "fields.geojson", folder)
    assert "filmmap did not write this file" in qgis.attempt("inspect", INPUT=flight / "photos", OUTPUT=mine).stderr
    assert filecmp.cmp(mine, flight / "fields.geojson")


def test_calibrate_then_assess(qgis, command, surveyed, flight, folder):
    qgis.run(
        "calibrate", INPUT=flight / "quadrats.csv", SURVEY=surveyed, METHOD="linear", OUTPUT=folder / "标定 a.json"
    )
    command("calibrate", flight / "quadrats.csv", "--survey", surveyed, "--method", "linear", "-o", folder / "b.json")
    assert filecmp.cmp(folder / "标定 a.json", folder / "b.json", shallow=False)

    copy = shutil.copytree(surveyed, folder / "a")
    results, _ = qgis.run("assess", INPUT=copy, CALIBRATION=folder / "b.json", LIMIT=150)
    command("assess", surveyed, "--calibration", folder / "b.json", "--limit", 150, "-o", folder / "b")
    assert summary(copy)["fields"] == summary(folder / "b")["fields"] != summary(surveyed)["fields"]
    assert results["OUTPUT"] == str(copy) and Path(results["REPORT"]).is_file()


def test_plan(qgis, command, flight, folder):
    qgis.run("plan", INPUT=flight / "fields.geojson", PRECISION=40, MARGIN=0, OUTPUT=folder / "航点 a.csv")
    command("plan", flight / "fields.geojson", "--precision", 40, "--margin", 0, "-o", folder / "b.csv")
    assert filecmp.cmp(folder / "航点 a.csv", folder / "b.csv", shallow=False)


def test_compare(qgis, command, surveyed, folder):
    qgis.run("compare", BEFORE=surveyed, AFTER=surveyed, OUTPUT=folder / "a")
    command("compare", surveyed, surveyed, "-o", folder / "b")
    np.testing.assert_equal(*(table(folder / name / "comparison.gpkg", "fields") for name in "ab"))


def test_adapt_from_a_layer_of_marks_then_evaluate(qgis, command, folder):
    farm = odd_farm(folder / "farm", range(4))
    pixels, film = (
        np.vstack([Image.open(path) for path in sorted(farm.glob(f"*/{name}.png"))]) for name in ("a", "a_mask")
    )
    save_orthomosaic(folder / "正射 1.tif", pixels)
    shapes = list(rasterio.features.shapes(film.astype(np.uint8), transform=GRID))
    outlines = shapely.to_wkb([shapely.geometry.shape(shape) for shape, _ in shapes])
    classes = np.array(["film" if value else "ground" for _, value in shapes], object)
    marks = folder / "标记 1.gpkg"
    pyogrio.raw.write(marks, outlines, [classes], ["类别"], layer="marks", geometry_type="Polygon", crs="EPSG:32645")

    # Naming the layer makes the plugin hand over a copy, as it does for a memory layer.
    inputs = {"INPUT_LAYER": folder / "正射 1.tif", "LABELS": f"{marks}|layername=marks"}
    _, log = qgis.run("adapt", **inputs, OUTPUT=folder / "模型 a.onnx")
    assert str(marks) not in logged_command(log)
    command("adapt", folder / "正射 1.tif", "--labels", marks, "-o", folder / "b.onnx")
    assert filecmp.cmp(folder / "模型 a.onnx", folder / "b.onnx", shallow=False)

    qgis.run("evaluate", INPUT=farm, MODEL=folder / "模型 a.onnx", OUTPUT=folder / "scores")
    assert json.loads((folder / "scores" / "scores.json").read_text(encoding="utf-8"))["photos"] == 4


def test_segment_logs_a_command_that_gives_the_same(qgis, command, flight, folder):
    _, log = qgis.run("segment", INPUT_FILE=flight / "photos" / "DJI_0011.JPG", GSD=3, OUTPUT=folder / "a")
    command(*(word.replace(str(folder / "a"), str(folder / "b")) for word in logged_command(log)))
    assert (folder / "a" / "DJI_0011.png").read_bytes() == (folder / "b" / "DJI_0011.png").read_bytes()


def test_impurity(qgis, command, folder):
    save_samples(folder / "籽棉 1", {"样品 1": 0.04, "样品 2": 0.1})
    qgis.run("impurity", INPUT=folder / "籽棉 1", OUTPUT=folder / "含杂率 a.csv")
    command("impurity", folder / "籽棉 1", "-o", folder / "b.csv")
    assert filecmp.cmp(folder / "含杂率 a.csv", folder / "b.csv", shallow=False)
    assert list(table(folder / "b.csv")["sample"]) == ["样品 1", "样品 2"]


def test_simulate(qgis, folder):
    qgis.run("simulate", FIELDS=1, FRAMES=2, WIDTH=320, OUTPUT=folder)
    assert [Image.open(path).width for path in (folder / "photos").iterdir()] == [320, 320]


def test_an_engine_error_is_its_own_line(qgis, folder):
    done = qgis.attempt("survey", INPUT=folder, OUTPUT=folder / "out")
    assert done.returncode and "Traceback" not in done.stderr
    assert any(line.startswith(f"{folder}: no imagery found.") for line in done.stderr.splitlines())
