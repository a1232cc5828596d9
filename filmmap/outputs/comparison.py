"""The files of a comparison between two surveys."""

import json
from pathlib import Path
from typing import Any

from pyproj import CRS

from filmmap.language import Wording
from filmmap.layer import Layer
from filmmap.outputs.geopackage import write_layer, write_provenance, write_styles
from filmmap.outputs.spreadsheet import write_csv
from filmmap.outputs.statements import comparison_caveat
from filmmap.outputs.styles import change_style
from filmmap.outputs.workbook import Column, labelled, with_interval, write_sheets


def write_comparison(folder: Path, fields: Layer, crs: CRS, summary: dict[str, Any], say: Wording) -> None:
    path, rows = folder / "comparison.gpkg", summary["fields"]
    write_layer(path, "fields", fields, crs)
    write_provenance(path, {key: value for key, value in summary.items() if key != "fields"}, crs)
    write_styles(path, {"fields": change_style(say)}, crs)
    write_csv(folder / "comparison.csv", rows[0], (row.values() for row in rows))
    (folder / "comparison.json").write_text(json.dumps(summary, ensure_ascii=False, indent=1), encoding="utf-8")
    columns = [Column(say("Field"), fields["field"]), labelled(say("Change"), fields["change"], say)]
    for stage, title, digits in (
        ("reduction", say("Surface coverage reduction"), 1),
        ("before", say("Coverage before"), 2),
        ("after", say("Coverage after"), 2),
    ):
        columns += with_interval(title, "%", (fields[f"{stage}_{end}"] for end in ("pct", "low", "high")), digits, say)
    sheets = {say("Fields"): columns, say("Notes"): [Column(say("Notes"), [comparison_caveat(say)])]}
    write_sheets(folder / "comparison.xlsx", sheets, say)
