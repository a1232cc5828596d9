"""The GeoPackage, the rasters, their styles and the shapefiles."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

import filmmap
from tests.support.measured import CODE, HOSTILE, sql
from tests.support.reading import provenance, read_layer

CELL_COLUMNS = "observed_m2 film_m2 coverage_pct pieces weight_kg_hm2 weight_low weight_high grade"


def test_the_geopackage_has_its_public_layers_and_columns(survey):
    folder, summary = survey
    for layer, names in {
        "cells": CELL_COLUMNS,
        "fields": f"{CELL_COLUMNS} coverage_low coverage_high depth_cm plough_kg_hm2 verdict seen_pct DKBM",
        "estimate": "estimated_coverage_pct standard_error_pct",
        "pieces": "area_cm2 length_cm score frame photo review",
    }.items():
        assert set(names.split()) <= set(read_layer(folder, layer))
    assert sql(folder, "PRAGMA user_version") == [(10200,)]
    assert sql(folder, "SELECT field, DKBM FROM fields")[0] == (HOSTILE[0], CODE)
    assert sql(folder, "SELECT film_m2, coverage_pct, grade FROM fields WHERE field = 'Unflown'") == [(None,) * 3]
    assert sql(folder, "SELECT sum(film_m2) FROM cells")[0][0] == pytest.approx(summary["film_m2"])
    flagged = sql(folder, "SELECT count(*), count(weight_kg_hm2) FROM cells WHERE extrapolated")[0]
    assert flagged[0] == flagged[1] > 0


def test_gdals_validator_passes_the_geopackage_before_and_after_assess(survey, tmp_path):
    python = os.environ.get("FILMMAP_GDAL_PYTHON", "/usr/bin/python3")
    command = [python, "-W", "ignore", "-m", "osgeo_utils.samples.validate_gpkg", "-k", "--extra", "--warning-as-error"]
    if not shutil.which(python) or subprocess.run([python, "-c", "import osgeo_utils"], capture_output=True).returncode:
        pytest.skip("needs a Python with GDAL's utilities, named by FILMMAP_GDAL_PYTHON")
    filmmap.assess(survey[0], output=tmp_path)
    for folder in (survey[0], tmp_path):
        checked = subprocess.run([*command, folder / "survey.gpkg"], capture_output=True, text=True)
        assert checked.returncode == 0, checked.stdout + checked.stderr


def test_every_layer_has_a_style_and_review_has_its_choices(survey):
    styles = dict(sql(survey[0], "SELECT f_table_name, styleQML FROM layer_styles WHERE useAsDefault"))
    assert set(styles) == {name for name, kind in pyogrio.list_layers(survey[0] / "survey.gpkg") if kind}
    widget = ElementTree.fromstring(styles["pieces"]).find(".//field[@name='review']/editWidget[@type='ValueMap']")
    assert {"wrong", "right"} < {option.get("value") for option in widget.iter("Option")}
    for layer in ("cells", "fields", "estimate", "pieces"):
        tests = [rule.get("filter") for rule in ElementTree.fromstring(styles[layer]).iter("rule")]
        matches = " + ".join(f"coalesce({test}, 0)" for test in tests if test != "ELSE")
        assert sql(survey[0], f"SELECT max({matches}) FROM {layer}") == [(layer != "pieces",)]
    assert not any(name in style for name in HOSTILE for style in styles.values())


def test_rasters_agree_with_the_cells_and_leave_unseen_ground_empty(survey):
    meta, _, shapes, values = pyogrio.raw.read(survey[0] / "survey.gpkg", layer="cells", where="observed_m2 >= 0.25")
    cells = dict(zip(meta["fields"], values, strict=True))
    cells["grade_number"] = 1 + np.searchsorted([75, 150, 225, 300], cells["plough_kg_hm2"])
    x, y = shapely.get_coordinates(shapely.centroid(shapely.from_wkb(shapes))).T
    for name, column in (("coverage", "coverage_pct"), ("weight", "weight_kg_hm2"), ("grade", "grade_number")):
        with rasterio.open(survey[0] / f"{name}.tif") as raster:
            pixels = raster.read(1, masked=True)
            assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
            assert pixels.count() == len(x) < pixels.size / 5
            np.testing.assert_allclose(
                pixels[rasterio.transform.rowcol(raster.transform, x, y)], cells[column], rtol=1e-5
            )
        assert len(ElementTree.parse(survey[0] / f"{name}.qml").findall(".//item")) >= 5


def test_the_estimate_is_a_file_of_its_own_with_its_error(survey, by_paper):
    with rasterio.open(survey[0] / "estimate.tif") as raster:
        assert raster.descriptions == ("estimated_coverage_pct", "standard_error_pct")
        assert "并非实测" in raster.tags()["NOTE"]
    assert not (by_paper / "estimate.tif").exists()


def test_an_estimate_that_no_longer_holds_is_removed(survey, tmp_path):
    folder = shutil.copytree(survey[0], tmp_path / "out")
    sql(folder, "UPDATE pieces SET review = 'wrong'")
    assert filmmap.assess(folder)["film_m2"] == 0
    assert not (folder / "estimate.tif").exists()
    assert sql(folder, "SELECT count(*) FROM estimate") == [(0,)]


def test_shapefiles_keep_names_codes_and_the_unknown(survey):
    meta, _, _, values = pyogrio.raw.read(survey[0] / "shapefiles/fields.shp")
    columns = dict(zip(meta["fields"], values, strict=True))
    assert (list(columns["field"][:4]), columns["DKBM"][0]) == (HOSTILE, CODE)
    assert columns["pl_kg_hm2"] == pytest.approx([field["plough_kg_hm2"] or -9999 for field in survey[1]["fields"]])
    assert "fields,pl_kg_hm2,plough_kg_hm2" in (survey[0] / "shapefiles/columns.csv").read_text(encoding="utf-8")


def test_the_papers_assumed_units_go_with_its_weights(by_paper):
    texts = [provenance(by_paper)["assumption"], sql(by_paper, "SELECT assumption FROM fields")[0][0]]
    texts += [
        (by_paper / name).read_text("utf-8", "ignore") for name in ("map.html", "summary.json", "shapefiles/fields.dbf")
    ]
    for name in ("weight.tif", "grade.tif"):
        with rasterio.open(by_paper / name) as raster:
            texts.append(raster.tags()["ASSUMPTION"])
    assert all("units are assumed" in text for text in texts)
