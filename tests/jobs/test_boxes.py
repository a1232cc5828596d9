"""Models that give boxes or instance masks, through each command."""

import csv
import json

import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from PIL import Image

import filmmap
from filmmap import InputError
from filmmap.cli import main
from tests.support.clips import Flying, pictures, save_video
from tests.support.detectors import deepness, save_detector, ultralytics
from tests.support.ground import Photo, paint, scatter
from tests.support.models import brightness_model
from tests.support.reading import assert_matches_truth, provenance, read_layer
from tests.support.textured import Land

pytestmark = pytest.mark.usefixtures("played_detectors")

DIAMONDS = shapely.buffer(shapely.points([(100, 100), (384, 390), (700, 500)]), 60, quad_segs=1)


@pytest.fixture(scope="module")
def boxer(tmp_path_factory):
    return save_detector(tmp_path_factory.mktemp("boxer") / "boxes.onnx", deepness("YOLO_Ultralytics"))


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    folder, truth = tmp_path_factory.mktemp("flight"), scatter(shapely.box(-1.5, -1.2, 4.5, 1.2))
    for east in (0, 3):
        Photo(east, yaw=4).save(folder / f"{east}.jpg", truth)
    return folder, truth


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "data").mkdir()
    pixels = paint(DIAMONDS, (800, 600))
    Image.fromarray(pixels).save(tmp_path / "data/a.png")
    Image.fromarray(pixels[..., 0] > 165).save(tmp_path / "data/a_mask.png")
    return tmp_path / "data"


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_boxes_alone_give_counts_and_positions_and_no_area(tmp_path, boxer, flight):
    folder, truth = flight
    ran = CliRunner().invoke(main, ["survey", str(folder), "-o", str(tmp_path), "--model", str(boxer), "--no-register"])
    assert (ran.exit_code, "only boxes" in ran.output, "%" in ran.stdout) == (0, True, False)
    summary = json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))
    assert (summary["pieces"], summary["coverage_pct"], summary["film_m2"]) == (len(truth), None, None)
    pieces, cells, fields = (read_layer(tmp_path, name) for name in ("pieces", "cells", "fields"))
    found = shapely.STRtree(shapely.centroid(pieces["geometry"]))
    assert found.query_nearest(shapely.centroid(truth), return_distance=True)[1].max() < 0.02
    assert np.isnan([*pieces["area_cm2"], *cells["coverage_pct"], *cells["weight_kg_hm2"], *fields["film_m2"]]).all()
    assert fields["verdict"].tolist() == [None]
    assert cells["pieces"].sum() == int(rows_of(tmp_path / "counts.csv")[0]["pieces"]) == len(truth)
    for job in (lambda: filmmap.assess(tmp_path), lambda: filmmap.compare(tmp_path, tmp_path, tmp_path / "change")):
        with pytest.raises(InputError, match="counts of boxes"):
            job()


def test_beside_a_segmentor_each_box_gains_its_film(tmp_path, boxer, perfect, flight):
    summary = filmmap.survey(flight[0], tmp_path, model=perfect, detector=boxer, register=False)
    assert_matches_truth(tmp_path, flight[1])
    assert json.loads(provenance(tmp_path)["model"])["name"] == "perfect.onnx + boxes.onnx"
    assert filmmap.assess(tmp_path)["film_m2"] == pytest.approx(summary["film_m2"])


def test_instance_masks_are_surveyed_like_any_film(tmp_path, flight):
    model = save_detector(tmp_path / "a.onnx", ultralytics("segment"), masks=True)
    filmmap.survey(flight[0], tmp_path / "out", model=model, resolution=4, register=False)
    assert_matches_truth(tmp_path / "out", flight[1], area_within=0.06)


def test_boxes_are_tracked_through_a_video_with_no_position(tmp_path, boxer):
    flying = Flying(((0, 0, 0), (1, 1.2, 0)), size=(640, 360), rate=8)
    land = Land((-3, -2, 4, 2), scatter(flying.seen().buffer(-0.15)))
    video = save_video(tmp_path / "clip.mp4", pictures(land, flying), flying)
    gsd = 1000 * flying.photo(0).place[2] / flying.photo(0).focal
    summary = filmmap.survey(video, tmp_path / "out", model=boxer, gsd=gsd, track=True)
    assert (summary["pieces"], summary["coverage_pct"]) == (pytest.approx(len(land.pieces), rel=0.05), None)
    assert "area_cm2" not in rows_of(tmp_path / "out/pieces.csv")[0]


def test_segment_writes_no_mask_for_boxes_alone(tmp_path, boxer, labelled):
    [row] = filmmap.segment(labelled / "a.png", tmp_path / "out", gsd=2, model=boxer)
    assert (row["pieces"], row["coverage_pct"], list((tmp_path / "out").glob("*.png"))) == (3, None, [])
    boxes = rows_of(tmp_path / "out/boxes/a.csv")
    assert sorted(float(box["left"]) for box in boxes) == pytest.approx([40, 324, 640], abs=2)
    assert {box["film_cm2"] for box in boxes} == {""}


@pytest.mark.parametrize("resolution_cm", [0.2, 0.8])
def test_a_pair_need_not_share_a_resolution(tmp_path, boxer, labelled, resolution_cm):
    model = brightness_model(tmp_path / "a.onnx", resolution=resolution_cm)
    filmmap.segment(labelled / "a.png", tmp_path / "out", gsd=2, model=model, detector=boxer)
    areas = [float(box["film_cm2"]) for box in rows_of(tmp_path / "out/boxes/a.csv")]
    assert areas == pytest.approx(shapely.area(DIAMONDS) * 0.04, rel=0.04)


def test_boxes_alone_are_scored_only_as_boxes(tmp_path, boxer, perfect, labelled):
    alone = filmmap.evaluate(labelled, tmp_path / "out", model=boxer, gsd=4)
    assert {name for name, value in alone.items() if isinstance(value, float)} == {"box_map50", "box_map50_95"}
    paired = filmmap.evaluate(labelled, model=perfect, detector=boxer, gsd=4)
    assert (alone["box_map50"], paired["film_iou"], paired["mask_map50"]) == (100, pytest.approx(100, abs=0.5), None)


def test_models_in_the_wrong_role_are_refused(tmp_path, boxer, perfect, flight, sample):
    for given, cause in (
        ({"detector": perfect}, "gives no boxes"),
        ({"model": boxer, "detector": boxer}, "--model must map film"),
        ({"model": boxer, "quadrats": sample / "quadrats.csv"}, "weight needs coverage"),
    ):
        with pytest.raises(InputError, match=cause):
            filmmap.survey(flight[0], tmp_path, **given)
