"""The arithmetic of 90% intervals."""

import numpy as np
from scipy.special import stdtrit

type Interval = tuple[np.ndarray, np.ndarray, np.ndarray]
"""An estimate, its low bound and its high bound."""

_TINY = 1e-9


def spread_factor(degrees_of_freedom: float) -> float:
    """Standard errors from an estimate to either end of its interval."""
    return float(stdtrit(degrees_of_freedom, 0.95))


def ratio(top: Interval, bottom: Interval) -> Interval:
    """Of two independent estimates. Their distances to their bounds add in quadrature, on a log scale."""
    (a, a_low, a_high), (b, b_low, b_high) = (np.log(np.maximum(part, _TINY)) for part in (top, bottom))
    low = np.exp(a - b - np.hypot(a - a_low, b_high - b))
    high = np.exp(a - b + np.hypot(a_high - a, b - b_low))
    estimate = top[0] / np.maximum(bottom[0], _TINY)
    return estimate, np.minimum(low, estimate), np.maximum(high, estimate)
