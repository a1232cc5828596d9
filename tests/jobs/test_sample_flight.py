"""The shipped model on the rendered sample flight."""

import json

import pytest

import filmmap
from filmmap.inference.session import SHIPPED_MODEL


def test_coverage_and_weight_are_close_to_the_truth(tmp_path, sample):
    summary = filmmap.survey(
        sample / "photos", tmp_path, fields=sample / "fields.geojson", quadrats=sample / "quadrats.csv"
    )
    truth = json.loads((sample / "truth/truth.json").read_text())
    for found, true in zip(summary["fields"], truth["fields"], strict=True):
        assert found["coverage_pct"] == pytest.approx(true["coverage_pct"], rel=0.1)
        assert found["weight_kg_hm2"] == pytest.approx(true["weight_kg_hm2"], rel=0.1, abs=8)
        assert found["verdict"] != ("within" if true["weight_kg_hm2"] / 0.45 > 75 else "exceeds")
        assert found["plough_low"] < true["weight_kg_hm2"] / 0.45 < found["plough_high"]
    assert [field["verdict"] for field in summary["fields"]].count("exceeds") >= 4
    assert len({field["grade"] for field in summary["fields"]}) >= 4


def test_tile_size_changes_the_area_by_under_one_percent(tmp_path, sample):
    photos = sorted((sample / "photos").iterdir())[::8]
    areas = [filmmap.survey(photos, tmp_path / str(tile), tile=tile)["film_m2"] for tile in (128, 256, 512, 2048)]
    assert min(areas) == pytest.approx(max(areas), rel=0.01)


def test_what_ships_is_small(sample):
    assert SHIPPED_MODEL.stat().st_size < 8e6
    assert sum(path.stat().st_size for path in sample.parent.rglob("*")) < 15e6
