"""The options that turn coverage into weight and grades, read and checked before any slow work starts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from filmmap.assessment.quadrats import read_quadrats
from filmmap.language import Wording
from filmmap.layer import Layer


class AssessingOptions(TypedDict, total=False):
    quadrats: str | os.PathLike[str] | None
    lang: str


@dataclass(frozen=True)
class Assessing:
    quadrats: tuple[Path, Layer] | None
    say: Wording


def read_assessing(encoding: str | None, quadrats: str | os.PathLike[str] | None = None, lang: str = "en") -> Assessing:
    return Assessing((Path(quadrats), read_quadrats(Path(quadrats), encoding)) if quadrats else None, Wording(lang))
