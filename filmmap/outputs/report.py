"""report.pdf: the verdicts first, then the maps, the calibration, the evidence, the method and the signatures."""

import io
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Picture
from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Image, KeepTogether, SimpleDocTemplate, Spacer, Table

from filmmap.assessment.sheet import plain_title
from filmmap.outputs.calibration_plot import calibration_plot
from filmmap.outputs.legend import VERDICT_COLOURS, state_labels
from filmmap.outputs.report_map import ReportMap
from filmmap.outputs.results import Results, overlay_file
from filmmap.outputs.statements import blank_is_unknown, caveats, estimate_caveat, findings, model_labels, span
from filmmap.outputs.typesetting import FONT, WIDTH, load_font, paragraph, table
from filmmap.outputs.workbook import MU_IN_HM2

_MOST_FIELDS, _EXAMPLES = 1000, 4
_VERDICTS = ("exceeds", "undetermined", "within", "uncalibrated", "not_surveyed")
_CODE_TITLES = ("dkbm", "地块编码")


def write_report(path: Path, results: Results) -> None:
    load_font()
    # Pictures are stored as they are, which is smaller and far quicker than spelling them out in ASCII.
    rl_config.useA85 = 0
    title = results.say("Residual film survey report")

    def footer(canvas: Canvas, _: Any) -> None:
        canvas.setFont(FONT, 7.5)
        canvas.setFillColor("#707070")
        canvas.drawString((A4[0] - WIDTH) / 2, 28, f"{title} · {results.provenance['assessed'][:10]}")
        canvas.drawRightString((A4[0] + WIDTH) / 2, 28, str(canvas.getPageNumber()))

    parts = (_verdicts, _maps, _calibration, _examples, _method)
    story = [paragraph(title, "title"), *(flowable for part in parts for flowable in part(results))]
    side = (A4[0] - WIDTH) / 2 - 6
    margins = {"leftMargin": side, "rightMargin": side, "topMargin": 44, "bottomMargin": 46}
    document = SimpleDocTemplate(str(path), pagesize=A4, title=title, author="", initialFontName=FONT, **margins)
    document.build(story, onFirstPage=footer, onLaterPages=footer)


def _verdicts(results: Results) -> list[Flowable]:
    say, fields, labels = results.say, results.fields, state_labels(results.say)
    counts, limit = Counter(fields["verdict"]), results.scale.rules.limit
    shown = [v for v in _VERDICTS if counts[v] or (results.calibrated and v in VERDICT_COLOURS)]
    tiles = []
    for verdict in shown:
        colour, mu = (
            VERDICT_COLOURS.get(verdict, "#505050"),
            fields["area_hm2"][fields["verdict"] == verdict].sum() * MU_IN_HM2,
        )
        count = paragraph(f"{counts[verdict]:,}", "title", textColor=colour, spaceAfter=0)
        tiles.append([count, paragraph(f"{labels[verdict]} · {mu:,.1f} 亩", textColor=colour)])
    look = [
        ("BACKGROUND", (0, 0), (-1, -1), "#f3f5f7"),
        ("LINEAFTER", (0, 0), (-2, -1), 4, "white"),
        ("FONT", (0, 0), (-1, -1), FONT),
    ]
    rule = say(
        "A field exceeds the limit of {limit:g} kg/hm² ({mu:.3g} kg/亩), or is within it, only when the whole 90% "
        "interval of its weight in 0-30 cm lies on that side. The grade follows the estimate alone.",
        limit=limit,
        mu=limit / MU_IN_HM2,
    )
    days = sorted({taken[:10].replace(":", "-") for taken in results.frames["taken"] if taken})
    flown = [say("Flown {days}.", days=" – ".join(dict.fromkeys([days[0], days[-1]])))] if days else []
    return [
        paragraph(" ".join([*flown, *findings(results.summary, say)]), "note"),
        paragraph(say("Verdicts"), "heading"),
        Table([tiles], WIDTH / len(tiles), style=look),
        Spacer(0, 7),
        paragraph(
            rule if results.calibrated else say("No quadrats have been weighed, so this report gives coverage only.")
        ),
        *([paragraph(results.provenance["assumption"])] if results.provenance["assumption"] else []),
        *_field_table(results),
    ]


