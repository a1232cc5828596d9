"""What filmmap reads from a flight, without looking for film."""

from typing import Any

import shapely

from filmmap.files import File
from filmmap.jobs.poses import read_poses
from filmmap.progress import Report, reporting
from filmmap.sources.camera import Camera
from filmmap.sources.crs import WGS84, reprojected, survey_crs
from filmmap.sources.discovery import Inputs
from filmmap.sources.flight import Flight, read_flight

_KEYS = ("name", "lon", "lat", "height_m", "yaw", "pitch", "roll", "focal_px", "gsd_mm", "status", "reason")
_MORE_KEYS = ("position_source", "height_source", "focal_source", "taken", "footprint")


def inspect(
    inputs: Inputs,
    *,
    height: float | None = None,
    pitch: float | None = None,
    poses: File | None = None,
    progress: bool | Report = True,
) -> list[dict[str, Any]]:
    """One dictionary for each image and each fix of a video's telemetry, with None for what is unknown."""
    with reporting(progress) as report:
        flight = read_flight(inputs, height, pitch, report, poses=read_poses(poses))
    clip_names = {clip.name for clip in flight.all_clips}
    rows = [frame.facts() for frame in flight.frames if frame.name not in clip_names]
    rows += [mosaic.facts() for mosaic in flight.mosaics]
    footprints = _footprints(flight)
    rows = [row | {"footprint": footprints.get(row["name"])} for row in rows]
    rows += [frame.facts() for clip in flight.all_clips for frame in clip.frames()]
    rows = [row | {"status": "skipped" if row.get("reason") else "used"} for row in rows]
    return [{key: row.get(key) for key in (*_KEYS, *_MORE_KEYS)} for row in rows]


def _footprints(flight: Flight) -> dict[str, str]:
    """Of each usable photo and orthomosaic, as WKT in longitude and latitude."""
    if flight.centre is None:
        return {}
    crs = survey_crs(*flight.centre)
    outlines = {frame.name: Camera.of(frame, crs).footprint for frame in flight.frames if not frame.reason}
    outlines |= {mosaic.name: mosaic.outline(crs) for mosaic in flight.mosaics}
    return {
        name: shapely.to_wkt(reprojected(outline.simplify(0.01), crs, WGS84), rounding_precision=8)
        for name, outline in outlines.items()
    }
