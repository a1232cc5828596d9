"""What a photo's tags say about it, and whether that is enough to measure it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filmmap.errors import UnusableImage
from filmmap.sources.attitude import Attitude, read_attitude
from filmmap.sources.lens import Lens, pinhole, read_lens, shrunk_by
from filmmap.sources.poses import Pose
from filmmap.sources.tags import Tags, read_tags
from filmmap.sources.view import COARSEST_MM

_LEAST_DIP_DEGREES = 30
LEAST_TAGGED_HEIGHT_M = 1.0
_LEAST_SHRINKING = 1.3
"""The crop modes of a camera narrow its photos by less."""
_THERMAL_SIZES = {(640, 512), (1280, 1024), (336, 256)}


@dataclass(frozen=True)
class Frame:
    name: str
    path: Path
    lon: float | None = None
    lat: float | None = None
    height_m: float | None = None
    height_source: str | None = None
    attitude: Attitude | None = None
    lens: Lens | None = None
    taken: str | None = None
    reason: str | None = None
    """Why the frame is left out; None if it is not."""
    tagged_height_m: float | None = None
    """Whatever --height says."""
    posed: bool = False
    from_video: bool = False

    @property
    def dip_sine(self) -> float:
        """1 looking straight down, 0 at the horizon."""
        return self.attitude.dip_sine if self.attitude else 1.0

    @property
    def gsd_mm(self) -> float | None:
        if not (self.lens and self.height_m) or self.height_m < 0 or self.dip_sine < 0.05:
            return None
        return self.lens.gsd_mm(self.height_m, self.dip_sine)

    def facts(self) -> dict[str, Any]:
        """As `inspect` and the frames layer show them."""
        known = {
            name: getattr(self, name)
            for name in ("name", "lon", "lat", "height_m", "height_source", "gsd_mm", "taken", "reason")
        }
        if self.lon is not None:
            known["position_source"] = "--poses" if self.posed else "GPS"
        if self.attitude:
            known |= {"yaw": self.attitude.yaw, "pitch": self.attitude.pitch}
            known |= {} if self.attitude.pitch is None else {"roll": self.attitude.roll}
        return known | ({"focal_px": self.lens.focal_px, "focal_source": self.lens.source} if self.lens else {})


def read_frame(
    name: str, path: Path, height: float | None = None, pitch: float | None = None, pose: Pose | None = None
) -> Frame:
    """`height` overrides `pose`, which overrides the tags; `pitch` stands in where neither gives one."""
    try:
        tags = read_tags(path)
    except UnusableImage as error:
        return Frame(name, path, reason=str(error))
    lon, lat = (pose.lon, pose.lat) if pose else tags.position() or (None, None)
    attitude = _posed_attitude(read_attitude(tags, pitch), pose)
    frame = Frame(
        name, path, lon, lat, attitude=attitude, taken=tags.text("DateTimeOriginal") or None, posed=bool(pose)
    )
    posed_m = pose.height_m if pose else None
    height_m, source = _tagged_height(tags, frame.dip_sine) if posed_m is None else (posed_m, "--poses")
    frame = replace(
        frame, tagged_height_m=height_m, height_m=height or height_m, height_source="--height" if height else source
    )
    lens_fault = None
    try:
        frame = replace(frame, lens=_posed_lens(tags, pose) or read_lens(tags))
    except UnusableImage as error:
        lens_fault = str(error)
    reason = _not_colour(tags, path) or _unplaced(frame) or lens_fault or unmeasurable(frame)
    if reason and reason.startswith("too coarse") and (shrunk := shrunk_by(tags)) > _LEAST_SHRINKING:
        reason += f", or try the camera's original, which is {shrunk:.1f} times as wide as this copy"
    return replace(frame, reason=reason)


def _posed_attitude(tagged: Attitude, pose: Pose | None) -> Attitude:
    if not (pose and pose.attitude):
        return tagged
    posed = pose.attitude
    if posed.yaw is None:
        return replace(tagged, pitch=posed.pitch)
    # A roll of 180 in the tags goes with their own yaw, which is turned round to match, so it is not kept.
    return replace(posed, pitch=tagged.pitch) if posed.pitch is None else posed


def _posed_lens(tags: Tags, pose: Pose | None) -> Lens | None:
    if pose and pose.lens and (pose.lens.width, pose.lens.height) == (tags.width, tags.height):
        return pose.lens
    return pinhole(tags, pose.focal_px, "--poses") if pose and pose.focal_px else None


def _tagged_height(tags: Tags, dip_sine: float) -> tuple[float | None, str | None]:
    """GPSAltitude is never used: it is not above the ground."""
    laser = tags.number("drone-dji:lrftargetdistance")
    if laser and laser > 0 and tags.text("drone-dji:lrfstatus") in ("Normal", "") and dip_sine > 0.3:
        return laser * dip_sine, "laser range"
    above_ground = tags.number("camera:abovegroundaltitude", "drone-parrot:abovegroundaltitude", "sensefly:height")
    if above_ground is not None:
        return above_ground, "above ground"
    relative = tags.number("drone-dji:relativealtitude")
    return relative, None if relative is None else "above take-off"


def _not_colour(tags: Tags, path: Path) -> str | None:
    thermal_size = (tags.width, tags.height) in _THERMAL_SIZES
    if (
        any(name.startswith("flir:") for name in tags.values)
        or tags.text("drone-dji:imagesource") == "InfraredCamera"
        or (thermal_size and (tags.text("Model").endswith("T") or path.stem.upper().endswith("_T")))
    ):
        return "thermal image; film is found in colour photos"
    if tags.mode not in ("RGB", "RGBA", "YCbCr", "P"):
        return "single-band image; film is found in colour photos"
    return None


def _unplaced(frame: Frame) -> str | None:
    if frame.lon is None:
        return "no GPS position in its tags; use the camera's original, give --poses, or run `filmmap segment` on it"
    return None


def unmeasurable(frame: Frame, record: str = "its tags") -> str | None:
    if frame.dip_sine < math.sin(math.radians(_LEAST_DIP_DEGREES - 0.01)):
        return f"looks at the horizon; point the camera at least {_LEAST_DIP_DEGREES} degrees down"
    missing = {}
    if frame.height_m is None:
        missing["height above ground"] = "--height (metres)"
    if frame.attitude is None or frame.attitude.pitch is None:
        missing["camera pitch"] = "--pitch (-90 is straight down)"
    if missing or frame.height_m is None:
        return f"no {' or '.join(missing)} in {record}; give {' and '.join(missing.values())}"
    if frame.height_m < LEAST_TAGGED_HEIGHT_M and frame.height_source not in ("--height", "--gsd"):
        return f"taken on or near the ground (height {frame.height_m:g} m); if that is wrong, give --height"
    if frame.gsd_mm and frame.gsd_mm > COARSEST_MM:
        highest = math.floor(10 * frame.height_m * COARSEST_MM / frame.gsd_mm) / 10
        return f"too coarse: {frame.gsd_mm:.1f} mm a pixel (limit {COARSEST_MM:g}); fly at {highest:g} m or lower"
    return None
