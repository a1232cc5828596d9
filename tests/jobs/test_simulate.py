import csv

import numpy as np
import pytest
import shapely
from PIL import Image

import filmmap
from tests.support.ground import FILM, SOIL, to_local
from tests.support.reading import read_layer


@pytest.mark.parametrize("options", [{}, {"pitch": -60}, {"overlap": 60}], ids=str)
def test_the_truth_is_what_the_photos_show(tmp_path, perfect, options):
    flight = tmp_path / "flight"
    truth = filmmap.simulate(flight, fields=1, frames=2, height=2, width=640, **options)
    # Each photo is replaced by its own mask, which a perfect detector then reads.
    for path in (flight / "photos").iterdir():
        mask = np.asarray(Image.open(flight / f"truth/masks/{path.stem}.png"))
        with Image.open(path) as photo:
            tags = {key: photo.info[key] for key in ("exif", "xmp")}
        Image.fromarray(np.where(mask[..., None], FILM, SOIL).astype(np.uint8)).save(path, quality=98, **tags)
    summary = filmmap.survey(
        flight / "photos", tmp_path / "out", model=perfect, resolution=3, fields=flight / "fields.geojson"
    )
    assert summary["observed_m2"] == pytest.approx(truth["observed_m2"], rel=0.003)
    assert summary["fields"][0]["film_m2"] == pytest.approx(truth["film_m2"], rel=0.04)
    with (flight / "truth/pieces.csv").open() as file:
        places = [
            shapely.Point(float(r["lon"]), float(r["lat"])) for r in csv.DictReader(file) if float(r["area_cm2"]) > 3
        ]
    found = shapely.STRtree(shapely.centroid(read_layer(tmp_path / "out", "pieces")["geometry"]))
    assert found.query_nearest(to_local(places, 4326), return_distance=True)[1].max() < 0.02


def test_a_seed_gives_the_same_flight_every_time(tmp_path):
    photos = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        filmmap.simulate(tmp_path / name, fields=1, frames=1, height=1, width=200, seed=seed)
        photos.append((tmp_path / name / "photos/DJI_0001.JPG").read_bytes())
    assert photos[0] == photos[1] != photos[2]
