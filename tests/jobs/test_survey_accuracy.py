"""The geometry of a survey against exact truth, with a perfect detector."""

import numpy as np
import pytest
import shapely

import filmmap
from tests.support.ground import Photo, mosaic_of, save_raster, scatter
from tests.support.reading import assert_matches_truth, read_layer

FIELD = shapely.box(0, 0, 9.5, 2.4)


@pytest.mark.parametrize(
    "pose",
    [
        {"yaw": 37},
        {"yaw": -120, "pitch": -60},
        {"yaw": 200, "roll": 180},
        {"yaw": 75, "pitch": -60, "roll": 180},
        {"yaw": 10, "pitch": -80, "roll": 12},
        {"yaw": 15, "size": (2400, 1800), "focal": 2800},
        {"yaw": 52, "lens": (9, -14, -0.268, 0.113, 0.0006, -0.0006, -0.034)},
    ],
    ids=["nadir", "oblique", "roll-180", "oblique-roll-180", "tilted", "reduced", "distorted"],
)
def test_one_frame(tmp_path, perfect, pose):
    photo = Photo(**pose)
    truth = scatter(photo.footprint())
    summary = filmmap.survey(photo.save(tmp_path / "a.jpg", truth), tmp_path / "out", model=perfect)
    assert_matches_truth(tmp_path / "out", truth)
    if photo.lens:
        assert summary["observed_m2"] > 1.08 * photo.footprint().area
    else:
        assert summary["observed_m2"] == pytest.approx(photo.footprint().area, rel=0.002)


def test_the_far_part_of_an_oblique_frame_is_not_measured(tmp_path, perfect):
    photo = Photo(pitch=-35)
    filmmap.survey(photo.save(tmp_path / "a.jpg"), tmp_path / "out", model=perfect)
    farthest = read_layer(tmp_path / "out", "frames")["geometry"][0].bounds[3]
    along_the_axis = farthest * np.cos(np.radians(35)) + 5 * np.sin(np.radians(35))
    assert along_the_axis == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("crs", ["EPSG:32645", "EPSG:4326", "EPSG:3857", "EPSG:4517", "+proj=utm +zone=45 +units=ft"])
def test_one_orthomosaic_in_any_crs(tmp_path, perfect, crs):
    truth = scatter(FIELD)
    mosaic = save_raster(tmp_path / "a.tif", *mosaic_of(truth, FIELD, crs), crs)
    summary = filmmap.survey(mosaic, tmp_path / "out", model=perfect)
    assert summary["crs"] == "EPSG:4538"
    assert len(read_layer(tmp_path / "out", "observed")["frame"]) > 1
    assert_matches_truth(tmp_path / "out", truth)


def test_a_strip_across_several_blocks_is_one_piece(tmp_path, perfect):
    area, strip = shapely.box(0, 0, 20, 0.6), shapely.box(0.5, 0.2, 19.5, 0.28)
    mosaic = save_raster(tmp_path / "a.tif", *mosaic_of(np.array([strip]), area, "EPSG:4538", 0.004), "EPSG:4538")
    filmmap.survey(mosaic, tmp_path / "out", model=perfect)
    assert_matches_truth(tmp_path / "out", np.array([strip]))
    assert read_layer(tmp_path / "out", "pieces")["length_cm"][0] == pytest.approx(1900, rel=0.005)


def test_overlapping_orthomosaics_count_their_shared_ground_once(tmp_path, perfect):
    truth = scatter(shapely.box(0, 0, 5, 2))
    for name, area in (("a", shapely.box(0, 0, 3, 2)), ("b", shapely.box(2, 0, 5, 2))):
        save_raster(tmp_path / f"{name}.tif", *mosaic_of(truth, area, "EPSG:4326"), "EPSG:4326")
    summary = filmmap.survey(tmp_path, tmp_path / "out", model=perfect)
    assert summary["observed_m2"] == pytest.approx(10, rel=0.005)
    assert_matches_truth(tmp_path / "out", truth)


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("overlap"), np.random.default_rng(1)
    photos = [
        Photo(
            1.36 * col,
            1.02 * row,
            rng.uniform(4.8, 5.2),
            180 * (col % 2) + rng.normal(0, 4),
            size=(800, 600),
            focal=880,
        )
        for col in range(4)
        for row in range(4)
    ]
    seen = shapely.union_all([photo.footprint() for photo in photos])
    truth = scatter(seen)
    for number, photo in enumerate(photos):
        photo.save(folder / f"{number:02}.jpg", truth)
    return folder, truth, seen


def test_a_70_percent_overlap_flight_counts_everything_once(tmp_path, perfect, overlapping):
    folder, truth, seen = overlapping
    summary = filmmap.survey(folder, tmp_path, model=perfect)
    assert summary["observed_m2"] == pytest.approx(seen.area, rel=0.005)
    assert_matches_truth(tmp_path, truth)


def test_workers_and_tile_size_change_nothing(tmp_path, perfect, overlapping):
    results = []
    for name, options in {"a": {"workers": 1}, "b": {"workers": 4}, "c": {"tile": 160}}.items():
        filmmap.survey(overlapping[0], tmp_path / name, model=perfect, **options)
        pieces = read_layer(tmp_path / name, "pieces")
        results.append((shapely.to_wkb(pieces["geometry"]).tolist(), pieces["area_cm2"].tolist()))
    assert results[0] == results[1] == results[2]


def test_neighbours_take_over_the_ground_of_a_frame_that_fails(tmp_path, perfect):
    photos = [Photo(east) for east in (0, 1.4, 2.8)]
    truth = scatter(shapely.union_all([photo.footprint() for photo in photos]))
    for number, photo in enumerate(photos):
        photo.save(
            tmp_path / f"{number}.jpg", truth, pixels=np.full((750, 1000, 3), 255, np.uint8) if number == 1 else None
        )
    summary = filmmap.survey(tmp_path, tmp_path / "out", model=perfect)
    assert summary["skipped"]["1.jpg"].startswith("overexposed")
    assert_matches_truth(tmp_path / "out", truth)
