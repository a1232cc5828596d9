"""Large rendered inputs for the speed benchmarks."""

from functools import cache

import cv2
import numpy as np
import rasterio
from affine import Affine
from PIL import Image
from rasterio.windows import Window

from filmmap.simulation.noise import Patch
from filmmap.simulation.scene import Scene
from filmmap.simulation.soil import Soil
from tests.support.ground import Photo

SIZE, FOCAL_PX, HEIGHT_M = (5280, 3956), 3725, 5
TEXEL_MM = 1000 * HEIGHT_M / FOCAL_PX


@cache
def ground(side, texel_mm=TEXEL_MM, seed=77):
    """Soil with 1% film, and its mask. A little sensor noise makes the JPEGs as large as a real camera's."""
    pixels, film = Scene(seed, Soil(seed), 1.0, texel_mm).render(Patch(0, 0, side, side))
    noise = np.random.default_rng(seed).integers(-3, 4, pixels.shape, np.int16)
    return (pixels + noise).clip(0, 255).astype(np.uint8), film


def window_of(layer, col, row, size):
    """Any window of the endless ground made by mirroring `layer`."""
    shift = np.array([[1.0, 0, col], [0, 1, row]])
    return cv2.warpAffine(
        layer, shift, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT
    )


def separate_frames(folder, count, size=SIZE, distinct=6):
    """Waypoints 20 m apart. A few pictures are encoded, and each file gets its own tags."""
    folder.mkdir(parents=True)
    scans = []
    for number in range(distinct):
        path = folder / "scan.jpg"
        Image.fromarray(window_of(ground(4000)[0], 700 * number, 500 * number, size)).save(
            path, quality=93, subsampling=1
        )
        scans.append(_from_tables_on(path.read_bytes()))
        path.unlink()
    for number in range(count):
        photo = Photo(
            20 * (number % 40), 20 * (number // 40), HEIGHT_M, 7 * number % 360 + 1, size=size, focal=FOCAL_PX
        )
        path = photo.save(folder / f"DJI_{number:04}.JPG", pixels=np.zeros((8, 8, 3), np.uint8))
        tagged = path.read_bytes()
        path.write_bytes(tagged[: len(tagged) - len(_from_tables_on(tagged))] + scans[number % distinct])
    return folder


def orthomosaic(path, side, pixel_mm=3.0):
    """A tiled GeoTIFF. Returns its true film area in m² and its count of pieces."""
    pixels, film = ground(2500, pixel_mm)
    transform = Affine(pixel_mm / 1000, 0, 500_000, 0, -pixel_mm / 1000, 4_900_000)
    layout = {
        "tiled": True,
        "blockxsize": 512,
        "blockysize": 512,
        "compress": "jpeg",
        "photometric": "ycbcr",
        "jpeg_quality": 92,
    }
    with rasterio.open(
        path, "w", "GTiff", side, side, 3, "EPSG:4538", transform, "uint8", bigtiff="yes", **layout
    ) as raster:
        for row in range(0, side, 2560):
            for col in range(0, side, 2560):
                size = min(2560, side - col), min(2560, side - row)
                raster.write(
                    window_of(pixels, col % 5000, row % 5000, size).transpose(2, 0, 1), window=Window(col, row, *size)
                )
    repeats, rest = divmod(side, 5000)
    if rest:
        raise ValueError("the side must be a multiple of 5000")
    count = cv2.connectedComponents(window_of(film, 0, 0, (5000, 5000)))[0] - 1
    return 4 * repeats**2 * int(film.sum()) * (pixel_mm / 1000) ** 2, count * repeats**2


def _from_tables_on(jpeg):
    """All that follows the tags."""
    start = 2
    while 0xE0 <= jpeg[start + 1] <= 0xEF:
        start += 2 + int.from_bytes(jpeg[start + 2 : start + 4])
    return jpeg[start:]
