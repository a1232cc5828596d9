"""A video with its telemetry, and what they say of the camera at any moment."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from filmmap.errors import UnusableImage
from filmmap.sources.attitude import Attitude
from filmmap.sources.frame import Frame, unmeasurable
from filmmap.sources.lens import Lens
from filmmap.sources.telemetry import Fix, Telemetry, read_srt
from filmmap.sources.video import Video

TELEMETRY_SUFFIX = ".srt"
FROM_TRACK = "GPS track"
_NO_FIX = "no position: the telemetry has ended, or has no GPS fix here"
_USUAL_FOCAL_MM = 24
_FULL_FRAME_WIDTH_MM = 34.6
"""Of a 4:3 sensor with the diagonal of 35 mm film. Video keeps the sensor's width, or less."""


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    video: Video | None
    """None for telemetry on its own."""
    telemetry: Telemetry
    height: float | None
    pitch: float | None
    gsd: float | None
    """These three are the user's."""

    @cached_property
    def placed(self) -> bool:
        return len(self.telemetry.places()) > 0

    def frame_at(self, fix: Fix) -> Frame:
        """Without a height, a placed frame is still usable: the GPS track gives the scale."""
        lon, lat, height_m, yaw, pitch, roll = (None if math.isnan(value) else value for value in fix[1:7])
        lens, source = self._lens(fix), None if height_m is None else "above take-off"
        attitude = Attitude(yaw, self.pitch if pitch is None else pitch, roll or 0)
        if self.gsd and lens:
            attitude = replace(attitude, pitch=attitude.pitch or -90)
        frame = Frame(
            f"{self.name}@{fix.time_s:.3f}s", self.path, lon, lat, height_m, source, attitude, lens, fix.taken
        )
        if self.gsd and lens:
            frame = replace(frame, height_m=self.gsd / lens.gsd_mm(1, max(0.05, frame.dip_sine)), height_source="--gsd")
        elif self.height:
            frame = replace(frame, height_m=self.height, height_source="--height")
        if self.placed and lon is None:
            return replace(frame, reason=_NO_FIX)
        if not self.placed and frame.height_m is None:
            return replace(
                frame, reason="no position or height in any telemetry; put its SRT beside it, or give --height or --gsd"
            )
        stand_in = replace(frame, height_m=1) if frame.height_m is None else frame
        return replace(frame, reason=unmeasurable(stand_in, "its telemetry"))

    def frames(self) -> Iterator[Frame]:
        """One for each fix, or one for the start where there is none."""
        return map(self.frame_at, self.telemetry.fixes() if len(self.telemetry.table) else [Fix(0)])

    def fault(self) -> str | None:
        """Why no part of it can be measured; None if some part can."""
        if not self.video:
            return "telemetry without its video; put the two side by side, under one name"
        reasons: Counter[str] = Counter()
        for time_s in np.linspace(0, self.video.duration_s, min(2000, 2 + int(4 * self.video.duration_s))).tolist():
            if not (reason := self.frame_at(self.telemetry.at(time_s)).reason):
                return None
            reasons[reason] += 1
        return next((reason for reason, _ in reasons.most_common() if reason != _NO_FIX), _NO_FIX)

    def _lens(self, fix: Fix) -> Lens | None:
        if not self.video:
            return None
        (width, height), stated = self.video.size, not math.isnan(fix.focal_mm)
        focal = max(width, height) * (fix.focal_mm if stated else _USUAL_FOCAL_MM) / _FULL_FRAME_WIDTH_MM
        source = "35 mm equivalent" if stated else f"assumed {_USUAL_FOCAL_MM} mm"
        return Lens(width, height, (focal, focal), (width / 2, height / 2), source)


def read_clip(name: str, path: Path, height: float | None, pitch: float | None, gsd: float | None) -> Clip:
    """`path` is a video, or telemetry on its own. Raises UnusableImage."""
    if path.suffix.lower() == TELEMETRY_SUFFIX:
        video, telemetry = None, read_srt(path)
        if not len(telemetry.table):
            raise UnusableImage("holds no drone telemetry; switch on video subtitles in the flying app")
    else:
        video, sidecar = Video.open(path), sidecar_of(path)
        telemetry = read_srt(sidecar) if sidecar else Telemetry.of([])
        if not len(telemetry.table):
            telemetry = Telemetry.of(video.subtitles())
    return Clip(name, path, video, telemetry, height, pitch, gsd)


def sidecar_of(video: Path) -> Path | None:
    wanted = (video.stem + TELEMETRY_SUFFIX).casefold()
    return min((path for path in video.parent.iterdir() if path.name.casefold() == wanted), default=None)
