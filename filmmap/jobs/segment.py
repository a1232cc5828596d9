"""Film masks for photos that have no position."""

import csv
import os
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from filmmap.errors import InputError, UnusableImage, require_between
from filmmap.inference.segmentor import Segmentor
from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.mapping.overlay import overlay_jpeg
from filmmap.mapping.photo import find_film
from filmmap.outputs.spreadsheet import as_text
from filmmap.progress import Report, in_parallel, reporting
from filmmap.result_folder import result_folder
from filmmap.sources.decoding import decode
from filmmap.sources.discovery import PHOTO_SUFFIXES, Inputs, find_imagery
from filmmap.sources.flight import summarise_reasons
from filmmap.sources.tags import read_tags
from filmmap.sources.view import COARSEST_MM

TABLE = "segment.csv"
_COLUMNS = ("name", "status", "reason", "coverage_pct", "pieces", "film_cm2", "smallest_piece_cm2", "mask")
_OVERLAY_SIDE = 2400


def segment(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    gsd: float,
    model: str | os.PathLike[str] | None = None,
    film_class: tuple[str, ...] = (),
    resolution: float | None = None,
    workers: int | None = None,
    progress: bool | Report = True,
) -> list[dict[str, Any]]:
    """Write a mask and an overlay for each photo, and return the rows of the table. `gsd` is in mm a pixel."""
    require_between("--gsd", gsd, 0.01, COARSEST_MM)
    require_between("--workers", workers, 1, 256)
    detector = Segmentor(Path(model) if model else None, film_class, resolution)
    photos = find_imagery(inputs, PHOTO_SUFFIXES)
    stems = _distinct_stems(list(photos))
    with reporting(progress) as report, result_folder(Path(output), "segment") as folder:
        folder.claim([TABLE, *(f"{stem}.png" for stem in stems.values())])
        (folder.staging / "overlays").mkdir()

        def one(name: str) -> dict[str, Any]:
            try:
                row = _segment_photo(photos[name], gsd, detector, folder.staging, stems[name])
            except UnusableImage as error:
                row = {"status": "skipped", "reason": str(error)}
            return dict.fromkeys(_COLUMNS) | row | {"name": name}

        rows = list(in_parallel(one, list(photos), workers, report, "Finding film"))
        if all(row["reason"] for row in rows):
            raise InputError(
                "No photo can be read. " + ". ".join(summarise_reasons({r["name"]: r["reason"] for r in rows})) + "."
            )
        # Excel needs the byte order mark to read Chinese.
        with (folder.staging / TABLE).open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *(map(as_text, row.values()) for row in rows)])
        folder.publish(keep_earlier=True)
    return rows


def _segment_photo(path: Path, gsd_mm: float, detector: Segmentor, folder: Path, stem: str) -> dict[str, Any]:
    tags = read_tags(path)
    pixels, shrunk_by = decode(path, detector.resolution_mm / gsd_mm)
    found = find_film(detector, pixels, gsd_mm * shrunk_by, (tags.width, tags.height))
    # The mask keeps the photo's stored pixel order, and the tag that turns both the same way on screen.
    exif = Image.Exif()
    if (orientation := tags.number("Orientation")) in range(2, 9):
        exif[ExifTags.Base.Orientation] = int(orientation or 1)
    Image.fromarray(found.mask * np.uint8(255)).save(folder / f"{stem}.png", compress_level=1, exif=exif or None)
    shown = np.ascontiguousarray(found.mask[::shrunk_by, ::shrunk_by])
    (folder / "overlays" / f"{stem}.jpg").write_bytes(overlay_jpeg(pixels, shown, _OVERLAY_SIDE)[0])
    film_pixels = np.count_nonzero(found.mask)
    return {
        "status": "used",
        "coverage_pct": round(100 * int(film_pixels) / found.mask.size, 4),
        "pieces": len(found.pieces),
        "film_cm2": round(int(film_pixels) * gsd_mm**2 / 100, 2),
        "smallest_piece_cm2": round(LEAST_PIXELS * max(gsd_mm, detector.resolution_mm) ** 2 / 100, 2),
        "mask": f"{stem}.png",
    }


def _distinct_stems(names: list[str]) -> dict[str, str]:
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        stem = "_".join(PurePosixPath(name).with_suffix("").parts).lstrip("/")
        while stem.casefold() in taken:
            stem += PurePosixPath(name).suffix.replace(".", "_") or "_"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems
