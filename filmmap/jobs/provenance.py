"""What a survey records of how it was measured."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import onnxruntime

from filmmap import __version__
from filmmap.files import File
from filmmap.jobs.placing import Placing
from filmmap.mapping.sweep import Sweep
from filmmap.result_folder import sha256_of
from filmmap.sources.flight import Flight


def provenance_of(
    sweep: Sweep, flight: Flight, placing: Placing, options: dict[str, Any], tables: dict[str, File | None]
) -> dict[str, Any]:
    measured_now = {view.name for view in sweep.views if not view.reused}
    hashes = {view.name: view.content_hash for view in sweep.views}
    return {
        "filmmap_version": __version__,
        "libraries": {name: version(name) for name in ("rasterio", "pyogrio", "shapely")}
        | {"onnxruntime": onnxruntime.__version__, "opencv": cv2.__version__},
        "surveyed": datetime.now(UTC).isoformat(timespec="seconds"),
        "model": sweep.model.facts(),
        "options": options,
        "nominal_scale": placing.scale_is_nominal,
        "frames_reused": len(hashes) - len(measured_now),
        "input_sha256": hashes | {clip.name: sha256_of(clip.path) for clip in flight.clips},
    } | {
        f"{role}_file": {"name": Path(path).name, "sha256": sha256_of(Path(path))}
        for role, path in tables.items()
        if path
    }
