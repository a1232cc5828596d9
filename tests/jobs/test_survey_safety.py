"""Bad files, failures and other people's files."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image

import filmmap
from filmmap import InputError
from tests.support.ground import Photo, save_tagged, scatter, to_local
from tests.support.models import brightness_model
from tests.support.reading import assert_matches_truth, read_layer


@pytest.fixture
def card(tmp_path):
    for number in range(2):
        photo = Photo(20 * number)
        photo.save(tmp_path / "存储 卡" / f"{number}.JPG", scatter(photo.footprint(), number))
    return tmp_path / "存储 卡"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".filmmap" not in path.parts}


def test_each_unusable_file_is_left_out_with_its_reason(tmp_path, card, perfect):
    clean = filmmap.survey(card, tmp_path / "clean", model=perfect)
    photo = Photo(50)
    pixels = photo.pixels(scatter(photo.footprint()))
    whole = photo.save(card / "truncated.jpg", pixels=pixels).read_bytes()
    (card / "truncated.jpg").write_bytes(whole[: len(whole) // 2])
    (card / "empty.jpg").touch()
    (card / "._0.JPG").write_bytes(b"\0\5\26\7")
    (card / "text.jpg").write_text("not a photo")
    (card / "broken.tif").write_bytes(b"II*\0" + bytes(20))
    (card / "再 backup").mkdir()
    shutil.copy(card / "1.JPG", card / "再 backup" / "copy.JPG")
    shutil.copy(card / "0.JPG", card / "再 backup" / "0.JPG")
    shutil.copy(card / "0.JPG", card / "0.DNG")
    with Image.open(card / "0.JPG") as image:
        image.reduce(2).save(card / "0 for chat.jpg", exif=image.getexif(), xmp=image.info["xmp"])
    save_tagged(card / "screenshot.jpg", pixels, place=None)
    Photo(60).save(card / "blurred.jpg", pixels=cv2.GaussianBlur(pixels, (0, 0), 4))
    Photo(70).save(card / "dark.jpg", pixels=pixels // 8)
    Photo(80, pitch=-5).save(card / "horizon.jpg", pixels=pixels)
    Photo(90, height=0.2).save(card / "landed.jpg", pixels=pixels)
    Photo(99, height=60).save(card / "high.jpg", pixels=pixels)
    Photo(2e6).save(card / "stray.jpg", pixels=pixels)
    summary = filmmap.survey(card, tmp_path / "out", model=perfect)
    expected = {
        "truncated.jpg": "cut short",
        "empty.jpg": "empty",
        "._0.JPG": "macOS",
        "text.jpg": "not an image",
        "broken.tif": "unreadable",
        "copy.JPG": "other images",
        "再 backup/0.JPG": "other images",
        "0.DNG": "raw",
        "0 for chat.jpg": "smaller copy",
        "screenshot.jpg": "no GPS",
        "blurred.jpg": "blurred",
        "dark.jpg": "underexposed",
        "horizon.jpg": "horizon",
        "landed.jpg": "ground",
        "high.jpg": "fly at 27.5 m",
        "stray.jpg": "km from the rest",
    }
    assert {name: word for name, word in expected.items() if word in summary["skipped"][name]} == expected
    assert all(summary[key] == clean[key] for key in ("observed_m2", "film_m2", "pieces", "frames_used"))
    frames = read_layer(tmp_path / "out", "frames")
    assert np.isnan(frames["coverage_pct"][frames["status"] == "skipped"]).all()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_that_is_not_unicode_and_a_folder_that_will_not_open(tmp_path, card, perfect, monkeypatch):
    (card / "0.JPG").rename(card / os.fsdecode("东.JPG".encode("gbk")))
    (card / "closed").mkdir()
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    summary = filmmap.survey(card, tmp_path / "out", model=perfect)
    assert (summary["frames_used"], "cannot be opened" in summary["skipped"]["closed"]) == (2, True)


def test_smooth_clean_soil_is_measured_as_clean(tmp_path, perfect):
    summary = filmmap.survey(Photo().save(tmp_path / "a.jpg"), tmp_path / "out", model=perfect)
    assert (summary["frames_used"], summary["pieces"], summary["coverage_pct"]) == (1, 0, 0)
    assert len(read_layer(tmp_path / "out", "pieces")["area_cm2"]) == 0


def test_nothing_usable_names_the_cause_and_the_remedy(tmp_path, perfect):
    Photo().save(tmp_path / "a.jpg", GimbalPitchDegree=0)
    with pytest.raises(InputError, match=r"a\.jpg: no camera pitch.*--pitch"):
        filmmap.survey(tmp_path, tmp_path / "out", model=perfect)
    assert not (tmp_path / "out").exists()
    assert filmmap.survey(tmp_path, tmp_path / "out", model=perfect, pitch=-90)["frames_used"] == 1


def test_a_file_that_filmmap_did_not_write_is_never_overwritten(tmp_path, card, perfect):
    (tmp_path / "map.html").write_text("mine")
    with pytest.raises(InputError, match=r"map\.html: filmmap did not write"):
        filmmap.survey(card, tmp_path, model=perfect)
    assert (tmp_path / "map.html").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="writes to /dev/full")
@pytest.mark.parametrize("name", ["coverage.tif", "map.html"])
def test_a_full_disk_leaves_earlier_results_whole(tmp_path, card, perfect, name):
    def fill(stage, done, _):
        if (stage, done) == ("Writing results", 1):
            (tmp_path / "out/.filmmap/staging" / name).symlink_to("/dev/full")

    filmmap.survey(card, tmp_path / "out", model=perfect)
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match=r"Earlier results are unchanged.*the disk has room"):
        filmmap.survey(card, tmp_path / "out", model=perfect, cell=2, progress=fill)
    assert contents(tmp_path / "out") == before


def test_ctrl_c_and_a_kill_in_the_last_moment_leave_earlier_results_whole(tmp_path, card, perfect):
    def interrupt(stage, *_):
        if stage == "Writing results":
            raise KeyboardInterrupt

    filmmap.survey(card, tmp_path / "out", model=perfect)
    before = contents(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        filmmap.survey(card, tmp_path / "out", model=perfect, cell=2, progress=interrupt)
    assert contents(tmp_path / "out") == before

    dying = (
        "import os, sys, filmmap\n"
        "sys.addaudithook(lambda event, given: event == 'os.rename' and 'staging' in str(given[0]) "
        "and str(given[1]).endswith('map.html') and os._exit(9))\n"
        "filmmap.survey(sys.argv[1], sys.argv[2], model=sys.argv[3], cell=2)"
    )
    assert subprocess.run([sys.executable, "-c", dying, card, tmp_path / "out", perfect]).returncode == 9
    assert filmmap.assess(tmp_path / "out", output=tmp_path / "again")["cell_m"] == 1
    assert contents(tmp_path / "out") == before


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path, card, perfect, monkeypatch):
    def read_only(path, *_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(os, "mkdir", read_only)
    with pytest.raises(InputError, match=r"out.*Permission denied.*can be written"):
        filmmap.survey(card, tmp_path / "out", model=perfect)


def test_an_edited_geopackage_is_kept(tmp_path, card, perfect):
    filmmap.survey(card, tmp_path / "out", model=perfect)
    with closing(sqlite3.connect(tmp_path / "out/survey.gpkg")) as database, database:
        database.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
    (kept,) = filmmap.survey(card, tmp_path / "out", model=perfect)["edited_files_kept"]
    with closing(sqlite3.connect(kept)) as database:
        assert database.execute("SELECT note FROM notes").fetchall() == [("mine",)]


def test_results_inside_the_input_folder_are_not_surveyed(card, perfect):
    first, second = (filmmap.survey(card, card / "out", model=perfect) for _ in range(2))
    assert (second["frames_skipped"], second["film_m2"]) == (0, first["film_m2"])


def test_work_is_reused_only_while_it_is_still_right(tmp_path, card, perfect):
    def reused(**options):
        return filmmap.survey(card, tmp_path / "out", **{"model": perfect} | options)["frames_reused"]

    assert [reused(), reused(), reused(cell=2)] == [0, 2, 2]
    Photo(40).save(card / "2.JPG")
    assert reused() == 2
    Photo(0).save(card / "0.JPG")
    assert reused() == 2
    assert reused(height=6) == 0
    assert reused(height=6, model=brightness_model(tmp_path / "other.onnx", midway=0.5)) == 0


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("cell", 0),
        ("cell", float("nan")),
        ("height", -3),
        ("pitch", 90),
        ("workers", 0),
        ("crs", "EPSG:4326"),
        ("crs", "EPSG:3857"),
        ("crs", "nonsense"),
        ("lang", "fr"),
    ],
)
def test_a_bad_option_is_named(tmp_path, card, perfect, option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        filmmap.survey(card, tmp_path / "out", model=perfect, **{option: value})


def test_fields_far_apart_do_not_blow_up_the_rasters(tmp_path, card, perfect):
    Photo(50_000, 50_000).save(card / "far.jpg")
    summary = filmmap.survey(card, tmp_path / "out", model=perfect)
    assert [row["field"] for row in summary["fields"]] == ["A1", "A2"]
    assert (tmp_path / "out/coverage.tif").stat().st_size < 1_000_000


def test_a_flight_across_a_zone_edge_is_one_map(tmp_path, perfect):
    edge, north = to_local(shapely.Point(85.5, 44.3), 4326).coords[0]
    truth = scatter(shapely.box(edge - 2, north - 1, edge + 2, north + 1))
    for east in (-1.5, 1.5):
        Photo(edge + east, north).save(tmp_path / f"{east}.jpg", truth, GimbalYawDegree=-0.385)  # Local north there.
    assert filmmap.survey(tmp_path, tmp_path / "out", model=perfect)["crs"] in ("EPSG:4537", "EPSG:4538")
    assert_matches_truth(tmp_path / "out", truth)
