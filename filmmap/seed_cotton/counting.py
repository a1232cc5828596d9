"""Which pixels of a photo are cotton, and which are impurity."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from filmmap.errors import UnusableImage
from filmmap.inference.segmentor import Segmentor
from filmmap.inference.tiling import film_scores
from filmmap.mapping.finding import at_working_size

SHIPPED_MODEL = Path(__file__).with_name("impurity.onnx")
WORKING_SIDE = 768
WHITE = 200
"""The level, in each channel, that lit cotton is brought to."""
LEAST_COTTON = WHITE // 2
"""Anything darker is cloth, a gap or deep shadow, and counts for nothing."""

_LIT_COTTON = 136
_SHADE_REACH = np.ones((31, 31), np.uint8)
_DIMMEST_WHITE = 60
_MOST_TINT = 0.25

type Finder = Callable[[np.ndarray], np.ndarray]
"""Levelled pixels to a mask of impurity."""


@dataclass(frozen=True)
class Sorted:
    """Two masks that share no pixel."""

    cotton: np.ndarray
    impurity: np.ndarray


def rate_pct(impurity: float, cotton: float) -> float:
    return 100 * impurity / (impurity + cotton)


def reduced(pixels: np.ndarray) -> np.ndarray:
    return at_working_size(pixels, WORKING_SIDE, max(pixels.shape[:2]))


def levelled(pixels: np.ndarray) -> np.ndarray:
    """With the exposure and the colour of the light taken out, using the cotton as the white card."""
    some = pixels[::3, ::3].reshape(-1, 3)
    brightness = some.min(axis=1)
    white = np.median(some[brightness >= 0.7 * np.percentile(brightness, 99.5)], axis=0)
    if white.min() < _DIMMEST_WHITE or white.min() < (1 - _MOST_TINT) * white.max():
        raise UnusableImage("no white cotton in view; fill more of the frame with it, in bright white light")
    return cv2.transform(pixels, np.diag(WHITE / white))


def sort_pixels(pixels: np.ndarray, find: Finder) -> Sorted:
    level = levelled(pixels)
    impurity, grey = find(level), cv2.cvtColor(level, cv2.COLOR_RGB2GRAY)
    # Shaded cotton lies beside lit cotton; a sheen on the cloth does not.
    near_lit = cv2.dilate((grey > _LIT_COTTON).astype(np.uint8), _SHADE_REACH) > 0
    cotton = (grey > LEAST_COTTON) & near_lit & ~impurity
    if cotton.sum() <= impurity.sum():
        raise UnusableImage("less than half of what lies on the cloth is cotton; is it a photo of seed cotton?")
    return Sorted(cotton, impurity)


def by_colour(level: np.ndarray, saturation: int = 62, brightness: int = 32) -> np.ndarray:
    """The baseline: whatever is coloured and not too dark. The limits were tuned on the validation heap."""
    _, saturations, brightnesses = cv2.split(cv2.cvtColor(level, cv2.COLOR_RGB2HSV))
    return (saturations > saturation) & (brightnesses > brightness)


def by_model(path: Path = SHIPPED_MODEL) -> Finder:
    model = Segmentor(path)
    return lambda level: film_scores(model, level) > model.threshold
