"""Trying a correction on marks that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from filmmap.adapting.correction import Lesson, corrected_scores, fit_correction
from filmmap.adapting.graph import FrozenNetwork
from filmmap.adapting.marks import Mark
from filmmap.evaluation.comparison import pixel_counts
from filmmap.inference.segmentor import Segmentor
from filmmap.mapping.outlines import film_mask, trace_pieces

_FOLDS = 4
MOST_RECALL_LOST = 3.0


@dataclass(frozen=True)
class Outcome:
    recall_pct: float | None
    """Of marked film."""
    false_pixels: int
    """Of marked ground, called film."""

    def improves_on(self, before: "Outcome") -> bool:
        gained = (self.recall_pct or 0) - (before.recall_pct or 0)
        if self.false_pixels < before.false_pixels:
            return gained > -MOST_RECALL_LOST
        return self.false_pixels == before.false_pixels and gained > 0


def held_out_trial(
    marks: Sequence[Mark], lessons: Sequence[Lesson], network: FrozenNetwork, model: Segmentor
) -> tuple[Outcome, Outcome]:
    """Before and after, each mark scored by a correction fitted without it, and if possible without its photo."""
    photos = sorted({mark.photo for mark in marks})
    by_photo = len(photos) >= _FOLDS
    folds = np.array([photos.index(mark.photo) if by_photo else number for number, mark in enumerate(marks)]) % _FOLDS
    counts = np.zeros((2, 4), int)
    for fold in np.unique(folds):
        layers = fit_correction([lesson for lesson, its in zip(lessons, folds, strict=True) if its != fold])
        for mark in (mark for mark, its in zip(marks, folds, strict=True) if its == fold):
            logits, features = network.run(mark.pixels)
            for row, scores in zip(counts, (expit(logits), corrected_scores(logits, features, layers)), strict=True):
                mask = film_mask(scores, model.threshold)
                trace_pieces(mask, scores, model.piece_threshold)
                row += pixel_counts(mask, mark.labels) * ([1, 0, 1, 0] if mark.is_film else [0, 1, 0, 1])
    before, after = (
        Outcome(100 * hits / (hits + misses) if hits + misses else None, false)
        for hits, false, misses, _ in counts.tolist()
    )
    return before, after
