"""A field that exists only as a seed: any window of it can be drawn, and every piece of film on it is known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from filmmap.simulation.film import film_outline, film_sprite, lay_down, overlap
from filmmap.simulation.noise import Patch, smooth_noise

_CHUNK_M = 1.0
_MEDIAN_CM2, _SPREAD, _SIZES_CM2 = 14.0, 1.1, (1.5, 400)
_MEAN_CM2 = _MEDIAN_CM2 * np.exp(_SPREAD**2 / 2)
_PATCH_M, _PATCHINESS = 9, 0.45


class Ground(Protocol):
    def render(self, patch: Patch, texel_mm: float) -> np.ndarray: ...


@dataclass(frozen=True)
class Piece:
    key: tuple[int, int, int]
    col: int
    row: int
    mask: np.ndarray


@dataclass(frozen=True)
class Scene:
    """Texel 0, 0 is the origin; columns run east and rows south."""

    seed: int
    ground: Ground
    coverage_pct: float
    texel_mm: float = 1.5

    def render(self, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        """RGB as uint8, and the mask of film."""
        pixels = self.ground.render(patch, self.texel_mm)
        film = np.zeros(pixels.shape[:2], np.uint8)
        for piece in self.pieces(patch):
            col, row = piece.col - patch.col, piece.row - patch.row
            there, part = overlap(film.shape, piece.mask.shape, col, row)
            if film[there].size:
                lay_down(pixels, film_sprite(self._random(*piece.key), piece.mask, self.texel_mm), col, row)
                film[there] |= piece.mask[part]
        return pixels.clip(0, 255).astype(np.uint8), film

    def pieces(self, patch: Patch) -> Iterator[Piece]:
        """All pieces that reach into `patch`, and some near it. No two touch."""
        side = round(_CHUNK_M * 1000 / self.texel_mm)
        for row in range(patch.row // side, (patch.row + patch.height) // side + 1):
            for col in range(patch.col // side, (patch.col + patch.width) // side + 1):
                yield from self._chunk(col, row, side)

    def _chunk(self, col: int, row: int, side: int) -> Iterator[Piece]:
        rng = self._random(col, row)
        richness = np.exp(_PATCHINESS * smooth_noise(Patch(col, row, 1, 1), _PATCH_M / _CHUNK_M, self.seed).item())
        taken = np.zeros((side, side), bool)
        for number in range(rng.poisson(100 * self.coverage_pct * _CHUNK_M**2 * richness / _MEAN_CM2)):
            area_cm2 = np.clip(rng.lognormal(np.log(_MEDIAN_CM2), _SPREAD), *_SIZES_CM2)
            mask = film_outline(rng, 100 * area_cm2 / self.texel_mm**2)
            for _ in range(8 if max(mask.shape) < side else 0):
                top, left = (int(rng.integers(side - extent)) for extent in mask.shape)
                spot = taken[top : top + mask.shape[0], left : left + mask.shape[1]]
                if not spot.any():
                    spot[:] = True
                    yield Piece((col, row, number + 1), col * side + left, row * side + top, mask)
                    break

    def _random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *(part % 2**32 for part in key)])
