"""An orthomosaic in any CRS, cut into blocks that are read one at a time."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import rasterio.features
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from filmmap.errors import UnusableImage
from filmmap.result_folder import sha256_of
from filmmap.sources.bands import Bands, read_bands
from filmmap.sources.crs import EARTH, WGS84, reprojected, transformer
from filmmap.sources.ownership import without_slivers
from filmmap.sources.raster_reader import CACHE_BYTES, RasterReader, reading
from filmmap.sources.view import COARSEST_MM, CONTEXT_PIXELS, View, transformed

MOST_PIXELS = 10**11
_FINEST_MM = 0.1
_BLOCK_SIDE = 2048
_MOST_SOURCE_SIDE = 4096


@dataclass(frozen=True)
class Orthomosaic:
    name: str
    path: Path
    width: int
    height: int
    transform: Affine
    crs: CRS
    bands: Bands
    strip_row_bytes: int
    """What decoding one row of a window costs in a file that is stored in strips; 0 in a tiled one."""

    @cached_property
    def reader(self) -> RasterReader:
        return RasterReader(self.path, self.bands)

    @cached_property
    def centre(self) -> tuple[float, float]:
        """Longitude and latitude."""
        return transformer(self.crs, WGS84).transform(*(self.transform @ (self.width / 2, self.height / 2)))

    @cached_property
    def content_hash(self) -> str:
        return sha256_of(self.path)

    @cached_property
    def pixel_mm(self) -> np.ndarray:
        return 1000 * np.hypot(*self.ground_steps(self.width / 2, self.height / 2))

    @property
    def gsd_mm(self) -> float:
        return float(np.sqrt(self.pixel_mm.prod()))

    def facts(self) -> dict[str, Any]:
        return {"name": self.name, "lon": self.centre[0], "lat": self.centre[1], "gsd_mm": self.gsd_mm}

    def ground_steps(self, col: float, row: float) -> np.ndarray:
        """The true metres east and north that a step along a row, and down a column, covers."""
        cols, rows = col + np.array([0, 100, 0]), row + np.array([0, 0, 100])
        lons, lats = transformer(self.crs, WGS84).transform(*(self.transform @ (cols, rows)))
        bearings, _, metres = EARTH.inv(lons[[0, 0]], lats[[0, 0]], lons[1:], lats[1:])
        return np.array([np.sin(np.radians(bearings)), np.cos(np.radians(bearings))]) * metres / 100

    def outline(self, crs: CRS) -> shapely.Geometry:
        return reprojected(transformed(shapely.box(0, 0, self.width, self.height), self.transform), self.crs, crs)

    def blocks(self, crs: CRS, resolution_mm: float, taken: shapely.STRtree) -> list["Block"]:
        """`taken` is the ground that other imagery has measured."""
        # A whole number of source pixels makes CONTEXT_PIXELS of the view, so all blocks share one grid.
        unit = np.rint(CONTEXT_PIXELS * max(resolution_mm, *self.pixel_mm) / self.pixel_mm).astype(int)
        across, down = unit * max(1, min(_BLOCK_SIDE // CONTEXT_PIXELS, _MOST_SOURCE_SIDE // unit.max()))
        if self.strip_row_bytes:
            # The strips under a row of blocks must stay in the cache, or each block would decode them again.
            down = min(down, unit[1] * max(4, int(0.8 * CACHE_BYTES / self.strip_row_bytes / unit[1]) - 2))
        _ = self.content_hash, self.reader  # Made once here, not by each worker.
        return [
            Block(
                self,
                Window(col, row, min(across, self.width - col), min(down, self.height - row)),
                tuple(unit),
                crs,
                taken,
            )
            for row in range(0, self.height, down)
            for col in range(0, self.width, across)
        ]


@dataclass(frozen=True)
class Block:
    mosaic: Orthomosaic
    window: Window
    unit: tuple[int, int]
    crs: CRS
    taken: shapely.STRtree

    @property
    def name(self) -> str:
        return self.mosaic.name

    @property
    def path(self) -> Path:
        return self.mosaic.path

    def content_hash(self) -> str:
        return self.mosaic.content_hash

    def placement(self) -> str:
        return repr((self.window, self.unit, self._to_survey[:6], self.mosaic.bands, self._taken_here.wkb_hex))

    def view(self) -> View | None:
        whole = Window(0, 0, self.mosaic.width, self.mosaic.height)
        (col, row, width, height), (across, down) = self.window.flatten(), self.unit
        padded = Window(col - across, row - down, width + 2 * across, height + 2 * down).intersection(whole)
        pixels, seen = self.mosaic.reader.read(padded)
        left, top = col - padded.col_off, row - padded.row_off
        region = self._region(seen[top : top + height, left : left + width])
        if region.is_empty:
            return None
        if not seen.all():
            # A black or white void would look like the edge of a sheet of film.
            pixels[seen == 0] = cv2.mean(pixels, seen)[:3]
        if self.unit != (CONTEXT_PIXELS, CONTEXT_PIXELS):
            pixels, seen = self._reduced(pixels, cv2.BORDER_REPLICATE), self._reduced(seen, cv2.BORDER_CONSTANT)
        step = Affine.scale(across / CONTEXT_PIXELS, down / CONTEXT_PIXELS)
        pixel_m2 = abs(np.linalg.det(self.mosaic.ground_steps(col + width / 2, row + height / 2))) * step.determinant
        return View(pixels, seen, self._to_survey @ Affine.translation(-left, -top) @ step, pixel_m2, region)

    @cached_property
    def _to_survey(self) -> Affine:
        """From the window's pixels. Over one block, any projection is affine to well under a millimetre."""
        col, row, width, height = self.window.flatten()
        corners = self.mosaic.transform @ (col + np.array([0, width, 0]), row + np.array([0, 0, height]))
        x, y = transformer(self.mosaic.crs, self.crs).transform(*corners)
        return Affine(
            (x[1] - x[0]) / width, (x[2] - x[0]) / height, x[0], (y[1] - y[0]) / width, (y[2] - y[0]) / height, y[0]
        )

    @cached_property
    def outline(self) -> shapely.Geometry:
        return transformed(shapely.box(0, 0, self.window.width, self.window.height), self._to_survey)

    @cached_property
    def _taken_here(self) -> shapely.Geometry:
        return shapely.union_all(self.taken.geometries[np.sort(self.taken.query(self.outline))])

    def _region(self, seen: np.ndarray) -> shapely.Geometry:
        region = self.outline
        if not seen.all():
            shapes = rasterio.features.shapes(seen, seen, transform=self._to_survey) if seen.any() else ()
            region = shapely.MultiPolygon([shapely.geometry.shape(shape) for shape, _ in shapes])
        return without_slivers(region if self._taken_here.is_empty else region.difference(self._taken_here))

    def _reduced(self, layer: np.ndarray, border: int) -> np.ndarray:
        (height, width), (across, down) = layer.shape[:2], self.unit
        whole_units = cv2.copyMakeBorder(layer, 0, -height % down, 0, -width % across, border)
        size = math.ceil(width / across) * CONTEXT_PIXELS, math.ceil(height / down) * CONTEXT_PIXELS
        reduced = cv2.resize(whole_units, size, interpolation=cv2.INTER_AREA)
        return reduced[: math.ceil(height * CONTEXT_PIXELS / down), : math.ceil(width * CONTEXT_PIXELS / across)]


