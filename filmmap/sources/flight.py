"""All the imagery of one run, read as far as its tags and headers."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from filmmap.errors import UnusableImage, require_between
from filmmap.progress import Report
from filmmap.sources.clip import TELEMETRY_SUFFIX, Clip, read_clip, sidecar_of
from filmmap.sources.crs import EARTH
from filmmap.sources.decoding import RAW_SUFFIX
from filmmap.sources.discovery import PHOTO_SUFFIXES, RASTER_SUFFIXES, VIDEO_SUFFIXES, Inputs, find_imagery
from filmmap.sources.frame import Frame, read_frame
from filmmap.sources.orthomosaic import Orthomosaic, is_georeferenced, read_orthomosaic
from filmmap.sources.poses import Pose, Poses
from filmmap.sources.take_off import take_off_and_landing
from filmmap.sources.view import COARSEST_MM

_FARTHEST_KM = 600
_CLIP_SUFFIXES = VIDEO_SUFFIXES | {TELEMETRY_SUFFIX}


@dataclass(frozen=True)
class Flight:
    frames: list[Frame]
    """Photos, and every file that is left out."""
    mosaics: list[Orthomosaic]
    centre: tuple[float, float] | None
    """Longitude and latitude; None if nothing usable has a position."""
    clips: list[Clip]
    """Those to measure. They have no position only if nothing else has."""
    all_clips: list[Clip]


def read_flight(
    inputs: Inputs,
    height: float | None,
    pitch: float | None,
    report: Report,
    gsd: float | None = None,
    poses: Poses | None = None,
) -> Flight:
    require_between("--height", height, 0.1, 1000)
    require_between("--pitch", pitch, -90, -30)
    require_between("--gsd", gsd, 0.05, COARSEST_MM)
    files = find_imagery(inputs, PHOTO_SUFFIXES | RASTER_SUFFIXES | _CLIP_SUFFIXES | {RAW_SUFFIX})
    sidecars = {sidecar_of(path) for path in files.values() if path.suffix.lower() in VIDEO_SUFFIXES}
    files = {name: path for name, path in files.items() if path not in sidecars}
    posed = poses.of({n: p for n, p in files.items() if p.suffix.lower() in PHOTO_SUFFIXES}) if poses else {}
    read = []
    for done, (name, path) in enumerate(files.items(), 1):
        read.append(_read(name, path, height, pitch, gsd, posed.get(name)))
        report("Reading tags", done, len(files))
    frames = [item for item in read if isinstance(item, Frame)]
    unwanted = take_off_and_landing(frames) | _smaller_copies(frames)
    frames = [replace(frame, reason=frame.reason or unwanted.get(frame.name)) for frame in frames]
    mosaics = [item for item in read if isinstance(item, Orthomosaic)]
    all_clips = [item for item in read if isinstance(item, Clip)]
    faults = {clip.name: clip.fault() for clip in all_clips}

    places = {frame.name: (frame.lon, frame.lat) for frame in frames if not frame.reason}
    places |= {mosaic.name: mosaic.centre for mosaic in mosaics}
    places |= {c.name: tuple(c.telemetry.places()[-1]) for c in all_clips if c.placed and not faults[c.name]}
    centre = None
    if places:
        # A place that was really flown, which one stray fix cannot move.
        points = np.array(list(places.values()))
        lon, lat = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()].tolist()
        centre = lon, lat
        for name, place in places.items():
            if (km := EARTH.inv(lon, lat, *place)[2] / 1000) > _FARTHEST_KM:
                faults[name] = f"{km:.0f} km from the rest: a stray GPS fix, or a flight to survey apart"
        unplaced = "no position, so it cannot join the map; put its SRT beside it, or survey it on its own"
        faults |= {clip.name: faults[clip.name] or unplaced for clip in all_clips if not clip.placed}

    frames = [replace(frame, reason=frame.reason or faults.get(frame.name)) for frame in frames]
    frames += [Frame(m.name, m.path, *m.centre, reason=faults[m.name]) for m in mosaics if m.name in faults]
    frames += [Frame(clip.name, clip.path, reason=faults[clip.name]) for clip in all_clips if faults[clip.name]]
    mosaics = [mosaic for mosaic in mosaics if mosaic.name not in faults]
    return Flight(frames, mosaics, centre, [clip for clip in all_clips if not faults[clip.name]], all_clips)


def summarise_reasons(reasons: dict[str, str], most: int = 4) -> list[str]:
    """One line for each of the commonest kinds of reason, given the reason for each file name."""
    kinds = {name: re.sub(r"[\d.]+|\(.*\)", "", reason) for name, reason in reasons.items()}
    lines = []
    for kind, count in Counter(kinds.values()).most_common(most):
        name = next(name for name in kinds if kinds[name] == kind)
        lines.append(f"{name}{f' and {count - 1} more' if count > 1 else ''}: {reasons[name]}")
    return lines


def _smaller_copies(frames: list[Frame]) -> dict[str, str]:
    """Ground goes to the nearest camera, and a shrunk copy is as near as its original."""
    lenses = {frame: frame.lens for frame in frames if frame.lens and not frame.reason}
    largest: dict[object, Frame] = {}
    reasons = {}
    for frame, lens in sorted(lenses.items(), key=lambda item: -item[1].width):
        shot = frame.lon, frame.lat, frame.height_m, frame.attitude, frame.taken, round(lens.focal_px / lens.width, 2)
        original = largest.setdefault(shot, frame)
        if lens.width < lenses[original].width:
            reasons[frame.name] = f"a smaller copy of another photo ({original.name})"
    return reasons


def _read(
    name: str, path: Path, height: float | None, pitch: float | None, gsd: float | None, pose: Pose | None
) -> Frame | Orthomosaic | Clip:
    try:
        if path.suffix.lower() in _CLIP_SUFFIXES:
            return read_clip(name, path, height, pitch, gsd)
        if path.suffix.lower() not in RASTER_SUFFIXES:
            return read_frame(name, path, height, pitch, pose)
        if not is_georeferenced(path) and (frame := read_frame(name, path, height, pitch, pose)).lon is not None:
            return frame
        return read_orthomosaic(name, path)
    except UnusableImage as error:
        return Frame(name, path, reason=str(error))
