import csv
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from click.testing import CliRunner

import filmmap
from filmmap import InputError
from filmmap.cli import main
from filmmap.layer import Layer
from filmmap.outputs.geopackage import write_layer
from tests.support.measured import CODE, GRID, ORIGIN, delivered, measurements, quadrats, sql, write_sheet
from tests.support.reading import provenance

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assess")
    delivered(folder / "out")
    filmmap.calibrate(write_sheet(folder / "q.csv", quadrats()), folder / "c.json", survey=folder / "out")
    return folder


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original / "out", tmp_path / "调查 out")


def column(summary, name):
    return [field[name] for field in summary["fields"]]


def test_assess_gives_what_a_calibrated_survey_would_and_remembers_its_options(original, out, tmp_path):
    assert column(json.loads((out / "summary.json").read_bytes()), "verdict") == [*["uncalibrated"] * 4, "not_surveyed"]
    surveyed = delivered(tmp_path / "direct", quadrats=original / "q.csv", limit=120)
    assessed = filmmap.assess(out, calibration=original / "c.json", limit=120, lang="zh")
    assert column(assessed, "verdict") == ["within", "within", "undetermined", "exceeds", "not_surveyed"]
    assert assessed["fields"] == [pytest.approx(field) for field in surveyed["fields"]]
    assert assessed["edited_files_kept"] == []
    again = CliRunner().invoke(main, ["assess", str(out)], catch_exceptions=False)
    assert "限值为 120" in again.stdout
    assert json.loads((out / "summary.json").read_bytes())["fields"] == assessed["fields"]
    assert len(json.loads(provenance(out)["calibration_source"])["sha256"]) == 64
    assert len(list((out / "photos").iterdir())) == 64


def test_marks_are_honoured_recorded_and_kept_with_the_users_other_edits(out):
    before = json.loads((out / "summary.json").read_bytes())
    big = [fid for (fid,) in sql(out, "SELECT fid FROM pieces ORDER BY area_cm2 DESC LIMIT 4")]
    marks = dict(zip(big, (" Wrong", "错", "RIGHT", "对"), strict=True))
    [(rejected_cm2,)] = sql(
        out,
        *(f"UPDATE pieces SET review = '{mark}' WHERE fid = {fid}" for fid, mark in marks.items()),
        *(f"ALTER TABLE {layer} ADD COLUMN memo TEXT" for layer in ("pieces", "fields", "cells", "frames", "quadrats")),
        *(
            f"UPDATE {layer} SET memo = 'mine' WHERE fid = 2"
            for layer in ("pieces", "fields", "cells", "frames", "quadrats")
        ),
        "INSERT INTO layer_styles (f_table_name, styleName, useAsDefault) VALUES ('fields', 'mine', 1)",
        f"SELECT sum(area_cm2) FROM pieces WHERE fid IN ({big[0]}, {big[1]})",
    )
    write_layer(out / "survey.gpkg", "wells", Layer({"geometry": np.array([shapely.Point(ORIGIN)])}), GRID, "Point")
    drawn = shapely.multipolygons([shapely.box(*(ORIGIN + 7), *(ORIGIN + 7.1))])
    write_layer(out / "survey.gpkg", "pieces", Layer({"geometry": np.array([drawn])}), GRID, append=True)

    summary = filmmap.assess(out)
    assert summary["film_m2"] == pytest.approx(before["film_m2"] - rejected_cm2 / 1e4 + 0.01)
    assert (summary["pieces"], summary["review"]["added"]) == (before["pieces"] - 1, 1)
    recorded = json.loads(provenance(out)["review"])
    assert (recorded["wrong"], recorded["right"]) == (sorted(big[:2]), sorted(big[2:]))
    assert dict(sql(out, "SELECT fid, review FROM pieces WHERE review NOT NULL")) == marks
    for layer in ("pieces", "fields", "cells", "frames", "quadrats"):
        assert sql(out, f"SELECT fid, memo FROM {layer} WHERE memo NOT NULL") == [(2, "mine")], layer
    assert sql(out, "SELECT styleName FROM layer_styles WHERE f_table_name = 'fields' AND useAsDefault") == [("mine",)]
    assert pyogrio.read_info(out / "survey.gpkg", layer="wells")["features"] == 1
    assert sql(out, "SELECT DKBM FROM fields WHERE fid = 1") == [(CODE,)]
    sheet = (out / "review.html").read_text(encoding="utf-8")
    assert sheet.count("<figure>") == 72
    assert not any(f"fid {fid}<" in sheet for fid in big)


