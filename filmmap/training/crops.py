"""Training crops: real ground, film and look-alikes pasted on it, seen through a varying camera."""

import hashlib
from dataclasses import dataclass, field

import cv2
import numpy as np

from filmmap.labels.example import FILM, IGNORED, LabelledPhoto
from filmmap.simulation.film import Sprite, lay_down, overlap, streaked_noise
from filmmap.training.cutouts import RealPiece
from filmmap.training.effects import (
    bleached,
    colour_matrix,
    draw_drip_tape,
    draw_stalks,
    draw_straw,
    photograph,
    random_linear,
    vivid,
)

CROP = 128
_LEAST_VISIBLE = 16


@dataclass
class Ground:
    """A photo prepared for cropping at any scale."""

    photo: LabelledPhoto
    pyramid: list[np.ndarray] = field(init=False)
    targets: np.ndarray = field(init=False)
    film_points: np.ndarray = field(init=False)
    far_from_film: np.ndarray = field(init=False)
    false_alarms: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))

    def __post_init__(self) -> None:
        labels = self.photo.labels
        self.targets = np.dstack([labels == FILM, labels == IGNORED]).astype(np.uint8) * 255
        self.film_points = np.argwhere(labels == FILM)[::7, ::-1]
        self.far_from_film = cv2.dilate(labels, np.ones((25, 25), np.uint8)) == 0
        self.pyramid = [self.photo.pixels]
        for level in range(1, 8):
            scale = 2 ** (-level / 2)
            self.pyramid.append(cv2.resize(self.photo.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


@dataclass
class CropMaker:
    """Each list pairs its items with their odds of being chosen."""

    grounds: list[tuple[Ground, float]]
    film: list[tuple[list[Sprite], float]]
    look_alikes: list[tuple[list[Sprite], float]]
    resolution_mm: float
    rng: np.random.Generator

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for ground, _ in self.grounds:
            digest.update(ground.photo.pixels.tobytes() + ground.photo.labels.tobytes())
        return digest.hexdigest()

    def _chosen[Item](self, options: list[tuple[Item, float]]) -> Item:
        odds = np.cumsum([odds for _, odds in options])
        return options[int(np.searchsorted(odds, self.rng.random() * odds[-1]))][0]

    def batch(self, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pixels (N, H, W, 3; uint8), each pixel's share of film, and its weight in the loss."""
        pixels, film, weights = zip(*(self._crop() for _ in range(size)), strict=True)
        return np.stack(pixels), np.stack(film), np.stack(weights)

    def _crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng
        coarseness = rng.uniform(1.5, 5) if rng.random() < 0.1 else 1
        pixels, film, ignored = self._cut(coarseness)
        if not film.any():
            self._clutter(pixels, film, ignored, coarseness)
            for _ in range(round(rng.integers(1, 6) * coarseness) if rng.random() < 0.7 else 0):
                self._paste(pixels, film, self._chosen(self.film), 1, coarseness)
        if rng.random() < 0.08:
            # Film is still film where litter lies across it.
            (draw_stalks if rng.random() < 0.4 else draw_straw)(pixels, film, rng)
        return photograph(pixels, rng), film, 1 - ignored

    def _clutter(self, pixels: np.ndarray, film: np.ndarray, ignored: np.ndarray, coarseness: float) -> None:
        """Sparingly: much more of it makes the network doubt real film that it has not seen."""
        rng = self.rng
        if rng.random() < 0.1:
            pixels[:] = bleached(pixels, rng)
        if rng.random() < 0.2:
            self._join_other_ground(pixels, ignored, coarseness)
        for draw, chance in ((draw_stalks, 0.07), (draw_straw, 0.12), (draw_drip_tape, 0.04)):
            if rng.random() < chance:
                draw(pixels, film, rng)
        if rng.random() < 0.33:
            kind = self._chosen(self.look_alikes)
            for _ in range(rng.integers(1, 5)):
                self._paste(pixels, film, kind, 0, coarseness)

    def _join_other_ground(self, pixels: np.ndarray, ignored: np.ndarray, coarseness: float) -> None:
        """A track, a dry patch or a field's edge: ground beside darker or brighter colours is not a sheet of film."""
        rng = self.rng
        other, its_film, its_ignored = self._cut(coarseness)
        if its_film.any():
            return
        wave = streaked_noise(rng, ignored.shape, rng.uniform(25, 110), rng.choice((1, 3, 30)), rng.uniform(0, 3))
        share = ((wave - rng.uniform(-0.15, 0.5)) * rng.lognormal(3, 1)).clip(0, 1)
        kind = rng.random()
        if kind < 0.85:
            other = vivid(other, rng) if kind < 0.65 else bleached(other, rng)
        pixels += share[..., None] * (other - pixels)
        ignored += share * (its_ignored - ignored)

    def _cut(self, coarseness: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng
        ground = self._chosen(self.grounds)
        height, width = ground.photo.labels.shape
        # Real pieces are mostly small, so photos of them are seen from closer by.
        distance = rng.lognormal(-0.3 if len(ground.film_points) else 0, 0.45) * coarseness**0.5
        step = max(0.7, self.resolution_mm / ground.photo.gsd_mm * distance)
        centre = rng.uniform(0.15, 0.85, 2) * (width, height)
        for points, chance in ((ground.false_alarms, 0.5), (ground.film_points, 0.7)):
            if len(points) and rng.random() < chance:
                centre = points[rng.integers(len(points))] + rng.uniform(-0.35, 0.35, 2) * CROP * step
        linear = random_linear(rng) * step
        to_photo = np.column_stack([linear, centre - linear @ np.full(2, CROP / 2)])
        level = int(np.clip(2 * np.log2(step) + rng.uniform(-0.6, 0.8), 0, len(ground.pyramid) - 1))
        scale = 2 ** (-level / 2)
        to_level = to_photo * scale
        to_level[:, 2] += (scale - 1) / 2
        pixels, targets = (
            cv2.warpAffine(
                layer,
                matrix,
                (CROP, CROP),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REFLECT,
            ).astype(np.float32)
            for layer, matrix in ((ground.pyramid[level], to_level), (ground.targets, to_photo))
        )
        return pixels, targets[..., 0] / 255, targets[..., 1] / 255

    def _paste(self, pixels: np.ndarray, film: np.ndarray, kind: list[Sprite], label: int, coarseness: float) -> None:
        rng = self.rng
        source = kind[rng.integers(len(kind))]
        area = np.clip(rng.lognormal(5.8, 1.2) / coarseness**1.5, 6, 14_000)
        sprite, cover = _reshaped(source, min(1.8, np.sqrt(area / np.count_nonzero(source.mask))), rng)
        col, row = rng.integers(CROP, size=2) - np.array(cover.shape[::-1]) // 2
        there, part = overlap(film.shape, cover.shape, col, row)
        ground_colour = np.array(cv2.mean(pixels)[:3], np.float32)
        light = rng.uniform(0.9, 1.1) * (ground_colour.mean() / 130) ** 0.25
        if isinstance(source, RealPiece):
            # Else a piece from the shade would teach that a dark patch on sunlit ground is film.
            relit = (ground_colour.mean() / source.ground_brightness) ** rng.uniform(0.6, 1)
            light = max(light, min(relit, 225 / (source.colour[source.mask].mean() + 1)))
        colour = cv2.transform(sprite.colour, colour_matrix(rng, saturation=0.3, cast=0.025, gain=0) * light)
        colour += np.float32(rng.uniform(0, 0.3) * (rng.random() < 0.4)) * (ground_colour - colour)
        before = pixels[there].copy()
        lay_down(
            pixels, Sprite(colour, sprite.opacity, sprite.mask), col, row, rng.uniform(0, 0.6), int(rng.integers(-2, 3))
        )
        change = np.abs(pixels[there] - before).max(axis=2)[sprite.mask[part]]
        if label and change.size and change.mean() < _LEAST_VISIBLE:
            # Film that cannot be seen would teach the network to guess.
            pixels[there] = before
            return
        film[there] += (cover if label else sprite.opacity)[part] * (label - film[there])


def _reshaped(sprite: Sprite, scale: float, rng: np.random.Generator) -> tuple[Sprite, np.ndarray]:
    """The sprite turned and shrunk, with the share of each pixel that it covers."""
    size = np.maximum(2, np.rint(np.array(sprite.mask.shape[::-1]) * scale).astype(int))
    linear = random_linear(rng)
    extent = np.ceil(np.abs(linear) @ size).astype(int) + 4
    matrix = np.column_stack([linear, (extent - linear @ size) / 2])

    def moved(layer: np.ndarray, border: int) -> np.ndarray:
        shrunk = cv2.resize(layer, tuple(size), interpolation=cv2.INTER_AREA)
        return cv2.warpAffine(shrunk, matrix, tuple(extent), borderMode=border)

    cover = moved(sprite.mask.astype(np.float32), cv2.BORDER_CONSTANT)
    colour, opacity = moved(sprite.colour, cv2.BORDER_REPLICATE), moved(sprite.opacity, cv2.BORDER_CONSTANT)
    return Sprite(colour, opacity, cover > 0.5), cover