def _field_table(results: Results) -> list[Flowable]:
    say, labels = results.say, state_labels(results.say)
    codes = [name for name in results.own_columns if plain_title(name) in _CODE_TITLES][:1]
    fields = results.surveyed_fields.without("geometry").rows()
    fields.sort(key=lambda field: (_VERDICTS.index(field["verdict"]), -field["coverage_pct"]))
    rows = []
    for field in fields[:_MOST_FIELDS]:
        names = dict.fromkeys(str(field[name]) for name in ("field", *codes) if field[name])
        row = [
            [paragraph(name[:120], "cell", fontSize=7 if len(name) > 15 else 8) for name in names],
            f"{field['area_hm2'] * MU_IN_HM2:,.1f}",
            f"{field['seen_pct']:.2f}",
            f"{field['coverage_pct']:.2f}\n({span(field['coverage_low'], field['coverage_high'], 2) or '?'})",
        ]
        if results.calibrated:
            colour = VERDICT_COLOURS[field["verdict"]]
            doubt = [paragraph(labels[field["doubt"]], "cell", fontSize=6.5, leading=8)] if field["doubt"] else []
            row += [
                f"{field['plough_kg_hm2']:,.0f}\n({span(field['plough_low'], field['plough_high'], 0) or '?'})",
                f"{field['plough_kg_hm2'] / MU_IN_HM2:,.1f}",
                labels[field["grade"]],
                [paragraph(labels[field["verdict"]], "cell", textColor=colour), *doubt],
            ]
        rows.append(row)
    header = [say("Field"), f"{say('Area')}\n亩", f"{say('Seen')}\n%", f"{say('Coverage')}\n%"]
    header += [
        say("Weight, 0-30 cm") + "\nkg/hm²",
        say("Weight") + "\nkg/亩",
        say("Grade"),
        say("Verdict"),
    ] * results.calibrated
    widths = (92, 38, 44, 62, 84, 40, 64, 92)[: len(header)]
    note = say("Brackets hold 90% intervals. Every field is in report.xlsx.")
    if len(fields) > _MOST_FIELDS:
        note = f"{say('... and {count} more fields.', count=len(fields) - _MOST_FIELDS)} {note}"
    return [table(header, rows, widths, range(1, min(6, len(header)))), paragraph(note, "note")]


def _maps(results: Results) -> list[Flowable]:
    say = results.say
    maps = [
        (say("Map of the fields"), ReportMap.of_fields(results), say("Each field has the colour of its mean.")),
        (say("Measured coverage"), ReportMap.of_ground_seen(results), blank_is_unknown(say)),
    ]
    if len(results.estimate):
        error = say(
            "Its standard error averages {error:.2f} points.", error=results.estimate["standard_error_pct"].mean()
        )
        maps.append((say("Estimated coverage"), ReportMap.of_estimate(results), f"{estimate_caveat(say)} {error}"))
    return [KeepTogether([paragraph(title, "heading"), drawn, paragraph(note, "note")]) for title, drawn, note in maps]


def _calibration(results: Results) -> list[Flowable]:
    fit, say = results.scale.calibration, results.say
    if not fit or fit.from_paper:
        return []
    rows = [[model_labels(say).get(s.model, "?"), f"{s.r2:.2f}", f"{s.rmse_kg_hm2:.1f}"] for s in fit.compared]
    scores = table([say("Regression"), "R²", "RMSE kg/hm²"], rows, (3, 1, 1), range(1, 3))
    note = say(
        "Each field was predicted without its own quadrats. In use: {model}.", model=model_labels(say)[fit.model]
    )
    plot = _image(calibration_plot(fit, say), WIDTH, 1000, quality=92)
    return [KeepTogether([paragraph(say("Calibration"), "heading"), plot, scores, paragraph(note, "note")])]


