import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import filmmap
from filmmap.sources.telemetry import Telemetry, read_srt
from tests.support.clips import DIALECTS, srt


@pytest.mark.parametrize("text", DIALECTS.values(), ids=DIALECTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_dialect(tmp_path, text, encoding, newline):
    (tmp_path / "a.srt").write_text(srt(text, text), encoding, newline=newline)
    rows = filmmap.inspect(tmp_path / "a.srt", pitch=-90)
    assert [(r["name"], r["lon"], r["lat"], r["height_m"], r["yaw"], r["status"]) for r in rows] == [
        (f"a.srt@{second}.000s", 86.05, 44.3, 5.2, None, "used") for second in (0, 1)
    ]


def test_values_are_read_by_time_and_not_carried_across_a_gap():
    def cue(lon, yaw):
        return f"[latitude: 44.3] [longitude: {lon}] [gb_yaw: {yaw} gb_pitch: -90.0 gb_roll: 0.0]"

    cues = [(0, cue(86.0, 170)), (0.1, cue(86.001, 179)), (0.5, cue(86.005, -177)), (9, cue(86.1, 0))]
    telemetry = Telemetry.of(cues)
    assert (telemetry.at(0.2).lon, telemetry.at(0.2).yaw) == pytest.approx((86.002, 180))
    assert math.isnan(telemetry.at(2).lon)


def test_attitude_focal_length_no_fix_and_no_timecodes(tmp_path):
    cues = [
        "2026.04.02 11:00:00\n[focal_len : 240] [latitude : 0.0] [longtitude : 0.0] [rel_alt : -2.4]",
        "2026.04.02 11:00:03\n[focal_len: 24.00] GPS (86.05, 44.3, 20), H 5.2m, G.PRY (-80.0°, 1.0°, 110.4°)",
    ]
    (tmp_path / "a.srt").write_text("".join(f"{n}\n{cue}\n\n" for n, cue in enumerate(cues)), "utf-8")
    np.testing.assert_equal(
        read_srt(tmp_path / "a.srt").table[:, :8],
        [[0, np.nan, np.nan, -2.4, np.nan, np.nan, np.nan, 24], [3, 86.05, 44.3, 5.2, 110.4, -80, 1, 24]],
    )


def test_a_number_cut_short_with_the_file_is_not_read(tmp_path):
    (tmp_path / "a.srt").write_text(srt(DIALECTS["brackets"], "[latitude: 44.3] [longitude: 86.0").rstrip())
    assert read_srt(tmp_path / "a.srt").places().tolist() == [[86.05, 44.3]]


def test_ordinary_subtitles_are_not_telemetry(tmp_path):
    (tmp_path / "a.srt").write_text(srt("Hello", "world"))
    assert "no drone telemetry" in filmmap.inspect(tmp_path / "a.srt")[0]["reason"]


@given(st.sampled_from(list(DIALECTS.values())), st.integers(0, 200), st.integers(0, 9), st.text("0129.,-()[]: \nM"))
def test_damaged_text_gives_a_possible_place_or_none(text, at, length, damage):
    places = Telemetry.of([(0, text[:at] + damage + text[at + length :])]).places()
    assert (np.abs(places) <= [180, 90]).all()


# Fixes in all, then the first one's longitude, latitude, height, yaw and pitch, read off each file.
REAL = {
    "MAVIC3.srt": (300, -3.3744, 3.41531, -2.4, None, None),
    "air3s.SRT": (5, -84.17616, 34.270373, 0, None, None),
    "avata360_gb_yaw.SRT": (5, 6.460739, 53.36508, 5.4, -162.8, 0),
    "broken_incomplete.SRT": (20, -58.4563, -34.7383, 20.1, None, None),
    "broken_incomplete2.SRT": (6, -57.823395, -34.86995, None, None, None),
    "matrice_300.srt": (381, -6.112, 36.6146, 0.3, None, None),
    "mavic_2_style.SRT": (468, 149.0251, -20.2533, None, None, None),
    "mavic_2pro_new.SRT": (300, -60.286702, -35.080155, None, None, None),
    "mavic_air.SRT": (2, None, None, None, None, None),
    "mavic_air2.srt": (25, 2.162162, 41.420684, None, None, None),
    "mavic_mini.SRT": (117, -121.7458, 48.0771, 200.7, None, None),
    "mavic_pro.SRT": (468, 149.0251, -20.2533, 1.9, None, None),
    "mavic_pro_buggy.SRT": (546, -1.2218, 42.4668, 0, None, None),
    "neo2_nogps.SRT": (6, None, None, 0.4, None, None),
    "old_format.SRT": (468, 149.0251, -20.2533, 1.9, None, None),
    "p4_rtk.SRT": (55, -58.851745, -34.237922, 85.8, 110.4, -24.4),
}


@pytest.mark.parametrize("name", REAL)
def test_real_telemetry(drone_files, name):
    rows = filmmap.inspect(drone_files / "telemetry/srt" / name)
    assert (len(rows), *(rows[0][key] for key in ("lon", "lat", "height_m", "yaw", "pitch"))) == REAL[name]
