"""From matched quadrats to a calibration that has been validated on fields it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from filmmap.assessment.calibration import Calibration, Imagery, Score, terms_of
from filmmap.assessment.grades import share_above
from filmmap.assessment.quadrats import TIED
from filmmap.assessment.regression import RIDGE_PENALTIES, Line, Predictor, fit_line, held_out, ridge
from filmmap.errors import InputError
from filmmap.layer import Layer

_LEAST_QUADRATS, _LEAST_FIELDS = 6, 3
_LEAST_SLOPE_ERRORS = 2
_MOST_LEARNED = 2000


def fit_calibration(
    quadrats: Layer,
    sheet: Path,
    imagery: Imagery,
    depth_share: float,
    method: str = "ridge",
    covariates: Sequence[str] = (),
    compare: bool = False,
) -> Calibration:
    """`compare` scores the other regressions too. Covariates are kept only if they predict unseen fields better."""
    left_out = tuple(
        row["reason"] + (f" ({row['id']})" if row["id"] else "") for row in quadrats.rows() if row["reason"]
    )
    used = quadrats.take(np.array([not reason for reason in quadrats["reason"]], bool))
    fields = len(set(used["field"]))
    if len(used) < _LEAST_QUADRATS or fields < _LEAST_FIELDS:
        raise InputError(
            f"{sheet}: {len(used)} of its {len(quadrats)} quadrats, in {fields} fields, can be used. "
            f"A calibration needs {_LEAST_QUADRATS} in {_LEAST_FIELDS} fields; 30 in 6 is a fair minimum. "
            + (f"Left out: {'; '.join(left_out[:5])}." if left_out else "Dig more.")
        )
    depths, counts = np.unique(used["depth_cm"], return_counts=True)
    depth_cm = float(depths[counts.argmax()])
    weight = used["weight_kg_hm2"] * share_above(depth_cm, depth_share) / share_above(used["depth_cm"], depth_share)
    data = _Data.of(used, weight, terms_of(used["coverage_pct"]))
    line, score = data.fit(method)
    slope, slope_error = line.coefficients[1], line.covariance[1][1] ** 0.5
    if score.r2 <= 0 or slope <= _LEAST_SLOPE_ERRORS * slope_error:
        raise InputError(
            f"{sheet}: in fields left out of the fit, coverage predicts weight no better than the plain mean "
            f"(R² {score.r2:.2f}, slope {slope:.1f} ± {slope_error:.1f}), so it cannot give weight. "
            "Check that each quadrat is in the right place, and dig in both clean and dirty fields."
        )
    points = tuple(zip(*(data.unit_means(v).round(4).tolist() for v in (data.terms[:, 1], weight)), strict=True))
    span = float(used["coverage_pct"].min()), float(used["coverage_pct"].max())
    calibration = Calibration(
        method, depth_cm, len(used), fields, score.r2, score.rmse_kg_hm2, span, line, imagery, points=points
    )
    scores = [score]
    if covariates:
        soils = tuple(sorted(set(used["soil"]) - {None})) if "soil" in covariates else ()
        data = _Data.of(used, weight, _covariate_terms(used, sheet, covariates, soils))
        line, score = data.fit(method)
        if score.r2 > scores[0].r2 and line.coefficients[1] > 0:
            better: dict[str, Any] = {"covariates": tuple(covariates), "soils": soils, "covariate_line": line}
            calibration = replace(calibration, r2=score.r2, rmse_kg_hm2=score.rmse_kg_hm2, **better)
        scores = [replace(scores[0], model="coverage_alone"), score]
    if compare:
        scores.append(data.fit("linear" if method == "ridge" else "ridge")[1])
        scores += [data.score(name, predictor) for name, predictor in _other_predictors().items()]
    return replace(calibration, compared=tuple(scores), left_out=left_out)


@dataclass(frozen=True)
class _Data:
    """A unit is one quadrat tied to its coverage, or all those of a field that were placed by GPS."""

    terms: np.ndarray
    own_terms: np.ndarray
    weight: np.ndarray
    field: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, used: Layer, weight: np.ndarray, own_terms: np.ndarray) -> "_Data":
        field = np.unique(used["field"], return_inverse=True)[1]
        tied = np.isin(used["matched_by"], TIED)
        unit = np.unique(np.where(tied, -1 - np.arange(len(used)), field), return_inverse=True)[1]
        data = cls(own_terms, own_terms, weight, field, unit)
        return replace(data, terms=np.column_stack([data.unit_means(column)[unit] for column in own_terms.T]))

    def unit_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit, values) / np.bincount(self.unit)

    def score(self, name: str, predictor: Predictor) -> Score:
        weight = self.unit_means(self.weight)
        errors = weight - self.unit_means(held_out(predictor, self.terms, self.weight, self.field))
        mean_square = float(np.mean(errors**2))
        return Score(name, 1 - mean_square / float(weight.var()) if np.ptp(weight) > 1e-9 else 0, mean_square**0.5)

    def fit(self, method: str) -> tuple[Line, Score]:
        penalties = RIDGE_PENALTIES if method == "ridge" else (0.0,)
        scores = {penalty: self.score(method, ridge(penalty)) for penalty in penalties}
        penalty = max(scores, key=lambda penalty: scores[penalty].r2)
        return fit_line(self.terms, self.own_terms, self.weight, self.field, penalty), scores[penalty]


def _covariate_terms(used: Layer, sheet: Path, covariates: Sequence[str], soils: Sequence[str]) -> np.ndarray:
    for row in used.rows():
        if blank := [name for name in covariates if row[name] is None]:
            raise InputError(
                f"{sheet}, row {row['row']:.0f}: has no {blank[0]}. Fill it in, or leave out that --covariate."
            )
    terms = terms_of(used["coverage_pct"], {name: used[name] for name in covariates}, soils)
    if len(set(used["field"])) < terms.shape[1] + 2:
        raise InputError(
            f"{sheet}: these covariates need quadrats from {terms.shape[1] + 2} fields. Use fewer, or dig more."
        )
    return terms


def _other_predictors() -> dict[str, Predictor]:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    def learning(model: Any) -> Predictor:
        def predict(terms: np.ndarray, weight: np.ndarray, unseen: np.ndarray) -> np.ndarray:
            # The time that SVR takes grows with the square of the quadrats.
            step = 1 + len(weight) // _MOST_LEARNED
            return model.fit(terms[::step, 1:], weight[::step]).predict(unseen[:, 1:])

        return predict

    return {
        "random_forest": learning(RandomForestRegressor(50, min_samples_leaf=2, random_state=0)),
        "svr": learning(
            TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR(C=3)), transformer=StandardScaler())
        ),
    }
