"""Leaf, shell and branch fragments lying in cotton, with the exact share of each pixel that they cover."""

from typing import NamedTuple

import cv2
import numpy as np

from filmmap.simulation.noise import Patch, smooth_noise

_FINE = 3
"""Fragments are drawn this many times too large, and then reduced."""
_SPILLED_SHARE = 0.03


class Kind(NamedTuple):
    lengths: tuple[float, float]
    """As shares of the photo's side. Lengths between them are even on a log scale."""
    widths: tuple[float, float]
    """As shares of the length."""
    colours: tuple[tuple[int, int, int], ...]
    """Beside cotton at a level of 200."""
    raggedness: float


_LEAF_COLOURS = ((96, 66, 38), (62, 44, 30), (128, 96, 56), (84, 82, 44), (68, 92, 48), (42, 33, 26), (112, 62, 42))
_CRUMB = Kind((0.004, 0.016), (0.4, 1), _LEAF_COLOURS, 0.5)
_LEAF = Kind((0.014, 0.075), (0.35, 0.9), _LEAF_COLOURS, 0.55)
_SHELL = Kind((0.05, 0.13), (0.3, 0.6), ((74, 52, 36), (156, 124, 80), (52, 40, 33), (122, 88, 54)), 0.12)
_BRANCH = Kind((0.03, 0.25), (0.025, 0.09), ((104, 62, 42), (146, 116, 76), (66, 48, 36), (168, 146, 104)), 0.15)
_KINDS = {_CRUMB: 4, _LEAF: 8, _SHELL: 3, _BRANCH: 3}
"""With each one's usual part of the area."""


def with_trash(
    pixels: np.ndarray, cotton: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`pixels` with fragments over about `share` of the mask `cotton`, and each pixel's share of fragment."""
    height, width = cotton.shape

    def noise(period: float) -> np.ndarray:
        return smooth_noise(Patch(0, 0, width, height), period, int(rng.integers(2**31)))

    # As soft as the cotton, so that sharpness does not give the fragments away.
    drawn = cv2.GaussianBlur(_draw_fragments(cotton, 1.2 * share, rng), (5, 5), rng.uniform(0.3, 0.9))
    colour, cover = drawn[..., :3], drawn[..., 3] / 255
    # Tufts bury parts of fragments, and loose fibres veil the rest.
    showing = 1 - cotton * (8 * (noise(width / 50) - 0.6)).clip(0, 1)
    veil = cotton * (rng.uniform(0, 0.3) * (noise(width / 25) + 0.7 * noise(2) + 0.4)).clip(0, 0.45)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    light = np.where(cotton, cv2.blur(grey, (15, 15)) / np.median(grey[cotton]), 1).clip(0.6, 1.1)
    light *= 1 + rng.uniform(0.08, 0.3) * noise(width / 90) + rng.uniform(0.03, 0.15) * noise(2)
    cover *= showing
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), rng.uniform(1, 4)), rng.integers(-3, 4, 2).tolist(), (0, 1))
    behind = (1 - cover * (1 - veil)) * (1 - rng.uniform(0.1, 0.5) * shadow)
    mixed = pixels * behind[..., None] + colour * (light * showing * (1 - veil))[..., None]
    return mixed.clip(0, 255).astype(np.uint8), cover


def _draw_fragments(cotton: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """RGBA, with the colour multiplied by the cover."""
    height, width = cotton.shape
    canvas = np.zeros((height * _FINE, width * _FINE, 4), np.uint8)
    places = np.flatnonzero(cotton)
    wanted = 0.0
    # The large kinds go first, so that the small ones can make up what those overshoot.
    kinds = list(_KINDS)[::-1]
    for kind, part in zip(kinds, rng.dirichlet([_KINDS[kind] for kind in kinds]), strict=True):
        wanted += part * share * len(places) * _FINE**2
        while wanted > 0:
            place = rng.integers(cotton.size) if rng.random() < _SPILLED_SHARE else places[rng.integers(len(places))]
            centre = (np.array(divmod(place, width)[::-1]) + rng.random(2)) * _FINE
            wanted -= _draw_fragment(canvas, kind, centre, rng)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)


def _draw_fragment(canvas: np.ndarray, kind: Kind, centre: np.ndarray, rng: np.random.Generator) -> float:
    """Returns its area."""
    length = max(canvas.shape) * np.exp(rng.uniform(*np.log(kind.lengths)))
    along = np.linspace(-0.5, 0.5, rng.integers(4, 10))
    profile = np.ones(len(along)) if kind is _BRANCH else np.cos(0.9 * np.pi * along)
    half_widths = profile * rng.uniform(*kind.widths) / 2 * (1 + kind.raggedness * rng.uniform(-1, 1, (2, len(along))))
    spine = along + 1j * rng.normal(0, 0.35) * along**2
    edges = np.concatenate([spine + 1j * half_widths[0], (spine - 1j * half_widths[1])[::-1]])
    turn = length * np.exp(2j * np.pi * rng.random())

    def placed(points: np.ndarray) -> np.ndarray:
        return np.rint((points * turn).view(float).reshape(-1, 2) + centre).astype(np.int32)

    def shade(gain: float) -> list[float]:
        return [*(tone * gain).clip(0, 255), 255]

    tone = rng.choice(kind.colours) * rng.lognormal(0, 0.15) * rng.lognormal(0, 0.04, 3)
    outline = placed(edges)
    cv2.fillPoly(canvas, [outline], shade(1))
    if kind is not _CRUMB:
        # A fold: one half faces the light, and a vein or a ridge runs between the halves.
        cv2.fillPoly(canvas, [placed(np.concatenate([edges[: len(spine)], spine[::-1]]))], shade(rng.uniform(0.6, 1.4)))
        cv2.polylines(canvas, [placed(spine)], False, shade(rng.uniform(0.6, 1.5)), int(rng.integers(1, 4)))
    return cv2.contourArea(outline) + cv2.arcLength(outline, True) / 2
