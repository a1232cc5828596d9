"""Training crops of seed cotton: rendered fragments, real foreign matter, and gaps and shadows that are neither."""

from collections import Counter, deque

import cv2
import numpy as np

from filmmap.seed_cotton.counting import WHITE, WORKING_SIDE
from filmmap.simulation.noise import Patch, smooth_noise
from filmmap.training.crops import CROP, CropMaker
from filmmap.training.effects import photograph
from filmmap.training.lint import FOREIGN, Lint, render

_SCENES_KEPT = 120
_CROPS_A_SCENE = 50
_REAL_SHARE = 0.2


class ImpurityCrops(CropMaker):
    """Impurity takes the place of film."""

    def __init__(self, photos: list[Lint], seed: int) -> None:
        super().__init__([], [], [], 1, np.random.default_rng(seed))
        self._photos = photos
        # Each heap is seen as often, however many photos were taken of it.
        sizes = Counter(photo.heap for photo in photos)
        self._odds = [1 / len(sizes) / sizes[photo.heap] for photo in photos]
        self._real = [_with_real_targets(photo) for photo in photos]
        self._scenes = deque((self._scene() for _ in range(_SCENES_KEPT // 4)), _SCENES_KEPT)

    def _crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng
        if rng.random() < 1 / _CROPS_A_SCENE:
            self._scenes.append(self._scene())
        if real := rng.random() < _REAL_SHARE:
            pixels, targets = self._real[rng.choice(len(self._real), p=self._odds)]
        else:
            pixels, targets = self._scenes[rng.integers(len(self._scenes))]
        side = round(CROP * len(pixels) / WORKING_SIDE * np.exp(rng.uniform(-0.3, 1 if real else 0.5)))
        corners = rng.integers(len(pixels) - side, size=(4 if real else 1, 2))
        # Foreign matter is sparse, so take the first place that shows some.
        top, left = max(corners, key=lambda corner: targets[(*(corner + side // 2), 0)])
        way = cv2.INTER_AREA if side > CROP else cv2.INTER_LINEAR
        pixels, targets = (
            cv2.resize(layer[top : top + side, left : left + side], (CROP, CROP), interpolation=way).astype(np.float32)
            for layer in (pixels, targets)
        )
        return photograph(pixels, rng), targets[..., 0] / 255, targets[..., 1] / 255

    def _scene(self) -> tuple[np.ndarray, np.ndarray]:
        """Pixels, and beside them the share of impurity and the weight in the loss."""
        rng = self.rng
        pixels, cotton = self._photos[rng.choice(len(self._photos), p=self._odds)].clean
        if rng.random() < 0.35:
            pixels, cotton = _finer(pixels), _finer(cotton.astype(np.uint8)) > 0
        pixels = _in_other_light(pixels, rng)
        if rng.random() < 0.4:
            pixels, cotton = _in_tufts_on_other_cloth(pixels, cotton, rng)
        scene = render(pixels, cotton, rng.uniform(0, 0.16), rng)
        return scene.pixels, cv2.convertScaleAbs(np.dstack([scene.impurity, np.ones_like(scene.impurity)]), alpha=255)


def _with_real_targets(photo: Lint) -> tuple[np.ndarray, np.ndarray]:
    """The polygons take in much cotton, so colour decides within them. What it leaves in doubt is not learned from."""
    _, saturation, brightness = cv2.split(cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2HSV))
    planted = (photo.labels > 1).astype(np.uint8)
    solid = cv2.erode(planted * (photo.labels != FOREIGN["thread"]), np.ones((7, 7), np.uint8)) > 0
    like_cotton = (saturation < 25) & (brightness > 130)
    foreign = (solid & ~like_cotton) | ((planted > 0) & (saturation > 70) & (brightness > 70))
    apart = cv2.dilate(planted, np.ones((7, 7), np.uint8)) == 0
    return photo.pixels, np.dstack([foreign, foreign | apart | like_cotton]).astype(np.uint8) * 255


def _finer(layer: np.ndarray) -> np.ndarray:
    """Mirrored into four, since the lint's photos are small and soft, and a phone's are sharp at the working size."""
    return cv2.copyMakeBorder(layer, 0, len(layer), 0, len(layer), cv2.BORDER_REFLECT)


def _in_other_light(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deeper shadows, and browner ones: light that bounces about in cotton takes its colour."""
    levels = np.arange(256)[:, None] / WHITE
    warmth = rng.uniform(-0.08, 0.3) * np.interp(levels, [0.2, 0.5], [0, 1])
    curves = WHITE * levels ** (rng.lognormal(0.1, 0.25) * (1 + warmth * [-1, 0, 1]))
    return cv2.LUT(pixels, curves.clip(0, 255).astype(np.uint8)[None])


def _in_tufts_on_other_cloth(
    pixels: np.ndarray, cotton: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    def noise(period: float) -> np.ndarray:
        return smooth_noise(Patch(0, 0, *cotton.shape[::-1]), period, int(rng.integers(2**31)))

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(WHITE)
    thickness = noise(rng.uniform(15, 90)) + 0.25 * noise(7) + 0.1 * noise(2) + 2 * (grey - 1) + rng.uniform(0.4, 1)
    kept = (thickness * rng.uniform(3, 10)).clip(0, 1) * cv2.blur(cotton.astype(np.float32), (5, 5))
    red, green, blue = rng.uniform(3, 55) * np.exp(rng.choice([0.04, 0.3]) * rng.standard_normal(3))
    cloth = (1 + 0.3 * noise(60) + 0.12 * noise(1))[..., None] * [min(red, 1.1 * blue), green, blue]
    if np.mean(kept > 0.5) < 0.05:
        return pixels, cotton
    return (cloth + kept[..., None] * (pixels - cloth)).clip(0, 255).astype(np.uint8), kept > 0.5
