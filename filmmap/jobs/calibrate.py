"""A calibration file, from a sheet of weighed quadrats."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filmmap.assessment.calibration import Imagery
from filmmap.assessment.calibration_file import as_document
from filmmap.assessment.fitting import fit_calibration
from filmmap.assessment.grades import Rules
from filmmap.assessment.matching import match_quadrats
from filmmap.assessment.quadrats import COVARIATES, read_quadrats
from filmmap.errors import InputError
from filmmap.files import File
from filmmap.jobs.measurements import total_up
from filmmap.jobs.stored import StoredSurvey
from filmmap.language import Wording
from filmmap.outputs.calibration_plot import calibration_plot
from filmmap.result_folder import result_folder, sha256_of


def calibrate(
    quadrats: File,
    output: File,
    *,
    survey: File | None = None,
    method: str = "ridge",
    covariate: Sequence[str] = (),
    depth_share: float | None = None,
    encoding: str | None = None,
    lang: str = "en",
) -> dict[str, Any]:
    """Fit weight to coverage, write the JSON file `output` with a plot beside it, and return what the file holds.

    The options are those of `filmmap calibrate`. Raises InputError for bad input, or a fit no better than the mean.
    """
    sheet, output, say = Path(quadrats), Path(output), Wording(lang)
    if output.suffix.lower() != ".json":
        raise InputError(f"{output}: a calibration is a JSON file. End its name with .json.")
    if method not in ("ridge", "linear"):
        raise InputError(f"--method {method}: choose ridge or linear.")
    if unknown := set(covariate) - set(COVARIATES):
        raise InputError(f"--covariate {min(unknown)}: choose from {', '.join(COVARIATES)}.")
    share, dug = Rules().edited(depth_share=depth_share).depth_share, read_quadrats(sheet, encoding)
    ground, imagery = None, Imagery()
    if survey:
        stored = StoredSurvey.open(survey)
        measured = stored.measurements()
        ground, imagery = total_up(measured, measured.pieces, stored.provenance["cell_m"]).ground, measured.imagery
    covariates = [name for name in COVARIATES if name in covariate]
    calibration = fit_calibration(
        match_quadrats(dug, ground, say), sheet, imagery, share, method, covariates, compare=True
    )
    document = as_document(calibration) | {"sheet": {"name": sheet.name, "sha256": sha256_of(sheet)}}
    with result_folder(output.parent, "calibrate") as folder:
        (folder.staging / output.name).write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
        calibration_plot(calibration, say).save(folder.staging / output.with_suffix(".png").name)
        kept = folder.publish(keep_earlier=True)
    return document | {"edited_files_kept": [str(path) for path in kept]}
