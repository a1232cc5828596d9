"""The fall in surface coverage between two surveys of the same fields."""

import numpy as np
import shapely

from filmmap.assessment.intervals import ratio
from filmmap.layer import Layer

_LEAST_OVERLAP = 0.5
_COVERAGE = ("coverage_pct", "coverage_low", "coverage_high")


def coverage_change(before: Layer, after: Layer) -> Layer:
    """A row for each field of either survey. Fields are paired by their ground, since names may differ or repeat."""
    first, second = shapely.STRtree(after["geometry"]).query(before["geometry"], "intersects")
    ours, theirs = before["geometry"][first], after["geometry"][second]
    overlap = shapely.area(shapely.intersection(ours, theirs)) / np.maximum(shapely.area(ours), shapely.area(theirs))
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for pair in np.lexsort((before["field"][first] != after["field"][second], -overlap.round(3))):
        if overlap[pair] >= _LEAST_OVERLAP and first[pair] not in partner and second[pair] not in taken:
            partner[first[pair]] = second[pair]
            taken.add(second[pair])
    alone = [index for index in range(len(after)) if index not in taken]
    in_before = np.array([*range(len(before)), *[-1] * len(alone)])
    in_after = np.array([*(partner.get(index, -1) for index in range(len(before))), *alone])

    def coverage(fields: Layer, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        estimate, low, high = (np.append(fields[name], np.nan)[rows] for name in _COVERAGE)
        return estimate, low, high

    earlier, later = coverage(before, in_before), coverage(after, in_after)
    reduction, high, low = (np.where(earlier[0] > 0, 100 * (1 - left), np.nan) for left in ratio(later, earlier))
    unknown = np.isnan(earlier[0] + later[0])
    change = np.select([unknown, low > 0, high < 0], ["not_surveyed", "reduced", "increased"], "undetermined")
    columns = {name: np.append(before[name], after[name][alone]) for name in ("field", "geometry")}
    for stage, values in (("before", earlier), ("after", later), ("reduction", (reduction, low, high))):
        columns |= dict(zip((f"{stage}_pct", f"{stage}_low", f"{stage}_high"), values, strict=True))
    return Layer(columns | {"change": change.astype(object)})
