"""Smooth random fields that are the same whichever window of them is drawn."""

from typing import NamedTuple

import cv2
import numpy as np


class Patch(NamedTuple):
    """A rectangle of texels, with rows running south."""

    col: int
    row: int
    width: int
    height: int

    def grown(self, margin: int) -> "Patch":
        return Patch(self.col - margin, self.row - margin, self.width + 2 * margin, self.height + 2 * margin)


def smooth_noise(patch: Patch, period: float, seed: int) -> np.ndarray:
    """Noise within about -1..1 that varies over `period` texels."""
    step = max(1, round(period))
    col, row = patch.col // step - 2, patch.row // step - 2
    lattice = _lattice(Patch(col, row, patch.width // step + 6, patch.height // step + 6), seed)
    left, top = patch.col - col * step, patch.row - row * step
    if step > 16:
        # Enlarging the whole lattice would cost more than the patch itself.
        across = _cubic_weights(left, patch.width, step, lattice.shape[1])
        down = _cubic_weights(top, patch.height, step, lattice.shape[0])
        return down @ lattice @ across.T
    enlarged = cv2.resize(lattice, None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
    return enlarged[top : top + patch.height, left : left + patch.width]


def _lattice(patch: Patch, seed: int) -> np.ndarray:
    cols = np.arange(patch.col, patch.col + patch.width).astype(np.uint32)
    rows = np.arange(patch.row, patch.row + patch.height).astype(np.uint32)[:, None]
    bits = (cols * np.uint32(0x9E3779B1)) ^ (rows * np.uint32(0x85EBCA77) + np.uint32(seed * 0x27D4EB2F % 2**32))
    for multiplier in (0x7FEB352D, 0x846CA68B):
        bits ^= bits >> 15
        bits *= np.uint32(multiplier)
    return bits.view(np.int32).astype(np.float32) / np.float32(2**31)


def _cubic_weights(start: int, count: int, step: int, knots: int) -> np.ndarray:
    distance = np.abs((np.arange(start, start + count)[:, None] + 0.5) / step - 0.5 - np.arange(knots))
    return ((np.clip(2 - distance, 0, None) ** 3 - 4 * np.clip(1 - distance, 0, None) ** 3) / 5).astype(np.float32)
