"""What every label format is turned into."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

GROUND, FILM, BOXED, IGNORED = 0, 1, 2, 255
"""BOXED is inside a box drawn around film: some of it is film, and nobody said which part."""


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    pixels: np.ndarray
    labels: np.ndarray
    """GROUND, FILM, BOXED or IGNORED for each pixel."""
    gsd_mm: float
    tier: str = ""
    boxes: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Left, top, right and bottom of each box drawn around film."""


@dataclass(frozen=True)
class Example:
    name: str
    group: str
    """The field or flight. A group is never split between training and validation."""
    load: Callable[[], LabelledPhoto]
