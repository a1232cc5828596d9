"""The main job: imagery in, film maps out."""

import shutil
from pathlib import Path
from typing import Any, Unpack

import shapely

from filmmap.errors import InputError, require_between
from filmmap.files import File
from filmmap.inference.opening import open_finder
from filmmap.inference.tiling import DEFAULT_TILE
from filmmap.jobs.annotating import annotating
from filmmap.jobs.assessing import AssessingOptions, read_assessing
from filmmap.jobs.counted import COUNTED_DELIVERABLES, deliver_counts, without_sizes
from filmmap.jobs.deliver import DELIVERABLES, deliver
from filmmap.jobs.frames_layer import frames_layer
from filmmap.jobs.measurements import Measurements
from filmmap.jobs.placing import place, rough_outlines
from filmmap.jobs.poses import read_poses
from filmmap.jobs.provenance import provenance_of
from filmmap.jobs.unplaced import UNPLACED_DELIVERABLES, deliver_unplaced
from filmmap.mapping.areas import areas_flown
from filmmap.mapping.cluster import workers_at
from filmmap.mapping.store import Store
from filmmap.mapping.sweep import Sweep
from filmmap.mapping.tally import require_few_cells
from filmmap.mapping.tracked_sweep import TrackedSweep
from filmmap.mapping.tracks import AREA_RULES
from filmmap.motion.keyframes import MAPPING, TRACKING
from filmmap.outputs.annotated import annotated_name
from filmmap.outputs.backdrop import BACKDROP, write_backdrop
from filmmap.progress import Report, reporting
from filmmap.result_folder import result_folder
from filmmap.sources.boundaries import read_boundaries
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.discovery import Inputs, as_paths
from filmmap.sources.flight import read_flight, summarise_reasons

_NEEDING_A_MAP = ("quadrats", "calibration")


def survey(
    inputs: Inputs,
    output: File,
    *,
    fields: File | None = None,
    model: File | None = None,
    detector: File | None = None,
    film_class: tuple[str, ...] = (),
    resolution: float | None = None,
    height: float | None = None,
    pitch: float | None = None,
    poses: File | None = None,
    gsd: float | None = None,
    register: bool = True,
    track: bool = False,
    track_area: str = "median",
    mosaic: bool = False,
    annotate: bool = False,
    cell: float = 1.0,
    crs: str | None = None,
    keep_column: tuple[str, ...] = (),
    encoding: str | None = None,
    tile: int = DEFAULT_TILE,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | Report = True,
    **assessing_options: Unpack[AssessingOptions],
) -> dict[str, Any]:
    """Map the film in photos, video or orthomosaics, write the results into `output`, and return the summary.

    The options are those of `filmmap survey`. Raises InputError for input that cannot be used.
    """
    options: dict[str, Any] = {"height": height, "pitch": pitch, "gsd": gsd, "cell": cell, "crs": crs, "tile": tile}
    options |= {"register": register, "track": track_area if track else None}
    require_between("--cell", cell, 0.05, 1000)
    require_between("--tile", tile, 128, 4096)
    require_between("--workers", workers, 1, 256)
    if track_area not in AREA_RULES:
        raise InputError(f"--track-area {track_area}: choose {' or '.join(AREA_RULES)}.")
    if track and not register:
        raise InputError("--track follows pieces through registered images. Leave out --no-register.")
    inputs = as_paths(inputs)
    if scheduler:
        inputs, output = [path.absolute() for path in inputs], Path(output).absolute()
    finder = open_finder(model, detector, film_class, resolution, device)
    if not finder.measures_area and any(assessing_options.get(key) for key in _NEEDING_A_MAP):
        raise InputError(
            f"{model}: gives only boxes, and weight needs coverage. "
            "Give it as --detector, or leave out --quadrats and --calibration."
        )
    deliverables = DELIVERABLES if finder.measures_area else COUNTED_DELIVERABLES
    assessing = read_assessing(encoding, **assessing_options)
    with reporting(progress) as report, workers_at(scheduler, workers) as crew:
        flight = read_flight(inputs, height, pitch, report, gsd, read_poses(poses, encoding))
        grid, cameras, boundaries = None, {}, None
        if flight.centre:
            grid = survey_crs(*flight.centre, crs)
            cameras = {frame.name: Camera.of(frame, grid) for frame in flight.frames if not frame.reason}
            outlines = rough_outlines(flight, cameras, grid)
            require_few_cells(shapely.area(outlines[: len(outlines) - len(flight.clips)]).max(initial=0), cell)
            boundaries = read_boundaries(Path(fields), grid, keep_column, encoding, outlines) if fields else None
        elif not flight.clips:
            raise _nothing_usable(inputs, {frame.name: frame.reason or "" for frame in flight.frames})
        elif fields or mosaic or any(value for key, value in assessing_options.items() if key in _NEEDING_A_MAP):
            raise InputError(
                f"{flight.clips[0].path}: has no position, so it gives a table and no map. Put its SRT beside it, "
                "or leave out --fields, --mosaic, --quadrats and --calibration."
            )
        annotated = [annotated_name(clip.name) for clip in flight.clips if annotate or not grid]

        with result_folder(Path(output), "survey") as folder:
            folder.claim([*(deliverables if grid else UNPLACED_DELIVERABLES), *[BACKDROP] * mosaic, *annotated])
            staging, stills = folder.staging, folder.staging / "stills"
            placing = place(flight, cameras, grid, stills, TRACKING if track else MAPPING, report)
            placing = placing.with_registration(workers, report, folder.private / "ties.npz") if register else placing
            tools = finder, Store(folder.private / "measurements", (finder.settings, tile)), tile, crew, report
            sweep = TrackedSweep(*tools, groups=placing.groups, area_rule=track_area) if track else Sweep(*tools)
            shares = sweep.measure_frames(placing.flight, placing.cameras)
            for ortho in flight.mosaics:
                assert grid
                sweep.measure_mosaic(ortho, grid)
            if not sweep.views:
                raise _nothing_usable(inputs, sweep.reasons)

            provenance = provenance_of(sweep, flight, placing, options, {"fields": fields, "poses": poses})
            pieces = sweep.pieces(staging)
            if not finder.measures_area:
                pieces = map(without_sizes, pieces)
            if annotated:
                pieces = annotating(pieces, staging, placing, report)
            if grid:
                if mosaic and shares:
                    write_backdrop(staging / BACKDROP, shares, grid, workers, report)
                frames, observed = frames_layer(placing, sweep, grid), sweep.observed()
                boundaries = boundaries or areas_flown(observed["geometry"])
                measured = Measurements(grid, frames, observed, pieces, boundaries, provenance)
                if finder.measures_area:
                    summary = deliver(staging, measured, cell, assessing, report)
                else:
                    summary = deliver_counts(staging, measured, cell, assessing.say)
            else:
                summary = deliver_unplaced(staging, sweep, placing, pieces, provenance)
            if flight.clips:
                shutil.rmtree(stills)
            kept = folder.publish()
            sweep.store.keep_only(sweep.keys())
    return summary | {"nominal_scale": placing.scale_is_nominal, "edited_files_kept": [str(path) for path in kept]}


def _nothing_usable(inputs: list[Path], reasons: dict[str, str]) -> InputError:
    where = f"{inputs[0]}{' and the other inputs' if len(inputs) > 1 else ''}"
    return InputError(f"{where}: nothing can be measured. " + ". ".join(summarise_reasons(reasons)) + ".")
