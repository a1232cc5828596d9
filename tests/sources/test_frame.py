import re

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IFDRational

from filmmap.sources.attitude import Attitude
from filmmap.sources.decoding import decode
from filmmap.sources.frame import read_frame
from filmmap.sources.tags import xmp_values
from tests.support.ground import Photo, save_tagged

LOOKING_DOWN = {
    "drone-dji:RelativeAltitude": "+2.0",
    "drone-dji:GimbalPitchDegree": "-90",
    "drone-dji:GimbalYawDegree": "12",
}


@pytest.fixture
def read(tmp_path):
    def read(xmp=LOOKING_DOWN, size=(400, 300), place=(86.05, 44.3), options=None, **exif):
        path = save_tagged(
            tmp_path / "a.jpg", np.zeros((*size[::-1], 3), np.uint8), place, xmp, **exif or {"Model": "FC330"}
        )
        return read_frame("a.jpg", path, **options or {})

    return read


@pytest.mark.parametrize(
    ("size", "exif", "focal", "source"),
    [
        ((400, 300), {"Model": "FC330", "FocalLengthIn35mmFilm": 20, "ExifImageWidth": 4000}, 230, "camera table"),
        ((400, 225), {"Model": "FC330"}, 230, "camera table"),
        ((608, 456), {"Model": "FC6310"}, 3667 / 8, "camera table"),
        ((400, 300), {"Model": "FC330", "DigitalZoomRatio": 2}, 460, "camera table"),
        ((400, 300), {"Model": "FC330", "DigitalZoomRatio": IFDRational(0, 0), "Orientation": 3}, 230, "camera table"),
        ((400, 300), {"Model": "M3E", "FocalLengthIn35mmFilm": 162}, 1872.1, "35 mm equivalent"),
        (
            (400, 300),
            {"FocalLength": 5, "FocalPlaneXResolution": 600, "FocalPlaneResolutionUnit": 4, "ExifImageWidth": 4000},
            300,
            "focal plane",
        ),
    ],
)
def test_focal_length(read, size, exif, focal, source):
    lens = read(size=size, **exif).lens
    assert (lens.focal_px, lens.source) == (pytest.approx(focal, rel=1e-4), source)


def test_calibration_in_native_pixels_is_scaled_to_a_shrunk_file(read):
    native = {"CalibratedFocalLength": 3000, "CalibratedOpticalCenterX": 2000, "CalibratedOpticalCenterY": 1500}
    xmp = LOOKING_DOWN | {f"drone-dji:{name}": value for name, value in native.items()}
    assert read(xmp).lens.focal_px == pytest.approx(300)
    assert "cropped" in read(xmp, size=(300, 290)).reason
    xmp["drone-dji:DewarpData"] = "2020;3100,3100,10,-20,-0.2,0.1,0,0,0"
    assert read(xmp | {"drone-dji:DewarpFlag": 0}).lens.centre == pytest.approx((201, 148))
    assert read(xmp | {"drone-dji:DewarpFlag": 1}).lens.distortion == ()


def test_a_gimbal_of_all_zeros_is_missing(read):
    zeros = LOOKING_DOWN | {
        "drone-dji:GimbalPitchDegree": 0,
        "drone-dji:GimbalYawDegree": 0,
        "drone-dji:FlightYawDegree": 77,
    }
    assert "--pitch" in read(zeros).reason
    assert read(zeros, options={"pitch": -90}).attitude == Attitude(77, -90, 0)
    assert read(options={"pitch": -60}).attitude == Attitude(12, -90, 0)


def test_the_gimbals_yaw_is_absolute_and_gps_altitude_is_no_height(read):
    assert read(LOOKING_DOWN | {"drone-dji:FlightYawDegree": 77}).attitude.yaw == 12
    frame = read({"drone-dji:GimbalPitchDegree": -90, "drone-dji:AbsoluteAltitude": 5}, place=(86.05, 44.3, 5))
    assert (frame.height_m, "give --height" in frame.reason) == (None, True)


def test_the_dewarp_flag_without_sound_data_is_passed_over(read):
    for data in ({}, {"drone-dji:DewarpData": "2020;3100,nan,10,-20,-0.2,0.1,0,0,0"}):
        assert read(LOOKING_DOWN | data | {"drone-dji:DewarpFlag": 0}).lens.source == "camera table"


