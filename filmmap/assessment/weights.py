"""The weight, grade and verdict columns of cells and fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from filmmap.assessment.calibration import Calibration
from filmmap.assessment.grades import GRADES, Rules
from filmmap.assessment.intervals import Interval, ratio
from filmmap.assessment.sampling import Sample
from filmmap.layer import Layer

_WEIGHTS = ("weight_kg_hm2", "weight_low", "weight_high", "plough_kg_hm2", "plough_low", "plough_high")


@dataclass(frozen=True)
class Scale:
    """Without a calibration every weight is unknown: none is ever assumed."""

    calibration: Calibration | None
    rules: Rules
    in_season: bool = True
    pixel_range_mm: tuple[float, float] = (0, np.inf)
    """The pixels that the calibration speaks for. Coarser ones show less film, and finer ones more."""

    @property
    def grades(self) -> tuple[str, ...]:
        """The lowest grade is called within the limit only where that is what it means."""
        if self.calibration and self.calibration.from_paper:
            return "undetermined", *GRADES[1:]
        return GRADES if self.rules.grade_breaks[0] <= self.rules.limit else ("slight", *GRADES[1:])

    def weigh(self, places: Layer, covariates: Mapping[str, np.ndarray]) -> Layer:
        """Each place as one quadrat there would be found."""
        fit, coverage = self.calibration, places["coverage_pct"]
        return self._with_weight(places, fit.weight(coverage, covariates, of_field_mean=False) if fit else None)

    def judge(self, fields: Layer, samples: Sequence[Sample], covariates: Mapping[str, np.ndarray]) -> Layer:
        """`doubt` says why a verdict is undetermined."""
        fit, coverage = self.calibration, fields["coverage_pct"]
        low, high, spread_out = np.array([(s.low, s.high, s.spread_out) for s in samples], float).reshape(-1, 3).T
        weight = None
        if fit:
            middle, least, most = fit.weight(coverage, covariates, of_field_mean=True)
            sampled_least, sampled_most = (
                fit.weight(bound, covariates, of_field_mean=True)[0] for bound in (low, high)
            )
            weight = (
                middle,
                _lowered(middle, least, sampled_least),
                middle + np.hypot(most - middle, sampled_most - middle),
            )
        fields = self._with_weight(fields.adding(coverage_low=low, coverage_high=high), weight)
        exceeds, within = fields["plough_low"] > self.rules.limit, fields["plough_high"] <= self.rules.limit
        pixel_mm = fields.columns.get("pixel_mm", np.nan)
        finer, coarser = pixel_mm < self.pixel_range_mm[0], pixel_mm > self.pixel_range_mm[1]
        outcomes: list[tuple[np.ndarray, str, str | None]] = [(~(fields["observed_m2"] > 0), "not_surveyed", None)]
        if fit:
            outcomes += [
                (spread_out == 0, "undetermined", "too_few_photos"),
                ((exceeds & finer) | (within & coarser), "undetermined", "other_resolution"),
                (exceeds, "exceeds", None),
                (np.full(len(fields), fit.from_paper), "undetermined", "papers_line"),
                (fit.outside(coverage, well=True), "undetermined", "outside_calibration"),
                (within & (not self.in_season), "undetermined", "other_season"),
                (within, "within", None),
                (~within, "undetermined", "spans_limit"),
            ]
        outcomes.append((np.ones(len(fields), bool), "uncalibrated", None))
        tests, verdicts, doubts = zip(*outcomes, strict=True)
        first = np.argmax(tests, axis=0)
        return fields.adding(
            depth_cm=np.full(len(fields), fit.depth_cm if fit else np.nan),
            verdict=np.array(verdicts, object)[first],
            doubt=np.array(doubts, object)[first],
        )

    def _with_weight(self, places: Layer, weight: Interval | None) -> Layer:
        if self.calibration and weight:
            share, low, high = map(np.asarray, self.rules.shares(self.calibration.depth_cm))
            columns = dict(zip(_WEIGHTS, (*weight, *ratio(weight, (share, low, high))), strict=True))
            outside = self.calibration.outside(places["coverage_pct"])
        else:
            columns, outside = dict.fromkeys(_WEIGHTS, np.full(len(places), np.nan)), np.zeros(len(places), bool)
        grade = np.array([None, *self.grades], object)[self.rules.grade_numbers(columns["plough_kg_hm2"])]
        return places.adding(**columns, grade=grade, extrapolated=outside)


def _lowered(middle: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The low bound from two independent ones. On a log scale, so that it stays above zero if both do."""
    one = np.ones(len(middle))
    return ratio((middle, first, middle), (one, one, np.maximum(middle, 1e-9) / np.maximum(second, 1e-9)))[1]
