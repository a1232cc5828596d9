"""English and Chinese wording. The English text is the key, and stands in where there is no Chinese."""

import json
from functools import cache
from pathlib import Path

from qgis.core import QgsApplication


def in_chinese() -> bool:
    return QgsApplication.locale().startswith("zh")


def tr(english: str, **values: object) -> str:
    text = (_chinese().get(english) or english) if in_chinese() else english
    return text.format(**values) if values else text


@cache
def _chinese() -> dict[str, str]:
    return json.loads(Path(__file__).with_name("chinese.json").read_text(encoding="utf-8"))
