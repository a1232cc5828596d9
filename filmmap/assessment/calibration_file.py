"""A calibration as versioned JSON."""

import json
from dataclasses import asdict, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from filmmap.assessment.calibration import PAPER, Calibration, papers_line
from filmmap.assessment.quadrats import COVARIATES
from filmmap.assessment.regression import Line
from filmmap.errors import InputError

FORMAT = 1
_MOST_BYTES = 20 << 20
_LARGEST = 1e15
_REMEDY = "Make it again with filmmap calibrate."


def as_document(calibration: Calibration) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(json.dumps({"format": FORMAT} | asdict(calibration)))
    return document


def read_calibration(name: str | Path) -> Calibration:
    """From a file, or the paper's line by its name."""
    path = Path(name)
    if str(name).lower() == PAPER or (path.name.lower() == PAPER and not path.exists()):
        return papers_line()
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give a file from filmmap calibrate, or {PAPER} for the paper's line.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: is over {_MOST_BYTES >> 20} MB, too large for a calibration. {_REMEDY}")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError, OSError) as error:
        raise InputError(f"{path}: is not a calibration file ({error}). {_REMEDY}") from None
    return from_document(document, path)


def from_document(document: Any, path: Path) -> Calibration:
    if not isinstance(document, dict) or "format" not in document:
        raise InputError(f"{path}: is not a calibration file. {_REMEDY}")
    if document["format"] != FORMAT:
        raise InputError(f"{path}: has format {document['format']!r}, and this filmmap reads {FORMAT}. Update filmmap.")
    try:
        calibration: Calibration = _typed(document, Calibration, "it")
        _require_sense(calibration)
    except ValueError as error:
        raise InputError(f"{path}: is damaged: {error} is missing or wrong. {_REMEDY}") from None
    return calibration


def _typed(value: Any, kind: Any, name: str) -> Any:
    """`value` as the annotated type `kind`. Raises ValueError with the name of what does not fit."""
    if isinstance(kind, UnionType):
        return None if value is None else _typed(value, next(k for k in get_args(kind) if k is not NoneType), name)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return kind(**{key: _typed(value.get(key), part, key) for key, part in get_type_hints(kind).items()})
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_typed(item, get_args(kind)[0], name) for item in value)
    if kind is str and isinstance(value, str):
        return value.encode(errors="replace").decode()
    if kind in (int, float) and type(value) in (int, kind) and abs(value) < _LARGEST:
        return kind(value)
    raise ValueError(name)


def _require_sense(fit: Calibration) -> None:
    span, covariate_terms = (
        fit.coverage_range_pct,
        len(fit.covariates) + ("soil" in fit.covariates) * (len(fit.soils) - 2),
    )
    sound = {
        "model": fit.model in ("ridge", "linear", PAPER),
        "depth_cm": 1 <= fit.depth_cm <= 100,
        "r2": fit.from_paper or (fit.r2 is not None and 0 < fit.r2 <= 1),
        "rmse_kg_hm2": fit.from_paper or (fit.rmse_kg_hm2 is not None and fit.rmse_kg_hm2 >= 0),
        "coverage_range_pct": len(span) == 2 and 0 <= span[0] < span[1] <= 100,
        "resolution_mm": fit.imagery.resolution_mm is None or fit.imagery.resolution_mm > 0,
        "line": _is_sound(fit.line, 2),
        "covariates": set(fit.covariates) <= set(COVARIATES) and len(set(fit.covariates)) == len(fit.covariates),
        "soils": "soil" not in fit.covariates or len(fit.soils) > 0,
        "covariate_line": not fit.covariate_line or _is_sound(fit.covariate_line, 2 + covariate_terms),
        "points": all(len(point) == 2 and min(point) >= 0 for point in fit.points),
    }
    for name, holds in sound.items():
        if not holds:
            raise ValueError(name)


def _is_sound(line: Line, terms: int) -> bool:
    return (
        len(line.coefficients) == len(line.covariance) == terms >= 2
        and all(len(row) == terms for row in line.covariance)
        and bool((np.diag(line.covariance) >= 0).all())
        and line.coefficients[1] > 0
        and line.offset > 1e-6
        and min(line.field_scatter, line.quadrat_scatter) >= 0
        and line.degrees_of_freedom >= 1
    )
