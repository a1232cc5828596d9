"""A model corrected for one farm, from a few marks."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from filmmap.adapting.correction import fit_correction, lesson_from
from filmmap.adapting.graph import FrozenNetwork
from filmmap.adapting.marks import Mark, marks_in
from filmmap.adapting.trial import held_out_trial
from filmmap.errors import InputError
from filmmap.files import File
from filmmap.inference.segmentor import Segmentor
from filmmap.jobs.labelled import LabelOptions, read_labelled
from filmmap.progress import Report, in_parallel, reporting
from filmmap.result_folder import require_new, write_new

_LEAST_MARKS, _MOST_OF_A_KIND = 4, 80


def adapt(
    data: File,
    output: File,
    *,
    model: File | None = None,
    progress: bool | Report = True,
    **label_options: Unpack[LabelOptions],
) -> dict[str, Any]:
    """Write the adapted model to `output`, and return its scores before and after on held-out marks.

    Raises InputError, and writes nothing, if the marks do not make it better.
    """
    require_new(Path(output))
    base = Segmentor(Path(model) if model else None)
    network, rng = FrozenNetwork(base.path), np.random.default_rng(0)
    with (
        reporting(progress) as report,
        read_labelled(Path(data), base.resolution_mm, report, marks_only=True, **label_options) as (examples, _),
    ):
        found = in_parallel(
            lambda example: list(marks_in(example.load(), base)), examples, None, report, "Reading marks"
        )
        marks = _evenly_thinned([mark for marks in found for mark in marks])
        if len(marks) < _LEAST_MARKS:
            raise InputError(
                f"{data}: only {len(marks)} marks are film, or ground that the model takes for film, and "
                f"{_LEAST_MARKS} are needed. Mark about ten pieces and ten false alarms."
            )
        lessons = list(in_parallel(lambda mark: lesson_from(mark, network, rng), marks, 1, report, "Learning"))
        before, after = held_out_trial(marks, lessons, network, base)
    film = sum(mark.is_film for mark in marks)
    result = {"film_marks": film, "ground_marks": len(marks) - film, "before": asdict(before), "after": asdict(after)}
    if not after.improves_on(before):
        raise InputError(
            f"{data}: these marks do not make the model better, so none was written. On held-out marks, "
            f"{describe(result)}. Check the marks, add more of both kinds, or use `filmmap train`."
        )
    adapted = network.corrected(fit_correction(lessons), result | {"base_sha256": base.sha256})
    write_new(Path(output), adapted)
    return result


def describe(result: dict[str, Any]) -> str:
    before, after = result["before"], result["after"]
    false = f"ground called film went from {before['false_pixels']:,} to {after['false_pixels']:,} pixels"
    if before["recall_pct"] is None:
        return f"{false}; no film was marked, so recall is unchecked"
    return f"{false}, and recall from {before['recall_pct']:.1f}% to {after['recall_pct']:.1f}%"


def _evenly_thinned(marks: list[Mark]) -> list[Mark]:
    kinds = ([mark for mark in marks if mark.is_film == is_film] for is_film in (True, False))
    return [mark for kind in kinds for mark in kind[:: max(1, -(-len(kind) // _MOST_OF_A_KIND))]]
