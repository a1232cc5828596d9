"""A table of features, as every stage passes them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Layer:
    """Columns of equal length. Unknown numbers are NaN, unknown text is None, and `geometry` holds shapely objects."""

    columns: dict[str, np.ndarray]

    @classmethod
    def from_rows(cls, rows: Sequence[Mapping[str, Any]], **types: type) -> "Layer":
        """`types` names the columns: float, int, or object for text and geometry."""
        return cls({name: np.array([row.get(name) for row in rows], dtype=kind) for name, kind in types.items()})

    @classmethod
    def joined(cls, layers: Sequence["Layer"]) -> "Layer":
        return cls({name: np.concatenate([layer[name] for layer in layers]) for name in layers[0].columns})

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: np.ndarray | slice) -> "Layer":
        return Layer({name: column[rows] for name, column in self.columns.items()})

    def adding(self, **columns: np.ndarray) -> "Layer":
        return Layer(self.columns | columns)

    def without(self, *names: str) -> "Layer":
        return Layer({name: column for name, column in self.columns.items() if name not in names})

    def rows(self) -> list[dict[str, Any]]:
        """Plain Python values, with None for all that is unknown."""
        values = [[None if v != v else v for v in column.tolist()] for column in self.columns.values()]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*values, strict=True)]


def repeated(text: str | None, count: int) -> np.ndarray:
    return np.full(count, text, dtype=object)
