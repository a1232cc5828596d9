"""The labelled imagery that `train`, `evaluate` and `adapt` share."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import shapely
from pyproj import CRS

from filmmap.errors import InputError, require_between
from filmmap.files import File
from filmmap.jobs.placing import Placing, place
from filmmap.jobs.poses import read_poses
from filmmap.jobs.stored import StoredSurvey
from filmmap.labels.classes import Classes
from filmmap.labels.example import Example
from filmmap.labels.folder import Reading, read_folder
from filmmap.labels.layer import examples_under
from filmmap.motion.keyframes import MAPPING, TRACKING
from filmmap.progress import Report
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.flight import read_flight, summarise_reasons
from filmmap.sources.ownership import owned_regions
from filmmap.sources.rectifying import FrameShare
from filmmap.sources.view import COARSEST_MM, ViewSource


class LabelOptions(TypedDict, total=False):
    labels: File | None
    gsd: float | None
    film_label: tuple[str, ...]
    ignore_label: tuple[str, ...]
    clean: bool
    height: float | None
    pitch: float | None
    poses: File | None
    register: bool
    encoding: str | None


@contextmanager
def read_labelled(
    data: Path,
    resolution_mm: float,
    report: Report,
    marks_only: bool = False,
    *,
    labels: File | None = None,
    gsd: float | None = None,
    film_label: tuple[str, ...] = (),
    ignore_label: tuple[str, ...] = (),
    clean: bool = False,
    height: float | None = None,
    pitch: float | None = None,
    poses: File | None = None,
    register: bool = True,
    encoding: str | None = None,
) -> Iterator[tuple[list[Example], int]]:
    """The examples, and how many photos were left out for having no labels. A video's stills last as long as this."""
    require_between("--gsd", gsd, 0.01, COARSEST_MM)
    reading = Reading(resolution_mm, gsd, Classes(film_label, ignore_label), clean, marks_only, encoding)
    if not data.exists():
        raise InputError(f"{data}: no such file or folder. Check the path.")
    if labels is None:
        if not data.is_dir():
            raise InputError(
                f"{data}: give a folder of labelled photos, or give the layer drawn over this with --labels."
            )
        yield read_folder(data, reading)
        return
    surveyed = _options_of_survey(Path(labels), poses)
    height, pitch = height or surveyed.get("height"), pitch or surveyed.get("pitch")
    flight = read_flight(data, height, pitch, report, surveyed.get("gsd"), read_poses(poses, encoding))
    if flight.centre is None:
        raise InputError(f"{data}: " + ". ".join(summarise_reasons({f.name: f.reason or "" for f in flight.frames})))
    crs = survey_crs(*flight.centre, surveyed.get("crs"))
    cameras = {frame.name: Camera.of(frame, crs) for frame in flight.frames if not frame.reason}
    with tempfile.TemporaryDirectory() as stills:
        placing = place(flight, cameras, crs, Path(stills), TRACKING if surveyed.get("track") else MAPPING, report)
        if register and surveyed.get("register", True):
            placing = placing.with_registration(None, report)
        yield examples_under(Path(labels), crs, _views(placing, crs, resolution_mm), reading), 0


def _options_of_survey(labels: Path, poses: File | None) -> dict[str, Any]:
    """Marks made in a survey's own GeoPackage line up only with imagery that is placed as it was then."""
    try:
        provenance = StoredSurvey.open(labels, needs_coverage=False).provenance
    except InputError:
        return {}
    if "poses_file" in provenance and not poses:
        raise InputError(f"{labels}: was surveyed with --poses {provenance['poses_file']['name']}. Give it here too.")
    return provenance.get("options", {})


def _views(placing: Placing, crs: CRS, resolution_mm: float) -> list[tuple[ViewSource, shapely.Geometry]]:
    frames, placed = [frame for frame in placing.flight.frames if not frame.reason], placing.cameras
    cameras = [placed[frame.name] for frame in frames]
    shares = zip(frames, cameras, owned_regions(cameras), strict=True)
    blocks = [b for mosaic in placing.flight.mosaics for b in mosaic.blocks(crs, resolution_mm, shapely.STRtree([]))]
    return [*((FrameShare(*share, resolution_mm), share[2]) for share in shares), *((b, b.outline) for b in blocks)]
