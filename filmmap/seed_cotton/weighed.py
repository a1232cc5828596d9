"""Rates from picking samples apart and weighing them, and the line that turns a rate by area into one by weight."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from filmmap.assessment.sheet import read_sheet
from filmmap.errors import InputError
from filmmap.seed_cotton.samples import plain_name

LEAST_SAMPLES = 5
_TITLES = {
    "sample": "id name sample_id 样品 样品号 样品编号 样本 样本编号 编号",
    "weighed_pct": "rate rate_pct weighed weighed_rate impurity_rate 含杂率 实测含杂率 称重含杂率",
    "impurity_g": "杂质g 杂质重量 杂质重量g 杂质质量 杂质质量g",
    "total_g": "总重 总重g 总重量 总重量g 总质量 总质量g 样品重量g 样品质量g",
}


@dataclass(frozen=True)
class Fit:
    slope: float
    intercept: float
    n: int
    mae: float
    """In points, of each sample as foretold by the line through the others."""
    mae_unfitted: float
    least_pct: float
    most_pct: float

    def __call__(self, by_area_pct: float) -> float:
        return min(100, max(0, self.slope * by_area_pct + self.intercept))


def read_weighed(path: Path, samples: list[str], encoding: str | None) -> dict[str, float]:
    """Each weighed sample's rate in percent: impurity over the whole sample."""
    rates: dict[str, float] = {}
    for row in read_sheet(path, _TITLES, "sample", encoding):
        rate = row.number("weighed_pct", 0, 100)
        if rate is None and (total := row.number("total_g", 0.01, 1e6)):
            picked = row.number("impurity_g", 0, total)
            rate = None if picked is None else 100 * picked / total
        if rate is None:
            continue
        typed = row.text("sample") or ""
        named = [typed] if typed in samples else [name for name in samples if plain_name(name) == plain_name(typed)]
        if len(named) != 1:
            raise InputError(f"{row.where}: no one sample is named '{typed}'. Use names such as '{samples[0]}'.")
        if named[0] in rates:
            raise InputError(f"{row.where}: sample {typed} is there twice. Keep one row.")
        rates[named[0]] = rate
    _require_enough(len(rates), path)
    if max(rates.values()) < 0.5:
        raise InputError(f"{path}: every rate is under 0.5, as fractions would be. Give plain numbers: 7.5 for 7.5%.")
    return rates


def fit_line(by_area: np.ndarray, weighed: np.ndarray, path: Path) -> Fit:
    _require_enough(len(weighed), path)
    slope, intercept = np.polyfit(by_area, weighed, 1) if len(set(by_area)) > 2 else (0, 0)
    if slope < 0.01:
        raise InputError(
            f"{path}: the weighed rates do not rise with those in the photos. "
            "Check the names, and weigh samples from clean to dirty."
        )
    leverage = 1 / len(by_area) + (by_area - by_area.mean()) ** 2 / (len(by_area) * by_area.var())
    left_out = (weighed - slope * by_area - intercept) / (1 - leverage)
    errors = float(np.abs(left_out).mean()), float(np.abs(weighed - by_area).mean())
    return Fit(float(slope), float(intercept), len(weighed), *errors, float(by_area.min()), float(by_area.max()))


def _require_enough(count: int, path: Path) -> None:
    if count < LEAST_SAMPLES:
        raise InputError(
            f"{path}: {count} samples have both a weighed rate and a usable photo, and a fit needs {LEAST_SAMPLES}. "
            "Give each a weighed_pct, or an impurity_g and a total_g."
        )
