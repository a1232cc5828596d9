"""A mosaic of the frames, to stand behind the map where there is no basemap."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from filmmap.outputs.rasters import failing_as_os_error
from filmmap.progress import Report, in_parallel
from filmmap.sources.decoding import decode
from filmmap.sources.rectifying import FrameShare, warped
from filmmap.sources.view import transformed

BACKDROP = "mosaic.tif"
_FINEST_MM = 5.0
_MOST_PIXELS = 400_000_000


def write_backdrop(path: Path, shares: Sequence[FrameShare], crs: CRS, workers: int | None, report: Report) -> None:
    """Each patch of ground is shown by the frame that measured it."""
    west, south, east, north = shapely.total_bounds([share.region for share in shares])
    pixel_mm = max(
        _FINEST_MM,
        float(np.median([share.camera.gsd_mm for share in shares])),
        1000 * math.sqrt((east - west) * (north - south) / _MOST_PIXELS),
    )
    grid = Affine(pixel_mm / 1000, 0, west, 0, -pixel_mm / 1000, north)

    def draw(share: FrameShare) -> tuple[Window, np.ndarray, np.ndarray]:
        region = transformed(share.region, ~grid)
        left, top = (max(0, math.floor(edge)) for edge in region.bounds[:2])
        width, height = math.ceil(region.bounds[2]) - left, math.ceil(region.bounds[3]) - top
        photo, shrunk_by = decode(share.frame.path, pixel_mm / share.camera.gsd_mm)
        pixels = warped(photo, shrunk_by, share.camera, grid @ Affine.translation(left, top), (width, height))
        rings = shapely.get_rings(shapely.get_parts(region))
        corners = [np.rint((shapely.get_coordinates(ring) - 0.5 - (left, top)) * 16).astype(np.int32) for ring in rings]
        own = cv2.fillPoly(np.zeros((height, width), np.uint8), corners, 1, shift=4).view(bool)
        return Window(left, top, width, height), cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).transpose(2, 0, 1), own

    width, height = (math.ceil(side) + 1 for side in ~grid @ (east, south))
    draft = path.with_suffix(".draft")
    layout = {"tiled": True, "sparse_ok": True, "photometric": "RGB", "alpha": "YES", "bigtiff": "IF_SAFER"}
    with failing_as_os_error(), rasterio.Env(GDAL_CACHEMAX=128 << 20):
        with rasterio.open(draft, "w+", "GTiff", width, height, 4, crs, grid, "uint8", **layout) as mosaic:
            for window, pixels, own in in_parallel(draw, shares, workers, report, "Drawing the mosaic"):
                mosaic.write(np.where(own, pixels, mosaic.read(window=window)), window=window)
        rasterio.shutil.copy(draft, path, "COG", compress="JPEG", quality=85, overview_resampling="average")
    draft.unlink()
