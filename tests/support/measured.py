"""Surveys made from invented measurements, so that tests of the outputs need no photos and no network."""

import csv
import sqlite3
from contextlib import closing

import numpy as np
import shapely
from PIL import Image
from pyproj import CRS

from filmmap.jobs.assessing import read_assessing
from filmmap.jobs.deliver import deliver
from filmmap.jobs.measurements import Measurements
from filmmap.layer import Layer, repeated
from filmmap.result_folder import result_folder

GRID, ORIGIN = CRS.from_epsg(4538), np.array([420_000.0, 4_910_000.0])
FRAME_M = np.array([4.0, 3.0])
CODE = "6590011002030000001"
HOSTILE = ["=1+1", "<script>document.title='run'</script>", 'O\'Neil "北" <b> & {x} 垚', "东😀"]
MEANS = (0.1, 0.5, 1.0, 2.0)


def measurements(means=MEANS, names=None, across=4, spacing=15.0, slope=0.0, seed=0, pieces=20, **changed):
    """A row of square fields, each with `across` by `across` frames, and one more field that was not flown.

    Coverage rises by `slope` times its mean from west to east.
    """
    rng, side = np.random.default_rng(seed), across * spacing
    lattice = (np.argwhere(np.ones((across, across))) + 0.5) * spacing
    corners = ORIGIN + np.outer(np.arange(len(means) + 1), [side + 10, 0])
    lows = (corners[:-1, None] + lattice - FRAME_M / 2).reshape(-1, 2)
    count = len(lows)
    coverage = np.outer(means, 1 + slope * (lattice[:, 0] / side - 0.5)).ravel() * rng.uniform(0.85, 1.15, count)
    frame_names = np.array([f"DJI_{number:04}.JPG" for number in range(count)], object)
    photos = np.array([f"photos/{number}.jpg" for number in range(count)], object)
    footprints = shapely.box(*lows.T, *(lows + FRAME_M).T)
    frames = {"geometry": footprints, "name": frame_names, "status": repeated("used", count), "photo": photos}
    frames |= {"reason": repeated(None, count), "taken": repeated(changed.get("taken", "2026:04:02 11:00:00"), count)}
    observed = {"geometry": footprints, "frame": frame_names, "photo": photos, "observed_m2": np.full(count, 12.0)}
    observed |= {"pixel_mm": np.full(count, changed.get("pixel_mm", 3.0))}
    observed["photo_transform"] = np.array([f"4 0 {x} 0 -3 {y + 3}" for x, y in lows], object)

    def batches():
        for views in np.array_split(np.arange(count), 1 + count * pieces // 20_000):
            view = np.repeat(views, pieces)
            area_m2 = (rng.dirichlet(np.full(pieces, 0.7), len(views)) * 0.12 * coverage[views, None]).ravel()
            low = lows[view] + rng.uniform(0.05, 0.8, (len(view), 2)) * FRAME_M
            outlines = shapely.box(*low.T, *(low + np.sqrt(area_m2)[:, None]).T)
            sizes = {"area_cm2": 1e4 * area_m2, "length_cm": 100 * np.sqrt(area_m2)}
            found = {"score": rng.uniform(0.5, 1, len(view)), "frame": frame_names[view], "photo": photos[view]}
            layer = Layer({"geometry": outlines} | sizes | found | {"review": repeated(None, len(view))})
            yield layer.take(area_m2 > 0)

    numbers = range(len(corners))
    fields = {
        "field": np.array([*(names or [f"F{n + 1}" for n in numbers[:-1]]), "Unflown"], object),
        "geometry": shapely.box(*corners.T, *(corners + side).T),
        "DKBM": np.array([str(int(CODE) + n) for n in numbers], object),
        "ZLDWMC": np.array([("东村", "=西村")[n % 2] for n in numbers], object),
    }
    model = {"name": "film.onnx", "sha256": changed.get("model", "ab" * 32), "shipped": False}
    fields = Layer(fields | changed.get("columns", {}))
    return Measurements(GRID, Layer(frames), Layer(observed), batches(), fields, {"model": model, "frames_reused": 0})


def delivered(folder, measured=None, **options):
    """Writes the survey as `filmmap.survey` would, and returns its summary."""
    measured = measured or measurements()
    with result_folder(folder, "survey") as results:
        (results.staging / "photos").mkdir()
        for photo in measured.observed["photo"]:
            Image.new("RGB", (40, 30), (150, 130, 105)).save(results.staging / photo)
        summary = deliver(results.staging, measured, 1.0, read_assessing(None, **options), lambda *_: None)
        results.publish()
    return summary


def write_sheet(path, rows, encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def quadrats(means=MEANS, by="photo", seed=0, **columns):
    """Five in each field of the default `measurements`. The truth is 50 kg/hm² in 0-10 cm for each percent, plus 2."""
    rng, rows = np.random.default_rng(seed), []
    for field, mean in enumerate(means):
        for number in range(5):
            coverage = mean * rng.uniform(0.7, 1.3) if by == "coverage" else mean
            place = {"coverage_pct": coverage} if by == "coverage" else {"photo": f"DJI_{16 * field + number:04}.JPG"}
            grams = round((0.2 + 5 * coverage) * rng.uniform(0.9, 1.1), 3)
            rows.append({"id": f"Q{len(rows) + 1}", "field": f"F{field + 1}", "weight_g": grams} | place | columns)
    return rows


def sql(folder, *statements):
    """Edits or reads the GeoPackage as another program would, and returns the rows of the last statement."""
    with closing(sqlite3.connect(folder / "survey.gpkg")) as database, database:
        # The spatial index's triggers name these, though they call none while shapes stay as they are.
        for name in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):
            database.create_function(f"ST_{name}", 1, lambda _: 0)
        return [database.execute(statement).fetchall() for statement in statements][-1]
