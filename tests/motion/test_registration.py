"""Registration through whole surveys, against exact truth with a perfect detector."""

import shutil

import cv2
import numpy as np
import pytest
import rasterio
import shapely

import filmmap
from filmmap.motion.features import find_features
from filmmap.motion.matching import match
from filmmap.sources.decoding import decode
from tests.support.ground import Photo, from_local
from tests.support.measured import sql
from tests.support.reading import assert_matches_truth, read_layer
from tests.support.textured import against_truth, land_under, mapping_flight, misrecorded


@pytest.fixture(scope="module")
def flown():
    photos = mapping_flight()
    land = land_under(photos)
    return photos, [land.seen_by(photo) for photo in photos], land.pieces


def save(folder, poses, images):
    for number, (pose, pixels) in enumerate(zip(poses, images, strict=True)):
        pose.save(folder / f"{number:02}.jpg", pixels=pixels)
    return folder


@pytest.fixture(scope="module")
def noisy(tmp_path_factory, flown):
    rng = np.random.default_rng(0)
    return save(tmp_path_factory.mktemp("noisy"), [misrecorded(photo, rng) for photo in flown[0]], flown[1])


@pytest.fixture
def strip(tmp_path, noisy):
    return shutil.copytree(noisy, tmp_path / "strip", ignore=shutil.ignore_patterns("0[4-9].jpg", "1?.jpg"))


def test_consumer_gps_and_gimbal_errors_are_mended(tmp_path, perfect, flown, noisy):
    filmmap.survey(noisy, tmp_path, model=perfect)
    score, frames = against_truth(tmp_path, flown[2]), read_layer(tmp_path, "frames")
    assert (score["count"], score["area"]) == pytest.approx((1, 1), abs=0.03)
    assert score["paired"] > 0.95
    assert set(frames["registered"]) == {"yes"}
    assert frames["gap_m"].max() < 0.01 < np.median(frames["moved_m"])

    filmmap.survey(noisy, tmp_path, model=perfect, register=False)
    assert against_truth(tmp_path, flown[2])["paired"] < 0.6


def test_exact_poses_are_left_alone_and_the_mosaic_shows_the_pieces_in_place(tmp_path, perfect, flown):
    filmmap.survey(save(tmp_path / "in", *flown[:2]), tmp_path, model=perfect, mosaic=True)
    frames = read_layer(tmp_path, "frames")
    assert (set(frames["registered"]), frames["moved_m"].max()) == ({"yes"}, 0)
    assert_matches_truth(tmp_path, flown[2])
    with rasterio.open(tmp_path / "mosaic.tif") as mosaic:
        centres = np.column_stack(from_local(mosaic.crs)(*shapely.get_coordinates(shapely.centroid(flown[2])).T))
        assert np.min(list(mosaic.sample(centres))) > 200
        shown_m2 = (mosaic.dataset_mask() > 0).sum() * mosaic.res[0] ** 2
    assert shown_m2 == pytest.approx(read_layer(tmp_path, "cells")["observed_m2"].sum(), rel=0.01)


def test_a_reversed_strip_and_a_stray_fix_are_mended_and_a_stranger_keeps_its_pose(tmp_path, perfect, flown):
    poses = [Photo(*p.place, p.angles[0] + 180 * (n < 8), size=p.size, focal=p.focal) for n, p in enumerate(flown[0])]
    poses[10].place[0] += 2.5
    images = list(flown[1])
    images[5] = np.ascontiguousarray(images[5][::-1])
    filmmap.survey(save(tmp_path / "in", poses, images), tmp_path, model=perfect)
    frames = read_layer(tmp_path, "frames")
    assert np.flatnonzero(frames["registered"] == "no").tolist() == [5]
    assert np.flatnonzero(np.abs(frames["turned_deg"]) > 170).tolist() == [0, 1, 2, 3, 4, 6, 7]
    for footprint, photo in zip(frames["geometry"], flown[0], strict=True):
        assert footprint.hausdorff_distance(photo.footprint()) < 0.03


def test_oblique_frames_from_opposite_sides_are_registered(tmp_path, perfect):
    photos = [Photo(x, y, 4, yaw, -65, size=(800, 600), focal=880) for x in (0, 1, 2) for y, yaw in ((0, 0), (4, 180))]
    land, rng = land_under(photos), np.random.default_rng(0)
    save(tmp_path / "in", [misrecorded(photo, rng, 0.3, 1) for photo in photos], map(land.seen_by, photos))
    filmmap.survey(tmp_path / "in", tmp_path, model=perfect)
    assert against_truth(tmp_path, land.pieces)["paired"] > 0.95


def test_workers_copies_and_photos_elsewhere_change_nothing(tmp_path, perfect, flown, noisy):
    card = shutil.copytree(noisy, tmp_path / "card")
    first = filmmap.survey(card, tmp_path / "out", model=perfect, workers=1)
    shutil.copy(card / "05.jpg", card / "copy.jpg")
    for number, photo in enumerate(flown[0][:2]):
        Photo(90, 1.5 * number, size=photo.size, focal=photo.focal).save(
            card / f"0-{number}.jpg", pixels=flown[1][number]
        )
    second = filmmap.survey(card, tmp_path / "out", model=perfect, workers=3)
    assert second["frames_reused"] == first["frames_used"] == second["frames_used"] - 2


