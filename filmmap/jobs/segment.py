"""Film masks for photos that have no position."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import shapely
from PIL import ExifTags, Image

from filmmap.errors import InputError, UnusableImage, require_between
from filmmap.files import File
from filmmap.inference.opening import Finder, gives_boxes, open_finder
from filmmap.layer import Layer
from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.mapping.overlay import overlay_jpeg
from filmmap.mapping.photo import find_film
from filmmap.outputs.spreadsheet import write_csv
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
    output: File,
    *,
    gsd: float,
    model: File | None = None,
    detector: File | None = None,
    film_class: tuple[str, ...] = (),
    resolution: float | None = None,
    device: str = "auto",
    workers: int | None = None,
    progress: bool | Report = True,
) -> list[dict[str, Any]]:
    """Write a mask and an overlay for each photo, and return the rows of the table. `gsd` is in mm a pixel."""
    require_between("--gsd", gsd, 0.01, COARSEST_MM)
    require_between("--workers", workers, 1, 256)
    finder = open_finder(model, detector, film_class, resolution, device)
    photos = find_imagery(inputs, PHOTO_SUFFIXES)
    stems = _distinct_stems(list(photos))
    with reporting(progress) as report, result_folder(Path(output), "segment") as folder:
        folder.claim([TABLE, *(f"{stem}.png" for stem in stems.values())])
        (folder.staging / "overlays").mkdir()

        def one(name: str) -> dict[str, Any]:
            try:
                row = _segment_photo(photos[name], gsd, finder, folder.staging, stems[name])
            except UnusableImage as error:
                row = {"status": "skipped", "reason": str(error)}
            return dict.fromkeys(_COLUMNS) | row | {"name": name}

        rows = list(in_parallel(one, list(photos), workers, report, "Finding film"))
        if all(row["reason"] for row in rows):
            raise InputError(
                "No photo can be read. " + ". ".join(summarise_reasons({r["name"]: r["reason"] for r in rows})) + "."
            )
        write_csv(folder.staging / TABLE, _COLUMNS, (row.values() for row in rows))
        folder.publish(keep_earlier=True)
    return rows


def _segment_photo(path: Path, gsd_mm: float, finder: Finder, folder: Path, stem: str) -> dict[str, Any]:
    tags = read_tags(path)
    pixels, shrunk_by = decode(path, finder.resolution_mm / gsd_mm)
    found = find_film(finder, pixels, gsd_mm * shrunk_by, (tags.width, tags.height))
    shown = np.ascontiguousarray(found.mask[::shrunk_by, ::shrunk_by])
    (folder / "overlays" / f"{stem}.jpg").write_bytes(overlay_jpeg(pixels, shown, _OVERLAY_SIDE)[0])
    if gives_boxes(finder):
        _write_boxes(folder / "boxes" / f"{stem}.csv", found.pieces, gsd_mm if finder.measures_area else None)
    row = {"status": "used", "pieces": len(found.pieces)}
    if not finder.measures_area:
        return row
    # The mask keeps the photo's stored pixel order, and the tag that turns both the same way on screen.
    exif = Image.Exif()
    if (orientation := tags.number("Orientation")) in range(2, 9):
        exif[ExifTags.Base.Orientation] = int(orientation or 1)
    Image.fromarray(found.mask * np.uint8(255)).save(folder / f"{stem}.png", compress_level=1, exif=exif or None)
    film_pixels = np.count_nonzero(found.mask)
    return row | {
        "coverage_pct": round(100 * int(film_pixels) / found.mask.size, 4),
        "film_cm2": round(int(film_pixels) * gsd_mm**2 / 100, 2),
        "smallest_piece_cm2": round(LEAST_PIXELS * max(gsd_mm, finder.resolution_mm) ** 2 / 100, 2),
        "mask": f"{stem}.png",
    }


def _write_boxes(path: Path, pieces: Layer, gsd_mm: float | None) -> None:
    """Without `gsd_mm`, the film in each is unknown."""
    path.parent.mkdir(exist_ok=True)
    film_cm2 = (pieces["pixels"] * gsd_mm**2 / 100).round(2) if gsd_mm else [None] * len(pieces)
    rows = zip(*shapely.bounds(pieces["geometry"]).round(1).T, pieces["score"].round(3), film_cm2, strict=True)
    write_csv(path, ("left", "top", "right", "bottom", "score", "film_cm2"), rows)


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
