"""A frame's share of the ground as a view."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine

from filmmap.errors import UnusableImage
from filmmap.result_folder import sha256_of
from filmmap.sources.camera import Camera
from filmmap.sources.decoding import decode
from filmmap.sources.frame import Frame
from filmmap.sources.screening import screen
from filmmap.sources.view import CONTEXT_PIXELS, View, transformed


@dataclass(frozen=True)
class FrameShare:
    frame: Frame
    camera: Camera
    region: shapely.Geometry
    resolution_mm: float

    @property
    def name(self) -> str:
        return self.frame.name

    @property
    def path(self) -> Path:
        return self.frame.path

    def content_hash(self) -> str:
        try:
            return sha256_of(self.frame.path)
        except OSError as error:
            raise UnusableImage(f"unreadable: {error.strerror}; copy it from the card again") from None

    def placement(self) -> str:
        return repr((self.camera.pose(), self.region.wkb_hex, self.resolution_mm))

    def view(self) -> View:
        pixel_mm = max(self.resolution_mm, self.camera.gsd_mm)
        photo, shrunk_by = decode(self.frame.path, pixel_mm / self.camera.gsd_mm)
        screen(photo, self.frame.from_video)
        return rectified(photo, shrunk_by, self.camera, self.region, pixel_mm)


def rectified(photo: np.ndarray, shrunk_by: float, camera: Camera, region: shapely.Geometry, pixel_mm: float) -> View:
    transform, size = _grid(camera, region, pixel_mm / 1000)
    # OpenCV counts from pixel centres and fills with fixed-point corners.
    outline = transformed(camera.footprint, ~transform).buffer(-0.5, join_style="mitre")
    corners = np.rint((shapely.get_coordinates(outline) - 0.5) * 16).astype(np.int32)
    seen = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [corners], 1, shift=4)
    return View(warped(photo, shrunk_by, camera, transform, size), seen, transform, (pixel_mm / 1000) ** 2, region)


def warped(photo: np.ndarray, shrunk_by: float, camera: Camera, transform: Affine, size: tuple[int, int]) -> np.ndarray:
    """The photo drawn on the grid that `transform` lays over the ground."""
    to_rays = camera.pixels_to_rays(transform)
    matrix, distortion = camera.lens.matrix(shrunk_by), camera.lens.distortion
    if not distortion:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(photo, matrix @ to_rays, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    across, down = cv2.initUndistortRectifyMap(
        matrix, np.array(distortion), np.linalg.inv(to_rays), np.eye(3), size, cv2.CV_32FC1
    )
    return cv2.remap(photo, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _grid(camera: Camera, region: shapely.Geometry, pixel_m: float) -> tuple[Affine, tuple[int, int]]:
    """Pixels that line up with the photo's own, so that few are wasted and few are blurred."""
    lens = camera.lens
    east, north = camera.rotation[:2, 0] / np.hypot(*camera.rotation[:2, 0])
    (a, b), (d, e) = camera.to_grid @ np.array([[east, north], [north, -east]]) * pixel_m
    x, y = camera.ground_under(np.zeros((1, 2)))[0]
    centred = Affine(a, b, x, d, e, y) @ Affine.translation(-(lens.centre[0] % 1), -(lens.centre[1] % 1))
    wanted, there = (np.array(transformed(shape, ~centred).bounds).round(2) for shape in (region, camera.footprint))
    start = np.floor(np.maximum(wanted[:2] - CONTEXT_PIXELS, there[:2]))
    width, height = np.ceil(np.minimum(wanted[2:] + CONTEXT_PIXELS, there[2:])) - start
    return centred @ Affine.translation(*start), (int(width), int(height))
