"""A camera placed over flat ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import CRS

from filmmap.sources.crs import ground_to_grid
from filmmap.sources.frame import Frame
from filmmap.sources.lens import Lens
from filmmap.sources.view import COARSEST_MM

_FARTHEST_IN_HEIGHTS = 2.0
"""Along the optical axis. Pixels there are 2.8 times as coarse as straight below, and clods hide the film."""


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Lens
    rotation: np.ndarray
    """From image axes to east, north and up."""
    height_m: float
    origin: np.ndarray
    """The ground straight below, in the survey's CRS."""
    to_grid: np.ndarray
    """From metres east and true north of `origin` to grid offsets: the convergence and the scale."""

    @classmethod
    def of(cls, frame: Frame, crs: CRS) -> "Camera":
        assert frame.lens and frame.attitude and frame.height_m and frame.lon is not None and frame.lat is not None
        return cls(frame.lens, frame.attitude.rotation(), frame.height_m, *ground_to_grid(crs, frame.lon, frame.lat))

    def ground_under(self, rays: np.ndarray) -> np.ndarray:
        """Where rays (undistorted x, y at unit distance) meet the ground, in the survey's CRS."""
        directions = np.column_stack([rays, np.ones(len(rays))]) @ self.rotation.T
        return self.origin + (directions[:, :2] * self.height_m / -directions[:, 2:]) @ self.to_grid.T

    def ground_to_rays(self) -> np.ndarray:
        """The homography from grid offsets around `origin` to rays."""
        to_ground = np.diag([1, 1, -self.height_m])
        to_ground[:2, :2] = np.linalg.inv(self.to_grid)
        return self.rotation.T @ to_ground

    @cached_property
    def footprint(self) -> shapely.Geometry:
        """The ground in the photo, less the far part that is too coarse."""
        below_mm = 1000 * self.height_m / self.lens.focal_px
        farthest = min(_FARTHEST_IN_HEIGHTS, (COARSEST_MM * 1.1 / below_mm) ** (2 / 3))
        border = self.lens.border_rays()
        rays = shapely.make_valid(shapely.Polygon(border), method="structure")
        # A ray meets the ground at a depth of 1 / descent heights, so equal depth is a straight line in the image.
        slope, at_centre = -self.rotation[2, :2], -self.rotation[2, 2]
        if (border @ slope + at_centre).min() < 1 / farthest:
            rays = rays.intersection(half_planes(slope[None], np.array([1 / farthest - at_centre]), 100)[0])
        return shapely.transform(rays, self.ground_under)


def half_planes(normals: np.ndarray, offsets: np.ndarray, reach: float) -> np.ndarray:
    """Polygons that stand for `normal · point >= offset` within `reach` of the origin."""
    lengths = np.hypot(*normals.T)
    inward = np.where(lengths[:, None] > 0, normals, [1, 0]) / np.where(lengths > 0, lengths, 1)[:, None]
    near = np.clip(offsets / np.maximum(lengths, 1e-12), -reach, reach)[:, None] * inward
    along, far = inward[:, ::-1] * [reach, -reach], inward * 2 * reach
    return shapely.polygons(np.stack([near + along, near - along, far - along, far + along], axis=1))
