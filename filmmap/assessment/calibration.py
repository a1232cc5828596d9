"""What a calibration holds, and where it may be used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from filmmap.assessment.intervals import Interval
from filmmap.assessment.regression import Line
from filmmap.errors import InputError

PAPER = "rdt-net"
_MOST_RESOLUTION_RATIO = 2
_MOST_MONTHS_APART = 2
_RANGE_MARGIN = 0.15
_TRUSTED_RESOLUTION_RATIO = 1.5
_COARSEST_UNCHECKED_MM = 6


@dataclass(frozen=True)
class Imagery:
    """How coverage was measured. All is None for coverage that a sheet brought with it."""

    detector: str | None = None
    detector_sha256: str | None = None
    resolution_mm: float | None = None
    month: int | None = None

    def difference_from(self, other: "Imagery") -> str | None:
        """Why coverage measured in these two ways cannot be compared."""
        if self.detector_sha256 and other.detector_sha256 and self.detector_sha256 != other.detector_sha256:
            return (
                f"another model ({self.detector}, {self.detector_sha256[:8]}, "
                f"against {other.detector}, {other.detector_sha256[:8]})"
            )
        ours, theirs = self.resolution_mm, other.resolution_mm
        if ours and theirs and max(ours / theirs, theirs / ours) >= _MOST_RESOLUTION_RATIO:
            return f"a very different resolution ({ours:.1f} against {theirs:.1f} mm a pixel)"
        return None

    def pixel_range_mm(self, shipped_model: bool) -> tuple[float, float]:
        """The pixels that give much the same coverage. With none on record, only the shipped model's are known."""
        if self.resolution_mm:
            return self.resolution_mm / _TRUSTED_RESOLUTION_RATIO, self.resolution_mm * _TRUSTED_RESOLUTION_RATIO
        return 0, _COARSEST_UNCHECKED_MM if shipped_model else np.inf

    def same_season_as(self, other: "Imagery") -> bool:
        return not (self.month and other.month) or abs((self.month - other.month + 6) % 12 - 6) <= _MOST_MONTHS_APART


@dataclass(frozen=True)
class Score:
    """From leaving out whole fields."""

    model: str
    r2: float
    rmse_kg_hm2: float


@dataclass(frozen=True)
class Calibration:
    model: str
    depth_cm: float
    n: int
    fields: int
    r2: float | None
    rmse_kg_hm2: float | None
    coverage_range_pct: tuple[float, ...]
    line: Line
    """On coverage alone."""
    imagery: Imagery
    covariates: tuple[str, ...] = ()
    soils: tuple[str, ...] = ()
    covariate_line: Line | None = None
    points: tuple[tuple[float, ...], ...] = ()
    """The coverage and weight that were fitted: of a quadrat, or the mean of a field's."""
    compared: tuple[Score, ...] = ()
    left_out: tuple[str, ...] = ()
    """Each row of the sheet that was not used, and why."""

    @property
    def from_paper(self) -> bool:
        return self.model == PAPER

    def weight(self, coverage_pct: np.ndarray, covariates: Mapping[str, np.ndarray], of_field_mean: bool) -> Interval:
        """In kg/hm² to `depth_cm`. A place whose covariates are unknown is weighed by its coverage alone."""
        weight, low, high = self.line.predict(terms_of(coverage_pct), of_field_mean)
        if self.covariate_line and set(self.covariates) <= set(covariates):
            terms = terms_of(coverage_pct, {name: covariates[name] for name in self.covariates}, self.soils)
            known = np.isfinite(terms).all(axis=1)
            weight[known], low[known], high[known] = self.covariate_line.predict(terms[known], of_field_mean)
        # The paper's line reads low by an unknown factor.
        return weight, low, np.full_like(high, np.nan) if self.from_paper else high

    def outside(self, coverage_pct: np.ndarray, well: bool = False) -> np.ndarray:
        least, most = self.coverage_range_pct
        margin = well * _RANGE_MARGIN * (most - least)
        return (coverage_pct < least - margin) | (coverage_pct > most + margin)

    def require_suits(self, imagery: Imagery, name: str) -> None:
        if difference := self.imagery.difference_from(imagery):
            raise InputError(
                f"{name}: was made with {difference}, so it does not suit this survey. "
                "Calibrate again on a survey made like this one."
            )


def terms_of(
    coverage_pct: np.ndarray, covariates: Mapping[str, np.ndarray] | None = None, soils: Sequence[str] = ()
) -> np.ndarray:
    """A column for each coefficient of a line. The first of `soils` is the one that the others are set against."""
    columns = [np.ones(len(coverage_pct)), coverage_pct]
    for name, values in (covariates or {}).items():
        if name == "soil":
            known = np.array([value in soils for value in values], bool)
            columns += [np.where(known, values == soil, np.nan) for soil in soils[1:]]
        else:
            columns.append(values)
    return np.column_stack(columns).astype(float)


def papers_line() -> Calibration:
    """y = 1.45044x - 0.147, published without units, and here read as % and g/m² in 0-10 cm."""
    line = Line((-1.47, 14.5044), ((0, 0), (0, 0)), 1, 0, 0, 298)
    return Calibration(PAPER, 10, 300, 30, None, None, (0, 100), line, Imagery())
