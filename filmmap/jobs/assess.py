"""Weight, grades and every deliverable again, from a survey's GeoPackage."""

import shutil
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from filmmap.assessment.calibration_file import from_document
from filmmap.assessment.grades import Rules
from filmmap.assessment.quadrats import COLUMNS
from filmmap.files import File
from filmmap.jobs.assessing import Assessing, AssessingOptions, read_assessing
from filmmap.jobs.deliver import DELIVERABLES, deliver
from filmmap.jobs.stored import StoredSurvey
from filmmap.language import Wording
from filmmap.outputs.dig_list import DIG_LIST
from filmmap.outputs.geopackage import read_layer
from filmmap.outputs.results import overlay_file
from filmmap.progress import Report, reporting
from filmmap.result_folder import ResultFolder, files_written, result_folder, sha256_of


def assess(
    survey: File,
    *,
    output: File | None = None,
    encoding: str | None = None,
    progress: bool | Report = True,
    **assessing_options: Unpack[AssessingOptions],
) -> dict[str, Any]:
    """Write the results in the folder `survey` again, or into `output`, and return the summary.

    The options are those of `filmmap assess`; one that is left out stays as it was. Raises InputError for bad input.
    """
    stored = StoredSurvey.open(survey)
    assessing = read_assessing(encoding, _earlier_choices(stored), **assessing_options)
    home = stored.path.parent
    in_place = output is None or Path(output).resolve() == home.resolve()
    with reporting(progress) as report, result_folder(Path(output or home), "survey") as folder:
        folder.claim(DELIVERABLES)
        measured = stored.measurements()
        summary = deliver(folder.staging, measured, stored.provenance["cell_m"], assessing, report)
        if in_place:
            kept = _publish_over(folder)
        else:
            for photo in measured.observed["photo"]:
                if file := overlay_file(home, photo):
                    (folder.staging / photo).parent.mkdir(exist_ok=True)
                    shutil.copyfile(file, folder.staging / photo)
            kept = folder.publish()
    return summary | {"edited_files_kept": [str(path) for path in kept]}


def _earlier_choices(stored: StoredSurvey) -> Assessing:
    """A calibration that came from the survey's own quadrats is fitted again, since marks change their coverage."""
    noted, quadrats, calibration = stored.provenance, None, None
    source = noted["calibration_source"]
    if source and source["kind"] == "quadrats":
        dug = read_layer(stored.path, "quadrats", (*COLUMNS, "matched_by"))
        dug = dug.adding(coverage_pct=np.where(dug["matched_by"] == "sheet", dug["coverage_pct"], np.nan))
        quadrats = stored.path, dug
    elif source:
        calibration = from_document(noted["calibration"], stored.path)
    return Assessing(quadrats, Wording(noted["lang"]), calibration, Rules().edited(**noted["rules"]), source=source)


def _publish_over(folder: ResultFolder) -> list[Path]:
    """The overlay photos stay, and so does a dig list that the user has filled in."""
    written = files_written(folder.path, folder.job)
    present = [name for name in DELIVERABLES if name in written and (folder.path / name).exists()]
    outdated = [name for name in present if not (folder.staging / name).exists()]
    if DIG_LIST in present and sha256_of(folder.path / DIG_LIST) != written[DIG_LIST]:
        (folder.staging / DIG_LIST).unlink()
    kept = folder.publish(keep_earlier=True)
    for name in outdated:
        if sha256_of(folder.path / name) == written[name]:
            (folder.path / name).unlink()
    return kept
