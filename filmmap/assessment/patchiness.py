"""How coverage varies over one field, learned from its plots: the ground that each view saw of it.

Covariance falls exponentially with distance, above a nugget. A few plots cannot settle the range or the nugget, so a
grid of both is weighed by its restricted likelihood.
"""

from functools import cached_property

import numpy as np

_RANGES = np.array([0.02, 0.05, 0.12, 0.3, 0.75])
"""As shares of the field's diagonal."""
_PATTERN_SHARES = np.array([0.0, 0.25, 0.5, 0.75, 0.9, 0.98])
"""Of the variance; the rest is the nugget."""
_LEAST_EVIDENCE = 2.0
_LEAST_SKILL = 0.1


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hypot(first[:, None, 0] - second[:, 0], first[:, None, 1] - second[:, 1])


class Patchiness:
    def __init__(self, places: np.ndarray, area_m2: np.ndarray, coverage: np.ndarray, diagonal_m: float) -> None:
        self._places, self._coverage, self._size = places, coverage, area_m2 / area_m2.mean()
        self._ranges = _RANGES * diagonal_m
        self._between = self._correlation(places, places)
        root, count = np.sqrt(self._size), len(places)
        strengths, axes = np.linalg.eigh(self._between * root * root[:, None])
        variances = _PATTERN_SHARES[:, None] * strengths[:, None, :] + (1 - _PATTERN_SHARES[:, None])
        values, ones = ((vector @ axes)[:, None, :] for vector in (root * coverage, root))
        information = (ones**2 / variances).sum(axis=2)
        means = (values * ones / variances).sum(axis=2) / information
        self._sill = ((values - means[..., None] * ones) ** 2 / variances).sum(axis=2) / (count - 1) + 1e-30
        self._evidence = -(np.log(variances).sum(axis=2) + np.log(information) + (count - 1) * np.log(self._sill)) / 2

    def variance_of_mean(self, unseen: np.ndarray, unseen_share: float) -> float:
        """Of the plots' mean, taken as the field's. `unseen` are points spread over the ground that no view saw."""
        weights = self._size / self._size.sum()
        pattern = (
            self._between @ weights @ weights
            - 2 * self._correlation(unseen, self._places).mean(axis=1) @ weights
            + self._correlation(unseen, unseen).mean(axis=(1, 2))
        )
        by_model = self._sill * (
            _PATTERN_SHARES * unseen_share**2 * pattern[:, None] + (1 - _PATTERN_SHARES) * unseen_share / len(weights)
        )
        belief = np.exp(self._evidence - self._evidence.max())
        return float((belief * by_model).sum() / belief.sum())

    def beats_the_mean(self) -> bool:
        """Whether kriging predicts each plot from the others clearly better than their mean does."""
        if self._evidence.max() - self._evidence[0, 0] < _LEAST_EVIDENCE:
            return False
        inverse, size = self._system[:-1, :-1], self._size
        kriged = inverse @ self._coverage / np.diag(inverse)
        plain = self._coverage - (size @ self._coverage - size * self._coverage) / (size.sum() - size)
        return bool(size @ kriged**2 < (1 - _LEAST_SKILL) * (size @ plain**2))

    def kriged(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coverage that a photo would show at each place, and its standard error."""
        reach, share = self._best
        near = _PATTERN_SHARES[share] * np.exp(-distances(places, self._places) / self._ranges[reach])
        near = np.column_stack([near, np.ones(len(places))])
        weights = near @ self._system
        variance = self._sill[reach, share] * np.maximum(0, 1 - (weights * near).sum(axis=1))
        return np.clip(weights[:, :-1] @ self._coverage, 0, 100), np.sqrt(variance)

    @cached_property
    def _best(self) -> tuple[int, int]:
        return divmod(int(self._evidence.argmax()), len(_PATTERN_SHARES))

    @cached_property
    def _system(self) -> np.ndarray:
        """The inverse of the ordinary kriging matrix."""
        reach, share = self._best[0], _PATTERN_SHARES[self._best[1]]
        matrix = np.pad(share * self._between[reach] + np.diag((1 - share) / self._size), (0, 1), constant_values=1)
        matrix[-1, -1] = 0
        return np.linalg.inv(matrix)

    def _correlation(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.exp(-distances(first, second) / self._ranges[:, None, None])
