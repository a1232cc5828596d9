"""The options that turn coverage into weight and grades, read and checked before any slow work starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict, Unpack

from filmmap.assessment.calibration import Calibration
from filmmap.assessment.calibration_file import read_calibration
from filmmap.assessment.grades import Rules
from filmmap.assessment.quadrats import read_quadrats
from filmmap.errors import InputError
from filmmap.files import File
from filmmap.language import Wording
from filmmap.layer import Layer
from filmmap.result_folder import sha256_of


class AssessingOptions(TypedDict, total=False):
    quadrats: File | None
    calibration: File | None
    limit: float | None
    grade_breaks: str | Sequence[float] | None
    depth_share: float | None
    depth_share_low: float | None
    depth_share_high: float | None
    basemap: str | None
    lang: str | None


@dataclass(frozen=True)
class Assessing:
    quadrats: tuple[Path, Layer] | None
    say: Wording
    calibration: Calibration | None = None
    rules: Rules = field(default_factory=Rules)
    basemap: str | None = None
    source: dict[str, Any] | None = None
    """The `kind` (quadrats, file or paper), `name` and `sha256` of what the calibration comes from."""


def read_assessing(
    encoding: str | None, earlier: Assessing | None = None, **options: Unpack[AssessingOptions]
) -> Assessing:
    """An option that is not given stays as it was `earlier`."""
    if unknown := set(options) - set(AssessingOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    earlier = earlier or Assessing(None, Wording())
    sheet, file, basemap = options.get("quadrats"), options.get("calibration"), options.get("basemap")
    if sheet and file:
        raise InputError("--quadrats and --calibration each give a calibration. Leave one of them out.")
    if basemap and not (re.match(r"https?://", basemap) and all(f"{{{axis}}}" in basemap for axis in "xyz")):
        raise InputError("--basemap must be the address of map tiles, such as https://example.org/{z}/{x}/{y}.png.")
    rules = earlier.rules.edited(
        options.get("limit"),
        options.get("grade_breaks"),
        options.get("depth_share"),
        options.get("depth_share_low"),
        options.get("depth_share_high"),
    )
    quadrats, calibration, source = earlier.quadrats, earlier.calibration, earlier.source
    if sheet:
        quadrats, calibration = (Path(sheet), read_quadrats(Path(sheet), encoding)), None
        source = _source("quadrats", Path(sheet))
    elif file:
        quadrats, calibration = None, read_calibration(Path(file))
        source = {"kind": "paper", "name": calibration.model} if calibration.from_paper else _source("file", Path(file))
    return Assessing(quadrats, Wording(options.get("lang") or earlier.say.lang), calibration, rules, basemap, source)


def _source(kind: str, path: Path) -> dict[str, str]:
    return {"kind": kind, "name": path.name, "sha256": sha256_of(path)}
