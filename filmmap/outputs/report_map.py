"""The maps of report.pdf, each with its legend, scale bar and north arrow."""

from dataclasses import dataclass

import numpy as np
import shapely
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from filmmap.layer import Layer
from filmmap.mapping.tally import cells_to_show
from filmmap.outputs.calibration_plot import round_number
from filmmap.outputs.legend import UNKNOWN_COLOUR, Legend, coverage_legend, main_legend, state_labels
from filmmap.outputs.results import Results
from filmmap.outputs.typesetting import FONT, WIDTH, printable

_HEIGHT, _LEGEND_WIDTH, _PADDING = 285, 128, 26
_MOST_SQUARES, _MOST_LABELS = 6000, 60
_LEAST_SQUARE = 2.0
"""In points. The ground in one photo would otherwise vanish on the map of a county."""


@dataclass
class _Squares:
    places: Layer
    size_m: float
    colours: np.ndarray


class ReportMap(Flowable):
    def __init__(self, results: Results, legend: Legend, squares: _Squares | None = None) -> None:
        """Without `squares`, each field has the colour of its mean."""
        super().__init__()
        self.width, self.height = WIDTH, _HEIGHT
        self._results, self._legend, self._squares = results, legend, squares
        self._size = np.array([WIDTH - _LEGEND_WIDTH, _HEIGHT])
        shown = results.surveyed_fields["geometry"]
        low, high = shapely.total_bounds(shown if len(shown) else results.observed["geometry"]).reshape(2, 2)
        self._scale = float(((self._size - 2 * _PADDING) / (high - low)).min())
        self._origin = (low + high) / 2 - self._size / 2 / self._scale

    @classmethod
    def of_fields(cls, results: Results) -> "ReportMap":
        return cls(results, main_legend(results))

    @classmethod
    def of_ground_seen(cls, results: Results) -> "ReportMap":
        cells, size = cells_to_show(results.cells, results.cell_m, _MOST_SQUARES, "coverage_pct")
        legend = coverage_legend(results.say)
        return cls(results, legend, _Squares(cells, size, legend.colours_of(cells["coverage_pct"])))

    @classmethod
    def of_estimate(cls, results: Results) -> "ReportMap":
        legend, estimate = coverage_legend(results.say), results.estimate
        colours = legend.colours_of(estimate["estimated_coverage_pct"])
        return cls(results, legend, _Squares(estimate, results.estimate_m, colours))

    def draw(self) -> None:
        canvas: Canvas = self.canv
        view = shapely.box(*self._origin, *(self._origin + self._size / self._scale))
        fields = self._results.fields.take(shapely.intersects(self._results.fields["geometry"], view))
        canvas.saveState()
        frame = canvas.beginPath()
        frame.rect(0, 0, *self._size)
        canvas.setLineWidth(0.4)
        canvas.clipPath(frame, stroke=1)
        if self._squares:
            self._draw_squares(self._squares)
        self._draw_fields(fields)
        canvas.restoreState()
        self._draw_legend(bool(np.isnan(fields["coverage_pct"]).any()) and not self._squares)
        self._draw_scale_and_north()

    def _placed(self, points: np.ndarray) -> list[list[float]]:
        placed: list[list[float]] = ((points - self._origin) * self._scale).round(2).tolist()
        return placed

    def _draw_squares(self, squares: _Squares) -> None:
        side = max(_LEAST_SQUARE, squares.size_m * self._scale)
        corners = np.column_stack([squares.places["x"], squares.places["y"]]) - side / 2 / self._scale
        for colour in self._legend.colours:
            self.canv.setFillColor(colour)
            path = "".join(
                f"{x} {y} {side:.2f} {side:.2f} re\n" for x, y in self._placed(corners[squares.colours == colour])
            )
            if path:
                self.canv.addLiteral(path + "f")

    def _draw_fields(self, fields: Layer) -> None:
        canvas, shapes = self.canv, shapely.simplify(fields["geometry"], 0.2 / self._scale)
        colours = self._legend.colours_of(fields[self._legend.column])
        for shape, colour, verdict in zip(shapes, colours, fields["verdict"], strict=True):
            path = canvas.beginPath()
            for ring in shapely.get_rings(shapely.get_parts(shape)):
                start, *rest = self._placed(shapely.get_coordinates(ring))
                path.moveTo(*start)
                for point in rest:
                    path.lineTo(*point)
            canvas.setFillColor(str(colour))
            canvas.drawPath(path, fill=not self._squares)
            if verdict == "undetermined" and not self._squares:
                canvas.saveState()
                canvas.clipPath(path, stroke=0)
                low, high = self._placed(np.reshape(shape.bounds, (2, 2)))
                self._hatch(*low, *high)
                canvas.restoreState()
        surveyed = self._results.surveyed_fields
        if self._squares or len(surveyed) > _MOST_LABELS:
            return
        canvas.setFont(FONT, 7)
        labelled: list[shapely.Geometry] = []
        middles = self._placed(shapely.get_coordinates(shapely.point_on_surface(surveyed["geometry"])))
        for name, (x, y) in zip(surveyed["field"], middles, strict=True):
            text = printable(name if len(name) <= 20 else name[:19] + "…")
            half = canvas.stringWidth(text) / 2 + 2
            y += 10 * (self._scale**2 * shapely.area(surveyed["geometry"]).max() < 40 * half)
            box = shapely.box(x - half, y - 5, x + half, y + 5)
            if not shapely.intersects(box, labelled).any():
                labelled.append(box)
                canvas.setFillColor("white")
                canvas.roundRect(x - half, y - 5, 2 * half, 10, 2, stroke=0, fill=1)
                canvas.setFillColor("black")
                canvas.drawCentredString(x, y - 2.5, text)

    def _hatch(self, left: float, bottom: float, right: float, top: float) -> None:
        rise = top - bottom
        self.canv.setLineWidth(0.3)
        self.canv.lines([(x, bottom, x + rise, top) for x in np.arange(left - rise, right, 4).tolist()])

    def _draw_legend(self, unsurveyed: bool) -> None:
        canvas, say, left = self.canv, self._results.say, self._size[0] + 8
        entries = [*zip(self._legend.colours, self._legend.labels, strict=True)]
        entries += [(UNKNOWN_COLOUR, state_labels(say)["not_surveyed"])] * unsurveyed
        entries += [("white", say("No data"))] * bool(self._squares)
        hatched = not self._squares and "undetermined" in self._results.fields["verdict"]
        entries += [("white", state_labels(say)["undetermined"])] * hatched
        canvas.setLineWidth(0.3)
        canvas.setFont(FONT, 8)
        canvas.setFillColor("black")
        canvas.drawString(left, _HEIGHT - 10, self._legend.title)
        for row, (colour, label) in enumerate(entries):
            canvas.setFillColor(colour)
            canvas.rect(left, _HEIGHT - 28 - 14 * row, 14, 9, fill=1)
            canvas.setFillColor("black")
            canvas.drawString(left + 19, _HEIGHT - 26.5 - 14 * row, label)
        bottom = _HEIGHT - 14 - 14 * len(entries)
        if hatched:
            canvas.lines([(left + x, bottom, left + x + 6, bottom + 9) for x in (0, 4, 8)])
        if self._squares:
            canvas.drawString(left, bottom - 14, say("Cells of {size:g} m", size=self._squares.size_m))

    def _draw_scale_and_north(self) -> None:
        canvas, left = self.canv, self._size[0] + 8
        metres = round_number(90 / self._scale)
        length = metres * self._scale
        canvas.rect(left, 18, length, 4)
        canvas.rect(left, 18, length / 2, 4, fill=1)
        canvas.setFont(FONT, 7)
        canvas.drawCentredString(left, 25, "0")
        canvas.drawCentredString(left + length, 25, f"{metres:g} m" if metres < 1000 else f"{metres / 1000:g} km")
        canvas.drawString(left, 4, printable(self._results.crs.to_string()[:28]))
        arrow = canvas.beginPath()
        arrow.moveTo(left + 8, 74)
        for point in ((left + 15, 48), (left + 8, 54), (left + 1, 48)):
            arrow.lineTo(*point)
        canvas.drawPath(arrow, stroke=0, fill=1)
        canvas.setFont(FONT, 9)
        canvas.drawCentredString(left + 8, 78, "N")
