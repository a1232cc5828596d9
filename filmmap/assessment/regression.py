"""A ridge line from coverage to weight, with the scatter that its intervals need.

Quadrats in one field share an error that no number of photos averages away, so the scatter between fields is kept
apart from that between quadrats. Both grow with the weight.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from filmmap.assessment.intervals import Interval, spread_factor

RIDGE_PENALTIES = (0.001, 0.01, 0.03)
"""For each quadrat, on standardised terms. They are small because a flattened slope makes polluted fields read low."""
_OFFSETS = (0.01, 0.3, 1.5, 20.0)
_MOST_FOLDS = 20
_FIELD_SCATTERS = np.geomspace(0.005, 1, 60)
_USUAL_FIELD_SCATTER = 0.15
"""As shares of the weight. A few fields can agree by chance, so this is believed until the quadrats show otherwise."""


@dataclass(frozen=True)
class Line:
    coefficients: tuple[float, ...]
    """Of 1, of coverage in %, and of any covariates."""
    covariance: tuple[tuple[float, ...], ...]
    offset: float
    """Scatter is in proportion to the weight plus this."""
    field_scatter: float
    quadrat_scatter: float
    degrees_of_freedom: float

    def predict(self, terms: np.ndarray, of_field_mean: bool) -> Interval:
        weight = np.maximum(0, terms @ self.coefficients)
        scale = weight + self.offset
        fit_variance = np.maximum(0, ((terms @ np.array(self.covariance)) * terms).sum(axis=1)) / scale**2
        spread = spread_factor(self.degrees_of_freedom) * np.sqrt(fit_variance + self.field_scatter**2)
        if not of_field_mean:
            spread = np.hypot(spread, spread_factor(np.inf) * self.quadrat_scatter)
        factor = np.exp(np.minimum(spread, 10))
        return weight, np.maximum(0, scale / factor - self.offset), scale * factor - self.offset


def fit_line(terms: np.ndarray, own_terms: np.ndarray, weight: np.ndarray, field: np.ndarray, penalty: float) -> Line:
    """`own_terms` differ from `terms` where a quadrat's coverage was replaced by its field's mean."""
    coefficients, offset, influence = _solve(terms, weight, penalty)
    scale = np.maximum(0, terms @ coefficients) + offset
    residual = (weight - own_terms @ coefficients) / scale
    counts = np.bincount(field)
    field_residual = np.bincount(field, residual) / counts
    freedom = max(1, len(counts) - terms.shape[1])
    between = float((field_residual**2).sum()) / freedom
    within = float(((residual - field_residual[field]) ** 2).sum()) / max(1, len(weight) - len(counts))
    candidates = (_FIELD_SCATTERS * max(0.01, 1 - offset / scale.mean())) ** 2
    expected = candidates + within * np.mean(1 / counts)
    evidence = -freedom / 2 * (np.log(expected) + between / expected)
    half_cauchy = _FIELD_SCATTERS / (_USUAL_FIELD_SCATTER**2 + _FIELD_SCATTERS**2)
    field_variance = (
        float(np.average(np.sqrt(candidates), weights=half_cauchy * np.exp(evidence - evidence.max()))) ** 2
    )
    by_quadrat = influence * scale
    by_field = np.array([np.bincount(field, row) for row in by_quadrat])
    covariance = within * by_quadrat @ by_quadrat.T + field_variance * by_field @ by_field.T
    return Line(
        tuple(coefficients.tolist()),
        tuple(map(tuple, covariance.tolist())),
        offset,
        field_variance**0.5,
        within**0.5,
        max(1, len(weight) - terms.shape[1]),
    )


type Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From the terms and weights to learn on, and the terms to predict for, to the predicted weights."""


def ridge(penalty: float) -> Predictor:
    return lambda terms, weight, unseen: np.maximum(0, unseen @ _solve(terms, weight, penalty)[0])


def held_out(predictor: Predictor, terms: np.ndarray, weight: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Each weight as predicted without any quadrat of its field."""
    predicted, fold = np.empty(len(weight)), field % _MOST_FOLDS
    for number in np.unique(fold):
        out = fold == number
        predicted[out] = predictor(terms[~out], weight[~out], terms[out])
    return predicted


def _solve(terms: np.ndarray, weight: np.ndarray, penalty: float) -> tuple[np.ndarray, float, np.ndarray]:
    """The coefficients, the offset that suits the scatter best, and the matrix from weights to coefficients."""

    def influence(scale: np.ndarray) -> np.ndarray:
        trust = scale**-2 / (scale**-2).sum()
        variance = trust @ (terms - trust @ terms) ** 2
        return np.linalg.pinv(terms.T * trust @ terms + np.diag(penalty * variance), hermitian=True) @ (terms.T * trust)

    matrix = influence(np.ones(len(weight)))
    offsets = np.array(_OFFSETS) * max(float(weight.mean()), 1e-3)
    for _ in range(2):
        fitted = terms @ (matrix @ weight)
        scales = np.maximum(0, fitted) + offsets[:, None]
        misfit = np.log((((weight - fitted) / scales) ** 2).mean(axis=1) + 1e-30) + 2 * np.log(scales).mean(axis=1)
        best = int(misfit.argmin())
        matrix = influence(scales[best])
    return matrix @ weight, float(offsets[best]), matrix
