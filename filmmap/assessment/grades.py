"""The limit, the grades, and how much of the plough layer's film a shallower dig holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from filmmap.errors import InputError, require_between

PLOUGH_CM = 30.0
GRADES = ("within_limit", "light", "moderate", "heavy", "very_heavy")
_LEAST_SHARE = 0.15


@dataclass(frozen=True)
class Rules:
    limit: float = 75.0
    """In kg/hm², held against the plough layer. The default is that of GB/T 25413-2010."""
    grade_breaks: tuple[float, ...] = (75.0, 150.0, 225.0, 300.0)
    """Multiples of the limit. They are filmmap's convention, not a standard."""
    depth_share: float = 0.45
    """Of the plough layer's film, the share in its top 10 cm. The next two are taken as its 90% interval."""
    depth_share_low: float = 0.33
    depth_share_high: float = 0.60

    def edited(
        self,
        limit: float | None = None,
        grade_breaks: str | Sequence[float] | None = None,
        depth_share: float | None = None,
        depth_share_low: float | None = None,
        depth_share_high: float | None = None,
    ) -> "Rules":
        """The breaks follow a new limit, and the range a new share, unless they are given too."""
        require_between("--limit", limit, 1, 10_000)
        require_between("--depth-share", depth_share, _LEAST_SHARE, 1)
        limit, share = limit or self.limit, depth_share or self.depth_share
        require_between("--depth-share-low", depth_share_low, _LEAST_SHARE, share)
        require_between("--depth-share-high", depth_share_high, share, 1)
        scaled = tuple(round(top * limit / self.limit, 6) for top in self.grade_breaks)
        return Rules(
            limit,
            scaled if grade_breaks is None else _breaks(grade_breaks),
            share,
            depth_share_low or max(_LEAST_SHARE, round(self.depth_share_low * share / self.depth_share, 6)),
            depth_share_high or min(1, round(self.depth_share_high * share / self.depth_share, 6)),
        )

    def shares(self, depth_cm: float) -> tuple[float, float, float]:
        """The share of the plough layer's film above `depth_cm`, with its low and high bound."""
        share, low, high = share_above(
            depth_cm, np.array([self.depth_share, self.depth_share_low, self.depth_share_high])
        )
        return float(share), float(low), float(high)

    def grade_numbers(self, plough_kg_hm2: np.ndarray) -> np.ndarray:
        """From 1 for the lowest grade; 0 where there is no weight."""
        return np.where(np.isnan(plough_kg_hm2), 0, 1 + np.searchsorted(self.grade_breaks, plough_kg_hm2))


def share_above(depth_cm: np.ndarray | float, top_10_cm_share: np.ndarray | float) -> np.ndarray:
    """Film is taken to fall linearly with depth, and to end at the plough's depth."""
    depth = np.minimum(np.asarray(depth_cm) / PLOUGH_CM, 1)
    return np.minimum(1, depth + 4.5 * (top_10_cm_share - 1 / 3) * depth * (1 - depth))


def _breaks(given: str | Sequence[float]) -> tuple[float, ...]:
    try:
        parts = given.replace("，", " ").replace(",", " ").split() if isinstance(given, str) else given
        breaks = tuple(float(part) for part in parts)
    except ValueError:
        breaks = ()
    if len(breaks) != len(GRADES) - 1 or not all(low < high for low, high in pairwise((0, *breaks, np.inf))):
        raise InputError(f"--grade-breaks {given}: give four rising weights in kg/hm², such as 75,150,225,300.")
    return breaks
