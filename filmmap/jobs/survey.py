"""The main job: imagery in, film maps out."""

import os
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Unpack

import cv2
import numpy as np
import shapely

from filmmap import __version__
from filmmap.errors import InputError, require_between
from filmmap.inference.segmentor import SHIPPED_MODEL, Segmentor
from filmmap.inference.tiling import DEFAULT_TILE
from filmmap.jobs.assessing import AssessingOptions, read_assessing
from filmmap.jobs.deliver import DELIVERABLES, Measurements, deliver
from filmmap.layer import Layer
from filmmap.mapping.areas import areas_flown
from filmmap.mapping.store import Store
from filmmap.mapping.sweep import Sweep
from filmmap.mapping.tally import require_few_cells
from filmmap.progress import Report, reporting
from filmmap.result_folder import result_folder, sha256_of
from filmmap.sources.boundaries import read_boundaries, require_overlap
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.discovery import Inputs, as_paths
from filmmap.sources.flight import Flight, read_flight, summarise_reasons

File = str | os.PathLike[str]


def survey(
    inputs: Inputs,
    output: File,
    *,
    fields: File | None = None,
    model: File | None = None,
    film_class: tuple[str, ...] = (),
    resolution: float | None = None,
    height: float | None = None,
    pitch: float | None = None,
    cell: float = 1.0,
    crs: str | None = None,
    keep_column: tuple[str, ...] = (),
    encoding: str | None = None,
    tile: int = DEFAULT_TILE,
    workers: int | None = None,
    progress: bool | Report = True,
    **assessing_options: Unpack[AssessingOptions],
) -> dict[str, Any]:
    """Map the film in photos or orthomosaics, write the results into the folder `output`, and return the summary.

    The options are those of `filmmap survey`. Raises InputError for input that cannot be used.
    """
    options = {"height": height, "pitch": pitch, "cell": cell, "crs": crs, "tile": tile}
    require_between("--cell", cell, 0.05, 1000)
    require_between("--tile", tile, 128, 4096)
    require_between("--workers", workers, 1, 256)
    inputs = as_paths(inputs)
    detector = Segmentor(Path(model) if model else None, film_class, resolution)
    assessing = read_assessing(encoding, **assessing_options)
    with reporting(progress) as report:
        flight = read_flight(inputs, height, pitch, report)
        if flight.centre is None:
            raise _nothing_usable(inputs, {frame.name: frame.reason or "" for frame in flight.frames})
        grid = survey_crs(*flight.centre, crs)
        cameras = {frame.name: Camera.of(frame, grid) for frame in flight.frames if not frame.reason}
        outlines = {name: camera.footprint for name, camera in cameras.items()}
        outlines |= {mosaic.name: mosaic.outline(grid) for mosaic in flight.mosaics}
        require_few_cells(shapely.area(list(outlines.values())).max(), cell)
        boundaries = read_boundaries(Path(fields), grid, keep_column, encoding) if fields else None
        if fields and boundaries:
            require_overlap(Path(fields), boundaries, np.array(list(outlines.values())))

        with result_folder(Path(output), "survey") as folder:
            folder.claim(DELIVERABLES)
            store = Store(folder.private / "measurements", (detector.settings, tile))
            sweep = Sweep(detector, grid, store, tile, workers, report)
            sweep.measure_frames(flight, cameras)
            for mosaic in flight.mosaics:
                sweep.measure_mosaic(mosaic)
            if not sweep.views:
                raise _nothing_usable(inputs, sweep.reasons)
            observed = sweep.observed()
            measured = Measurements(
                grid,
                _frames_layer(flight, sweep, outlines),
                observed,
                sweep.pieces(folder.staging),
                boundaries or areas_flown(observed["geometry"]),
                _provenance(sweep, options, {"fields": fields}),
            )
            summary = deliver(folder.staging, measured, cell, assessing, report)
            kept = folder.publish()
            store.keep_only({view.key for view in sweep.views})
    return summary | {"edited_files_kept": [str(path) for path in kept]}


def _nothing_usable(inputs: list[Path], reasons: dict[str, str]) -> InputError:
    where = f"{inputs[0]}{' and the other inputs' if len(inputs) > 1 else ''}"
    return InputError(f"{where}: nothing can be measured. " + ". ".join(summarise_reasons(reasons)) + ".")


def _frames_layer(flight: Flight, sweep: Sweep, outlines: dict[str, shapely.Geometry]) -> Layer:
    views = {view.name: view for view in sweep.views}
    rows = [
        frame.facts() | {"photo": views[frame.name].photo if frame.name in views else None} for frame in flight.frames
    ]
    rows += [mosaic.facts() for mosaic in flight.mosaics]
    for row in rows:
        name = str(row["name"])
        row |= {"geometry": outlines.get(name), "reason": sweep.reasons.get(name)}
        row |= {"status": "used", "sha256": views[name].content_hash} if name in views else {"status": "skipped"}
    return Layer.from_rows(
        rows,
        **dict.fromkeys(("geometry", "name", "status", "reason"), object),
        **dict.fromkeys(("height_m", "gsd_mm", "lon", "lat", "yaw", "pitch", "roll", "focal_px"), float),
        **dict.fromkeys(("height_source", "focal_source", "taken", "photo", "sha256"), object),
    )


def _provenance(sweep: Sweep, options: dict[str, Any], tables: dict[str, File | None]) -> dict[str, Any]:
    model = sweep.model
    measured_now = {view.name for view in sweep.views if not view.reused}
    hashes = {view.name: view.content_hash for view in sweep.views}
    return {
        "filmmap_version": __version__,
        "libraries": {name: version(name) for name in ("onnxruntime", "rasterio", "pyogrio", "shapely")}
        | {"opencv": cv2.__version__},
        "surveyed": datetime.now(UTC).isoformat(timespec="seconds"),
        "model": {
            "name": model.path.name,
            "sha256": model.sha256,
            "shipped": model.path == SHIPPED_MODEL,
            "resolution_mm": model.resolution_mm,
            "threshold": model.threshold,
        },
        "options": options,
        "frames_reused": len(hashes) - len(measured_now),
        "input_sha256": hashes,
    } | {
        f"{role}_file": {"name": Path(path).name, "sha256": sha256_of(Path(path))}
        for role, path in tables.items()
        if path
    }
