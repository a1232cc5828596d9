"""What an ONNX file says about itself, in the keys that Deepness uses."""

import ast
import json
import math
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
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
        return text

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
        try:
            return [
                {int(key): str(name) for key, name in names.items()}
                for names in (value if isinstance(value, list) else [value])
            ]
        except (AttributeError, TypeError, ValueError, OverflowError):
            raise InputError(f"{self.path}: its metadata `class_names` must map class numbers to names.") from None


def _is_small_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e6 and math.isfinite(value)
