"""Leaving out photos that would read as clean only because they show nothing."""

import cv2
import numpy as np

from filmmap.errors import UnusableImage

_MOST_BURNT_OUT = 0.25
_DARKEST_MEAN = 28
_LAG = 6
_LEAST_SHARPNESS = 0.27
"""Sharp drone photos score 0.43 or more; a Gaussian blur of 1 pixel about 0.33, and of 2 pixels 0.24."""
_LEAST_VIDEO_SHARPNESS = 0.21
"""A video's shutter is slower, and its stills are already the sharpest of their neighbours."""
_LEAST_CONTRAST = 12
_ROWS_SAMPLED = 160


def screen(pixels: np.ndarray, from_video: bool = False) -> None:
    """Raise UnusableImage for an overexposed, underexposed or blurred photo."""
    sample = pixels[::12, ::12].astype(np.float32) @ np.array([0.3, 0.59, 0.11], np.float32)
    burnt_out = float(np.mean(sample >= 248))
    if burnt_out > _MOST_BURNT_OUT:
        raise UnusableImage(f"overexposed: {burnt_out:.0%} of it is pure white; fly again with less exposure")
    if sample.mean() < _DARKEST_MEAN:
        raise UnusableImage(f"underexposed: mean brightness {sample.mean():.0f} of 255; fly again in better light")
    if sharpness(pixels) < (_LEAST_VIDEO_SHARPNESS if from_video else _LEAST_SHARPNESS):
        raise UnusableImage("blurred: its edges are smeared; fly again more slowly, and check the focus")


def sharpness(pixels: np.ndarray) -> float:
    """How much of the strongest edges' rise happens within one pixel, in the worst of four directions.

    The amount of texture plays no part, so smooth soil passes. Without any edge there is no sign of blur: 1.
    """
    green = pixels[..., 1]
    height, width = green.shape
    if min(height, width) < 4 * _LAG:
        return 1.0
    stride = max(1, height // _ROWS_SAMPLED)

    def shifted(down: int, across: int) -> np.ndarray:
        return np.ascontiguousarray(green[down : height - _LAG + down : stride, _LAG + across : width - _LAG + across])

    start, steps = shifted(0, 0), np.arange(_LAG + 1)[:, None]
    worst = 1.0
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        rises = cv2.absdiff(start, shifted(down * _LAG, across * _LAG))
        rows, cols = np.divmod(np.flatnonzero(rises >= max(_LEAST_CONTRAST, _strongest(rises))), rises.shape[1])
        if len(rows):
            profiles = green[rows * stride + down * steps, cols + _LAG + across * steps].astype(np.int16)
            shares = np.abs(np.diff(profiles, axis=0)).max(axis=0) / rises[rows, cols]
            worst = min(worst, float(np.percentile(shares, 75)))
    return worst


def _strongest(rises: np.ndarray) -> int:
    counts = cv2.calcHist([rises], [0], None, [256], [0, 256]).ravel().astype(np.int64)
    return int(np.searchsorted(np.cumsum(counts), 0.9995 * rises.size))
