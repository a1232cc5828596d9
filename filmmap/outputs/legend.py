"""The classes, colours and labels that the styles, the rasters and the map share."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from filmmap.assessment.weights import Scale
from filmmap.language import Wording
from filmmap.outputs.results import Results

UNKNOWN_COLOUR = "#bdbdbd"
FILM_COLOUR = "#ff00c8"
QUADRAT_COLOUR = "#0b57d0"
VERDICT_COLOURS = {"exceeds": "#b3172b", "undetermined": "#9a6700", "within": "#1a7f37"}

_COVERAGE_BREAKS = (0.25, 0.5, 1.0, 2.0, 4.0)
# Coverage is in blues, so that it is never mistaken for a grade.
_COVERAGE_COLOURS = ("#f3f9c8", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8", "#253494")
_GRADE_COLOURS = ("#66bd63", "#fee08b", "#fdae61", "#e34a33", "#8c0d25")
_DOUBTFUL_COLOUR = "#e8e0cf"
_WEIGHT_COLOURS = ("#fde9e4", "#fcc5c0", "#fa9fb5", "#f768a1", "#c51b8a", "#7a0177")
_ERROR_BREAKS = (0.1, 0.2, 0.4, 0.8)
_ERROR_COLOURS = ("#f2f0f7", "#cbc9e2", "#9e9ac8", "#756bb1", "#54278f")


@dataclass(frozen=True)
class Legend:
    title: str
    column: str
    breaks: tuple[float, ...]
    """The top of each class but the last."""
    colours: tuple[str, ...]
    labels: tuple[str, ...]

    def classes(self) -> list[tuple[float, float, str, str]]:
        """The bottom, top, colour and label of each."""
        return list(zip((0, *self.breaks), (*self.breaks, math.inf), self.colours, self.labels, strict=True))

    def colours_of(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), UNKNOWN_COLOUR, np.take(self.colours, np.searchsorted(self.breaks, values)))


def coverage_legend(say: Wording) -> Legend:
    labels = tuple(f"{span}%" for span in _spans(_COVERAGE_BREAKS))
    return Legend(say("Surface coverage"), "coverage_pct", _COVERAGE_BREAKS, _COVERAGE_COLOURS, labels)


def count_legend(say: Wording) -> Legend:
    breaks = 1.0, 2.0, 5.0, 10.0, 20.0
    labels = tuple(f"{span} /m²" for span in _spans(breaks))
    return Legend(say("Pieces per m²"), "pieces_per_m2", breaks, _COVERAGE_COLOURS, labels)


def error_legend(say: Wording) -> Legend:
    title = say("Standard error of the estimate")
    return Legend(title, "standard_error_pct", _ERROR_BREAKS, _ERROR_COLOURS, tuple(_spans(_ERROR_BREAKS)))


def grade_legend(scale: Scale, say: Wording) -> Legend:
    names, breaks = state_labels(say), scale.rules.grade_breaks
    labels = tuple(f"{names[grade]} ({span})" for grade, span in zip(scale.grades, _spans(breaks), strict=True))
    lowest = _DOUBTFUL_COLOUR if scale.grades[0] == "undetermined" else _GRADE_COLOURS[0]
    return Legend(say("Grade (kg/hm², 0-30 cm)"), "plough_kg_hm2", breaks, (lowest, *_GRADE_COLOURS[1:]), labels)


def weight_legend(scale: Scale, say: Wording) -> Legend:
    assert scale.calibration
    depth = scale.calibration.depth_cm
    step = scale.rules.limit * scale.rules.shares(depth)[0]
    breaks = tuple(float(f"{step * times:.2g}") for times in (0.5, 1, 2, 3, 4))
    title = say("Weight, 0-{depth:g} cm (kg/hm²)", depth=depth)
    return Legend(title, "weight_kg_hm2", breaks, _WEIGHT_COLOURS, tuple(_spans(breaks)))


def main_legend(results: Results) -> Legend:
    return grade_legend(results.scale, results.say) if results.calibrated else coverage_legend(results.say)


def state_labels(say: Wording) -> dict[str, str]:
    """What users read for each grade, verdict, doubt and status."""
    return {
        "within_limit": say("Within limit"),
        "slight": say("Slight"),
        "light": say("Light"),
        "moderate": say("Moderate"),
        "heavy": say("Heavy"),
        "very_heavy": say("Very heavy"),
        "exceeds": say("Exceeds the limit"),
        "within": say("Within the limit"),
        "undetermined": say("Undetermined"),
        "uncalibrated": say("Uncalibrated"),
        "not_surveyed": say("Not surveyed"),
        "spans_limit": say("the interval spans the limit"),
        "too_few_photos": say("too few photos, or all in one part of the field"),
        "outside_calibration": say("coverage is well outside the calibration's range"),
        "other_resolution": say("the calibration is for another pixel size"),
        "other_season": say("the calibration is from another season"),
        "papers_line": say("the paper's line cannot clear a field"),
        "reduced": say("Reduced"),
        "increased": say("Increased"),
        "used": say("Used"),
        "skipped": say("Skipped"),
        "to_dig": say("To dig"),
        "dug": say("Dug"),
    }


def _spans(breaks: tuple[float, ...]) -> list[str]:
    between = [f"{low:g}–{high:g}" for low, high in pairwise(breaks)]
    return [f"≤ {breaks[0]:g}", *between, f"> {breaks[-1]:g}"]