def read_orthomosaic(name: str, path: Path) -> Orthomosaic:
    """Raises UnusableImage."""
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        reading(),
        rasterio.open(path) as dataset,
    ):
        if dataset.width * dataset.height > MOST_PIXELS:
            raise UnusableImage(f"too large: the limit is {MOST_PIXELS // 10**9} gigapixels; cut it into parts")
        crs = CRS.from_user_input(dataset.crs) if dataset.crs else None
        if crs is None or not (crs.is_projected or crs.is_geographic) or dataset.transform.is_identity:
            raise UnusableImage("no CRS or georeferencing; export it as a GeoTIFF with its CRS, or assign one in QGIS")
        in_strips = dataset.block_shapes[0][1] >= dataset.width
        row_bytes = in_strips * dataset.width * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        layout = dataset.width, dataset.height, dataset.transform, crs, read_bands(dataset), row_bytes
        mosaic = Orthomosaic(name, path, *layout)
    if not (np.isfinite(mosaic.centre).all() and mosaic.pixel_mm.min() >= _FINEST_MM):
        raise UnusableImage("its coordinates do not fit its CRS; assign the right CRS in QGIS")
    if mosaic.gsd_mm > COARSEST_MM * 1.001:
        raise UnusableImage(
            f"too coarse: {mosaic.gsd_mm:.1f} mm a pixel, and the limit is {COARSEST_MM:g}; "
            f"export it at full resolution, or fly at {COARSEST_MM / mosaic.gsd_mm:.0%} of the height or lower"
        )
    return mosaic


def is_georeferenced(path: Path) -> bool:
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            reading(),
            rasterio.open(path) as dataset,
        ):
            return not dataset.transform.is_identity
    except UnusableImage:
        return False
