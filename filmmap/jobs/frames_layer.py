"""What a survey records of each image: its pose, whether it was used, and how well it was registered."""

from typing import Any

import numpy as np
from pyproj import CRS

from filmmap.jobs.placing import Placing
from filmmap.layer import Layer
from filmmap.mapping.sweep import Sweep
from filmmap.motion.registration import Registered
from filmmap.sources.camera import Camera


def frames_layer(placing: Placing, sweep: Sweep, crs: CRS) -> Layer:
    flight, recorded, registered = placing.flight, placing.recorded, placing.registered
    outlines = {name: camera.footprint for name, camera in placing.cameras.items()}
    outlines |= {mosaic.name: mosaic.outline(crs) for mosaic in flight.mosaics}
    views = {view.name: view for view in sweep.views}
    rows: list[dict[str, Any]] = [
        frame.facts() | {"photo": views[frame.name].photo if frame.name in views else None} for frame in flight.frames
    ]
    rows += [mosaic.facts() for mosaic in flight.mosaics]
    for row in rows:
        name = str(row["name"])
        row |= {"geometry": outlines.get(name), "reason": sweep.reasons.get(name)}
        row |= {"status": "used", "sha256": views[name].content_hash} if name in views else {"status": "skipped"}
        if name in registered:
            row |= _as_registered(registered[name], recorded[name], row["yaw"], crs)
        elif name in recorded:
            row |= {"registered": "no", "neighbours": 0}
    return Layer.from_rows(
        rows,
        **dict.fromkeys(("geometry", "name", "status", "reason"), object),
        **dict.fromkeys(("height_m", "gsd_mm", "lon", "lat", "yaw", "pitch", "roll", "focal_px"), float),
        **dict.fromkeys(
            ("position_source", "height_source", "focal_source", "taken", "photo", "sha256", "registered"), object
        ),
        **dict.fromkeys(("neighbours", "gap_m", "moved_m", "turned_deg"), float),
    )


def _as_registered(result: Registered, recorded: Camera, yaw: float | None, crs: CRS) -> dict[str, Any]:
    turned = result.camera.turn_from(recorded)
    return result.camera.facts(crs) | {
        "yaw": None if yaw is None else (yaw + turned + 180) % 360 - 180,
        "registered": "yes",
        "neighbours": result.neighbours,
        "gap_m": result.gap_m,
        "moved_m": np.linalg.norm(result.camera.origin - recorded.origin),
        "turned_deg": turned,
    }
