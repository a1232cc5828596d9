import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS

import filmmap
from filmmap import InputError
from filmmap.jobs.poses import read_poses
from filmmap.sources.attitude import Attitude
from tests.support.ground import Photo, from_local, save_tagged, scatter
from tests.support.reading import assert_matches_truth

BLANK = np.full((75, 100, 3), 90, np.uint8)
PHOTO = Photo(3, 4, yaw=30, pitch=-75, roll=5)
LON, LAT = from_local(4326)(3, 4)
X, Y = from_local(32645)(3, 4)


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    truth = scatter(PHOTO.footprint())
    return save_tagged(tmp_path_factory.mktemp("stripped") / "DJI_0007.JPG", PHOTO.pixels(truth), place=None), truth


def test_a_sheet_places_a_photo_with_no_tags(tmp_path, perfect, stripped):
    sheet = f"照片名;经度;纬度;航高;Yaw;Pitch;Roll;focal_px\ndji_0007;{LON};{LAT};5;30;-75;5;1100\n".replace(".", ",")
    (tmp_path / "poses.csv").write_text(sheet, "gbk")
    filmmap.survey(stripped[0], tmp_path, model=perfect, poses=tmp_path / "poses.csv")
    assert_matches_truth(tmp_path, stripped[1])


def test_pix4d_gives_the_position_the_attitude_and_the_lens(tmp_path, perfect, stripped):
    axes = np.array([[*np.subtract(from_local(32645)(3 + e, 4 + n), (X, Y)), up] for e, n, up in PHOTO.axes])
    rows = [[1100, 0, 500], [0, 1100, 375], [0, 0, 1], [0, 0, 0], [0, 0], [X - 424000, Y - 4905000, 55], *axes]
    lines = ["fileName imageWidth imageHeight", "", "DJI_0007.JPG 1000 750", *(" ".join(map(str, row)) for row in rows)]
    (path := tmp_path / "p_calibrated_camera_parameters.txt").write_text("\n".join(lines))
    (tmp_path / "p_offset.xyz").write_text("424000 4905000 400")
    with pytest.raises(InputError, match=r"needs p_wkt\.prj"):
        filmmap.inspect(stripped[0], poses=path)
    (tmp_path / "p_wkt.prj").write_text(CRS(32645).to_wkt())
    filmmap.survey(stripped[0], tmp_path, model=perfect, poses=path, height=5)
    assert_matches_truth(tmp_path, stripped[1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("geo.txt", f"EPSG:4326\nDJI_0007.JPG {LON} {LAT} 455.1 0 0 0\n"),
        ("geo.txt", f"WGS84 UTM 45N\n\nDJI_0007.JPG\t{X}\t{Y}\n"),
        (
            "a.MRK",
            "7\t3571.4\t[2087]\t  -200,N\t  100,E\t  189,V\t{1:.8f},Lat\t{0:.8f},Lon\t455.1,Ellh\t50,Q\n".format(
                *from_local(4326)(2.9, 4.2)
            ),
        ),
        ("a.csv", f"label,longitude,latitude,altitude,pitch\ncard\\DJI_0007.JPG,{LON},{LAT},455.1,2\n"),
    ],
)
def test_a_position_alone_leaves_the_rest_to_the_tags(tmp_path, name, text):
    for stem in ("DJI_0007", "DJI_0008"):
        Photo(yaw=12).save(tmp_path / f"{stem}.JPG")
    (tmp_path / name).write_text(text)
    listed, other = filmmap.inspect(tmp_path, poses=tmp_path / name)
    assert (listed["lon"], listed["lat"]) == pytest.approx((LON, LAT), abs=2e-8)
    assert (listed["height_m"], listed["yaw"], listed["pitch"], listed["position_source"]) == (5, 12, -90, "--poses")
    assert (other["lon"], other["position_source"]) == (pytest.approx(86.05), "GPS")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "name,lon,lat\nother.jpg,86,44\n", "lists none of the photos"),
        ("a.csv", "name,lon,lat\n1.jpg,86,44\n", "in another folder"),
        ("a.csv", "name,lon,lat\nx/1.jpg,86,44\ny/1.jpg,86,45\n", "several rows"),
        ("a.csv", "name,lon,lat\na/1.jpg,86,44\na/1.jpg,86,45\n", "two different poses"),
        ("a.csv", "name,lon,lat\na/1.jpg,44,126\n", "outside -90 to 90"),
        ("a.csv", "name,lon,lat,height\na/1.jpg,86,44,455\n", "height_m is 455"),
        ("geo.txt", "EPSG:4326\n1.jpg 424000 4905000\n", "not on the Earth"),
        ("geo.txt", "EPSG:4326\n1.jpg 86\n", "damaged"),
        ("geo.txt", "EPSG:1\n", "not a known CRS"),
        ("a.mrk", "hello", "damaged"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused(tmp_path, name, text, cause):
    for folder in "ab":
        save_tagged(tmp_path / folder / "1.jpg", BLANK)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        filmmap.inspect(tmp_path, poses=tmp_path / name)


@given(st.floats(-180, 180), st.floats(-140, -40), st.floats(-180, 180))
def test_an_attitude_is_recovered_from_its_rotation(yaw, pitch, roll):
    rotation = Attitude(yaw, pitch, roll).rotation()
    np.testing.assert_allclose(Attitude.of(rotation).rotation(), rotation, atol=1e-9)


def test_real_tables(tmp_path, drone_files):
    folder = shutil.copytree(drone_files / "telemetry/poses", tmp_path / "poses", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    first = next(iter(read_poses(folder / "exiftool_csv_dms_agung.csv").listed.values()))
    assert (first.lon, first.lat, first.attitude.yaw, first.attitude.pitch) == pytest.approx(
        (115.461831, -8.29425, -90.1, -80)
    )
    (folder / "pix4d_wkt.prj").write_text(CRS(32654).to_wkt())
    pose = read_poses(folder / "pix4d_calibrated_camera_parameters.txt").listed["DJI_0172.JPG"]
    assert (pose.lon, pose.lat, pose.attitude.pitch) == pytest.approx((139.54, 35.74, -90), abs=0.3)
    assert pose.lens.focal_px == pytest.approx(4470.897)
