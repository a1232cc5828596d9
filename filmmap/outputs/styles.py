"""QGIS styles (QML) for the survey's layers and rasters."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from filmmap.language import Wording
from filmmap.mapping.marks import RIGHT, SPELLINGS, WRONG
from filmmap.mapping.tally import least_seen_m2
from filmmap.outputs.legend import (
    FILM_COLOUR,
    QUADRAT_COLOUR,
    UNKNOWN_COLOUR,
    VERDICT_COLOURS,
    Legend,
    count_legend,
    coverage_legend,
    main_legend,
    state_labels,
)
from filmmap.outputs.results import Results


class Paint(NamedTuple):
    """One layer of a symbol."""

    kind: str
    options: dict[str, str]
    filled_when: str | None = None


type Rule = tuple[str, str, list[Paint]]
"""A filter, its label and its symbol, from the bottom up."""

_CLOSE_SCALE = 200
_SCREEN_PIXEL_M = 0.00025
_BORDER_COLOUR = "#303030"
_NULL_CHOICE = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"
"""What stands for NULL in a QGIS value map."""


def layer_styles(results: Results) -> dict[str, str]:
    say = results.say
    legend = main_legend(results)
    labels = state_labels(say)
    seen = f'"observed_m2" >= {least_seen_m2(results.cell_m)}'
    cells = [(f"{seen} AND {test}", label, _seamless(colour)) for test, label, colour in _class_filters(legend)]
    fields = [(test, label, _field(colour, results.cell_m)) for test, label, colour in _class_filters(legend)]
    hatched = _fill(UNKNOWN_COLOUR, outline="#606060", style="b_diagonal")
    film = _fill("#ffffff", 215, FILM_COLOUR, 0.25)
    statuses = {"used": "#404040", "skipped": "#d7191c"}
    markers = {"to_dig": "#ffffff", "dug": QUADRAT_COLOUR}
    estimated = _class_filters(replace(coverage_legend(say), column="estimated_coverage_pct"))
    rejected = 'lower(trim("review")) IN ({})'.format(", ".join(f"'{word}'" for word in SPELLINGS[WRONG]))
    return {
        "estimate": _vector(
            [(test, say("Estimate: {span}", span=label), _seamless(c)) for test, label, c in estimated], opacity=0.75
        ),
        "cells": _vector([*cells, ("ELSE", say("Too little seen"), _fill(UNKNOWN_COLOUR, 70))]),
        "fields": _vector([*fields, ("ELSE", labels["not_surveyed"], hatched)], label="field"),
        "pieces": _vector(
            [(rejected, say("Wrong: not film"), hatched), ("ELSE", say("Film"), film)],
            farthest_scale=_CLOSE_SCALE,
            review_choices={
                say("Not reviewed"): _NULL_CHOICE,
                say("Wrong: not film"): WRONG,
                say("Right: film"): RIGHT,
            },
        ),
        "frames": _vector(
            [(f"\"status\" = '{s}'", labels[s], _fill(colour, 0, colour)) for s, colour in statuses.items()]
        ),
        "observed": _vector([("TRUE", say("Ground seen"), _fill(UNKNOWN_COLOUR, 0, "#808080"))]),
        "quadrats": _vector(
            [(f"\"status\" = '{s}'", labels[s], _marker(colour)) for s, colour in markers.items()], points=True
        ),
    }


def count_styles(cell_m: float, say: Wording) -> dict[str, str]:
    """For a survey whose model gives only boxes."""
    seen = f'"observed_m2" >= {least_seen_m2(cell_m)}'
    cells = [(f"{seen} AND {test}", label, _fill(colour)) for test, label, colour in _class_filters(count_legend(say))]
    return {
        "cells": _vector([*cells, ("ELSE", say("Too little seen"), _fill(UNKNOWN_COLOUR, 70))]),
        "pieces": _vector([("TRUE", say("Film"), _fill(FILM_COLOUR, 0, FILM_COLOUR))], farthest_scale=_CLOSE_SCALE),
        "fields": _vector([("TRUE", say("Fields"), _fill(UNKNOWN_COLOUR, 0, "#303030", 0.4))], label="field"),
        "frames": _vector([("TRUE", say("Photos"), _fill(UNKNOWN_COLOUR, 0, "#404040"))]),
    }


def change_style(say: Wording) -> str:
    colours = dict(zip(("increased", "undetermined", "reduced"), VERDICT_COLOURS.values(), strict=True))
    labels = state_labels(say)
    rules = [
        (f"\"change\" = '{change}'", labels[change], _fill(colour, 130, _BORDER_COLOUR, 0.4))
        for change, colour in (colours | {"not_surveyed": UNKNOWN_COLOUR}).items()
    ]
    return _vector(rules, label="field")


def raster_style(classes: Sequence[tuple[float, str, str]]) -> str:
    """`classes` holds the top, colour and label of each."""
    root = Element("qgis", version="3.40.0", styleCategories="Symbology")
    renderer = SubElement(
        SubElement(root, "pipe"), "rasterrenderer", type="singlebandpseudocolor", band="1", opacity="1"
    )
    shader = SubElement(SubElement(renderer, "rastershader"), "colorrampshader", colorRampType="DISCRETE", clip="0")
    for top, colour, label in classes:
        SubElement(shader, "item", value=f"{top:g}", color=colour, alpha="255", label=label)
    SubElement(shader, "rampLegendSettings", useContinuousLegend="0")
    return tostring(root, "unicode")


def _class_filters(legend: Legend) -> list[tuple[str, str, str]]:
    column = f'"{legend.column}"'
    return [
        (
            f"{column} {'>' if low else '>='} {low:g}" + (f" AND {column} <= {top:g}" if top < math.inf else ""),
            label,
            colour,
        )
        for low, top, colour, label in legend.classes()
    ]


def _vector(
    rules: Sequence[Rule],
    points: bool = False,
    label: str | None = None,
    farthest_scale: int = 0,
    review_choices: dict[str, str] | None = None,
    opacity: float = 1,
) -> str:
    root = Element(
        "qgis", version="3.40.0", labelsEnabled=str(int(bool(label))), minScale=str(farthest_scale), maxScale="0"
    )
    root.set("hasScaleBasedVisibilityFlag", str(int(bool(farthest_scale))))
    renderer = SubElement(root, "renderer-v2", type="RuleRenderer")
    listed, symbols = SubElement(renderer, "rules", key="root"), SubElement(renderer, "symbols")
    for number, (test, text, paints) in enumerate(rules):
        SubElement(listed, "rule", key=f"rule{number}", symbol=str(number), filter=test, label=text)
        symbol = SubElement(symbols, "symbol", type="marker" if points else "fill", name=str(number), alpha="1")
        for paint in paints:
            layer = SubElement(symbol, "layer", {"class": paint.kind, "enabled": "1"})
            _add_options(layer, paint.options)
            if paint.filled_when:
                fill = {"active": "true", "type": "3", "expression": f"if({paint.filled_when}, 'solid', 'no')"}
                _add_options(SubElement(layer, "data_defined_properties"), {"properties": {"fillStyle": fill}})
    SubElement(root, "layerOpacity").text = f"{opacity:g}"
    if label:
        settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
        style = SubElement(
            settings, "text-style", fieldName=label, fontSize="10", textColor="0,0,0,255", textOpacity="1"
        )
        SubElement(
            style, "text-buffer", bufferDraw="1", bufferSize="0.8", bufferColor="255,255,255,255", bufferOpacity="1"
        )
        SubElement(settings, "placement", placement="4")
    if review_choices:
        column = SubElement(SubElement(root, "fieldConfiguration"), "field", name="review")
        config = SubElement(SubElement(column, "editWidget", type="ValueMap"), "config")
        choices = SubElement(SubElement(config, "Option", type="Map"), "Option", name="map", type="List")
        for text, value in review_choices.items():
            _add_options(choices, {text: value})
    SubElement(root, "layerGeometryType").text = "0" if points else "2"
    return tostring(root, "unicode")


def _add_options(parent: Element, options: dict[str, Any], **named: Any) -> None:
    table = SubElement(parent, "Option", type="Map", **named)
    for name, value in options.items():
        if isinstance(value, dict):
            _add_options(table, value, name=name)
        else:
            SubElement(table, "Option", name=name, type="QString", value=value)


def _fill(colour: str, alpha: int = 255, outline: str | None = None, width: float = 0.2, **more: str) -> list[Paint]:
    edge = {"outline_color": _rgba(outline), "outline_width": str(width)} if outline else {"outline_style": "no"}
    return [Paint("SimpleFill", {"color": _rgba(colour, alpha)} | edge | more)]


def _line(colour: str, width: float, **more: str) -> list[Paint]:
    return [Paint("SimpleLine", {"line_color": _rgba(colour), "line_width": str(width), "joinstyle": "round"} | more)]


def _seamless(colour: str) -> list[Paint]:
    """Without a hairline of their own colour, anti-aliasing lets the background show between cells."""
    return _fill(colour, outline=colour, width=0)


def _field(colour: str, cell_m: float) -> list[Paint]:
    """A rim, which leaves the cells' colours true. It is filled from where a cell is too small to see."""
    far = f"coalesce(@map_scale, 0) > {cell_m / _SCREEN_PIXEL_M:.0f}"
    fill = _fill(colour, 220)[0]._replace(filled_when=far)
    rims = _line("#ffffff", 2.8, draw_inside_polygon="1") + _line(colour, 2.2, draw_inside_polygon="1")
    return [*rims, fill, *_line(_BORDER_COLOUR, 0.4)]


def _marker(colour: str) -> list[Paint]:
    (paint,) = _fill(colour, outline=QUADRAT_COLOUR, width=0.4, name="square", size="1.8")
    return [paint._replace(kind="SimpleMarker")]


def _rgba(colour: str, alpha: int = 255) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), alpha]))
