"""A photo's focal length and distortion, from the best source that its tags allow."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from filmmap.errors import UnusableImage
from filmmap.sources.tags import Tags

# Native width, height and focal length in pixels.
_CAMERAS = {
    model: sensor
    for models, sensor in {
        "M3M M3E": (5280, 3956, 3725),
        "FC3170": (4000, 3000, 2720),
        "FC7303 FC7703": (4000, 3000, 2910),
        "FC3582": (4032, 3024, 2810),
        "FC6310 FC6310R FC6310S FC6510": (5472, 3648, 3667),
        "FC220": (4000, 3000, 2990),
        "FC300S": (4000, 3000, 2286),
        "FC330": (4000, 3000, 2300),
        "L1D-20c": (5472, 3648, 4378),
    }.items()
    for model in models.split()
}
_CAMERA_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
_MM_PER_FOCAL_PLANE_UNIT = {2.0: 25.4, 3.0: 10.0, 4.0: 1.0, 5.0: 0.001}
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_CROPPED = "cropped after it was taken, so its scale is unknown; use the camera's original"


@dataclass(frozen=True)
class Lens:
    """In the file's own pixels, measured from its top left corner."""

    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    source: str
    distortion: tuple[float, ...] = ()
    """k1, k2, p1, p2, k3 of the Brown model."""

    @property
    def focal_px(self) -> float:
        return math.sqrt(self.focal[0] * self.focal[1])

    def gsd_mm(self, height_m: float, dip_sine: float) -> float:
        """The side of a square as large as the ground under the central pixel."""
        return 1000 * height_m / self.focal_px / dip_sine**1.5

    def zoomed(self, factor: float) -> "Lens":
        return replace(self, focal=(self.focal[0] * factor, self.focal[1] * factor))

    def matrix(self, shrunk_by: float = 1) -> np.ndarray:
        """OpenCV's camera matrix, which counts from the centre of the first pixel."""
        (fx, fy), (cx, cy) = np.divide([self.focal, self.centre], shrunk_by)
        return np.array([[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]])

    def border_rays(self) -> np.ndarray:
        """The photo's edge as undistorted x, y at unit distance."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * [self.width, self.height]
        edge = np.linspace(corners[:-1], corners[1:], 12 if self.distortion else 1, endpoint=False, axis=1).reshape(
            -1, 2
        )
        distorted = (edge - self.centre) / self.focal
        if not self.distortion:
            return distorted
        # Real calibrations fold back just past the corners, where OpenCV's own inverse fails to converge.
        radii = np.linspace(0, 3, 600)
        k1, k2, _, _, k3 = self.distortion
        bent = radii * (1 + k1 * radii**2 + k2 * radii**4 + k3 * radii**6)
        rising = np.logical_and.accumulate(np.gradient(bent, radii) > 0.1)
        rays = target = distorted
        for _ in range(4):
            reach = np.hypot(*target.T)
            rays = target * (np.interp(reach, bent[rising], radii[rising]) / reach)[:, None]
            tangential = np.array([0, 0, *self.distortion[2:4]])
            points = np.column_stack([rays, np.ones(len(rays))])
            target = distorted - (
                cv2.projectPoints(points, np.zeros(3), np.zeros(3), np.eye(3), tangential)[0][:, 0] - rays
            )
        return rays


def read_lens(tags: Tags) -> Lens:
    equivalent_mm = tags.number("FocalLengthIn35mmFilm") or 0
    if 0 < equivalent_mm < 14:
        raise UnusableImage("fisheye lens, which cannot be rectified from its tags; use an ordinary camera")
    by_35mm = equivalent_mm * math.hypot(tags.width, tags.height) / _FULL_FRAME_DIAGONAL_MM
    zoom = max(1, tags.number("DigitalZoomRatio") or 1)
    lens = _calibrated(tags)
    if lens is None:
        for source, focal in (("focal plane", _by_focal_plane(tags)), ("camera table", _by_model(tags))):
            # A shrunk file or a second lens makes these wrong; the 35 mm figure is rough but survives both.
            if focal > 0 and (not by_35mm or any(0.75 < focal * z / by_35mm < 1.33 for z in (1, zoom))):
                lens = pinhole(tags, focal, source)
                break
    if lens is None:
        if by_35mm <= 0:
            raise UnusableImage("no focal length in its tags; use the camera's original")
        lens, zoom = pinhole(tags, by_35mm, "35 mm equivalent"), 1
    lens = lens.zoomed(zoom)
    if not 0.25 < min(lens.focal) / max(tags.width, tags.height) <= max(lens.focal) / max(tags.width, tags.height) < 50:
        raise UnusableImage(
            f"its tags give an impossible focal length ({lens.focal[0]:g} pixels); use the camera's original"
        )
    return lens


def shrunk_by(tags: Tags) -> float:
    """How many times as wide the camera's own file was, as far as the tags say."""
    sensor = _CAMERAS.get(tags.text("Model"), (0,))
    native = 2 * (tags.number("drone-dji:calibratedopticalcenterx") or 0) or sensor[0] or tags.number("ExifImageWidth")
    return (native or 0) / max(tags.width, tags.height)


