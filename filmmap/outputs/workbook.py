"""report.xlsx: a row for each parcel, with totals by village."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from filmmap.assessment.sheet import plain_title
from filmmap.language import Wording
from filmmap.layer import Layer
from filmmap.mapping.tally import SIZE_CLASSES
from filmmap.outputs.legend import VERDICT_COLOURS, state_labels
from filmmap.outputs.results import Results
from filmmap.outputs.statements import caveats, findings

MU_IN_HM2 = 15
_VILLAGE_TITLES = ("zldwmc", "village", "村", "村名", "村名称", "行政村", "坐落单位名称", "qsdwmc", "xzqmc")


@dataclass(frozen=True)
class Column:
    title: str
    values: Sequence[Any] | np.ndarray
    digits: int | None = None


def write_workbook(path: Path, results: Results) -> None:
    say, summary = results.say, results.summary
    notes = [*findings(summary, say), *caveats(summary, say)]
    sheets = {
        say("Fields"): _parcels(results),
        say("Villages"): _villages(results),
        say("Quadrats"): _quadrats(results),
        say("Photos"): _photos(results),
        say("Notes"): [Column(say("Notes"), notes)],
    }
    write_sheets(path, sheets, say)


def write_sheets(path: Path, sheets: Mapping[str, Iterable[Column]], say: Wording) -> None:
    """Text is written as text, whatever it looks like."""
    book = xlsxwriter.Workbook(path, {"in_memory": True})
    head = book.add_format({"bold": True, "text_wrap": True, "valign": "vcenter", "bg_color": "#e6ebf0", "bottom": 1})
    text, labels = book.add_format({"num_format": "@"}), state_labels(say)
    numbers = {digits: book.add_format({"num_format": f"#,##{0:.{digits}f}"}) for digits in range(8)}
    verdicts = {labels[name]: book.add_format({"bold": True, "font_color": c}) for name, c in VERDICT_COLOURS.items()}
    for name, columns in sheets.items():
        sheet, last = book.add_worksheet(name), (0, 0)
        for across, column in enumerate(columns):
            sheet.write_string(0, across, column.title, head)
            width = min(16, _width(column.title))
            for down, value in enumerate(np.asarray(column.values, object).tolist(), 1):
                if isinstance(value, str):
                    sheet.write_string(down, across, value, verdicts.get(value, text) if column.digits == 0 else text)
                    width = max(width, _width(value))
                elif value is not None and np.isfinite(value):
                    sheet.write_number(down, across, value, None if column.digits is None else numbers[column.digits])
            sheet.set_column(across, across, min(max(width, 9) + 3, 150))
            last = len(column.values), across
        sheet.set_row(0, 48 if last[1] else None)
        if last[1]:
            sheet.autofilter(0, 0, *last)
        sheet.freeze_panes(1, min(1, last[1]))
        sheet.set_landscape()
        sheet.set_paper(9)
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def labelled(title: str, states: np.ndarray, say: Wording) -> Column:
    labels = state_labels(say)
    return Column(title, [labels.get(state, state) for state in states], 0)


def with_interval(title: str, unit: str, values: Iterable[np.ndarray], digits: int, say: Wording) -> list[Column]:
    titles = (title, say("{title}, 90% low", title=title), say("{title}, 90% high", title=title))
    return [Column(f"{name} ({unit})", column, digits) for name, column in zip(titles, values, strict=True)]


def _width(text: str) -> int:
    return sum(1 + (letter >= "⺀") for letter in text)


def _parcels(results: Results) -> list[Column]:
    fields, say = results.fields, results.say
    seen = fields["observed_m2"] > 0
    plough = [fields[name] for name in ("plough_kg_hm2", "plough_low", "plough_high")]
    sizes = ("< 4", "4–25", "> 25")
    return [
        Column(say("Field"), fields["field"]),
        *(Column(name, fields[name]) for name in results.own_columns),
        labelled(say("Verdict"), fields["verdict"], say),
        labelled(say("Grade"), fields["grade"], say),
        Column(f"{say('Area')} (亩)", fields["area_hm2"] * MU_IN_HM2, 2),
        Column(f"{say('Area')} (hm²)", fields["area_hm2"], 3),
        *with_interval(say("Weight, 0-30 cm"), "kg/亩", (values / MU_IN_HM2 for values in plough), 2, say),
        *with_interval(say("Weight, 0-30 cm"), "kg/hm²", plough, 1, say),
        *with_interval(say("Coverage"), "%", (fields[f"coverage_{n}"] for n in ("pct", "low", "high")), 2, say),
        Column(f"{say('Depth dug')} (cm)", fields["depth_cm"], 0),
        *with_interval(
            say("Weight to that depth"), "kg/hm²", (fields[f"weight_{n}"] for n in ("kg_hm2", "low", "high")), 1, say
        ),
        Column(f"{say('Ground seen')} (m²)", fields["observed_m2"], 1),
        Column(f"{say('Seen')} (%)", fields["seen_pct"], 2),
        Column(say("Pieces"), np.where(seen, fields["pieces"], np.nan), 0),
        *(
            Column(f"{say('Pieces')} {size} cm²", np.where(seen, fields[name], np.nan), 0)
            for size, name in zip(sizes, SIZE_CLASSES, strict=True)
        ),
        labelled(say("Why undetermined"), fields["doubt"], say),
        *([Column(say("Notes"), fields["assumption"])] if fields["assumption"].any() else []),
    ]


def _villages(results: Results) -> list[Column]:
    """Means are over the fields surveyed, by area."""
    fields, say = results.fields, results.say
    own = {plain_title(name): name for name in results.own_columns}
    rows_of = defaultdict(list)
    for title in [title for title in _VILLAGE_TITLES if title in own][:1]:
        for row, village in enumerate(fields[own[title]].tolist()):
            rows_of[str(village or say("No village given"))].append(row)
    groups = [*(fields.take(np.array(rows)) for rows in rows_of.values()), fields]

    def mu(group: Layer, rows: np.ndarray | slice = slice(None)) -> float:
        return float(group["area_hm2"][rows].sum()) * MU_IN_HM2

    def means(name: str) -> np.ndarray:
        known = [group.take(np.isfinite(group[name])) for group in groups]
        return np.array([np.average(g[name], weights=g["area_hm2"]) if len(g) else np.nan for g in known])

    surveyed_mu = np.array([mu(group, group["observed_m2"] > 0) for group in groups])
    kg_a_mu, labels = means("plough_kg_hm2") / MU_IN_HM2, state_labels(say)
    verdicts = ("exceeds", "within", "undetermined") if results.calibrated else ("uncalibrated",)
    exceeding = [Column(f"{say('Area over the limit')} (亩)", [mu(g, g["verdict"] == "exceeds") for g in groups], 2)]
    return [
        Column(say("Village"), [*rows_of, say("Total")]),
        Column(say("Fields"), [len(group) for group in groups], 0),
        *(Column(labels[v], [int((g["verdict"] == v).sum()) for g in groups], 0) for v in (*verdicts, "not_surveyed")),
        Column(f"{say('Area')} (亩)", [mu(group) for group in groups], 2),
        Column(f"{say('Area surveyed')} (亩)", surveyed_mu, 2),
        *exceeding * results.calibrated,
        Column(f"{say('Coverage')} (%)", means("coverage_pct"), 2),
        Column(f"{say('Weight, 0-30 cm')} (kg/亩)", kg_a_mu, 2),
        Column(f"{say('Film in the area surveyed')} (kg)", kg_a_mu * surveyed_mu, 0),
    ]


def _quadrats(results: Results) -> list[Column]:
    say = results.say
    titles = {
        "id": (say("Quadrat"), None),
        "field": (say("Field"), None),
        "status": (say("Status"), None),
        "lon": (say("Longitude"), 7),
        "lat": (say("Latitude"), 7),
        "weight_g": (f"{say('Weight')} (g)", 2),
        "area_m2": (f"{say('Area')} (m²)", 2),
        "depth_cm": (f"{say('Depth dug')} (cm)", 0),
        "coverage_pct": (f"{say('Coverage')} (%)", 2),
        "reason": (say("Why left out"), None),
    }
    return _columns(results.quadrats, titles, say)


def _photos(results: Results) -> list[Column]:
    say = results.say
    titles = {
        "name": (say("Photo"), None),
        "status": (say("Status"), None),
        "taken": (say("Taken"), None),
        "lon": (say("Longitude"), 7),
        "lat": (say("Latitude"), 7),
        "observed_m2": (f"{say('Ground seen')} (m²)", 1),
        "coverage_pct": (f"{say('Coverage')} (%)", 2),
        "photo": (say("Overlay"), None),
        "reason": (say("Why left out"), None),
    }
    return _columns(results.frames, titles, say)


def _columns(layer: Layer, titles: Mapping[str, tuple[str, int | None]], say: Wording) -> list[Column]:
    return [
        labelled(title, layer[name], say) if name == "status" else Column(title, layer[name], digits)
        for name, (title, digits) in titles.items()
        if name in layer.columns
    ]
