"""Other people's files, read in place."""

import csv

import numpy as np
import pytest
from PIL import Image

import filmmap
from filmmap import InputError


def test_inspect_agrees_with_exiftool(drone_files):
    found = {row["name"]: row for row in filmmap.inspect([drone_files / "frames", drone_files / "runs"])}
    sources = {
        "lon": ["GPSLongitude"],
        "lat": ["GPSLatitude"],
        "height_m": ["AboveGroundAltitude", "XMP-sensefly:Height", "RelativeAltitude"],
        "yaw": ["GimbalYawDegree", "CameraYawDegree", "XMP-Camera:Yaw", "XMP-sensefly:Heading", "GPSImgDirection"],
        "pitch": ["GimbalPitchDegree", "CameraPitchDegree", "XMP-Camera:Pitch", "XMP-sensefly:PitchAngle"],
        "roll": ["GimbalRollDegree", "CameraRollDegree", "XMP-Camera:Roll", "XMP-sensefly:RollAngle"],
    }
    with (drone_files / "exiftool.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(found)
    for row in rows:
        for key, tags in sources.items():
            tag = next((tag for tag in tags if row[tag]), None)
            expected = tag and float(row[tag]) - 90 * (key == "pitch" and tag.startswith("XMP"))
            if key in ("lon", "lat") and expected == 0:
                expected = None
            assert found[row["file"].rpartition("/")[2]][key] == pytest.approx(expected, abs=1e-6), (row["file"], key)


@pytest.mark.parametrize(("name", "most_m2"), [("field_rgba_2cm_utm33", 418.5), ("rgb_4th_band_untagged_2cm", 20)])
def test_a_real_orthomosaic(tmp_path, drone_files, name, most_m2):
    assert 0.5 * most_m2 < filmmap.survey(drone_files / f"orthos/{name}.tif", tmp_path)["observed_m2"] < most_m2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("orthos/jpeg_ycbcr_mask_epsg3857.tif", "too coarse"),
        ("orthos/multispectral_6band_uint16_2cm.tif", "multispectral"),
        ("orthos/rgba_uint16_no_crs.tif", "no CRS"),
        ("orthos/single_band_dsm_float32.tif", "single-band"),
        ("frames/dji_xt_flir_thermal_nadir.jpg", "thermal"),
        ("frames/dji_ZH20T_thermal_oblique10.jpg", "thermal"),
        ("frames/parrot_bebop2_fisheye.jpg", "fisheye"),
        ("frames/dji_FC6310_cropped_1058x997.jpg", "cropped"),
        ("frames/dji_L1D-20c_horizon_100px.jpg", "horizon"),
        ("frames/iphone7.heic", "--height"),
    ],
)
def test_a_refusal_names_the_real_cause(tmp_path, drone_files, name, cause):
    with pytest.raises(InputError, match=f"{name.rpartition('/')[2]}: .*{cause}"):
        filmmap.survey(drone_files / name, tmp_path)


def test_a_distorted_frame_covers_more_than_its_pinhole_footprint(tmp_path, drone_files, perfect):
    summary = filmmap.survey(drone_files / "frames/dji_FC6310R_dewarp0.jpg", tmp_path, height=3, model=perfect)
    assert summary["observed_m2"] / (5472 * 3648 * (3 / 3651) ** 2) == pytest.approx(1.41, abs=0.04)


def test_segment_finds_real_film(tmp_path, imagery):
    photos = sorted((imagery / "taco-film/images").glob("batch_9_*.jpg"))[:6]
    filmmap.segment(photos, tmp_path, gsd=1.25)
    found = np.concatenate([np.asarray(Image.open(tmp_path / f"{photo.stem}.png")).ravel() == 255 for photo in photos])
    labels = np.concatenate(
        [np.asarray(Image.open(imagery / f"taco-film/masks/{photo.stem}.png")).ravel() for photo in photos]
    )
    assert found[(labels == 1) | (labels == 2)].mean() > 0.5
    assert found[labels == 0].mean() < 0.02
