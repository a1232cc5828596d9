"""Other people's files, read in place."""

import csv

import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import CRS

import filmmap
from filmmap import InputError
from filmmap.sources.boundaries import read_boundaries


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
        ("orthos/jpeg_ycbcr_epsg3395.tif", "too coarse"),
        ("orthos/jpeg_ycbcr_mask_epsg3857.tif", "too coarse"),
        ("orthos/multispectral_5band_float32_nodata-10000.tif", "too coarse"),
        ("orthos/multispectral_6band_uint16_2cm.tif", "multispectral"),
        ("orthos/pix4d_alpha_and_nodata.tif", "too coarse"),
        ("orthos/rgb_nodata255.tif", "too coarse"),
        ("orthos/rgba_uint16_no_crs.tif", "no CRS"),
        ("orthos/single_band_dsm_float32.tif", "single-band"),
        ("frames/dji_xt_flir_thermal_nadir.jpg", "thermal"),
        ("frames/dji_ZH20T_thermal_oblique10.jpg", "thermal"),
        ("frames/parrot_bebop2_fisheye.jpg", "fisheye"),
        ("frames/dji_FC350_nadir.jpg", "too coarse"),
        ("frames/dji_FC6310R_dewarp0.jpg", "too coarse.*original"),
        ("frames/dji_FC6310R_dewarp1.jpg", "too coarse.*original"),
        ("frames/dji_FC6310_16x9_oblique34_17m.jpg", "too coarse.*original"),
        ("frames/dji_FC6310_4x3_nadir.jpg", "too coarse.*original"),
        ("frames/dji_FC6310_cropped_1058x997.jpg", "cropped"),
        ("frames/dji_L1D-20c_horizon_100px.jpg", "horizon"),
        ("frames/dji_L1D-20c_oblique57_25m.jpg", "too coarse.*original"),
        ("frames/iphone6_digitalzoom.jpg", "--height"),
        ("frames/iphone7.heic", "--height"),
        ("frames/parrot_anafi_horizon_gps0.jpg", "no GPS"),
        ("frames/parrot_sequoia_rgb_field.jpg", "--height"),
        ("frames/sensefly_soda.jpg", "--height"),
        ("runs/seneca_fields", "too coarse"),
    ],
)
def test_a_refusal_names_the_real_cause(tmp_path, drone_files, name, cause):
    with pytest.raises(InputError, match=f"{name.rpartition('/')[2]}: .*{cause}"):
        filmmap.survey(drone_files / name, tmp_path)


def test_real_boundaries(drone_files):
    def areas(name):
        return shapely.area(read_boundaries(drone_files / "orthos/boundaries" / name, CRS(32633))["geometry"])

    assert areas("field_rgba_2cm_area_3857.gpkg") == pytest.approx(areas("field_rgba_2cm_area.gpkg"))
    assert (len(areas("single_field.zip")), len(areas("multi_field.zip"))) == (1, 4)
    for name, cause in {
        "gbk_ldid_point/chinese.shp": "not points",
        "gbk_no_cpg.dbf": "only a part of a shapefile",
        "incomplete-shp.zip": "no file that ends in .shp",
    }.items():
        with pytest.raises(InputError, match=cause):
            areas(name)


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


def test_stubble_beside_a_green_crop_is_not_film(tmp_path, drone_files):
    summary = filmmap.survey(drone_files / "orthos/field_rgba_2cm_utm33.tif", tmp_path)
    assert summary["film_m2"] / summary["observed_m2"] < 0.01
