import csv

import numpy as np
import pytest
import shapely
from PIL import Image

import filmmap
from tests.support.ground import paint, save_tagged

PIXELS = paint([shapely.box(100, 60, 200, 140), shapely.box(300, 200, 340, 290)], (403, 301))


@pytest.mark.parametrize("gsd", [0.9, 1.5, 4, 10])
def test_the_mask_has_the_size_of_the_photo_and_the_area_of_the_film(tmp_path, perfect, gsd):
    (row,) = filmmap.segment(save_tagged(tmp_path / "a.jpg", PIXELS, None), tmp_path / "out", gsd=gsd, model=perfect)
    mask = np.asarray(Image.open(tmp_path / "out/a.png"))
    assert set(np.unique(mask)) == {0, 255}
    assert np.mean((mask > 0) != (PIXELS[..., 0] > 165)) < 0.01
    assert (row["pieces"], row["film_cm2"]) == (2, pytest.approx(11600 * gsd**2 / 100, rel=0.03))
    assert (tmp_path / "out/overlays/a.jpg").is_file()


def test_repeated_names_formulas_and_broken_files(tmp_path, perfect):
    for name in ("x/a.jpg", "y/a.jpg", "=1+1.jpg"):
        save_tagged(tmp_path / "in" / name, PIXELS, None)
    (tmp_path / "in/bad.jpg").write_text("no")
    filmmap.segment(tmp_path / "in", tmp_path / "out", gsd=4, model=perfect)
    with (tmp_path / "out/segment.csv").open(encoding="utf-8-sig") as file:
        masks = {row["name"]: row["mask"] for row in csv.DictReader(file)}
    assert masks == {"'=1+1.jpg": "'=1+1.png", "bad.jpg": "", "x/a.jpg": "x_a.png", "y/a.jpg": "y_a.png"}


def test_a_mask_never_replaces_its_own_photo(tmp_path, perfect):
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    with pytest.raises(filmmap.InputError, match="will not overwrite"):
        filmmap.segment(tmp_path, tmp_path, gsd=4, model=perfect)
    assert np.array_equal(Image.open(tmp_path / "a.png"), PIXELS)
