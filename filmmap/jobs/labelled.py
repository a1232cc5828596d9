"""The labelled imagery that `train`, `evaluate` and `adapt` share."""

import os
from pathlib import Path
from typing import TypedDict

import shapely

from filmmap.errors import InputError, require_between
from filmmap.labels.classes import Classes
from filmmap.labels.example import Example
from filmmap.labels.folder import Reading, read_folder
from filmmap.labels.layer import examples_under
from filmmap.progress import Report
from filmmap.sources.camera import Camera
from filmmap.sources.crs import survey_crs
from filmmap.sources.flight import read_flight, summarise_reasons
from filmmap.sources.ownership import owned_regions
from filmmap.sources.rectifying import FrameShare
from filmmap.sources.view import COARSEST_MM, ViewSource

File = str | os.PathLike[str]


class LabelOptions(TypedDict, total=False):
    labels: File | None
    gsd: float | None
    film_label: tuple[str, ...]
    ignore_label: tuple[str, ...]
    clean: bool
    height: float | None
    pitch: float | None
    encoding: str | None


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
    encoding: str | None = None,
) -> tuple[list[Example], int]:
    """The examples, and how many photos were left out for having no labels."""
    require_between("--gsd", gsd, 0.01, COARSEST_MM)
    reading = Reading(resolution_mm, gsd, Classes(film_label, ignore_label), clean, marks_only, encoding)
    if not data.exists():
        raise InputError(f"{data}: no such file or folder. Check the path.")
    if labels is None:
        if not data.is_dir():
            raise InputError(
                f"{data}: give a folder of labelled photos, or give the layer drawn over this with --labels."
            )
        return read_folder(data, reading)
    flight = read_flight(data, height, pitch, report)
    if flight.centre is None:
        raise InputError(f"{data}: " + ". ".join(summarise_reasons({f.name: f.reason or "" for f in flight.frames})))
    crs = survey_crs(*flight.centre)
    frames = [frame for frame in flight.frames if not frame.reason]
    cameras = [Camera.of(frame, crs) for frame in frames]
    shares = zip(frames, cameras, owned_regions(cameras), strict=True)
    views: list[tuple[ViewSource, shapely.Geometry]] = [
        (FrameShare(*share, resolution_mm), share[2]) for share in shares
    ]
    views += [
        (b, b.outline) for mosaic in flight.mosaics for b in mosaic.blocks(crs, resolution_mm, shapely.STRtree([]))
    ]
    return examples_under(Path(labels), crs, views, reading), 0
