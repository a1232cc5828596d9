"""Film and its look-alikes as sprites, ready to be pasted on any ground.

Look-alikes are pasted exactly as film is. Otherwise the network learns that whatever was pasted is film.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from filmmap.labels.example import FILM, GROUND, LabelledPhoto
from filmmap.simulation.film import Sprite, film_outline, film_sprite, random_point, streaked_noise
from filmmap.training.crumpling import crumpled_sprite
from filmmap.training.image_sets import image_paths, read_mask, read_pixels

_LONGEST_SIDE = 150

type Cutout = tuple[np.ndarray, np.ndarray]
"""RGB pixels, and the mask of the object in them."""


@dataclass(frozen=True)
class RealPiece(Sprite):
    ground_brightness: float
    """Of the ground that it was photographed on."""


def real_film(
    photos: Sequence[LabelledPhoto], rng: np.random.Generator, copies: int = 32, least_area: int = 150
) -> list[Sprite]:
    """Each real piece several times over: bent, whole or torn, and more or less translucent."""
    pieces = [
        piece for photo in photos for piece in _objects(photo.pixels, _instances(photo.labels == FILM), least_area)
    ]
    return [
        _translucent(pixels, _torn(mask, rng) if rng.random() < 0.35 and mask.sum() > 1200 else mask, rng)
        for pixels, mask in (_bent(piece, rng) for piece in pieces for _ in range(copies))
    ]


def bag_film(root: Path, rng: np.random.Generator, copies: int = 12) -> list[Sprite]:
    """Rags torn from photos of rubbish bags, which supply the wrinkles of black film."""
    bags = [(read_pixels(path), read_mask(path) > 0) for path in image_paths(root, "bags")]
    return [_opaque(_greyed(pixels, 0.7), _torn(mask, rng)) for pixels, mask in bags for _ in range(copies)]


def rendered_film(rng: np.random.Generator, count: int = 2500) -> list[Sprite]:
    return [
        film_sprite(rng, film_outline(rng, rng.uniform(500, 4000)), rng.uniform(0.8, 3), black=rng.random() < 0.07)
        for _ in range(count)
    ]


def crumpled_film(rng: np.random.Generator, count: int = 800) -> list[Sprite]:
    return [crumpled_sprite(rng, film_outline(rng, rng.uniform(500, 3000))) for _ in range(count)]


def stones(root: Path, rng: np.random.Generator) -> list[Sprite]:
    found = [c for path in image_paths(root, "stones") for c in _objects(read_pixels(path), read_mask(path), 300)]
    return [_opaque(pixels * rng.uniform(1, 1.45), mask) for pixels, mask in found]


def cotton(root: Path, rng: np.random.Generator) -> list[Sprite]:
    """Open bolls and tufts of lint. Only masked bolls are taken: the ground behind them may hold mulch."""
    sprites = []
    for path in image_paths(root, "cotton-boll-cutouts"):
        for pixels, mask in _objects(read_pixels(path), _instances(read_mask(path) > 0), 350):
            highlight = np.percentile(pixels[mask], 90)
            for _ in range(6):
                bent, inside = _bent((pixels, mask), rng)
                exposure = rng.uniform(190, 290) / highlight
                sprites.append(_opaque(_greyed(bent * exposure, rng.random()), inside))
    for path in image_paths(root, "cotton-lint"):
        pixels, lint = read_pixels(path), read_mask(path) == 1
        lint &= pixels.min(axis=2) > 100
        for _ in range(3 if lint.sum() > 20_000 else 0):
            tuft = _tuft(lint, rng)
            for cut, mask in _objects(pixels, tuft.astype(np.uint8), 400):
                sprites.append(_opaque(cut * rng.uniform(205, 265) / np.percentile(cut[mask], 90), mask, feather=1.5))
    return sprites


def leaves(photos: Sequence[LabelledPhoto], rng: np.random.Generator) -> list[Sprite]:
    """Seedlings, green or bleached like dry leaves."""
    sprites = []
    for photo in photos:
        red, green, blue = cv2.split(cv2.blur(photo.pixels, (3, 3)).astype(np.int16))
        for pixels, mask in _objects(photo.pixels, _instances((green > red + 6) & (green > blue + 6)), 400):
            dry = pixels.mean(axis=2, keepdims=True) * np.array([1.22, 1.1, 0.85]) * rng.uniform(0.7, 1.1)
            sprites.append(_opaque(dry if rng.random() < 0.4 else pixels, mask))
    return sprites


def ground_rags(photos: Sequence[LabelledPhoto], rng: np.random.Generator, count: int = 800) -> list[Sprite]:
    """Other ground cut to the shape of film, so that an outline alone proves nothing."""
    sprites = []
    for choice in rng.integers(len(photos), size=count).tolist():
        pixels = photos[choice].pixels
        sprites += [
            _opaque(*c) for c in _objects(pixels, _torn(photos[choice].labels == GROUND, rng).astype(np.uint8), 50)
        ]
    return sprites


def salt_crusts(rng: np.random.Generator, count: int = 200) -> list[Sprite]:
    """Pale, matt, speckled stains with no edge."""
    sprites = []
    shape = (_LONGEST_SIDE, _LONGEST_SIDE)
    falloff = np.outer(np.hanning(shape[0]), np.hanning(shape[1]))
    for _ in range(count):
        stain = falloff * (0.8 + 0.6 * streaked_noise(rng, shape, rng.uniform(8, 25), rng.uniform(1, 3), 0))
        speckle = 1 + 0.5 * cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), rng.uniform(0.6, 1.5))
        opacity = (stain * speckle * rng.uniform(0.3, 0.8)).clip(0, 0.85).astype(np.float32)
        sprites.append(Sprite(np.full((*shape, 3), (228, 224, 214), np.float32), opacity, opacity > 0))
    return sprites


def sun_and_shade(rng: np.random.Generator, count: int = 400) -> list[Sprite]:
    """Hollows lit by the blue sky alone, and humps that catch a low sun."""
    sprites = []
    for _ in range(count):
        mask = np.pad(film_outline(rng, 1500), 12)
        tone, strength = ((25, 35, 55), 0.7) if rng.random() < 0.7 else ((255, 215, 160), 0.55)
        opacity = cv2.GaussianBlur(mask * np.float32(rng.uniform(0.3, strength)), (0, 0), rng.uniform(0.7, 4))
        sprites.append(Sprite(np.full((*mask.shape, 3), tone, np.float32), opacity, mask))
    return sprites


def _instances(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask.astype(np.uint8))[1]


def _objects(pixels: np.ndarray, instances: np.ndarray, least_area: int) -> Iterator[Cutout]:
    bounds = ndimage.find_objects(instances.astype(np.int32))
    for label in np.flatnonzero(np.bincount(instances.ravel().astype(np.int64))[1:] >= least_area) + 1:
        box = tuple(slice(max(0, side.start - 6), side.stop + 6) for side in bounds[label - 1])
        scale = min(1, _LONGEST_SIDE / max(side.stop - side.start for side in bounds[label - 1]))
        cut, inside = (
            cv2.resize(layer.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for layer in (pixels[box], instances[box] == label)
        )
        if (inside > 0.5).sum() >= 30:
            yield cut, inside > 0.5


def _bent(cutout: Cutout, rng: np.random.Generator) -> Cutout:
    """The same thing, as it might have fallen another time."""
    pixels, mask = cutout
    span, sway = max(mask.shape), rng.uniform(0, 0.08)
    rows, cols = (
        axis + streaked_noise(rng, mask.shape, span / 2.5, 1, 0) * np.float32(sway * span)
        for axis in np.indices(mask.shape, np.float32)
    )
    bent = cv2.remap(mask.astype(np.float32), cols, rows, cv2.INTER_LINEAR) > 0.5
    if bent.sum() < 30:
        return cutout
    return cv2.remap(pixels, cols, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), bent


def _torn(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The part of `mask` under a rendered outline."""
    outline = film_outline(rng, min(mask.sum() * rng.uniform(0.25, 0.6), 4000)).astype(np.uint8)
    row, col = random_point(rng, mask)
    shift = np.array([[1.0, 0, col - outline.shape[1] // 2], [0, 1, row - outline.shape[0] // 2]])
    torn = mask & (cv2.warpAffine(outline, shift, mask.shape[::-1]) > 0)
    return torn if torn.sum() >= 100 else mask


def _tuft(lint: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    row, col = random_point(rng, lint)
    lobes = np.zeros(lint.shape, np.uint8)
    for shift in rng.normal(0, 17, (rng.integers(2, 7), 2)):
        cv2.circle(lobes, (int(col + shift[0]), int(row + shift[1])), int(rng.uniform(12, 26)), 1, -1)
    return lint & (lobes > 0)


def _greyed(pixels: np.ndarray, amount: float) -> np.ndarray:
    return pixels + amount * (pixels.mean(axis=2, keepdims=True) - pixels)


def _opaque(pixels: np.ndarray, mask: np.ndarray, feather: float = 0.5) -> Sprite:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = np.s_[max(0, top - 3) : top + height + 3, max(0, left - 3) : left + width + 3]
    opacity = cv2.GaussianBlur(mask[box].astype(np.float32), (0, 0), feather)
    return Sprite(pixels[box].clip(0, 255).astype(np.float32), opacity, mask[box])


def _translucent(pixels: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> RealPiece:
    """Take the old ground out of the film where it shows through, so that the new ground can."""
    strength = rng.uniform(0, 0.8)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    ground = np.median(border, axis=0)
    towards_white = np.linalg.norm(pixels - ground, axis=2) / max(float(np.linalg.norm(250 - ground)), 60)
    clear = (strength * (1 - towards_white).clip(0, 0.8))[..., None]
    colour = _greyed((pixels - clear * ground) / (1 - clear), 0.75 * strength)
    opacity = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.5) * (1 - clear[..., 0])
    return RealPiece(colour.astype(np.float32), opacity.astype(np.float32), mask, float(ground.mean()) + 1)
