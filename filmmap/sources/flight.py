"""All the imagery of one run, read as far as its tags and headers."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from filmmap.errors import UnusableImage, require_between
from filmmap.progress import Report
from filmmap.sources.crs import EARTH
from filmmap.sources.discovery import RASTER_SUFFIXES, Inputs, find_imagery
from filmmap.sources.frame import Frame, read_frame
from filmmap.sources.orthomosaic import Orthomosaic, is_georeferenced, read_orthomosaic

_FARTHEST_KM = 600


@dataclass(frozen=True)
class Flight:
    frames: list[Frame]
    """Photos, and every file that is left out."""
    mosaics: list[Orthomosaic]
    centre: tuple[float, float] | None
    """Longitude and latitude; None if nothing is usable."""


def read_flight(inputs: Inputs, height: float | None, pitch: float | None, report: Report) -> Flight:
    require_between("--height", height, 0.1, 1000)
    require_between("--pitch", pitch, -90, -30)
    files = find_imagery(inputs)
    frames, mosaics = [], []
    for done, (name, path) in enumerate(files.items(), 1):
        image = _read(name, path, height, pitch)
        if isinstance(image, Frame):
            frames.append(image)
        else:
            mosaics.append(image)
        report("Reading tags", done, len(files))
    places = np.array([(f.lon, f.lat) for f in frames if not f.reason] + [m.centre for m in mosaics])
    if not len(places):
        return Flight(frames, mosaics, None)
    # A place that was really flown, which one stray fix cannot move.
    lon, lat = places[np.abs(places - np.median(places, axis=0)).sum(axis=1).argmin()].tolist()

    def too_far(place: tuple[float | None, float | None]) -> str | None:
        km = EARTH.inv(lon, lat, *place)[2] / 1000
        return f"{km:.0f} km from the rest: a stray GPS fix, or a flight to survey apart" if km > _FARTHEST_KM else None

    frames = [frame if frame.reason else replace(frame, reason=too_far((frame.lon, frame.lat))) for frame in frames]
    frames += [Frame(m.name, m.path, *m.centre, reason=reason) for m in mosaics if (reason := too_far(m.centre))]
    return Flight(frames, [mosaic for mosaic in mosaics if not too_far(mosaic.centre)], (lon, lat))


def summarise_reasons(reasons: dict[str, str], most: int = 4) -> list[str]:
    """One line for each of the commonest kinds of reason, given the reason for each file name."""
    kinds = {name: re.sub(r"[\d.]+|\(.*\)", "", reason) for name, reason in reasons.items()}
    lines = []
    for kind, count in Counter(kinds.values()).most_common(most):
        name = next(name for name in kinds if kinds[name] == kind)
        lines.append(f"{name}{f' and {count - 1} more' if count > 1 else ''}: {reasons[name]}")
    return lines


def _read(name: str, path: Path, height: float | None, pitch: float | None) -> Frame | Orthomosaic:
    if path.suffix.lower() not in RASTER_SUFFIXES:
        return read_frame(name, path, height, pitch)
    if not is_georeferenced(path) and (frame := read_frame(name, path, height, pitch)).lon is not None:
        return frame
    try:
        return read_orthomosaic(name, path)
    except UnusableImage as error:
        return Frame(name, path, reason=str(error))
