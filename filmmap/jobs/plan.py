"""Waypoints for a sampling flight."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from filmmap.assessment.waypoints import photos_needed, route
from filmmap.errors import InputError, require_between
from filmmap.files import File
from filmmap.outputs.missions import DRONES, WRITERS, Mission
from filmmap.result_folder import result_folder
from filmmap.sources.boundaries import read_boundaries
from filmmap.sources.crs import WGS84, reprojected, survey_crs, transformer

_MOST_PHOTOS_A_FIELD, _MOST_PHOTOS = 1000, 20_000


def plan(
    fields: File,
    output: File,
    *,
    precision: float = 20.0,
    variation: float = 0.5,
    height: float = 5.0,
    transit_height: float = 30.0,
    margin: float = 5.0,
    drone: str = "M3M",
    encoding: str | None = None,
) -> dict[str, Any]:
    """Write waypoints over `fields` as `output`, a .csv, a .kml or a DJI mission (.kmz), and return their counts.

    The options are those of `filmmap plan`. Raises InputError for input that cannot be used.
    """
    output = Path(output)
    if output.suffix.lower() not in WRITERS:
        raise InputError(f"{output}: end the name with .csv, .kml, or .kmz for a DJI mission.")
    if drone not in DRONES:
        raise InputError(f"--drone {drone}: choose from {', '.join(DRONES)}.")
    require_between("--precision", precision, 1, 100)
    require_between("--variation", variation, 0.05, 5)
    require_between("--height", height, 2, 120)
    require_between("--transit-height", transit_height, height, 120)
    require_between("--margin", margin, 0, 100)
    boundaries = read_boundaries(Path(fields), WGS84, encoding=encoding)
    lon, lat = np.median(shapely.get_coordinates(boundaries["geometry"]), axis=0)
    if np.abs(shapely.bounds(boundaries["geometry"]) - [lon, lat, lon, lat]).max() > 5 or abs(lat) > 85:
        raise InputError(
            f"{fields}: its fields lie hundreds of km apart, or off the globe. Check its CRS and its axes."
        )
    crs, photos = survey_crs(lon, lat), photos_needed(precision, variation)
    if photos > _MOST_PHOTOS_A_FIELD or photos * len(boundaries) > _MOST_PHOTOS:
        raise InputError(
            f"{fields}: {photos:,} photos in each of {len(boundaries):,} fields is too many; the limits are "
            f"{_MOST_PHOTOS_A_FIELD:,} a field and {_MOST_PHOTOS:,} in all. Raise --precision, or plan fewer fields."
        )
    boundaries = boundaries.adding(geometry=reprojected(boundaries["geometry"], WGS84, crs))
    waypoints = route(boundaries, photos, height, margin)
    lons, lats = transformer(crs, WGS84).transform(waypoints["x"], waypoints["y"])
    mission = Mission(waypoints.adding(lon=lons.round(7), lat=lats.round(7)), height, transit_height, drone)
    with result_folder(output.parent, "plan") as folder:
        WRITERS[output.suffix.lower()](folder.staging / output.name, mission)
        kept = folder.publish(keep_earlier=True)
    counts = Counter(waypoints["field"])
    return {
        "waypoints": len(waypoints),
        "distance_m": float(np.hypot(np.diff(waypoints["x"]), np.diff(waypoints["y"])).sum()),
        "fields": [
            {"field": name, "area_hm2": shape.area / 1e4, "waypoints": counts[name]}
            for name, shape in zip(boundaries["field"], boundaries["geometry"], strict=True)
        ],
        "edited_files_kept": [str(path) for path in kept],
    }