@pytest.mark.parametrize(
    ("xmp", "options", "cause"),
    [
        ({"drone-dji:ImageSource": "InfraredCamera"}, {}, "thermal"),
        ({}, {"size": (640, 512), "Model": "ZH20T"}, "thermal"),
        ({}, {"place": (0, 0)}, "no GPS"),
        ({}, {"FocalLengthIn35mmFilm": 6}, "fisheye"),
        ({}, {"FocalLengthIn35mmFilm": 30_000}, "impossible focal length"),
        ({}, {"Model": "FC330", "DigitalZoomRatio": 60_000}, "impossible focal length"),
        ({}, {"Model": "unheard of"}, "no focal length"),
        ({"drone-dji:RelativeAltitude": 9}, {}, "too coarse.*original, which is 10.0 times as wide"),
    ],
)
def test_a_photo_that_cannot_be_measured_names_the_cause(read, xmp, options, cause):
    assert re.search(cause, read(LOOKING_DOWN | xmp, **options).reason)


@pytest.mark.parametrize("suffix", [".tif", ".heic", ".png"])
def test_other_formats_give_the_tags_and_pixels_of_a_jpeg(tmp_path, suffix):
    jpeg = Photo(yaw=20, size=(320, 240), focal=350).save(tmp_path / "a.jpg", [shapely.box(0, 0, 1, 1)])
    with Image.open(jpeg) as image:
        exif, packet, text = image.getexif(), image.info["xmp"], PngInfo()
        exif.get_ifd(ExifTags.IFD.GPSInfo)
        exif[ExifTags.Base.XMLPacket] = b"xml:XMP=" + packet
        text.add_itxt("XML:com.adobe.xmp", packet)
        image.save(path := jpeg.with_suffix(suffix), exif=exif, xmp=packet, pnginfo=text)
    assert read_frame("a", path).facts() == read_frame("a", jpeg).facts()
    assert np.abs(decode(path)[0].astype(int) - decode(jpeg)[0]).mean() < 2


def test_pixels_stay_as_the_sensor_saw_them_whatever_the_orientation_tag(tmp_path):
    pixels = np.pad(np.full((16, 16, 3), 255, np.uint8), ((0, 16), (0, 32), (0, 0)))
    assert decode(save_tagged(tmp_path / "a.jpg", pixels, Orientation=3))[0][0, 0, 0] > 250


def test_the_best_height_wins(read):
    laser = LOOKING_DOWN | {"drone-dji:LRFTargetDistance": 3, "drone-dji:LRFStatus": "Normal"}
    assert read(laser).height_m == pytest.approx(3)
    assert read(laser | {"drone-dji:LRFStatus": "TooClose"}).height_m == 2
    assert read(LOOKING_DOWN | {"Camera:AboveGroundAltitude": 2.5}).height_m == 2.5
    assert read(laser, options={"height": 4}).height_m == 4


def test_position_in_xmp_elements_alone_with_a_misspelling_and_a_trailing_nul(read):
    packet = b"<x><drone-dji:GpsLongtitude>-86.5</drone-dji:GpsLongtitude>"
    packet += b"<drone-dji:GpsLatitude>44</drone-dji:GpsLatitude></x>\0"
    frame = read(packet, place=(0, 0))
    assert (frame.lon, frame.lat) == (-86.5, 44)


def test_a_camera_fixed_to_the_airframe(read):
    attitude = read({"Camera:Yaw": 90, "Camera:Pitch": 0, "Camera:Roll": 10}).attitude
    assert attitude.pitch == -90
    # Flying east with the right wing down, the belly faces north.
    assert attitude.rotation()[:, 2] == pytest.approx([0, np.sin(np.radians(10)), -np.cos(np.radians(10))])


@given(st.floats(-180, 360), st.floats(-100, 0), st.floats(-180, 180))
def test_rotation_agrees_with_independent_geometry(yaw, pitch, roll):
    assert (
        pytest.approx(Photo(yaw=yaw, pitch=pitch, roll=roll).axes, abs=1e-9) == Attitude(yaw, pitch, roll).rotation().T
    )


@given(st.binary(), st.floats(allow_nan=False))
def test_a_tag_is_found_after_any_rubbish(rubbish, value):
    assert float(xmp_values(rubbish + f'<a drone-dji:X="{value}"/>'.encode())["drone-dji:x"]) == value