def test_a_repeated_survey_does_not_read_its_photos_for_matching_again(tmp_path, perfect, strip, monkeypatch):
    decoded = []
    monkeypatch.setattr("filmmap.motion.features.decode", lambda *a, **k: decoded.append(a) or decode(*a, **k))

    def decoded_and_reused():
        decoded.clear()
        reused = filmmap.survey(strip, tmp_path / "out", model=perfect)["frames_reused"]
        return len(decoded), reused

    assert [decoded_and_reused(), decoded_and_reused()] == [(4, 0), (0, 4)]
    (tmp_path / "out/.filmmap/ties.npz").write_bytes(b"PK\3\4 cut short")
    assert decoded_and_reused() == (4, 4)


def test_marks_on_a_survey_line_up_with_its_photos(tmp_path, perfect, strip):
    filmmap.survey(strip, tmp_path, model=perfect, height=5.5)
    sql(tmp_path, "UPDATE pieces SET review = 'right'")
    options = {"labels": tmp_path / "survey.gpkg", "model": perfect}
    assert filmmap.evaluate(strip, **options)["film_iou_pooled"] > 90
    assert filmmap.evaluate(strip, register=False, **options)["film_iou_pooled"] < 40


@pytest.mark.parametrize(("margin", "decodings"), [(0, 0), (30, 4)], ids=["true", "cropped"])
def test_a_preview_is_used_only_if_it_lies_on_its_photo(tmp_path, perfect, flown, monkeypatch, margin, decodings):
    rng, decoded = np.random.default_rng(0), []
    for number, (photo, pixels) in enumerate(zip(flown[0][:4], flown[1], strict=False)):
        preview = cv2.resize(pixels[margin:, margin:], (560, 420), interpolation=cv2.INTER_AREA)
        misrecorded(photo, rng, 0.2, 1).save(tmp_path / f"{number}.jpg", pixels=pixels, preview=preview)
    monkeypatch.setattr("filmmap.motion.features.decode", lambda *a, **k: decoded.append(a) or decode(*a, **k))
    filmmap.survey(tmp_path, tmp_path / "out", model=perfect)
    assert len(decoded) == decodings
    assert read_layer(tmp_path / "out", "frames")["gap_m"].max() < 0.01


def test_frames_that_do_not_overlap_are_not_read_twice(tmp_path, perfect, monkeypatch):
    monkeypatch.setattr("filmmap.motion.registration.photo_features", None)
    for number in range(2):
        Photo(6 * number).save(tmp_path / f"{number}.jpg")
    assert filmmap.survey(tmp_path, tmp_path / "out", model=perfect)["frames_used"] == 2


@pytest.mark.parametrize("ground", ["rows", "evenly sown", "smooth", "one shadow"])
def test_ground_that_cannot_fix_a_placement_is_not_matched(ground):
    def image(seed, shift):
        rng, (cols, rows) = np.random.default_rng(seed), np.meshgrid(np.arange(480) + shift, np.arange(360))
        plant = cv2.GaussianBlur(np.random.default_rng(9).normal(0, 90, (45, 70)), (0, 0), 1.5)
        pattern = {
            "rows": 40 * np.sin(cols / 6),
            "evenly sown": plant[rows % 45, cols % 70],
            "smooth": 0 * cols,
            "one shadow": np.pad(np.tile(plant, (1, 1))[:30, :30], ((100, 230), (200, 250))),
        }[ground]
        return find_features((120 + pattern + rng.normal(0, 3, cols.shape)).astype(np.uint8), np.eye(3))

    assert [match(image(seed, 0), image(seed + 50, 144)) for seed in range(10)] == [None] * 10


def test_a_real_flight_with_a_reversed_strip(tmp_path, drone_files):
    """Judged by SIFT matches, which registration does not use, carried through the footprints in the frames layer."""
    summary = filmmap.survey(drone_files / "runs/brighton_beach", tmp_path)
    assert (summary["frames_used"], summary["crs"]) == (12, "EPSG:32615")
    assert 3 < summary["observed_m2"] / (4000 * 2250 * (40 / 2286) ** 2) < 5
    frames = read_layer(tmp_path, "frames", local=False)
    assert (np.abs(frames["turned_deg"]) > 150).tolist() == [True] * 6 + [False] * 6
    gaps = sift_gaps(drone_files / "runs/brighton_beach", frames)
    print("gaps in metres:", np.sort(gaps).round(2))
    assert len(gaps) >= 14
    assert np.median(gaps) < 0.3


def sift_gaps(folder, frames):
    ground, descriptors, gaps = [], [], []
    for name, footprint, yaw in zip(frames["name"], frames["geometry"], frames["yaw"], strict=True):
        grey = cv2.imdecode(np.fromfile(folder / name, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_4)
        points, described = cv2.SIFT.create(1500).detectAndCompute(grey, None)
        corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]] * np.array(grey.shape[::-1]) - 0.5)
        outline = shapely.get_coordinates(footprint)[:4]
        clockwise_from_top_left = np.argsort((np.degrees(np.arctan2(*(outline - outline.mean(0)).T)) - yaw + 90) % 360)
        to_ground = cv2.findHomography(corners, outline[clockwise_from_top_left] - outline[0])[0]
        ground.append(outline[0] + cv2.perspectiveTransform(np.array([[point.pt for point in points]]), to_ground)[0])
        descriptors.append(described)
    for a, b in [(n, n + 1) for n in range(11) if n != 5] + [(n, 11 - n) for n in range(6)]:
        found = cv2.BFMatcher().knnMatch(descriptors[a], descriptors[b], k=2)
        good = np.array([(m.queryIdx, m.trainIdx) for m, rival in found if m.distance < 0.7 * rival.distance])
        if len(good) >= 10:
            gaps.append(np.median(np.hypot(*(ground[a][good[:, 0]] - ground[b][good[:, 1]]).T)))
    return gaps
