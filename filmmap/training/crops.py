"""Training crops: real ground, film and look-alikes pasted on it, seen through a varying camera."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from filmmap.simulation.film import Sprite, lay_down, overlap, streaked_noise
from filmmap.simulation.noise import Patch
from filmmap.simulation.soil import Soil
from filmmap.training import cutouts
from filmmap.training.image_sets import FILM, IGNORED, LabelledPhoto, Split, photos

CROP = 128
_LEAST_VISIBLE = 20

_GROUND_SHARES = {
    "taco-film": 0.36,
    "taco-ground": 0.07,
    "drone-cotton": 0.17,
    "tilled-straw": 0.11,
    "cracked-soil": 0.08,
    "pale-soil": 0.05,
    "stones": 0.02,
    "cc0-ground": 0.09,
    "rendered": 0.05,
}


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


class CropMaker:
    def __init__(self, root: Path, splits: tuple[Split, ...], resolution_mm: float, seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.resolution_mm = resolution_mm
        sets = {name: list(photos(root, name, *splits)) for name in _GROUND_SHARES if name != "rendered"}
        sets["rendered"] = [_rendered_ground(rng) for _ in range(30)]
        self.grounds = [Ground(photo) for name in _GROUND_SHARES for photo in sets[name]]
        self._ground_odds = np.cumsum(
            [share / len(sets[name]) for name, share in _GROUND_SHARES.items() for _ in sets[name]]
        )
        farmland = sets["drone-cotton"][::6] + sets["tilled-straw"] + sets["cracked-soil"] + sets["pale-soil"]
        self._film = [
            cutouts.real_film(sets["taco-film"], rng),
            cutouts.rendered_film(rng),
            cutouts.bag_film(root, rng),
        ]
        self._look_alikes = [
            cutouts.cotton(root, rng),
            cutouts.stones(root, rng),
            cutouts.leaves(sets["cracked-soil"] + sets["pale-soil"], rng),
            cutouts.ground_rags(farmland, rng),
            cutouts.salt_crusts(rng),
        ]

    def batch(self, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pixels (N, H, W, 3; uint8), each pixel's share of film, and its weight in the loss."""
        pixels, film, weights = zip(*(self._crop() for _ in range(size)), strict=True)
        return np.stack(pixels), np.stack(film), np.stack(weights)

    def _crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng
        coarseness = rng.uniform(2, 6) if rng.random() < 0.1 else 1
        pixels, film, ignored = self._cut(coarseness)
        has_real_film = film.any()
        if not has_real_film and rng.random() < 0.6:
            pixels = cv2.transform(pixels, _colour_matrix(rng, saturation=0.35, cast=0.05, gain=0.2))
        if not has_real_film and rng.random() < 0.2:
            pixels = _bleached(pixels, rng)
        if not has_real_film and rng.random() < 0.25:
            self._join_other_ground(pixels, ignored, coarseness)
        if rng.random() < 0.12:
            _draw_stalks(pixels, film, rng)
        if rng.random() < 0.15:
            _draw_straw(pixels, film, rng)
        if rng.random() < 0.05:
            _draw_drip_tape(pixels, film, rng)
        if rng.random() < (0.15 if has_real_film else 0.55):
            kind = self._look_alikes[rng.choice(5, p=(0.36, 0.28, 0.16, 0.14, 0.06))]
            for _ in range(rng.integers(1, 7)):
                self._paste(pixels, film, kind, 0, coarseness)
        if rng.random() < (0.2 if has_real_film else 0.68):
            for _ in range(rng.integers(1, 5)):
                self._paste(pixels, film, self._film[rng.choice(3, p=(0.6, 0.35, 0.05))], 1, coarseness)
        return _photograph(pixels, rng), film, 1 - ignored

    def _join_other_ground(self, pixels: np.ndarray, ignored: np.ndarray, coarseness: float) -> None:
        """A track, a dry patch or a field's edge: pale ground beside darker ground is not a sheet of film."""
        rng = self.rng
        other, its_film, its_ignored = self._cut(coarseness)
        if its_film.any():
            return
        wave = streaked_noise(rng, ignored.shape, rng.uniform(25, 110), rng.choice((1, 3, 30)), rng.uniform(0, 3))
        share = ((wave - rng.uniform(0, 0.5)) * rng.lognormal(3, 1)).clip(0, 1)
        pixels += share[..., None] * ((_bleached(other, rng) if rng.random() < 0.7 else other) - pixels)
        ignored += share * (its_ignored - ignored)

    def _cut(self, coarseness: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = self.rng
        ground = self.grounds[int(np.searchsorted(self._ground_odds, rng.random() * self._ground_odds[-1]))]
        height, width = ground.photo.labels.shape
        step = max(0.8, self.resolution_mm / ground.photo.gsd_mm * rng.lognormal(0, 0.33) * coarseness**0.5)
        centre = rng.uniform(0.15, 0.85, 2) * (width, height)
        for points, chance in ((ground.false_alarms, 0.5), (ground.film_points, 0.7)):
            if len(points) and rng.random() < chance:
                centre = points[rng.integers(len(points))] + rng.uniform(-0.35, 0.35, 2) * CROP * step
        linear = _random_linear(rng) * step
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
        area = np.clip(rng.lognormal(5.4, 1.1) / coarseness**1.5, 8, 6000)
        sprite, cover = _reshaped(source, min(1.1, np.sqrt(area / np.count_nonzero(source.mask))), rng)
        col, row = rng.integers(CROP, size=2) - np.array(cover.shape[::-1]) // 2
        there, part = overlap(film.shape, cover.shape, col, row)
        ground_colour = np.array(cv2.mean(pixels)[:3], np.float32)
        light = rng.uniform(0.85, 1.12) * (ground_colour.mean() / 130) ** 0.25
        colour = cv2.transform(sprite.colour, _colour_matrix(rng, saturation=0.3, cast=0.025, gain=0) * light)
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


def _rendered_ground(rng: np.random.Generator) -> LabelledPhoto:
    red, green, blue = np.array([158, 138, 114]) * rng.uniform(0.7, 1.2) + rng.normal(0, 4, 3)
    soil = Soil(
        int(rng.integers(1000, 10**6)), (red, green, blue), rng.uniform(0.4, 1.4), rng.uniform(20, 150), rng.random()
    )
    pixels = soil.render(Patch(0, 0, 768, 768), 1.5).clip(0, 255).astype(np.uint8)
    return LabelledPhoto("rendered", pixels, np.zeros(pixels.shape[:2], np.uint8), 1.5)


def _random_linear(rng: np.random.Generator) -> np.ndarray:
    """A rotation, a slight stretch, and half the time a mirror."""
    turn, stretch = rng.uniform(0, 2 * np.pi), rng.lognormal(0, 0.1)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return rotation * [stretch, (1 if rng.random() < 0.5 else -1) / stretch]


def _reshaped(sprite: Sprite, scale: float, rng: np.random.Generator) -> tuple[Sprite, np.ndarray]:
    """The sprite turned and shrunk, with the share of each pixel that it covers."""
    size = np.maximum(2, np.rint(np.array(sprite.mask.shape[::-1]) * scale).astype(int))
    linear = _random_linear(rng)
    extent = np.ceil(np.abs(linear) @ size).astype(int) + 4
    matrix = np.column_stack([linear, (extent - linear @ size) / 2])

    def moved(layer: np.ndarray, border: int) -> np.ndarray:
        shrunk = cv2.resize(layer, tuple(size), interpolation=cv2.INTER_AREA)
        return cv2.warpAffine(shrunk, matrix, tuple(extent), borderMode=border)

    cover = moved(sprite.mask.astype(np.float32), cv2.BORDER_CONSTANT)
    colour, opacity = moved(sprite.colour, cv2.BORDER_REPLICATE), moved(sprite.opacity, cv2.BORDER_CONSTANT)
    return Sprite(colour, opacity, cover > 0.5), cover


def _colour_matrix(rng: np.random.Generator, saturation: float, cast: float, gain: float) -> np.ndarray:
    grey = np.full((3, 3), 1 / 3)
    warmth, magenta = rng.normal(0, cast), rng.normal(0, cast / 2.5)
    balance = np.exp([[warmth], [-magenta], [-warmth]]) * rng.lognormal(0, gain)
    return balance * (grey + rng.lognormal(-saturation / 4, saturation) * (np.eye(3) - grey))


def _bleached(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ground as pale, grey and flat as desert soil, concrete or a hazy exposure."""
    mean = np.array(cv2.mean(pixels)[:3], np.float32)
    tone = np.array([1, 1, 1]) + rng.normal(0.02, 0.045) * np.array([1, 0, -1])
    detail = cv2.GaussianBlur(pixels - mean, (5, 5), rng.uniform(0.3, 1.2))
    detail = cv2.transform(detail, np.full((3, 3), 0.2) + 0.4 * np.eye(3)) * np.float32(rng.uniform(0.25, 1))
    return detail + (tone * rng.uniform(120, 215)).astype(np.float32)


def _draw_stalks(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(1, 5)):
        warmth = rng.uniform(0.02, 0.2)
        tone = np.array([1, 1 - warmth / 2.5, 1 - warmth]) * rng.uniform(130, 235)
        _draw_line(pixels, film, rng, rng.uniform(30, 160), int(rng.integers(2, 6)), tone, glossy=rng.random() < 0.3)


def _draw_straw(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(2, 12)):
        tone = np.array([1, rng.uniform(0.9, 0.97), rng.uniform(0.68, 0.88)]) * rng.uniform(150, 245)
        _draw_line(pixels, film, rng, rng.uniform(6, 45), int(rng.integers(1, 3)), tone)


def _draw_drip_tape(pixels: np.ndarray, film: np.ndarray, rng: np.random.Generator) -> None:
    _draw_line(
        pixels, film, rng, 2 * CROP, int(rng.integers(2, 8)), np.array([1, 1, 1.08]) * rng.uniform(25, 120), glossy=True
    )


def _draw_line(
    pixels: np.ndarray,
    film: np.ndarray,
    rng: np.random.Generator,
    length: float,
    width: int,
    tone: np.ndarray,
    glossy: bool = False,
) -> None:
    reach = _random_linear(rng)[0] * length / 2
    centre = rng.uniform(0, CROP, 2)
    strokes = [(rng.uniform(-2, 2, 2), width, tone * 0.25, 0.5), (np.zeros(2), width, tone, 1.0)]
    if glossy:
        strokes.append((np.zeros(2), 1, tone + 110, rng.uniform(0, 0.8)))
    for offset, thickness, colour, opacity in strokes:
        ends = np.rint([centre + offset - reach, centre + offset + reach]).astype(np.int32)
        stroke = cv2.polylines(np.zeros(film.shape, np.uint8), [ends], False, 255, thickness, cv2.LINE_AA)
        touched = np.nonzero(stroke)
        cover = stroke[touched] * (opacity / 255)
        pixels[touched] += cover[:, None] * (colour - pixels[touched])
        film[touched] *= 1 - cover * (opacity == 1)


def _photograph(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Light, lens, sensor and JPEG."""
    if rng.random() < 0.12:
        shade = (
            streaked_noise(rng, pixels.shape[:2], rng.uniform(15, 70), 2, rng.uniform(0, 3)) * rng.uniform(2, 12)
        ).clip(0, 1)
        pixels *= 1 - shade[..., None] * (np.array([1, 0.94, 0.82], np.float32) * np.float32(rng.uniform(0.3, 0.65)))
    pixels = cv2.transform(pixels, _colour_matrix(rng, saturation=0.2, cast=0.035, gain=0.14))
    lens = rng.random()
    if lens < 0.45:
        soft = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1))
        pixels = soft if lens < 0.2 else cv2.addWeighted(pixels, 1.7, soft, -0.7, 0)
    if rng.random() < 0.3:
        pixels = pixels + rng.standard_normal((CROP, CROP, 1), dtype=np.float32) * np.float32(rng.uniform(1, 5))
    curve = (np.linspace(0, 1, 256) ** rng.lognormal(0, 0.17) * 255).round().astype(np.uint8)
    photo = cv2.LUT(pixels.clip(0, 255).astype(np.uint8), curve)
    if rng.random() < 0.3:
        encoded = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return photo
