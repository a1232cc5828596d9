"""Real photos of lint on a dark table, split by heap, and samples of seed cotton rendered over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from filmmap.seed_cotton.counting import LEAST_COTTON, WORKING_SIDE, levelled
from filmmap.simulation.trash import with_trash
from filmmap.training.image_sets import Split, image_paths, read_mask, read_pixels

FOREIGN = {"cloth": 2, "jute": 3, "packet": 4, "thread": 5, "wood": 6}
"""Values in the set's masks, where 1 is cotton."""

# The month, day, hour and minute from which each heap was photographed. Photos of one heap are near-duplicates.
_HEAPS: dict[str, Split] = {
    "0310_15_39": "train",
    "0310_15_55": "validation",
    "0310_16_01": "train",
    "0310_16_18": "test",
    "0311_11_32": "test",
    "0313_11_55": "train",
    "0317_15_29": "train",
}
_PATCHES_TRIED = 40


@dataclass(frozen=True)
class Lint:
    heap: str
    pixels: np.ndarray
    """Levelled."""
    labels: np.ndarray
    """The set's own coarse polygons."""

    @cached_property
    def clean(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels with other parts of the photo laid over the planted foreign matter, and a mask of the cotton."""
        planted = _grown(self.labels > 1, 7)
        heap = cv2.morphologyEx((self.labels == 1).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8)) > 0
        heap |= planted & (cv2.blur(heap.astype(np.float32), (101, 101)) > 0.25)
        pixels, left = self.pixels.astype(np.float32), planted.copy()
        rng = np.random.default_rng(0)
        usable = ~_grown(planted, 3)
        for _ in range(_PATCHES_TRIED):
            shift = rng.integers(-130, 131, 2).tolist()
            fitting = left & np.roll(usable, shift, (0, 1)) & (np.roll(heap, shift, (0, 1)) == heap)
            if fitting.any():
                weight = cv2.blur(_grown(fitting, 2).astype(np.float32), (5, 5))[..., None]
                pixels += weight * (np.roll(self.pixels, shift, (0, 1)) - pixels)
                left &= ~fitting
        whole = cv2.inpaint(pixels.round().astype(np.uint8), left.astype(np.uint8), 3, cv2.INPAINT_TELEA)
        return whole, _grown(heap, 8) & (cv2.cvtColor(whole, cv2.COLOR_RGB2GRAY) > LEAST_COTTON)


@dataclass(frozen=True)
class Rendered:
    pixels: np.ndarray
    impurity: np.ndarray
    """Each pixel's share, as is `cotton`."""
    cotton: np.ndarray


def lint_photos(root: Path, split: Split) -> Iterator[Lint]:
    for path in image_paths(root, "cotton-lint"):
        heap = max(start for start in _HEAPS if start <= path.stem.removeprefix("WIN_2025"))
        if _HEAPS[heap] == split:
            yield Lint(heap, levelled(read_pixels(path)), read_mask(path))


def render(pixels: np.ndarray, cotton: np.ndarray, share: float, rng: np.random.Generator) -> Rendered:
    """At the working size, turned at random."""
    turns, size = int(rng.integers(4)), (WORKING_SIDE, WORKING_SIDE)
    pixels = cv2.resize(np.rot90(pixels, turns), size, interpolation=cv2.INTER_CUBIC)
    cotton = cv2.resize(np.rot90(cotton, turns).astype(np.float32), size) > 0.5
    pixels, cover = with_trash(pixels, cotton, share, rng)
    return Rendered(pixels, cover, cotton * (1 - cover))


def _grown(mask: np.ndarray, reach: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    return cv2.dilate(mask.astype(np.uint8), disc) > 0
