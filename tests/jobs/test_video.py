"""Surveys of rendered clips, against exact truth with a perfect detector."""

import csv
import re
import shutil

import av
import numpy as np
import pytest
import shapely
from click.testing import CliRunner

import filmmap
from filmmap import InputError
from filmmap.cli import main
from tests.support.clips import Flying, pictures, save_srt, save_video, with_subtitle_track
from tests.support.ground import Photo, scatter
from tests.support.reading import read_layer
from tests.support.textured import Land, against_truth

STRAIGHT = Flying(((0, 0, 0), (3.5, 6, 2)), size=(800, 450), rate=10)
ROUGH = Flying(((0, 0, 0), (2, 3.5, 1), (3.5, 3.5, 1), (5, 6, 2), (7, 2, 1.8)), size=(800, 450), rate=10)
"""Out, a hover, on, and back over the same ground."""


def filmed(folder, flying, **spoiling):
    land = Land((-3, -3, 9, 5.5), scatter(flying.seen().buffer(-0.15)))
    video = save_video(folder / "DJI_0001.MP4", pictures(land, flying, **spoiling), flying)
    save_srt(folder / "DJI_0001.SRT", flying.cues())
    return video, land.pieces


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("视频"), STRAIGHT)


@pytest.fixture
def bare(tmp_path, straight):
    """The clip without its telemetry."""
    return shutil.copy(straight[0], tmp_path / "clip.mp4")


def assert_counted_once(folder, truth, area_within=0.05):
    score = against_truth(folder, truth)
    assert score["count"] == pytest.approx(1, abs=0.03)
    assert score["area"] == pytest.approx(1, abs=area_within)
    assert score["paired"] > 0.95


def test_heading_and_scale_come_from_the_track_and_few_pictures_are_measured(tmp_path, perfect, straight):
    summary = filmmap.survey(straight[0].parent, tmp_path, model=perfect, pitch=-90)
    assert_counted_once(tmp_path, straight[1])
    frames = read_layer(tmp_path, "frames")
    yaws = [STRAIGHT.photo(float(name.partition("@")[2][:-1])).angles[0] for name in frames["name"]]
    assert frames["yaw"] == pytest.approx(yaws, abs=3)
    assert frames["focal_px"] == pytest.approx(0.85 * 800, rel=0.03)
    assert (summary["frames_skipped"], summary["frames_used"] < len(STRAIGHT.times()) / 2) == (0, True)
    assert not list(tmp_path.rglob("stills"))


def test_a_subtitle_track_with_no_height_is_enough(tmp_path, perfect, straight):
    video = with_subtitle_track(tmp_path / "clip.MP4", straight[0], STRAIGHT.cues(height=False))
    filmmap.survey(video, tmp_path / "out", model=perfect, pitch=-90)
    assert_counted_once(tmp_path / "out", straight[1])
    assert set(read_layer(tmp_path / "out", "frames")["height_source"]) == {"GPS track"}


def test_tracking_counts_each_piece_once_on_a_rough_flight(tmp_path, perfect):
    video, truth = filmed(tmp_path, ROUGH, shutter_s=1 / 300, hidden=0.5)
    filmmap.survey(video, tmp_path / "out", model=perfect, pitch=-90, track=True)
    assert_counted_once(tmp_path / "out", truth)
    median = read_layer(tmp_path / "out", "pieces")
    assert np.median(median["views"]) > 8
    summary = filmmap.survey(video, tmp_path / "out", model=perfect, pitch=-90, track=True, track_area="largest")
    assert summary["frames_reused"] == summary["frames_used"]
    assert median["area_cm2"].sum() < 1e4 * summary["film_m2"] < 1.2 * median["area_cm2"].sum()


def test_a_clip_with_no_position_gives_a_table_and_an_annotated_video(tmp_path, perfect, straight, bare):
    gsd = 1000 * STRAIGHT.height / (0.85 * 800)
    result = CliRunner().invoke(main, ["survey", str(bare), "-o", str(tmp_path), "--model", perfect, "--gsd", gsd])
    assert "No position, so no map" in result.output
    with (tmp_path / "pieces.csv").open(encoding="utf-8-sig") as file:
        areas = [float(row["area_cm2"]) for row in csv.DictReader(file)]
    assert len(areas) == pytest.approx(len(straight[1]), rel=0.03)
    assert sum(areas) == pytest.approx(1e4 * shapely.area(straight[1]).sum(), rel=0.05)

    with av.open(str(tmp_path / "clip-annotated.mp4")) as video:
        drawn = [picture.to_ndarray(format="rgb24").astype(int) for picture in video.decode(video=0)]
    assert len(drawn) == len(STRAIGHT.times())
    rows, cols = np.nonzero(drawn[17][..., 0] - drawn[17][..., 1] > 120)
    edges = shapely.transform(shapely.union_all(straight[1]).boundary, STRAIGHT.photo(1.7).project)
    assert len(rows) > 1000
    assert shapely.dwithin(edges, shapely.points(cols, rows)[::20], 4).mean() > 0.95


