"""Harrowed soil with clods and chopped straw, lit by one sun."""

from dataclasses import dataclass

import cv2
import numpy as np

from filmmap.simulation.noise import Patch, smooth_noise

_STRAW_CHUNK_M = 0.5
_SHADOW_REACH_MM = 24
_STRAW_TONES = np.array([[205, 186, 146], [172, 146, 106], [112, 86, 62], [84, 66, 52], [214, 202, 174]])


@dataclass(frozen=True)
class Soil:
    seed: int = 0
    colour: tuple[float, float, float] = (158, 138, 114)
    roughness: float = 1.0
    straws_per_m2: float = 45
    sunlight: float = 0.8
    """0 is overcast, 1 is hard sun."""

    def render(self, patch: Patch, texel_mm: float) -> np.ndarray:
        """RGB, float32, 0-255."""
        margin = round(_SHADOW_REACH_MM / texel_mm) + 8
        padded = patch.grown(margin)

        def noise(period_mm: float, layer: int) -> np.ndarray:
            return smooth_noise(padded, period_mm / texel_mm, self.seed * 64 + layer)

        grit = noise(3, 0)
        relief, clods = self._relief(padded, texel_mm, grit, [noise(p, 1 + i) for i, p in enumerate(_RELIEF_MM)])
        tone = 1 + 0.05 * noise(900, 20) + 0.03 * noise(130, 21) + 0.035 * grit + 0.004 * np.minimum(clods, 14)
        pixels = cv2.merge([tone * channel for channel in self.colour])
        self._scatter_straw(pixels, relief, padded, texel_mm)
        pixels *= self._light(relief, texel_mm)[..., None]
        return pixels[margin:-margin, margin:-margin]

    def _relief(
        self, patch: Patch, texel_mm: float, grit: np.ndarray, octaves: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Height in mm, and the part of it that is clods."""
        crumb, small, medium, large, swell, cloddiness = octaves
        ragged = 0.16 * crumb + 0.07 * grit + 0.22 * cloddiness
        clods = np.maximum(
            9 * np.sqrt(np.maximum(0.75 * small + 0.3 * medium + ragged - 0.42, 0)),
            22 * np.sqrt(np.maximum(0.6 * medium + 0.5 * large + 0.2 * small + 0.6 * ragged - 0.66, 0)),
        )
        east_mm = np.arange(patch.col, patch.col + patch.width) * texel_mm
        harrow_marks = 7 * np.sin((east_mm / 42 % (2 * np.pi)).astype(np.float32) + 0.7 * swell)
        crumbs = 0.5 * grit + 1.5 * np.abs(crumb) + 1.6 * small + 2.5 * large
        return self.roughness * (clods + crumbs + harrow_marks) + 6 * swell, clods

    def _scatter_straw(self, pixels: np.ndarray, relief: np.ndarray, patch: Patch, texel_mm: float) -> None:
        chunk = _STRAW_CHUNK_M * 1000 / texel_mm
        raised = np.zeros(relief.shape, np.uint8)
        painted = np.zeros(pixels.shape, np.uint8)
        for row in range(int(patch.row // chunk) - 1, int((patch.row + patch.height) // chunk) + 2):
            for col in range(int(patch.col // chunk) - 1, int((patch.col + patch.width) // chunk) + 2):
                rng = np.random.default_rng([self.seed, col % 2**32, row % 2**32])
                count = rng.poisson(self.straws_per_m2 * _STRAW_CHUNK_M**2 * rng.gamma(3, 1 / 3))
                starts = (rng.random((count, 2)) + np.array([col, row])) * chunk
                headings = rng.uniform(0, 2 * np.pi, (count, 1)) + np.cumsum(rng.normal(0, 0.2, (count, 3)), axis=1)
                reach = np.minimum(rng.lognormal(2.8, 0.6, (count, 1, 1)), 90) / texel_mm
                joints = np.cumsum(np.stack([np.cos(headings), np.sin(headings)], axis=-1) * reach, axis=1)
                stalks = np.rint((starts[:, None] + joints) * 8).astype(np.int64) - np.array(patch[:2]) * 8
                widths = np.maximum(1, np.rint(rng.uniform(1, 4.5, count) / texel_mm))
                tones = _STRAW_TONES[rng.integers(len(_STRAW_TONES), size=count)] * rng.uniform(0.85, 1.05, (count, 1))
                for stalk, width, tone in zip(stalks.astype(np.int32), widths, tones, strict=True):
                    cv2.polylines(raised, [stalk], False, 255, int(width), cv2.LINE_AA, 3)
                    cv2.polylines(painted, [stalk], False, tone.tolist(), int(width), cv2.LINE_AA, 3)
        cover = raised.astype(np.float32) / 255
        pixels *= (1 - cover)[..., None]
        pixels += painted
        relief += 2.5 * cover

    def _light(self, relief: np.ndarray, texel_mm: float) -> np.ndarray:
        """The sun stands in the south-east."""
        slope = (np.roll(relief, (1, 1), (0, 1)) - np.roll(relief, (-1, -1), (0, 1))) / (2.8 * texel_mm)
        blocked = np.zeros_like(relief)
        for reach_mm in (4, 9, _SHADOW_REACH_MM * 0.7):
            step = max(1, round(reach_mm / texel_mm))
            blocked = np.maximum(blocked, np.roll(relief, (-step, -step), (0, 1)) - relief - 0.75 * step * texel_mm)
        sun = np.clip(1 + 0.42 * np.tanh(slope), 0, None) * (1 - np.clip(blocked / 3, 0, 1))
        hollows = np.clip(1 + 0.03 * (relief - cv2.blur(relief, (9, 9))), 0.6, 1.1)
        direct = 0.62 * self.sunlight
        return (1 - direct) * hollows + direct * sun


_RELIEF_MM = (6, 13, 31, 67, 410, 730)
