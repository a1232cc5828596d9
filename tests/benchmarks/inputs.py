"""Large rendered inputs for the speed benchmarks. Each function fills `path` and returns what is true of it."""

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
from tests.support.textured import misrecorded

SIZE, FOCAL_PX, HEIGHT_M = (5280, 3956), 3725, 5
TEXEL_MM = 1000 * HEIGHT_M / FOCAL_PX
_JPEG = {"quality": 93, "subsampling": 1}


@cache
def ground(side, texel_mm=TEXEL_MM, seed=78, coverage_pct=1.0):
    """Soil with film, and its mask. A little sensor noise makes the JPEGs as large as a real camera's."""
    pixels, film = Scene(seed, Soil(seed), coverage_pct, texel_mm).render(Patch(0, 0, side, side))
    noise = np.random.default_rng(seed).integers(-3, 4, pixels.shape, np.int16)
    return (pixels + noise).clip(0, 255).astype(np.uint8), film


def window_of(layer, col, row, size):
    """Any window of the endless ground made by mirroring `layer`."""
    shift, flags = np.array([[1.0, 0, col], [0, 1, row]]), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(layer, shift, size, flags=flags, borderMode=cv2.BORDER_REFLECT)


def separate_frames(path, count, size=SIZE, texel_mm=TEXEL_MM, coverage_pct=1.0):
    """Waypoints 20 m apart. Six pictures are encoded, and each file gets its own tags."""
    path.mkdir()
    scans, pixels = [], ground(min(4000, size[0] + 500), texel_mm, coverage_pct=coverage_pct)[0]
    for number in range(6):
        Image.fromarray(window_of(pixels, 700 * number, 500 * number, size)).save(path / "scan.jpg", **_JPEG)
        scans.append(_from_tables_on((path / "scan.jpg").read_bytes()))
    (path / "scan.jpg").unlink()
    for number in range(count):
        east, north, yaw = 20 * (number % 40), 20 * (number // 40), 7 * number % 360 + 1
        photo = Photo(east, north, HEIGHT_M, yaw, size=size, focal=1000 * HEIGHT_M / texel_mm)
        file = photo.save(path / f"DJI_{number:04}.JPG", pixels=np.zeros((8, 8, 3), np.uint8))
        tagged = file.read_bytes()
        file.write_bytes(tagged[: len(tagged) - len(_from_tables_on(tagged))] + scans[number % 6])


def overlapping_frames(path, columns=6, rows=8):
    """At 70% overlap, with 0.6 m and 3 degrees of noise in the tags, and a preview in each file as DJI writes."""
    rng = np.random.default_rng(1)
    for number, (col, row) in enumerate(np.indices((columns, rows)).reshape(2, -1).T * np.multiply(SIZE, 0.3).round()):
        pixels = window_of(ground(4000)[0], col, row, SIZE)
        photo = Photo(col * TEXEL_MM / 1000, -row * TEXEL_MM / 1000, HEIGHT_M, size=SIZE, focal=FOCAL_PX)
        file = misrecorded(photo, rng).save(path / f"DJI_{number:04}.JPG", pixels=np.zeros((8, 8, 3), np.uint8))
        with Image.open(file) as tagged:
            tags = {"exif": tagged.getexif(), "xmp": tagged.info["xmp"]}
        preview = Image.fromarray(cv2.resize(pixels, (960, 720), interpolation=cv2.INTER_AREA))
        Image.fromarray(pixels).save(file, "MPO", save_all=True, append_images=[preview], **tags, **_JPEG)


def orthomosaic(path, columns, rows):
    """A tiled, JPEG-compressed GeoTIFF at 3 mm, of squares of 25 megapixels."""
    path.mkdir()
    pixels, film = ground(2500, 3.0)
    size, transform = (5000 * columns, 5000 * rows), Affine(0.003, 0, 500_000, 0, -0.003, 4_900_000)
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "bigtiff": "yes", "num_threads": "all_cpus"}
    layout |= {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 92}
    with rasterio.open(path / "mosaic.tif", "w", "GTiff", *size, 3, "EPSG:4538", transform, "uint8", **layout) as file:
        for row in range(0, size[1], 2560):
            for col in range(0, size[0], 2560):
                part = min(2560, size[0] - col), min(2560, size[1] - row)
                bands = np.array(cv2.split(window_of(pixels, col % 5000, row % 5000, part)))
                file.write(bands, window=Window(col, row, *part))
    # Mirroring joins the pieces that touch the edge of a square, so they are counted on the larger pattern.
    count = np.array([[_pieces(film, across, down) for across in (1, 2)] for down in (1, 2)])
    pieces = np.array([2 - rows, rows - 1]) @ count @ np.array([2 - columns, columns - 1])
    return {"film_m2": 4 * columns * rows * int(film.sum()) * 0.003**2, "pieces": int(pieces)}


def _pieces(film, across, down):
    return cv2.connectedComponents(window_of(film, 0, 0, (5000 * across, 5000 * down)))[0] - 1


def _from_tables_on(jpeg):
    """All that follows the tags."""
    start = 2
    while 0xE0 <= jpeg[start + 1] <= 0xEF:
        start += 2 + int.from_bytes(jpeg[start + 2 : start + 4])
    return jpeg[start:]
