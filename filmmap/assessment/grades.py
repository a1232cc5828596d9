"""The limit, the grades, and how much of the plough layer's film a shallower dig holds."""

import numpy as np

LIMIT_KG_HM2 = 75.0
"""GB/T 25413-2010, held against the plough layer."""
PLOUGH_CM = 30.0
TOP_10_CM_SHARE = 0.45
GRADES = ("within_limit", "light", "moderate", "heavy", "very_heavy")
GRADE_BREAKS = (75.0, 150.0, 225.0, 300.0)
"""Multiples of the limit. They are filmmap's convention, not a standard."""


def depth_share(depth_cm: np.ndarray | float, top_share: float = TOP_10_CM_SHARE) -> np.ndarray:
    """Film is taken to fall linearly with depth, and to end at the plough's depth."""
    depth = np.minimum(np.asarray(depth_cm) / PLOUGH_CM, 1)
    return np.minimum(1, depth + 4.5 * (top_share - 1 / 3) * depth * (1 - depth))


def grade_numbers(plough_kg_hm2: np.ndarray) -> np.ndarray:
    """From 1 for the lowest grade; 0 where there is no weight."""
    return np.where(np.isnan(plough_kg_hm2), 0, 1 + np.searchsorted(GRADE_BREAKS, plough_kg_hm2))


def grade_names(plough_kg_hm2: np.ndarray) -> np.ndarray:
    return np.array([None, *GRADES], dtype=object)[grade_numbers(plough_kg_hm2)]
