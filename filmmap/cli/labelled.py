"""The options that say how labels are read, and scores on the terminal."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from filmmap.cli import options

_OPTIONS = [
    click.argument("data", type=click.Path(path_type=Path)),
    click.option(
        "--labels", type=options.FILE, help="A layer drawn over DATA, which is then an orthomosaic or a flight."
    ),
    click.option(
        "--gsd", type=float, help="Pixel size of the photos in mm.  [default: from their tags, else the model's]"
    ),
    click.option("--film-label", multiple=True, help="A class name or mask value that is film. May be repeated."),
    click.option("--ignore-label", multiple=True, help="A class name or mask value to leave out. May be repeated."),
    click.option("--clean", is_flag=True, help="Photos with no label file hold no film. Otherwise they are left out."),
    options.height,
    options.pitch,
    options.poses,
    options.register,
    options.encoding,
]
_TITLES = {
    "film_iou": "Film IoU, mean of photos",
    "film_iou_pooled": "Film IoU, all pixels",
    "miou": "mIoU, with the background",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "mpa": "mPA",
    "box_map50": "Box mAP 50",
    "box_map50_95": "Box mAP 50-95",
    "mask_map50": "Mask mAP 50",
    "mask_map50_95": "Mask mAP 50-95",
    "false_cover_pct": "False cover, % of ground",
    "coverage_r2": "Coverage R²",
    "coverage_rmse_pct": "Coverage RMSE, points",
    "coverage_relative_error_pct": "Coverage error, % of truth",
    "coverage_bias_pct": "Coverage bias, % of truth",
}


def label_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def print_scores(results: Mapping[str, dict[str, Any]], unlabelled: int) -> None:
    """A column for each result, with its 95% intervals."""
    from filmmap.cli.tables import print_table

    def cell(result: dict[str, Any], key: str) -> str | None:
        interval = result["intervals_95"].get(key)
        return (
            None
            if result[key] is None
            else f"{result[key]:.3g}" + (" ({:.3g} to {:.3g})".format(*interval) if interval else "")
        )

    rows = [
        {name: cell(result, key) for name, result in results.items()} | {"score": title}
        for key, title in _TITLES.items()
    ]
    print_table(
        [row for row in rows if any(map(row.get, results))],
        {"score": ("", "")} | {name: (name, "") for name in results},
    )
    if unlabelled:
        click.echo(f"{unlabelled} photos have no label file and were left out. If they hold no film, give --clean.")