def test_telemetry_that_ends_early_is_said(tmp_path, perfect, bare):
    save_srt(tmp_path / "CLIP.srt", list(STRAIGHT.cues())[:26])
    summary = filmmap.survey(bare, tmp_path / "out", model=perfect, pitch=-90)
    ((name, reason),) = summary["skipped"].items()
    assert (name, "telemetry has ended" in reason) == ("clip.mp4@2.7-3.5s", True)
    assert 0.7 < summary["observed_m2"] / STRAIGHT.seen().area < 0.9


def test_one_fix_a_second_is_enough(tmp_path, perfect, straight, bare):
    save_srt(tmp_path / "clip.srt", list(STRAIGHT.cues())[::10])
    assert not filmmap.survey(bare, tmp_path / "out", model=perfect, pitch=-90)["nominal_scale"]
    assert_counted_once(tmp_path / "out", straight[1])


@pytest.mark.parametrize(("wrong", "from_s"), [("44.3001", 1.45), ("44.353", 0)], ids=["10 m", "6 km, at the start"])
def test_a_stray_fix_moves_nothing(tmp_path, perfect, straight, bare, wrong, from_s):
    cues = [(t, re.sub(r"44\.\d+", wrong, text) if 0 <= t - from_s < 0.6 else text) for t, text in STRAIGHT.cues()]
    save_srt(tmp_path / "clip.srt", cues)
    assert not filmmap.survey(bare, tmp_path / "out", model=perfect, pitch=-90)["nominal_scale"]
    assert_counted_once(tmp_path / "out", straight[1])


def test_a_hover_is_measured_once_and_claims_no_heading_or_scale(tmp_path, perfect):
    video, truth = filmed(tmp_path, Flying(((0, 0, 0), (1.5, 0, 0)), size=(800, 450), rate=10))
    summary = filmmap.survey(video, tmp_path / "out", model=perfect, pitch=-90)
    assert (summary["pieces"], summary["nominal_scale"], summary["frames_used"] < 4) == (len(truth), True, True)
    assert np.isnan(read_layer(tmp_path / "out", "frames")["yaw"]).all()


def test_a_truncated_clip_gives_what_is_there(tmp_path, perfect, bare):
    save_srt(tmp_path / "clip.srt", STRAIGHT.cues())
    bare.write_bytes(bare.read_bytes()[: bare.stat().st_size * 7 // 10])
    summary = filmmap.survey(bare, tmp_path / "out", model=perfect, pitch=-90)
    ((name, reason),) = summary["skipped"].items()
    assert (name[:11], name[-5:], "cut short" in reason) == ("clip.mp4@2.", "-3.6s", True)
    assert 0.6 < summary["observed_m2"] / STRAIGHT.seen().area < 0.9


def test_a_refusal_names_what_is_missing(tmp_path, perfect, straight, bare):
    (tmp_path / "broken.mp4").write_bytes(bare.read_bytes()[5000:9000])
    (tmp_path / "playlist.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    for path, options, cause in [
        (straight[0], {}, "no camera pitch in its telemetry; give --pitch"),
        (straight[0].with_suffix(".SRT"), {"pitch": -90}, "telemetry without its video"),
        (bare, {"pitch": -90}, "give --height or --gsd"),
        (bare, {"gsd": 4, "mosaic": True}, "has no position"),
        (bare, {"height": 60, "pitch": -90}, "too coarse"),
        (tmp_path / "broken.mp4", {}, "not a video"),
        (tmp_path / "playlist.mp4", {"gsd": 4}, "not a video"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            filmmap.survey(path, tmp_path / "out", model=perfect, **options)
    assert not (tmp_path / "out").exists()


def test_a_clip_with_no_position_does_not_stop_the_photos(tmp_path, perfect, bare):
    Photo().save(tmp_path / "a.jpg")
    summary = filmmap.survey(tmp_path, tmp_path / "out", model=perfect, pitch=-90, height=5)
    assert (summary["frames_used"], list(summary["skipped"])) == (1, ["clip.mp4"])
