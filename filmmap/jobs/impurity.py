"""The impurity rate of samples of seed cotton."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from filmmap.errors import InputError, UnusableImage, require_between
from filmmap.files import File
from filmmap.language import Wording
from filmmap.mapping.overlay import overlay_jpeg
from filmmap.outputs.spreadsheet import write_csv
from filmmap.progress import Report, in_parallel, reporting
from filmmap.result_folder import result_folder
from filmmap.seed_cotton.counting import WORKING_SIDE, Finder, by_colour, by_model, rate_pct, reduced, sort_pixels
from filmmap.seed_cotton.samples import by_name, in_pairs
from filmmap.seed_cotton.weighed import Fit, fit_line, read_weighed
from filmmap.sources.decoding import decode, opened
from filmmap.sources.discovery import PHOTO_SUFFIXES, find_imagery, name_text
from filmmap.sources.flight import summarise_reasons

_UNCOUNTED = np.array([0, 50, 120], np.uint8)
_LEAST_CLOTH_SHARE = 0.01


class _Count(NamedTuple):
    impurity: int = 0
    cotton: int = 0
    cloth_seen: bool = True
    reason: str | None = None


def impurity(
    folder: File,
    output: File,
    *,
    weighed: File | None = None,
    pairs: bool = False,
    method: str = "model",
    encoding: str | None = None,
    workers: int | None = None,
    lang: str = "en",
    progress: bool | Report = True,
) -> dict[str, Any]:
    """Write a row for each sample photographed in `folder` as the CSV file `output`, with overlays beside it.

    Returns the rows as `samples`, with `pooled_pct`, `fit` and `skipped`. The options are those of `filmmap impurity`.
    """
    folder, output, say = Path(folder), Path(output), Wording(lang)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: end the name with .csv.")
    if method not in ("model", "colour"):
        raise InputError(f"--method {method}: choose model or colour.")
    require_between("--workers", workers, 1, 256)
    root = folder.resolve().parent if folder.is_file() else folder.resolve()
    photos = list(find_imagery(folder, PHOTO_SUFFIXES).values())
    if linked := [photo for photo in photos if not photo.is_relative_to(root)]:
        raise InputError(f"{linked[0]}: is only linked from {folder}. Copy it there.")
    samples = (in_pairs if pairs else by_name)(photos, root)
    rates = read_weighed(Path(weighed), list(samples), encoding) if weighed else {}
    find = by_model() if method == "model" else by_colour
    names = {photo: name_text(photo.relative_to(root).parts) for photo in photos}
    overlays = f"{output.stem}_overlays"

    with reporting(progress) as report, result_folder(output.parent, "impurity") as results:
        results.claim([output.name])

        def count(photo: Path) -> _Count:
            return _count(photo, find, results.staging / overlays / (names[photo].removesuffix(".jpg") + ".jpg"))

        counts = dict(zip(photos, in_parallel(count, photos, workers, report, "Finding impurity"), strict=True))
        skipped = {names[photo]: found.reason for photo, found in counts.items() if found.reason}
        if len(skipped) == len(photos):
            raise InputError(f"{folder}: no photo can be used. {'. '.join(summarise_reasons(skipped))}.")
        rows = [_row(name, {names[p]: counts[p] for p in sides}, say) for name, sides in samples.items()]
        fit = _add_fit(rows, rates, Path(weighed), say) if weighed else None
        for row in rows:
            row["note"] = "; ".join(row.pop("note")) or None
        write_csv(results.staging / output.name, rows[0], (row.values() for row in rows))
        kept = results.publish(keep_earlier=True)
    pooled = rate_pct(*(sum(row[column] for row in rows) for column in ("impurity_px", "cotton_px")))
    return {
        "samples": rows,
        "pooled_pct": round(pooled, 3),
        "fit": asdict(fit) | {"pooled_pct": round(fit(pooled), 3)} if fit else None,
        "skipped": skipped,
        "overlays": str(output.with_name(overlays)),
        "edited_files_kept": [str(path) for path in kept],
    }


def _count(photo: Path, find: Finder, overlay: Path) -> _Count:
    try:
        with opened(photo) as image:
            # Twice the working size, since the coarsest JPEG decodes smear the colour of crumbs.
            reduction = max(image.size) / WORKING_SIDE / 2
        pixels = reduced(decode(photo, reduction)[0])
        found = sort_pixels(pixels, find)
    except UnusableImage as error:
        return _Count(reason=str(error))
    counted = found.cotton | found.impurity
    shown = np.where(counted[..., None], pixels, pixels // 2 + _UNCOUNTED)
    overlay.parent.mkdir(parents=True, exist_ok=True)
    overlay.write_bytes(overlay_jpeg(shown, found.impurity.astype(np.uint8), WORKING_SIDE)[0])
    return _Count(int(found.impurity.sum()), int(found.cotton.sum()), 1 - counted.mean() > _LEAST_CLOTH_SHARE)


def _row(sample: str, counts: dict[str, _Count], say: Wording) -> dict[str, Any]:
    used = {name: count for name, count in counts.items() if not count.reason}
    impure, cotton = sum(count.impurity for count in used.values()), sum(count.cotton for count in used.values())
    notes = [f"{name}: {count.reason}" for name, count in counts.items() if count.reason]
    if len(used) == 1:
        notes.append(say("one side only"))
    if len(used) > 2:
        notes.append(say("{count} photos taken as one sample", count=len(used)))
    if not all(count.cloth_seen for count in used.values()):
        notes.append(say("no dark cloth in view, so anything pale counts as cotton"))
    return {
        "sample": sample,
        "impurity_pct": round(rate_pct(impure, cotton), 3) if used else None,
        "photos": len(used),
        "impurity_px": impure,
        "cotton_px": cotton,
        "files": "; ".join(used),
        "note": notes,
    }


def _add_fit(rows: list[dict[str, Any]], rates: dict[str, float], sheet: Path, say: Wording) -> Fit:
    both = [(row["impurity_pct"], rates[row["sample"]]) for row in rows if row["photos"] and row["sample"] in rates]
    by_area, by_weight = np.reshape(both, (-1, 2)).T
    fit = fit_line(by_area, by_weight, sheet)
    for row in rows:
        row["weighed_pct"] = round(rates[row["sample"]], 3) if row["sample"] in rates else None
        row["fitted_pct"] = round(fit(row["impurity_pct"]), 3) if row["photos"] else None
        if row["photos"] and not fit.least_pct <= row["impurity_pct"] <= fit.most_pct:
            row["note"].append(say("outside the range of the weighed samples"))
    return fit
