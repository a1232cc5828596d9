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
from filmmap.jobs.frames_layer import frames_layer
from filmmap.mapping.areas import areas_flown
from filmmap.mapping.store import Store
from filmmap.mapping.sweep import Sweep
from filmmap.mapping.tally import require_few_cells
from filmmap.motion import registration
from filmmap.outputs.backdrop import BACKDROP, write_backdrop
from filmmap.progress import Report, reporting
from filmmap.result_folder import result_folder, sha256_of
from filmmap.sources.boundaries import read_boundaries, require_overlap
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.discovery import Inputs, as_paths
from filmmap.sources.flight import read_flight, summarise_reasons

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
    register: bool = True,
    mosaic: bool = False,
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
    options = {"height": height, "pitch": pitch, "cell": cell, "crs": crs, "tile": tile, "register": register}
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
        outlines |= {ortho.name: ortho.outline(grid) for ortho in flight.mosaics}
        require_few_cells(shapely.area(list(outlines.values())).max(), cell)
        boundaries = read_boundaries(Path(fields), grid, keep_column, encoding) if fields else None
        if fields and boundaries:
            require_overlap(Path(fields), boundaries, np.array(list(outlines.values())))

        with result_folder(Path(output), "survey") as folder:
            folder.claim([*DELIVERABLES, *[BACKDROP] * mosaic])
            paths = {frame.name: frame.path for frame in flight.frames}
            registered = registration.register(cameras, paths, workers, report) if register else {}
            placed = cameras | {name: result.camera for name, result in registered.items()}
            outlines |= {name: camera.footprint for name, camera in placed.items()}
            store = Store(folder.private / "measurements", (detector.settings, tile))
            sweep = Sweep(detector, grid, store, tile, workers, report)
            shares = sweep.measure_frames(flight, placed)
            for ortho in flight.mosaics:
                sweep.measure_mosaic(ortho)
            if not sweep.views:
                raise _nothing_usable(inputs, sweep.reasons)
            if mosaic and shares:
                write_backdrop(folder.staging / BACKDROP, shares, grid, workers, report)
            observed = sweep.observed()
            measured = Measurements(
                grid,
                frames_layer(flight, sweep, outlines, cameras, registered),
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
