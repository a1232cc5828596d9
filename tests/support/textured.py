"""Rendered soil with white pieces on it, drawn once and then photographed or filmed from any pose."""

from functools import cache

import cv2
import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from filmmap.simulation.noise import Patch
from filmmap.simulation.soil import Soil
from tests.support.ground import FILM, Photo, scatter
from tests.support.reading import read_layer

_BRIGHTEST_SOIL = 150
"""Below what the `perfect` model takes for film."""


@cache
def _soil(width, height):
    # Drawn at a coarser scale than it is laid down, which is quicker and leaves the clods large enough to see.
    soil = Soil(3, (108, 96, 84)).render(Patch(0, 0, width, height), 3)
    return soil.clip(0, _BRIGHTEST_SOIL).astype(np.uint8)


class Land:
    def __init__(self, bounds, pieces=(), pixels=None, texel_m=0.004):
        """`bounds` is west, south, east and north in local metres. `pixels` stands in for the soil."""
        west, south, east, north = bounds
        size = round((east - west) / texel_m), round((north - south) / texel_m)
        self.to_texels = np.array([[1, 0, -west - texel_m / 2], [0, -1, north - texel_m / 2], [0, 0, texel_m]])
        self.to_texels /= texel_m
        if pixels is None:
            pixels = cv2.resize(_soil(size[0] // 2, size[1] // 2), size)
        self.pieces, self.bare, self.pixels = pieces, pixels, pixels.copy()
        for piece in pieces:
            self.paint(self.pixels, piece, FILM)

    def paint(self, pixels, outline, colour=None):
        """With no colour, the bare soil is put back."""
        corners = cv2.perspectiveTransform(shapely.get_coordinates(outline)[None], self.to_texels)[0]
        (left, top), (right, bottom) = (
            np.floor(corners.min(axis=0)).astype(int),
            np.ceil(corners.max(axis=0)).astype(int),
        )
        cols, rows = np.meshgrid(*(np.arange(4 * a, 4 * b + 4) / 4 - 0.375 for a, b in ((left, right), (top, bottom))))
        share = shapely.contains_xy(shapely.Polygon(corners), cols, rows).astype(np.float32)
        share = cv2.resize(share, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)[..., None]
        window = np.s_[top : bottom + 1, left : right + 1]
        pixels[window] = np.rint((1 - share) * pixels[window] + share * (colour or self.bare[window]))

    def seen_by(self, photo, pixels=None):
        ground = shapely.get_coordinates(photo.footprint())[:4]
        texels = cv2.perspectiveTransform(ground[None], self.to_texels)[0]
        warp = cv2.getPerspectiveTransform(np.float32(texels), np.float32(photo.project(ground) - 0.5))
        return cv2.warpPerspective(self.pixels if pixels is None else pixels, warp, photo.size)


def land_under(photos, spacing=0.4):
    """With pieces wherever the photos see the ground."""
    seen = shapely.union_all([photo.footprint() for photo in photos])
    return Land(seen.buffer(0.3).bounds, scatter(seen, spacing=spacing))


def mapping_flight(columns=4, rows=4, seed=1, size=(800, 600), pitch=-90):
    """At 5 m with 70% overlap, turning round after each strip."""
    rng = np.random.default_rng(seed)
    return [
        Photo(1.36 * col, 1.02 * row, 5, 180 * (col % 2) + rng.normal(0, 4), pitch, 0, size, 1.1 * size[0])
        for col in range(columns)
        for row in range(rows)
    ]


def misrecorded(photo, rng, metres=0.6, degrees=3.0, height_m=0.1):
    """The photo's pose as a consumer drone would tag it."""
    place = photo.place + rng.normal(0, [metres, metres, height_m])
    return Photo(*place, *(photo.angles + rng.normal(0, degrees, 3)), photo.size, photo.focal)


def against_truth(folder, truth, within_m=0.15):
    """Count and area as shares of the truth's, and the share of pieces that pair off once the common offset is gone."""
    pieces = read_layer(folder, "pieces")
    found, true = (shapely.get_coordinates(shapely.centroid(s)) @ [1, 1j] for s in (pieces["geometry"], truth))
    offsets = found[:, None] - true
    offset = found.mean() - true.mean()
    for _ in range(3):
        paired = offsets[linear_sum_assignment(np.minimum(np.abs(offsets - offset), 2 * within_m))]
        offset = np.median(paired.real) + 1j * np.median(paired.imag)
    return {
        "count": len(found) / len(true),
        "area": pieces["area_cm2"].sum() / 1e4 / shapely.area(truth).sum(),
        "paired": (np.abs(paired - offset) < within_m).sum() / max(len(found), len(true)),
        "median_m": np.median(np.abs(paired - offset)),
    }
