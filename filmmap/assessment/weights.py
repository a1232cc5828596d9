"""The weight, grade and verdict columns of cells and fields."""

import numpy as np

from filmmap.assessment.calibration import Calibration
from filmmap.assessment.grades import depth_share, grade_names
from filmmap.layer import Layer


def weigh(places: Layer, calibration: Calibration | None) -> Layer:
    """Without a calibration every weight is unknown: none is ever assumed."""
    unknown = np.full(len(places), np.nan)
    weight = calibration.weight_kg_hm2(places["coverage_pct"]) if calibration else unknown
    plough = weight / depth_share(calibration.depth_cm) if calibration else unknown
    return places.adding(
        weight_kg_hm2=weight, weight_low=unknown, weight_high=unknown, plough_kg_hm2=plough, grade=grade_names(plough)
    )


def judge(fields: Layer, calibration: Calibration | None) -> Layer:
    unknown = np.full(len(fields), np.nan)
    verdict = np.where(fields["observed_m2"] > 0, "undetermined" if calibration else "uncalibrated", "not_surveyed")
    return weigh(fields, calibration).adding(
        coverage_low=unknown,
        coverage_high=unknown,
        depth_cm=np.full(len(fields), calibration.depth_cm if calibration else np.nan),
        verdict=verdict.astype(object),
    )
