"""Scoring a model against labels."""

import heapq
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from filmmap.errors import require_between
from filmmap.evaluation.average_precision import average_precisions
from filmmap.evaluation.comparison import Comparison, compare_with_labels
from filmmap.evaluation.error_sheet import error_sheet, worst_spot
from filmmap.evaluation.metrics import intervals, pixel_scores
from filmmap.files import File
from filmmap.inference.opening import Finder, gives_boxes, open_finder
from filmmap.jobs.labelled import LabelOptions, read_labelled
from filmmap.labels.example import Example
from filmmap.progress import Report, in_parallel, reporting
from filmmap.result_folder import result_folder

_WORST_SHOWN = 24


def evaluate(
    data: File,
    output: File | None = None,
    *,
    model: File | None = None,
    detector: File | None = None,
    film_class: tuple[str, ...] = (),
    resolution: float | None = None,
    device: str = "auto",
    workers: int | None = None,
    progress: bool | Report = True,
    **label_options: Unpack[LabelOptions],
) -> dict[str, Any]:
    """Return the scores. With `output`, also write scores.json and errors.html into that folder."""
    require_between("--workers", workers, 1, 256)
    finder = open_finder(model, detector, film_class, resolution, device)
    with (
        reporting(progress) as report,
        read_labelled(Path(data), finder.resolution_mm, report, **label_options) as (examples, unlabelled),
    ):
        result, sheet = score_examples(finder, examples, workers, report)
    result |= {"photos_without_labels": unlabelled}
    if output:
        with result_folder(Path(output), "evaluate") as folder:
            (folder.staging / "scores.json").write_text(
                json.dumps(result, ensure_ascii=False, indent=1), encoding="utf-8"
            )
            (folder.staging / "errors.html").write_text(sheet, encoding="utf-8")
            folder.publish()
    return result


def score_examples(
    model: Finder, examples: Sequence[Example], workers: int | None, report: Report
) -> tuple[dict[str, Any], str]:
    """The scores, and the sheet of the worst errors as HTML."""

    def one(example: Example) -> tuple[Comparison, float, bytes]:
        photo = example.load()
        comparison, found = compare_with_labels(model, photo)
        wrong_cm2 = float(comparison.counts[1:3].sum() * photo.gsd_mm**2 / 100)
        return comparison, wrong_cm2, worst_spot(photo, found) if wrong_cm2 else b""

    comparisons: list[Comparison] = []
    worst: list[tuple[float, str, bytes]] = []
    for comparison, wrong_cm2, picture in in_parallel(one, examples, workers, report, "Scoring"):
        comparisons.append(comparison)
        worst = heapq.nlargest(_WORST_SHOWN, [*worst, (wrong_cm2, comparison.name, picture)])
    counts, outlined = np.array([c.counts for c in comparisons]), np.array([c.has_outlines for c in comparisons])
    # A box is not an area, so with boxes alone no pixel is scored.
    counts *= model.measures_area
    scores = pixel_scores(counts, outlined) | average_precisions(comparisons, outlines=not gives_boxes(model))
    result = {"format": 1, "model_sha256": model.sha256, "photos": len(comparisons)}
    result |= {name: None if math.isnan(value) else value for name, value in scores.items()}
    sheet = error_sheet([(f"{name}: {wrong:,.0f} cm² wrong", picture) for wrong, name, picture in worst if wrong])
    return result | {"intervals_95": intervals(counts, outlined)}, sheet
