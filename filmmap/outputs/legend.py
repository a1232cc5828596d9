"""The classes, colours and labels that the styles, the rasters and the map share."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from filmmap.assessment.grades import GRADE_BREAKS, GRADES
from filmmap.language import Wording

UNKNOWN_COLOUR = "#bdbdbd"
FILM_COLOUR = "#ff00c8"
QUADRAT_COLOUR = "#0b57d0"

_COVERAGE_BREAKS = (0.25, 0.5, 1.0, 2.0, 4.0)
# Coverage is in blues, so that it is never mistaken for a grade.
_COVERAGE_COLOURS = ("#f3f9c8", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8", "#253494")
_GRADE_COLOURS = ("#66bd63", "#fee08b", "#fdae61", "#e34a33", "#8c0d25")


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


def grade_legend(say: Wording) -> Legend:
    names = state_labels(say)
    labels = tuple(f"{names[grade]} ({span})" for grade, span in zip(GRADES, _spans(GRADE_BREAKS), strict=True))
    return Legend(say("Grade (kg/hm², 0-30 cm)"), "plough_kg_hm2", GRADE_BREAKS, _GRADE_COLOURS, labels)


def state_labels(say: Wording) -> dict[str, str]:
    """What users read for each grade, verdict and status."""
    return {
        "within_limit": say("Within limit"),
        "light": say("Light"),
        "moderate": say("Moderate"),
        "heavy": say("Heavy"),
        "very_heavy": say("Very heavy"),
        "exceeds": say("Exceeds the limit"),
        "within": say("Within the limit"),
        "undetermined": say("Undetermined"),
        "uncalibrated": say("Uncalibrated"),
        "not_surveyed": say("Not surveyed"),
        "used": say("Used"),
        "skipped": say("Skipped"),
        "to_dig": say("To dig"),
        "dug": say("Dug"),
    }


def _spans(breaks: tuple[float, ...]) -> list[str]:
    between = [f"{low:g}–{high:g}" for low, high in pairwise(breaks)]
    return [f"≤ {breaks[0]:g}", *between, f"> {breaks[-1]:g}"]
