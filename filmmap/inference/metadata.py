"""What an ONNX file says about itself, in the keys that Deepness and Ultralytics use."""

import ast
import json
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filmmap.errors import InputError

FORMAT = 1
_LONGEST_VALUE = 100_000


@dataclass(frozen=True)
class Metadata:
    path: Path
    entries: dict[str, str]

    def value(self, *keys: str) -> Any:
        """The first of these keys that is there, read as JSON, as a Python literal, or else as plain text."""
        text = next((self.entries[key] for key in keys if key in self.entries), None)
        if text is None:
            return None
        if len(text) > _LONGEST_VALUE:
            raise InputError(
                f"{self.path}: its metadata `{keys[0]}` is over {_LONGEST_VALUE} characters. Export it again."
            )
        for parse in (json.loads, ast.literal_eval):
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError),
                warnings.catch_warnings(action="ignore"),
            ):
                return parse(text)
        return text

    @property
    def kind(self) -> str:
        return str(self.value("model_type", "task") or "Segmentor")

    def tile_shape(self) -> tuple[int, int]:
        """The height and width that it asks for, where its input leaves them free."""
        side = self.number("tile_size", "tiles_size", least=16, most=4096) or self.value("imgsz") or 512
        shape = side if isinstance(side, list | tuple) else (side, side)
        if len(shape) != 2 or not all(_is_small_number(length) and 16 <= length <= 4096 for length in shape):
            raise InputError(f"{self.path}: its metadata `imgsz` must be a height and a width from 16 to 4096.")
        return int(shape[0]), int(shape[1])

    def number(self, *keys: str, least: float, most: float) -> float | None:
        value = self.value(*keys)
        if value is not None and not (isinstance(value, int | float) and least <= value <= most):
            raise InputError(f"{self.path}: its metadata `{keys[0]}` must be a number from {least:g} to {most:g}.")
        return value

    def per_channel(self, key: str, default: float) -> list[float]:
        value = self.value(key)
        if value is None:
            return [default] * 3
        if not (isinstance(value, list | tuple) and len(value) == 3 and all(map(_is_small_number, value))):
            raise InputError(f"{self.path}: its metadata `{key}` must be three numbers.")
        return list(value)

    def class_names(self) -> list[dict[int, str]]:
        """For each output, the name of each class."""
        value = self.value("class_names", "names") or {}
        if isinstance(value, list) and all(isinstance(name, str) for name in value):
            value = dict(enumerate(value))
        try:
            return [
                {int(key): str(name) for key, name in names.items()}
                for names in (value if isinstance(value, list) else [value])
            ]
        except (AttributeError, TypeError, ValueError, OverflowError):
            raise InputError(f"{self.path}: its metadata `class_names` must map class numbers to names.") from None


def _is_small_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e6 and math.isfinite(value)