def test_a_misspelt_mark_is_named_and_nothing_changes(out):
    sql(out, "UPDATE pieces SET review = 'worng' WHERE fid = 7")
    before = (out / "survey.gpkg").read_bytes()
    with pytest.raises(InputError, match="piece 7 has 'worng'"):
        filmmap.assess(out)
    assert (out / "survey.gpkg").read_bytes() == before


def test_the_dig_list_filled_in_calibrates_and_follows_later_marks(out):
    coverage = {
        field["field"]: field["coverage_pct"] for field in json.loads((out / "summary.json").read_bytes())["fields"]
    }
    with (out / "dig_list.csv").open(encoding="utf-8-sig") as file:
        rows = [row | {"weight_g": 5 * coverage[row["field"]]} for row in csv.DictReader(file)]
    filled = write_sheet(out / "dig_list.csv", rows, "gbk").read_bytes()
    first = filmmap.assess(out, quadrats=out / "dig_list.csv")["calibration"]
    assert first["line"]["coefficients"][1] == pytest.approx(50, rel=0.1)
    assert (out / "dig_list.csv").read_bytes() == filled
    sql(out, "UPDATE pieces SET review = 'wrong' WHERE fid % 2")
    assert filmmap.assess(out)["calibration"]["line"]["coefficients"][1] > 75


@pytest.mark.parametrize(
    ("changed", "message"), [({"model": "cd" * 32}, "another model"), ({"pixel_mm": 9}, "resolution")]
)
def test_a_calibration_is_refused_for_other_imagery(original, tmp_path, changed, message):
    with pytest.raises(InputError, match=f"c.json: .*{message}"):
        delivered(tmp_path, measurements(**changed), calibration=original / "c.json")


def test_covariates_are_read_from_the_boundaries(tmp_path):
    means, years = (0.2, 0.5, 0.9, 1.4, 2.0, 2.6), (30, 5, 25, 2, 20, 10)
    rows = quadrats(means, "coverage")
    rows = [
        row | {"覆膜年限": years[n // 5], "weight_g": row["weight_g"] + 0.2 * years[n // 5]}
        for n, row in enumerate(rows)
    ]
    filmmap.calibrate(write_sheet(tmp_path / "q.csv", rows), tmp_path / "c.json", covariate=["years_mulched"])
    measured = measurements((1, 1), columns={"FMNX": np.array([0, 20, np.nan])})
    summary = delivered(tmp_path / "out", measured, calibration=tmp_path / "c.json")
    assert column(summary, "weight_kg_hm2")[:2] == pytest.approx([52, 92], rel=0.15)
    [(by_cell,)] = sql(tmp_path / "out", "SELECT avg(weight_kg_hm2) FROM cells")
    assert by_cell == pytest.approx(72, rel=0.15)


def test_a_folder_that_is_no_survey_is_named(tmp_path):
    with pytest.raises(InputError, match=r"holds no survey\.gpkg"):
        filmmap.assess(tmp_path)
    (tmp_path / "survey.gpkg").write_text("damaged")
    with pytest.raises(InputError, match="cannot be read"):
        filmmap.assess(tmp_path)


def test_a_survey_and_a_calibration_of_format_1_still_open(tmp_path):
    with zipfile.ZipFile(STORED / "survey-format-1.zip") as archive:
        archive.extractall(tmp_path)
    summary = filmmap.assess(tmp_path, output=tmp_path / "new", calibration=STORED / "calibration-format-1.json")
    assert column(summary, "verdict") == ["within", "exceeds", "not_surveyed"]
    assert column(summary, "plough_kg_hm2")[:2] == pytest.approx([(2 + 50 * 0.1) / 0.45, (2 + 50 * 2) / 0.45], rel=0.15)


@pytest.mark.parametrize(("pixel_mm", "withheld"), [(5.0, "within"), (1.8, "exceeds")])
def test_other_pixels_withhold_the_verdict_that_they_would_favour(original, tmp_path, pixel_mm, withheld):
    same, other = (
        delivered(tmp_path / str(mm), measurements(pixel_mm=mm), calibration=original / "c.json")["fields"]
        for mm in (3.0, pixel_mm)
    )
    assert withheld in [field["verdict"] for field in same]
    for before, after in zip(same, other, strict=True):
        doubted = ("undetermined", "other_resolution") if before["verdict"] == withheld else None
        assert (after["verdict"], after["doubt"]) == (doubted or (before["verdict"], before["doubt"]))
