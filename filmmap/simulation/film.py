"""Torn, crumpled, translucent pieces of film, and how one lies on the ground."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Sprite:
    """Something lying on the soil. `mask` is its exact extent, however much soil shows through."""

    colour: np.ndarray
    opacity: np.ndarray
    mask: np.ndarray


def film_outline(rng: np.random.Generator, area: float) -> np.ndarray:
    """The mask of one connected piece of about `area` texels: a rag, or a twisted strip."""
    corners = _strip(rng, area) if rng.random() < 0.35 else _rag(rng)
    corners *= np.sqrt(area / max(cv2.contourArea(corners.astype(np.float32)), 1e-6))
    turn = rng.uniform(0, 2 * np.pi)
    corners = corners @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    corners += 4 - corners.min(axis=0)
    width, height = np.ceil(corners.max(axis=0)).astype(int) + 5
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [np.rint(corners * 16).astype(np.int32)], 1, shift=4)
    # Hairs under two texels wide would be truth that no camera records.
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid if solid.any() else mask, connectivity=4)
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()


def film_sprite(rng: np.random.Generator, mask: np.ndarray, texel_mm: float, black: bool = False) -> Sprite:
    """Give an outline its wrinkles, highlights and dust."""
    grain = rng.uniform(0, np.pi)
    wrinkles = np.zeros(mask.shape, np.float32)
    folds = np.zeros(mask.shape, np.float32)
    for period_mm in (45, 20, 9):
        period = max(1.5, period_mm / texel_mm)
        ridge = np.abs(streaked_noise(rng, mask.shape, period, rng.uniform(1.5, 5), grain + rng.normal(0, 0.5)))
        wrinkles += ridge * period * rng.uniform(0.15, 0.5)
        folds += np.exp(-((ridge / 0.16) ** 2)) * rng.uniform(0.1, 0.4)
    down, across = np.gradient(wrinkles)
    facing = -(down + across) * 0.7
    glints = np.exp(-((down + 0.45) ** 2 + (across + 0.45) ** 2) / 0.07) * rng.uniform(0.1, 1)
    rim = mask & ~cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    layers = streaked_noise(rng, mask.shape, 30 / texel_mm, 2, grain)
    dust = np.clip(streaked_noise(rng, mask.shape, 22 / texel_mm, 1, 0) * 0.35 + rng.uniform(-0.25, 0.3), 0, 0.65)

    body = rng.uniform(0.8, 0.95) if black else rng.uniform(0.3, 0.9)
    brightness = rng.uniform(35, 75) if black else rng.uniform(195, 240)
    tint = np.array([1, 1, 1]) + rng.normal(0.012, 0.02) * np.array([-1, 0, 1])
    shade = brightness * (1 + 0.24 * np.tanh(facing)) + 70 * glints + 22 * folds
    opacity = (body + 0.14 * layers + 0.5 * folds + 0.5 * glints + 0.15 * rim).clip(0.2, 1) * (1 - dust) * mask
    return Sprite((shade[..., None] * tint).clip(0, 255).astype(np.float32), opacity.astype(np.float32), mask)


def lay_down(ground: np.ndarray, sprite: Sprite, col: int, row: int, shadow: float = 0.25, lift: int = 2) -> None:
    """Draw a sprite on float RGB `ground`, with its top left corner at `col`, `row`."""
    there, part = overlap(ground.shape, sprite.mask.shape, col, row)
    beneath = ground[there]
    if not beneath.size:
        return
    opacity = sprite.opacity[part]
    cast = cv2.blur(np.roll(sprite.opacity, (-lift, -lift), (0, 1)), (3, 3))[part]
    beneath *= (1 - shadow * cast * ~sprite.mask[part])[..., None]
    beneath += opacity[..., None] * (sprite.colour[part] - beneath)


def overlap(
    canvas: tuple[int, ...], sprite: tuple[int, ...], col: int, row: int
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The slices of a canvas and of a sprite placed on it that coincide."""
    top, left = max(row, 0), max(col, 0)
    bottom, right = max(top, min(row + sprite[0], canvas[0])), max(left, min(col + sprite[1], canvas[1]))
    return np.s_[top:bottom, left:right], np.s_[top - row : bottom - row, left - col : right - col]


def random_point(rng: np.random.Generator, mask: np.ndarray) -> tuple[int, int]:
    """The row and column of one of the mask's pixels."""
    return divmod(int(rng.choice(np.flatnonzero(mask))), mask.shape[1])


def streaked_noise(
    rng: np.random.Generator, shape: tuple[int, ...], period: float, stretch: float, angle: float
) -> np.ndarray:
    """Smooth noise drawn out `stretch` times along `angle`."""
    knots = rng.standard_normal((32, 32), dtype=np.float32) * 0.7
    cos, sin = np.cos(angle) / period, np.sin(angle) / period
    to_knots = np.array([[cos / stretch, sin / stretch, 0], [-sin, cos, 0]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(knots, to_knots, (shape[1], shape[0]), flags=flags, borderMode=cv2.BORDER_WRAP)


def _rag(rng: np.random.Generator) -> np.ndarray:
    count = rng.integers(5, 11)
    angles = (np.arange(count) + rng.uniform(-0.4, 0.4, count)) * 2 * np.pi / count
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.4, 1, (count, 1))
    for _ in range(3):
        following = np.roll(corners, -1, axis=0)
        tears = (following - corners)[:, ::-1] * [1, -1] * rng.normal(0, 0.13, (len(corners), 1))
        corners = np.stack([corners, (corners + following) / 2 + tears], axis=1).reshape(-1, 2)
    return corners * [rng.uniform(1, 2.6), 1]


def _strip(rng: np.random.Generator, area: float) -> np.ndarray:
    steps = 16
    headings = np.cumsum(rng.normal(0, 0.22, steps))
    along = np.column_stack([np.cos(headings), np.sin(headings)])
    slenderness = min(rng.uniform(4, 16), max(2, area / 30))
    twist = np.interp(np.arange(steps), np.linspace(0, steps - 1, 6), rng.uniform(0.45, 1.55, 6))
    half_widths = steps / slenderness / 2 * twist * rng.uniform(0.8, 1.2, steps)
    spine, sideways = np.cumsum(along, axis=0), along[:, ::-1] * [1, -1] * half_widths[:, None]
    return np.vstack([spine + sideways, (spine - sideways)[::-1]])
