"""review.html: the largest and the least certain pieces, each as its photo shows it."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from filmmap.mapping.marks import RIGHT
from filmmap.outputs.results import Results, photo_link, photo_transform

PIECES_SHOWN = 36
_LEAST_SIDE_M = 0.5
_STYLE = """
body { font: 14px/1.45 system-ui, "Microsoft YaHei", sans-serif; margin: auto; width: min(1240px, 95vw); }
section { display: grid; gap: 14px; grid-template-columns: repeat(auto-fill, minmax(180px, 1fr)); }
figure { break-inside: avoid; font-size: 12px; margin: 0; overflow-wrap: anywhere; }
svg { background: #e4e4e4; border-radius: 4px; display: block; }
circle { fill: none; stroke: #ffe600; stroke-dasharray: 4 4; stroke-width: 1.5; vector-effect: non-scaling-stroke; }
"""


def write_review_sheet(path: Path, results: Results) -> None:
    """The page shows parts of the overlay photos where they lie, so that none is decoded here."""
    say, observed = results.say, results.observed
    transforms = dict(zip(observed["photo"], observed["photo_transform"], strict=True))
    largest = results.largest_pieces.take(results.largest_pieces["review"] != RIGHT).take(slice(PIECES_SHOWN))
    title = say("Pieces to review")
    how = say(
        "To reject a piece, open survey.gpkg in QGIS, find its fid in the pieces layer, set its review column to "
        "wrong, save, and run filmmap assess. A piece set to right makes room here for the next."
    )
    page = [f'<!doctype html><html lang="{say.lang}"><meta charset="utf-8"><title>{title}</title>']
    page.append(f"<style>{_STYLE}</style><h1>{title}</h1><p>{how}</p>")
    for heading, pieces in (
        (say("Largest pieces"), largest),
        (say("Least certain pieces"), results.least_certain_pieces),
    ):
        shown = [piece for piece in pieces.rows() if photo_link(piece["photo"]) in transforms]
        figures = "".join(_figure(piece, transforms[piece["photo"]], say("Score")) for piece in shown)
        page.append(f"<h2>{heading}</h2><section>{figures or say('None.')}</section>")
    path.write_text("\n".join(page), encoding="utf-8")


def _figure(piece: dict[str, Any], transform: str, score_label: str) -> str:
    low, high = np.reshape(piece["geometry"].bounds, (2, 2))
    (x, y), radius = (low + high) / 2, float(np.hypot(*(high - low))) / 2 + 0.03
    half, placed = max(_LEAST_SIDE_M / 2, 1.3 * radius), photo_transform(transform)
    # In millimetres from the piece, with north up, from a photo drawn 1000 units square.
    matrix = (placed.a, -placed.d, placed.b, -placed.e, 1000 * (placed.c - x), 1000 * (y - placed.f))
    score = "" if piece["score"] is None else f"{score_label} {piece['score']:.2f} · "
    return (
        f'<figure><a href="{piece["photo"]}"><svg viewBox="{-1000 * half} {-1000 * half} {2000 * half} {2000 * half}">'
        f'<image href="{piece["photo"]}" width="1000" height="1000" preserveAspectRatio="none" '
        f'transform="matrix({" ".join(f"{value:.4f}" for value in matrix)})"/><circle r="{1000 * radius:.0f}"/>'
        f"</svg></a><figcaption><b>fid {piece['fid']}</b> · {piece['area_cm2']:,.1f} cm²<br>{score}"
        f"{escape(piece['frame'] or '')}</figcaption></figure>"
    )
