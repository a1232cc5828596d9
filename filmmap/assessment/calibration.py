"""Ridge regression from surface coverage to buried weight."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from filmmap.assessment.grades import depth_share
from filmmap.errors import InputError
from filmmap.layer import Layer

_LEAST_QUADRATS, _LEAST_FIELDS = 6, 3


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    alpha: float
    depth_cm: float
    n: int
    r2: float
    rmse_kg_hm2: float
    """This and `r2` come from leaving out whole fields."""
    model: str = "ridge"

    def weight_kg_hm2(self, coverage_pct: np.ndarray) -> np.ndarray:
        return np.maximum(0, self.intercept + self.slope * coverage_pct)


def fit_calibration(quadrats: Layer, sheet: Path) -> Calibration:
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    used = quadrats.take(np.isfinite(quadrats["coverage_pct"]) & np.isfinite(quadrats["weight_kg_hm2"]))
    fields = len(set(used["field"]))
    if len(used) < _LEAST_QUADRATS or fields < _LEAST_FIELDS:
        raise InputError(
            f"{sheet}: {len(used)} of its {len(quadrats)} quadrats, in {fields} fields, have a weight and lie on "
            f"surveyed ground. A calibration needs {_LEAST_QUADRATS} in {_LEAST_FIELDS} fields. "
            "Check positions and photo names, or dig more."
        )
    depths, counts = np.unique(used["depth_cm"], return_counts=True)
    depth_cm = float(depths[counts.argmax()])
    weight = used["weight_kg_hm2"] * depth_share(depth_cm) / depth_share(used["depth_cm"])
    coverage = used["coverage_pct"][:, None]
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 2, 21)))
    errors = weight - cross_val_predict(ridge, coverage, weight, groups=used["field"], cv=LeaveOneGroupOut())
    intercept, at_one_percent = ridge.fit(coverage, weight).predict([[0], [1]]).tolist()
    mean_square = float(np.mean(errors**2))
    if mean_square >= weight.var() or at_one_percent <= intercept:
        raise InputError(
            f"{sheet}: coverage predicts these weights no better than their mean, so it cannot give weight. "
            "Check that each quadrat is in the right place, and dig in both clean and dirty fields."
        )
    r2 = 1 - mean_square / float(weight.var())
    return Calibration(
        at_one_percent - intercept, intercept, float(ridge[-1].alpha_), depth_cm, len(used), r2, mean_square**0.5
    )
