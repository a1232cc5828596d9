from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import filmmap
from filmmap.sources.frame import Frame
from filmmap.sources.take_off import take_off_and_landing
from tests.support.ground import Photo, scatter


def left_out(*shots):
    """Each shot is its height, its metres east, and its minute."""
    frames = [
        Frame(
            f"{n:02}", Path(), 86 + east / 80_000, 44, taken=f"2026:04:02 11:{minute:02}:{n:02}", tagged_height_m=height
        )
        for n, (height, east, minute) in enumerate(shots)
    ]
    return sorted(map(int, take_off_and_landing(frames)))


def level(height, minute=0, count=6):
    return [(height, 10 * n, minute) for n in range(count)]


def test_a_change_of_battery_is_a_landing_and_a_take_off():
    assert left_out((2, 0, 0), *level(5), (3, 0, 0), (1.5, 0, 9), *level(5, 9)) == [0, 7, 8]


def test_photos_taken_low_on_purpose_are_kept():
    assert left_out(*level(3), *level(8)) == []
    assert left_out(*level(5), (2, 60, 0), *level(5)) == []
    assert left_out(*level(5), (2, 60, 30)) == []
    assert left_out((2, 0, 0), (5, 10, 0)) == []


@pytest.mark.parametrize("height", [None, 5])
def test_a_whole_card_gives_the_clean_flights_totals(tmp_path, perfect, height):
    card = tmp_path / "card"
    for number in (3, 4, 5):
        photo = Photo(8 * number, size=(800, 600), focal=880)
        photo.save(card / f"DJI_000{number}_D.JPG", scatter(photo.footprint(), number))
    clean = filmmap.survey(card, tmp_path / "out", model=perfect, height=height)
    for number, metres in ((0, 0.1), (1, 1.5), (2, 3.2), (6, 2.4)):
        photo = Photo(height=metres, size=(800, 600), focal=880)
        photo.save(card / f"DJI_000{number}_D.JPG", scatter(photo.footprint().buffer(0.2)) if metres > 1 else ())
    with Image.open(card / "DJI_0004_D.JPG") as colour:
        exif = colour.getexif()
        exif[700] = colour.info["xmp"]
        for band in ("G", "R", "RE", "NIR"):
            Image.fromarray(np.full((486, 648), 9000, np.uint16)).save(card / f"DJI_0004_MS_{band}.TIF", exif=exif)
    summary = filmmap.survey(card, tmp_path / "out", model=perfect, height=height)
    assert all(summary[key] == clean[key] for key in ("observed_m2", "film_m2", "pieces", "frames_used"))
    assert sum("single-band" in reason for reason in summary["skipped"].values()) == 4
    assert sum("take-off or landing" in reason for reason in summary["skipped"].values()) >= 3
