"""Corners on a reduced image, by which the same ground is known in another."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from filmmap.sources.camera import Camera
from filmmap.sources.decoding import decode
from filmmap.sources.preview import read_preview
from filmmap.sources.rectifying import rectified

SIDE = 480
"""Pixels along the longer edge of a reduced image."""
_MOST_CORNERS = 400
_MARGIN = 12
_PATCH = 31


@dataclass(frozen=True)
class Features:
    points: np.ndarray
    descriptors: np.ndarray
    to_rays: np.ndarray
    """The homography from `points` to the camera's rays."""


def photo_features(path: Path, camera: Camera, by_preview: bool) -> Features:
    """Found on the rectified photo, so that an oblique view matches one from the other side."""
    shrink = max(1, max(camera.lens.width, camera.lens.height) / SIDE)
    grey, shrunk_by = (by_preview and read_preview(path, SIDE)) or decode(path, shrink, grey=True)
    while shrink / shrunk_by > 1.4:
        height, width = (side // 2 for side in grey.shape)
        grey = cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        shrunk_by *= 2
    view = rectified(grey, shrunk_by, camera, camera.footprint, camera.gsd_mm * shrink)
    return find_features(view.pixels, camera.pixels_to_rays(view.transform), view.seen)


def find_features(grey: np.ndarray, to_rays: np.ndarray, seen: np.ndarray | None = None) -> Features:
    seen = np.ones_like(grey) if seen is None else seen
    inside = cv2.erode(
        seen, np.ones((2 * _MARGIN + 1,) * 2, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=(0,)
    )
    # Corners at half size survive blur and compression, and cost a quarter as much to find.
    half, half_inside = cv2.pyrDown(grey), np.ascontiguousarray(inside[::2, ::2])
    corners = cv2.goodFeaturesToTrack(half, _MOST_CORNERS, 0.003, 4, mask=half_inside)
    if corners is None:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8), to_rays)
    cols, rows = corners.reshape(-1, 2).astype(int).T
    strength = cv2.cornerMinEigenVal(half, 3)
    points = 2 * np.column_stack(
        [
            cols + _peak(strength[rows, cols - 1], strength[rows, cols], strength[rows, cols + 1]),
            rows + _peak(strength[rows - 1, cols], strength[rows, cols], strength[rows + 1, cols]),
        ]
    )
    # Each patch is turned to face its brighter side, which makes its descriptor the same at any yaw.
    smooth = cv2.GaussianBlur(half.astype(np.float32), (0, 0), 3)
    slope = smooth[rows + 1, cols] - smooth[rows - 1, cols], smooth[rows, cols + 1] - smooth[rows, cols - 1]
    angles = np.degrees(np.arctan2(*slope)) % 360
    keypoints = [cv2.KeyPoint(x, y, _PATCH, angle) for x, y, angle in np.column_stack([points, angles]).tolist()]
    _, descriptors = cv2.ORB.create(nlevels=1, edgeThreshold=0, patchSize=_PATCH).compute(grey, keypoints)
    return Features(points.astype(np.float32), descriptors, to_rays)


def _peak(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where a parabola through three samples is highest, counted from the middle one."""
    return (after - before) / np.maximum(2 * (2 * at - before - after), 1e-12)
