"""Where each photo and each still of a video lies, before any film is looked for."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from filmmap.motion.heading import place_stills
from filmmap.motion.keyframes import Spacing
from filmmap.motion.registration import Registered, register
from filmmap.motion.stills import Stills, take_stills
from filmmap.progress import Report
from filmmap.sources.camera import Camera
from filmmap.sources.clip import FROM_TRACK
from filmmap.sources.crs import WGS84, reprojected
from filmmap.sources.flight import Flight

_SEEN_BESIDE_TRACK_M = 20


@dataclass(frozen=True)
class Placing:
    flight: Flight
    """With stills in place of its clips."""
    stills: list[Stills]
    recorded: dict[str, Camera]
    registered: dict[str, Registered]

    @property
    def cameras(self) -> dict[str, Camera]:
        return self.recorded | {name: result.camera for name, result in self.registered.items()}

    @property
    def groups(self) -> dict[str, str]:
        return {name: result.group for name, result in self.registered.items()}

    @property
    def scale_is_nominal(self) -> bool:
        """Whether areas in some video rest on a focal length that neither a GPS track nor --gsd has checked."""
        stills = (frame for frame in self.flight.frames if frame.from_video and not frame.reason)
        return any(f.lens and f.lens.source != FROM_TRACK and f.height_source != "--gsd" for f in stills)

    def with_registration(self, workers: int | None, report: Report, kept: Path | None = None) -> "Placing":
        paths = {frame.name: frame.path for frame in self.flight.frames}
        return replace(self, registered=register(self.recorded, paths, workers, report, kept))


def rough_outlines(flight: Flight, cameras: dict[str, Camera], crs: CRS) -> np.ndarray:
    """The ground under each photo and orthomosaic, and last under each clip, before any of them is decoded."""
    outlines = [camera.footprint for camera in cameras.values()] + [mosaic.outline(crs) for mosaic in flight.mosaics]
    tracks = [shapely.multipoints(clip.telemetry.places()).convex_hull for clip in flight.clips]
    return np.array(outlines + [reprojected(track, WGS84, crs).buffer(_SEEN_BESIDE_TRACK_M) for track in tracks])


def place(
    flight: Flight, cameras: dict[str, Camera], crs: CRS | None, folder: Path, spacing: Spacing, report: Report
) -> Placing:
    """`cameras` are the photos'. Stills are written under `folder`."""
    frames, recorded, all_stills = list(flight.frames), dict(cameras), []
    for number, clip in enumerate(flight.clips):
        stills = take_stills(clip, folder / str(number), spacing, report)
        placed_frames, placed = place_stills(stills, crs, number)
        frames += placed_frames + stills.left_out()
        recorded |= placed
        all_stills.append(stills)
    return Placing(replace(flight, frames=frames, clips=[]), all_stills, recorded, {})
