"""Waypoints as CSV, as KML, and as a mission in DJI's WPML."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from filmmap.layer import Layer
from filmmap.outputs.spreadsheet import write_csv

DRONES = {"M3M": (77, 2, 68), "M3E": (77, 0, 66), "M3T": (77, 1, 67), "M30": (67, 0, 52), "M30T": (67, 1, 53)}
"""DJI's numbers for the aircraft, its variant and its camera."""
_SPEED_M_S = 5
_STOP = "toPointAndStopWithDiscontinuityCurvature"
_HEADING = {"waypointHeadingMode": "followWayline", "waypointHeadingPathMode": "followBadArc"}
_KML_TAGS = {"Document", "Folder", "Placemark", "Point", "coordinates", "name"}
_LOOK_DOWN = {
    "gimbalHeadingYawBase": "north",
    "gimbalRotateMode": "absoluteAngle",
    "gimbalPitchRotateEnable": 1,
    "gimbalPitchRotateAngle": -90,
    "gimbalRollRotateEnable": 0,
    "gimbalRollRotateAngle": 0,
    "gimbalYawRotateEnable": 0,
    "gimbalYawRotateAngle": 0,
    "gimbalRotateTimeEnable": 0,
    "gimbalRotateTime": 0,
    "payloadPositionIndex": 0,
}
_PHOTOGRAPH = {"gimbalRotate": _LOOK_DOWN, "hover": {"hoverTime": 1}, "takePhoto": {"payloadPositionIndex": 0}}


@dataclass(frozen=True)
class Mission:
    waypoints: Layer
    height_m: float
    transit_height_m: float
    drone: str

    def stops(self) -> Iterator[tuple[str, float, bool]]:
        """The place and height of each, and whether to take a photo. A leg that leaves a field is flown high."""
        climbs, last = self.transit_height_m - self.height_m >= 1, None
        for row in self.waypoints.rows():
            place = f"{row['lon']},{row['lat']}"
            if row["climb"] and climbs:
                yield from ((above, self.transit_height_m, False) for above in (last, place) if above)
            yield place, self.height_m, True
            last = place
        if climbs and last:
            yield last, self.transit_height_m, False


def _write_csv(path: Path, mission: Mission) -> None:
    rows = enumerate(mission.waypoints.rows(), 1)
    header = ("id", "field", "lon", "lat", "height_m")
    write_csv(path, header, ([number, row["field"], row["lon"], row["lat"], mission.height_m] for number, row in rows))


def _write_kml(path: Path, mission: Mission) -> None:
    marks = [
        {"name": f"{row['field']} {number}", "Point": {"coordinates": f"{row['lon']},{row['lat']}"}}
        for number, row in enumerate(mission.waypoints.rows(), 1)
    ]
    path.write_bytes(_document({"name": path.stem, "Placemark": marks}))


def _write_wpml(path: Path, mission: Mission) -> None:
    aircraft, variant, camera = DRONES[mission.drone]
    config = {
        "flyToWaylineMode": "safely",
        "finishAction": "goHome",
        "exitOnRCLost": "executeLostAction",
        "executeRCLostAction": "goBack",
        "takeOffSecurityHeight": mission.transit_height_m,
        "globalTransitionalSpeed": _SPEED_M_S,
        "globalRTHHeight": max(20, mission.transit_height_m),
        "droneInfo": {"droneEnumValue": aircraft, "droneSubEnumValue": variant},
        "payloadInfo": {"payloadEnumValue": camera, "payloadPositionIndex": 0},
    }
    editable, executable, photos = [], [], 0
    for index, (place, height, photo) in enumerate(mission.stops()):
        point, actions = {"Point": {"coordinates": place}, "index": index}, _actions(index, photos) if photo else {}
        photos += photo
        own = {"useGlobalHeight": 0, "height": height, "ellipsoidHeight": height, "gimbalPitchAngle": -90}
        shared = dict.fromkeys(("useGlobalSpeed", "useGlobalHeadingParam", "useGlobalTurnParam", "useStraightLine"), 1)
        editable.append(point | own | shared | actions)
        flown = {"executeHeight": height, "waypointSpeed": _SPEED_M_S, "waypointHeadingParam": _HEADING}
        turn = {"waypointTurnParam": {"waypointTurnMode": _STOP, "waypointTurnDampingDist": 0}, "useStraightLine": 1}
        executable.append(point | flown | turn | actions)
    template = {
        "templateType": "waypoint",
        "templateId": 0,
        "waylineCoordinateSysParam": {"coordinateMode": "WGS84", "heightMode": "relativeToStartPoint"},
        "autoFlightSpeed": _SPEED_M_S,
        "globalHeight": mission.height_m,
        "gimbalPitchMode": "usePointSetting",
        "globalWaypointHeadingParam": _HEADING,
        "globalWaypointTurnMode": _STOP,
        "globalUseStraightLine": 1,
        "Placemark": editable,
    }
    wayline: dict[str, Any] = {"templateId": 0, "executeHeightMode": "relativeToStartPoint", "waylineId": 0}
    wayline |= {"autoFlightSpeed": _SPEED_M_S, "Placemark": executable}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, folder in (("template.kml", template), ("waylines.wpml", wayline)):
            archive.writestr(f"wpmz/{name}", _document({"missionConfig": config, "Folder": folder}))


def _actions(index: int, group: int) -> dict[str, Any]:
    return {
        "actionGroup": {
            "actionGroupId": group,
            "actionGroupStartIndex": index,
            "actionGroupEndIndex": index,
            "actionGroupMode": "sequence",
            "actionTrigger": {"actionTriggerType": "reachPoint"},
            "action": [
                {"actionId": number, "actionActuatorFunc": name, "actionActuatorFuncParam": settings}
                for number, (name, settings) in enumerate(_PHOTOGRAPH.items())
            ],
        }
    }


def _document(content: dict[str, Any]) -> bytes:
    """A list repeats its tag. Tags that are not KML's are DJI's."""

    def add(parent: Element, name: str, value: Any) -> None:
        for item in value if isinstance(value, list) else [value]:
            element = SubElement(parent, name if name in _KML_TAGS else f"wpml:{name}")
            if isinstance(item, dict):
                for child, inner in item.items():
                    add(element, child, inner)
            else:
                element.text = re.sub(r"[\x00-\x1f]", " ", str(item))

    root = Element("kml", {"xmlns": "http://www.opengis.net/kml/2.2", "xmlns:wpml": "http://www.dji.com/wpmz/1.0.2"})
    add(root, "Document", content)
    indent(root)
    document: bytes = tostring(root, "UTF-8", xml_declaration=True)
    return document


WRITERS: dict[str, Callable[[Path, Mission], None]] = {".csv": _write_csv, ".kml": _write_kml, ".kmz": _write_wpml}
