"""A rendered flight, with its boundaries, a quadrat sheet and the exact truth."""

import csv
import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PIL import Image

from filmmap.errors import InputError, require_between
from filmmap.files import File
from filmmap.progress import Report, in_parallel, reporting
from filmmap.result_folder import result_folder
from filmmap.simulation.farm import LOCAL_CRS, Field, buried_grams, lay_out
from filmmap.simulation.truth import true_pieces
from filmmap.sources.crs import WGS84, reprojected, transformer

_MOST_TEXELS = 80_000_000
_TAKE_OFF = datetime(2026, 4, 2, 11)


def simulate(
    output: File,
    *,
    fields: int = 6,
    frames: int = 5,
    height: float = 5.0,
    pitch: float = -90.0,
    overlap: float | None = None,
    width: int = 1600,
    seed: int = 0,
    workers: int | None = None,
    progress: bool | Report = True,
) -> dict[str, Any]:
    """Render `frames` photos of each of `fields` fields into the folder `output`, and return the truth's totals."""
    for option, value, least, most in (
        ("--fields", fields, 1, 100),
        ("--frames", frames, 1, 1000),
        ("--height", height, 1, 30),
        ("--pitch", pitch, -90, -55),
        ("--overlap", overlap, 0, 95),
        ("--width", width, 160, 6000),
        ("--seed", seed, 0, 10**6),
        ("--workers", workers, 1, 256),
    ):
        require_between(option, value, least, most)
    farm = lay_out(fields, frames, height, pitch, overlap, width, seed)
    shots = [(field, shot) for field in farm for shot in field.shots]
    patch = farm[0].shots[0].patch(farm[0].scene.texel_mm)
    if patch.width * patch.height > _MOST_TEXELS:
        raise InputError("Each photo would show too much ground to render. Lower --height or --width.")

    with reporting(progress) as report, result_folder(Path(output), "simulate") as folder:
        staging = folder.staging
        folder.claim(["fields.geojson", "quadrats.csv", "truth/truth.json", "truth/pieces.csv", "photos/DJI_0001.JPG"])
        for name in ("photos", "truth/masks"):
            (staging / name).mkdir(parents=True)

        def photograph(number: int) -> dict[str, Any]:
            """Write one photo and its mask, and dig a quadrat in the middle of it."""
            (field, shot), stem = shots[number], f"DJI_{number + 1:04}"
            photo, share = shot.take(field.scene)
            lon, lat = transformer(LOCAL_CRS, WGS84).transform(shot.east, shot.north)
            (staging / f"photos/{stem}.JPG").write_bytes(
                shot.jpeg(photo, lon, lat, _TAKE_OFF + timedelta(seconds=8 * number))
            )
            Image.fromarray(share > 127).save(staging / f"truth/masks/{stem}.png")
            grams = buried_grams(float(share.mean()) / 2.55, np.random.default_rng([seed, number]))
            middle = reprojected(shot.footprint().centroid, LOCAL_CRS, WGS84)
            place = {"lon": round(middle.x, 7), "lat": round(middle.y, 7), "photo": f"{stem}.JPG"}
            return {
                "id": f"Q{number + 1}",
                "field": field.name,
                "weight_g": round(grams, 2),
                "area_m2": 1,
                "depth_cm": 10,
            } | place

        quadrats = list(in_parallel(photograph, range(len(shots)), workers, report, "Rendering"))
        _write_csv(staging / "quadrats.csv", list(quadrats[0]), (row.values() for row in quadrats))
        _write_boundaries(staging / "fields.geojson", farm)
        truth = _write_truth(staging / "truth", farm)
        folder.publish()
    return truth


def _write_boundaries(path: Path, farm: list[Field]) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {"DKMC": field.name, "DKBM": f"9900001000000{number:06}"},
            "geometry": shapely.geometry.mapping(
                shapely.set_precision(reprojected(field.boundary, LOCAL_CRS, WGS84), 1e-8)
            ),
        }
        for number, field in enumerate(farm, 1)
    ]
    path.write_text(
        json.dumps({"type": "FeatureCollection", "name": "rendered fields", "features": features}), encoding="utf-8"
    )


def _write_truth(folder: Path, farm: list[Field]) -> dict[str, Any]:
    rows: list[list[object]] = []
    totals: list[dict[str, Any]] = []
    for field in farm:
        pieces, observed_m2 = true_pieces(field)
        places = shapely.get_coordinates(reprojected(pieces["geometry"], LOCAL_CRS, WGS84)).round(8).tolist()
        rows += [
            [field.name, *place, round(area, 2)]
            for place, area in zip(places, pieces["area_cm2"].tolist(), strict=True)
        ]
        total = _totals(observed_m2, float(pieces["area_cm2"].sum()) / 1e4, len(pieces))
        totals.append({"field": field.name} | total | {"weight_kg_hm2": 10 * buried_grams(total["coverage_pct"])})
    _write_csv(folder / "pieces.csv", ["field", "lon", "lat", "area_cm2"], rows)
    truth: dict[str, Any] = {"format": 1, "rendered": True, "frames": sum(len(field.shots) for field in farm)}
    truth |= _totals(*(sum(total[key] for total in totals) for key in ("observed_m2", "film_m2", "pieces")))
    (folder / "truth.json").write_text(json.dumps(truth | {"fields": totals}, indent=1), encoding="utf-8")
    return truth | {"fields": totals}


def _totals(observed_m2: float, film_m2: float, pieces: int) -> dict[str, Any]:
    return {
        "observed_m2": observed_m2,
        "film_m2": film_m2,
        "coverage_pct": 100 * film_m2 / observed_m2,
        "pieces": pieces,
    }


def _write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
