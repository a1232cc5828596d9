"""The change in surface coverage between two surveys."""

from pathlib import Path
from typing import Any

from filmmap.assessment.change import coverage_change
from filmmap.errors import InputError
from filmmap.files import File
from filmmap.jobs.stored import StoredSurvey
from filmmap.language import Wording
from filmmap.outputs.comparison import write_comparison
from filmmap.outputs.geopackage import FORMAT
from filmmap.result_folder import result_folder, sha256_of
from filmmap.sources.crs import reprojected


def compare(before: File, after: File, output: File, *, lang: str = "en") -> dict[str, Any]:
    """Write each field's surface coverage reduction into the folder `output`, and return it.

    `before` and `after` are surveys' folders. Raises InputError if they cannot be compared.
    """
    say, first, second = Wording(lang), StoredSurvey.open(before), StoredSurvey.open(after)
    if difference := first.measurements().imagery.difference_from(second.measurements().imagery):
        raise InputError(f"{before}: was surveyed with {difference}, unlike {after}. Survey both in the same way.")
    earlier, later = (survey.fields("coverage_pct", "coverage_low", "coverage_high") for survey in (first, second))
    fields = coverage_change(earlier, later.adding(geometry=reprojected(later["geometry"], second.crs, first.crs)))
    if (fields["change"] == "not_surveyed").all():
        raise InputError(f"{before} and {after}: no field was seen in both. Survey both with the same --fields.")
    summary = {"format": FORMAT, "fields": fields.without("geometry").rows()} | {
        stage: {"name": survey.path.resolve().parent.name, "sha256": sha256_of(survey.path)}
        for stage, survey in (("before", first), ("after", second))
    }
    with result_folder(Path(output), "compare") as folder:
        write_comparison(folder.staging, fields, first.crs, summary, say)
        kept = folder.publish()
    return summary | {"edited_files_kept": [str(path) for path in kept]}
