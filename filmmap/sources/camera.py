"""A camera placed over flat ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from filmmap.sources.crs import WGS84, ground_to_grid, transformer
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

    def pose(self) -> str:
        """All that places the photo, as text that is equal for equal cameras."""
        return repr((self.lens, self.rotation.tolist(), self.height_m, self.origin.tolist(), self.to_grid.tolist()))

    def facts(self, crs: CRS) -> dict[str, float]:
        """As the frames layer shows them."""
        lon, lat = transformer(crs, WGS84).transform(*self.origin)
        return {
            "lon": lon,
            "lat": lat,
            "height_m": self.height_m,
            "gsd_mm": self.gsd_mm,
            "focal_px": self.lens.focal_px,
        }

    def turn_from(self, other: "Camera") -> float:
        """Degrees clockwise."""
        turn = self.rotation @ other.rotation.T
        return float(np.degrees(np.arctan2(turn[0, 1] - turn[1, 0], turn[0, 0] + turn[1, 1])))

    def ground_under(self, rays: np.ndarray) -> np.ndarray:
        """Where rays (undistorted x, y at unit distance) meet the ground, in the survey's CRS."""
        directions = np.column_stack([rays, np.ones(len(rays))]) @ self.rotation.T
        return self.origin + (directions[:, :2] * self.height_m / -directions[:, 2:]) @ self.to_grid.T

    def pixels_to_rays(self, transform: Affine) -> np.ndarray:
        """The homography to rays from the pixel centres of the grid that `transform` lays over the ground."""
        to_offsets = Affine.translation(*-self.origin) @ transform @ Affine.translation(0.5, 0.5)
        to_ground = np.diag([1.0, 1.0, -self.height_m])
        to_ground[:2, :2] = np.linalg.inv(self.to_grid)
        return self.rotation.T @ to_ground @ np.array(to_offsets).reshape(3, 3)

    @property
    def gsd_mm(self) -> float:
        return self.lens.gsd_mm(self.height_m, float(-self.rotation[2, 2]))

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
