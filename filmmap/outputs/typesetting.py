"""Paragraphs and tables of report.pdf."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph, Table

from filmmap.outputs.font import font_file

FONT = "filmmap"
WIDTH = 493.0
ACCENT = "#1d3557"
_MOST_LETTERS = 600
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"fontSize": 20, "leading": 26, "spaceAfter": 4, "textColor": ACCENT},
    "heading": {
        "fontSize": 12.5,
        "leading": 16,
        "spaceBefore": 12,
        "spaceAfter": 5,
        "textColor": ACCENT,
        "keepWithNext": 1,
    },
    "body": {"fontSize": 9.5, "leading": 14, "spaceAfter": 4},
    "note": {"fontSize": 8, "leading": 11.5, "spaceBefore": 3, "textColor": "#505050"},
    "cell": {"fontSize": 8, "leading": 10.5},
    "number": {"fontSize": 8, "leading": 10.5, "alignment": 2},
}


@cache
def load_font() -> TTFont:
    font = TTFont(FONT, str(font_file()))
    pdfmetrics.registerFont(font)
    return font


def printable(text: str) -> str:
    """A letter that the font lacks is printed as its code, never as a box."""
    glyphs = load_font().face.charToGlyph
    return "".join(c if glyphs.get(ord(c)) else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))


def paragraph(text: str, kind: str = "body", **changes: Any) -> Paragraph:
    text = printable(text)
    text = text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + "…"
    wrap = "CJK" if any(letter >= "⺀" for letter in text) else None
    return Paragraph(escape(text), ParagraphStyle(kind, fontName=FONT, wordWrap=wrap, **_STYLES[kind] | changes))


def table(header: Sequence[str], rows: Sequence[Sequence[Any]], widths: Sequence[float], numbers: range) -> Table:
    """`numbers` are the columns set to the right. Plain strings in `rows` must be printable and short."""
    titles = [
        [paragraph(line, "number" if across in numbers else "cell") for line in title.splitlines()]
        for across, title in enumerate(header)
    ]
    style = [
        ("FONT", (0, 0), (-1, -1), FONT, 8, 10.5),
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
        ("ALIGN", (numbers.start, 0), (numbers.stop - 1, -1), "RIGHT"),
        ("BACKGROUND", (0, 0), (-1, 0), "#e6ebf0"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, "#b8c0c8"),
        ("LEFTPADDING", (0, 0), (-1, -1), 4),
        ("LEFTPADDING", (numbers.stop, 0), (numbers.stop, -1), 10),
        ("RIGHTPADDING", (0, 0), (-1, -1), 4),
    ]
    return Table([titles, *rows], [WIDTH * width / sum(widths) for width in widths], style=style, repeatRows=1)