def pinhole(tags: Tags, focal: float, source: str) -> Lens:
    return Lens(tags.width, tags.height, (focal, focal), (tags.width / 2, tags.height / 2), source)


def _calibrated(tags: Tags) -> Lens | None:
    """DJI's factory calibration, which stays in native pixels when a file is shrunk."""
    dewarp = _dewarp_data(tags)
    focal = tags.number("drone-dji:calibratedfocallength")
    if not dewarp and not focal:
        return None
    half_width, half_height = (tags.number(f"drone-dji:calibratedopticalcenter{axis}") or 0 for axis in "xy")
    if half_width > 0 and half_height > 0:
        scale = _scale_from_native(tags, 2 * half_width, 2 * half_height)
    elif sensor := _CAMERAS.get(tags.text("Model")):
        scale = _scale_from_native(tags, *sensor[:2])
    else:
        scale = 1
    if not dewarp:
        return pinhole(tags, (focal or 0) * scale, "CalibratedFocalLength")
    fx, fy, dx, dy = (value * scale for value in dewarp[:4])
    if tags.number("drone-dji:dewarpflag") == 1:
        return pinhole(tags, (fx + fy) / 2, "DewarpData")
    return Lens(
        tags.width, tags.height, (fx, fy), (tags.width / 2 + dx, tags.height / 2 + dy), "DewarpData", dewarp[4:]
    )


def _dewarp_data(tags: Tags) -> tuple[float, ...]:
    try:
        values = tuple(map(float, tags.text("drone-dji:dewarpdata").rpartition(";")[2].split(",")))
    except ValueError:
        return ()
    if len(values) != 9:
        return ()
    fx, fy, dx, dy, *distortion = values
    plausible = all(abs(v) < fx / 4 for v in (fy - fx, dx, dy)) and all(abs(v) < 2 for v in distortion)
    return values if plausible else ()


def _by_focal_plane(tags: Tags) -> float:
    unit_mm = _MM_PER_FOCAL_PLANE_UNIT.get(tags.number("FocalPlaneResolutionUnit") or 2, math.inf)
    native = (tags.number("FocalLength") or 0) * (tags.number("FocalPlaneXResolution") or 0) / unit_mm
    native_side = max(tags.number("ExifImageWidth") or 0, tags.number("ExifImageHeight") or 0)
    return native * max(tags.width, tags.height) / native_side if native_side else native


def _by_model(tags: Tags) -> float:
    sensor = _CAMERAS.get(tags.text("Model"))
    return sensor[2] * _scale_from_native(tags, *sensor[:2]) if sensor else 0


def _scale_from_native(tags: Tags, width: float, height: float) -> float:
    """A camera's own crop modes keep one whole side of the sensor."""
    long, short = max(tags.width, tags.height), min(tags.width, tags.height)
    native_long, native_short = max(width, height), min(width, height)
    if not any(math.isclose(long / short, a, rel_tol=0.015) for a in (native_long / native_short, *_CAMERA_ASPECTS)):
        raise UnusableImage(_CROPPED)
    return max(long / native_long, short / native_short)