def _examples(results: Results) -> list[Flowable]:
    """Whole views, not slivers, from the cleanest to the dirtiest."""
    say, observed = results.say, results.observed
    coverage = dict(zip(results.frames["name"], results.frames["coverage_pct"], strict=True))
    views = observed.take(observed["observed_m2"] >= 0.5 * np.median(observed["observed_m2"])).rows()
    views.sort(key=lambda view: coverage.get(view["frame"], 0))
    cells = []
    for index in np.unique(np.linspace(0, len(views) - 1, _EXAMPLES).round().astype(int)):
        frame = views[index]["frame"]
        if file := overlay_file(results.photos_in, views[index]["photo"]):
            with Picture.open(file) as picture:
                image = _image(picture, WIDTH / 2 - 8, 135, quality=80)
            cells.append([image, paragraph(f"{frame[-80:]}: {coverage.get(frame, np.nan):.2f}%", "note", alignment=1)])
    if not cells:
        return []
    rows = [[*cells[start : start + 2], ""][:2] for start in range(0, len(cells), 2)]
    look = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("ALIGN", (0, 0), (-1, -1), "CENTER"),
        ("FONT", (0, 0), (-1, -1), FONT),
    ]
    note = say("Film is outlined in magenta. Every photo's overlay can be opened from map.html.")
    grid = Table(rows, WIDTH / 2, style=look)
    return [KeepTogether([paragraph(say("Example photos"), "heading"), grid, paragraph(note, "note")])]


def _image(picture: Picture.Image, width: float, height: float, quality: int) -> Image:
    """A JPEG goes into the PDF as it is, while any other picture is slowly packed again."""
    packed, scale = io.BytesIO(), min(width / picture.width, height / picture.height)
    picture.save(packed, "JPEG", quality=quality, subsampling=0)
    return Image(io.BytesIO(packed.getvalue()), picture.width * scale, picture.height * scale)


def _method(results: Results) -> list[Flowable]:
    say, noted = results.say, results.provenance
    lines = [
        say(
            "A neural network marks the film in each drone photo. Coverage is the film's share of the ground seen, "
            "and each patch of ground is counted once. Its interval allows for the ground that was not photographed, "
            "but not for the network's own mistakes."
        )
    ]
    if results.calibrated:
        lines.append(
            say(
                "Weight is read from coverage by the calibration. Its interval joins the errors of sampling, of the "
                "calibration, and of the share of film below the depth dug."
            )
        )
    source, model = noted["calibration_source"], noted["model"]
    files = [(say("Model"), model), *([(say("Calibration"), source)] if source and "sha256" in source else [])]
    records = [f"{role}: {file['name']}, SHA-256 {file['sha256']}" for role, file in files]
    records.append(f"filmmap {noted['assessed_by_version']}, {noted['assessed']}")
    *earlier, last = map(paragraph, [*lines, *caveats(results.summary, say)])
    # A signature never stands on a page of its own.
    signed = KeepTogether([last, *(paragraph(record, "note") for record in records), *_signatures(results)])
    return [paragraph(say("Method and limits"), "heading"), *earlier, signed]


def _signatures(results: Results) -> list[Flowable]:
    say = results.say
    roles = (say("Surveyed by"), say("Checked by"), say("Approved by"))
    rows = [[role, "", say("Date"), ""] for role in roles] + [[say("Organisation (seal)"), "", "", ""]]
    look = [
        ("FONT", (0, 0), (-1, -1), FONT, 9.5),
        ("LINEBELOW", (1, 0), (1, -1), 0.4, "black"),
        ("LINEBELOW", (3, 0), (3, -2), 0.4, "black"),
        ("ALIGN", (2, 0), (2, -1), "RIGHT"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
    ]
    block = Table(rows, [100, 220, 53, WIDTH - 373], 26, style=look)
    return [paragraph(say("Signatures"), "heading"), block]
