"""A frame's share of the ground as a view."""

from dataclasses import dataclass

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

    def content_hash(self) -> str:
        try:
            return sha256_of(self.frame.path)
        except OSError as error:
            raise UnusableImage(f"unreadable: {error.strerror}; copy it from the card again") from None

    def placement(self) -> str:
        camera = self.camera
        pose = camera.rotation.tolist(), camera.height_m, camera.origin.tolist(), camera.to_grid.tolist()
        return repr((camera.lens, pose, self.region.wkb_hex, self.resolution_mm))

    def view(self) -> View:
        assert self.frame.gsd_mm
        pixel_mm = max(self.resolution_mm, self.frame.gsd_mm)
        photo, shrunk_by = decode(self.frame.path, pixel_mm / self.frame.gsd_mm)
        screen(photo)
        transform, size = self._grid(pixel_mm / 1000)
        # OpenCV counts from pixel centres and fills with fixed-point corners.
        outline = transformed(self.camera.footprint, ~transform).buffer(-0.5, join_style="mitre")
        corners = np.rint((shapely.get_coordinates(outline) - 0.5) * 16).astype(np.int32)
        seen = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [corners], 1, shift=4)
        return View(
            self._warped(photo, shrunk_by, transform, size), seen, transform, (pixel_mm / 1000) ** 2, self.region
        )

    def _grid(self, pixel_m: float) -> tuple[Affine, tuple[int, int]]:
        """Pixels that line up with the photo's own, so that few are wasted and few are blurred."""
        camera, lens = self.camera, self.camera.lens
        east, north = camera.rotation[:2, 0] / np.hypot(*camera.rotation[:2, 0])
        (a, b), (d, e) = camera.to_grid @ np.array([[east, north], [north, -east]]) * pixel_m
        x, y = camera.ground_under(np.zeros((1, 2)))[0]
        centred = Affine(a, b, x, d, e, y) @ Affine.translation(-(lens.centre[0] % 1), -(lens.centre[1] % 1))
        wanted, there = (
            np.array(transformed(shape, ~centred).bounds).round(2) for shape in (self.region, camera.footprint)
        )
        start = np.floor(np.maximum(wanted[:2] - CONTEXT_PIXELS, there[:2]))
        width, height = np.ceil(np.minimum(wanted[2:] + CONTEXT_PIXELS, there[2:])) - start
        return centred @ Affine.translation(*start), (int(width), int(height))

    def _warped(self, photo: np.ndarray, shrunk_by: int, transform: Affine, size: tuple[int, int]) -> np.ndarray:
        to_offsets = Affine.translation(*-self.camera.origin) @ transform @ Affine.translation(0.5, 0.5)
        to_rays = self.camera.ground_to_rays() @ np.array(to_offsets).reshape(3, 3)
        matrix, distortion = self.camera.lens.matrix(shrunk_by), self.camera.lens.distortion
        if not distortion:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpPerspective(photo, matrix @ to_rays, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        across, down = cv2.initUndistortRectifyMap(
            matrix, np.array(distortion), np.linalg.inv(to_rays), np.eye(3), size, cv2.CV_32FC1
        )
        return cv2.remap(photo, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
