"""The picture of a calibration: its quadrats, its line and the interval of a field's mean."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from filmmap.assessment.calibration import Calibration
from filmmap.language import Wording
from filmmap.outputs.font import font_file
from filmmap.outputs.legend import QUADRAT_COLOUR

_WIDTH, _HEIGHT = 1600, 860
_LEFT, _TOP, _RIGHT, _BOTTOM = 110, 70, 1570, 750
_INK, _GRID, _BAND = "#202020", "#e4e4e4", "#d5e3f7"


def calibration_plot(fit: Calibration, say: Wording) -> Image.Image:
    points = np.array(fit.points).reshape(-1, 2)
    coverage = np.linspace(fit.coverage_range_pct[0], fit.coverage_range_pct[1], 60)
    weight, low, high = fit.weight(coverage, {}, of_field_mean=True)
    tallest = max(weight.max(), points[:, 1].max(initial=0))
    x_ticks, y_ticks = _ticks(coverage.max()), _ticks(min(max(tallest, high.max()), 1.5 * tallest))

    def placed(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
        across, down = np.interp(x, x_ticks[[0, -1]], [_LEFT, _RIGHT]), np.interp(y, y_ticks[[0, -1]], [_BOTTOM, _TOP])
        return list(zip(across.tolist(), down.tolist(), strict=True))

    picture = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(font_file(), 27)

    def dot(x: float, y: float) -> None:
        draw.ellipse((x - 8, y - 8, x + 8, y + 8), QUADRAT_COLOUR, "white", 2)

    for tick, (x, _) in zip(x_ticks, placed(x_ticks, x_ticks), strict=True):
        draw.line((x, _TOP, x, _BOTTOM), _GRID if tick else _INK, 2)
        draw.text((x, _BOTTOM + 12), f"{tick:g}", _INK, font, "mt")
    for tick, (_, y) in zip(y_ticks, placed(y_ticks, y_ticks), strict=True):
        draw.line((_LEFT, y, _RIGHT, y), _GRID if tick else _INK, 2)
        draw.text((_LEFT - 12, y), f"{tick:g}", _INK, font, "rm")
    draw.polygon(placed(coverage, low) + placed(coverage, high)[::-1], _BAND)
    draw.line(placed(coverage, weight), _INK, 4)
    for x, y in placed(*points.T):
        dot(x, y)
    draw.text(((_LEFT + _RIGHT) / 2, _HEIGHT - 25), f"{say('Surface coverage')} (%)", _INK, font, "ms")
    draw.text((20, 20), say("Weight, 0-{depth:g} cm (kg/hm²)", depth=fit.depth_cm), _INK, font)

    intercept, slope = fit.line.coefficients
    keys = (
        say("Quadrat") if len(points) == fit.n else say("Quadrat, or a field's mean where placed by GPS"),
        f"y = {slope:.1f}x {'+-'[intercept < 0]} {abs(intercept):.1f}",
        say("90% interval of a field's mean"),
    )
    x, y = _LEFT + 50, _TOP + 40
    draw.rectangle((x - 35, y - 28, x + 50 + max(map(font.getlength, keys)), y + 112), "white", _GRID, 2)
    dot(x, y)
    draw.line((x - 20, y + 42, x + 20, y + 42), _INK, 4)
    draw.rectangle((x - 20, y + 72, x + 20, y + 96), _BAND)
    for row, text in enumerate(keys):
        draw.text((x + 35, y + 42 * row), text, _INK, font, "lm")
    return picture


def round_number(most: float) -> float:
    """The largest 1, 2 or 5 times a power of ten that is not over `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * (5 if most >= 5 * power else 2 if most >= 2 * power else 1)


def _ticks(most: float) -> np.ndarray:
    step = round_number(max(most, 1e-3) / 4)
    return step * np.arange(math.floor(most / step) + 2)
