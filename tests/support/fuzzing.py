"""Damaged input for the four parsers that filmmap has of its own, and what must hold for any of it."""

import json
import random
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import shapely
from onnx import helper

from filmmap import InputError
from filmmap.assessment.calibration_file import as_document, read_calibration
from filmmap.errors import UnusableImage
from filmmap.inference.opening import open_finder
from filmmap.inference.tiling import film_scores
from filmmap.language import Wording
from filmmap.outputs.statements import calibration_lines
from filmmap.sources.camera import Camera
from filmmap.sources.clip import Clip
from filmmap.sources.crs import survey_crs
from filmmap.sources.frame import read_frame
from filmmap.sources.rectifying import rectified
from filmmap.sources.telemetry import read_srt
from filmmap.sources.video import Video
from tests.support.clips import DIALECTS, srt
from tests.support.ground import save_tagged
from tests.support.models import brightness_model

_NUMBER = re.compile(rb"[-+]?\d+(\.\d+)?")
_ODD = [
    *b"0 -0 1 -1 0.5 2 30 -30 89.9 90 180 360 1e-9 1e-300 1e9 1e308 1e999 nan NaN inf -Infinity 1/0 1,5 0x10".split(),
    *b'null true [] {} [[1]] () 1j {1} {1:2} None b\'1\' "" "\\ud800" 9999 0001 ... < > ; , : --> \xff \0'.split(),
    *(b"", b"\n", b"9" * 30, b"9" * 5000, b"[" * 3000, "²".encode(), "５".encode(), "٣".encode()),
]


def damaged(content, rng):
    """Mostly a value swapped for an odd one, since that gets past the syntax; else bytes cut, copied or changed."""
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        numbers, start = list(_NUMBER.finditer(content)), rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 3, 20])
        new = rng.choice([*[rng.choice(_ODD)] * 2, rng.randbytes(end - start), 3 * content[start:end]])
        if numbers and rng.random() < 0.75:
            start, end = rng.choice(numbers).span()
            scaled = float(content[start:end]) * rng.choice([-1, 1, 1]) * 10 ** rng.gauss(0, rng.choice([0.3, 3]))
            new = rng.choice([rng.choice(_ODD), b"%f" % scaled])
        content = content[:start] + new + content[end:] if rng.random() < 0.98 else content[:start]
    return content


_PLACED = 'drone-dji:GpsLatitude="44.3" drone-dji:GpsLongitude="86.05" '
_DJI = _PLACED + (
    'drone-dji:RelativeAltitude="+1.2" drone-dji:GimbalYawDegree="12" drone-dji:GimbalPitchDegree="-80" '
    'drone-dji:GimbalRollDegree="1" drone-dji:CalibratedFocalLength="3000" '
    'drone-dji:CalibratedOpticalCenterX="2000" drone-dji:CalibratedOpticalCenterY="1500" '
)
_PACKETS = [
    _DJI,
    _DJI + 'drone-dji:DewarpFlag="0" drone-dji:DewarpData="x;3100,3100,10,-20,-0.2,0.1,0.001,0.001,-0.03"',
    _DJI + 'drone-dji:LRFTargetDistance="1.4" drone-dji:LRFStatus="Normal"',
    _PLACED + 'Camera:Yaw="90" Camera:Roll="4" Camera:AboveGroundAltitude="1.3"><Camera:Pitch>3</Camera:Pitch>',
]


def tags(rng, folder):
    path, pixels = folder / "a.jpg", np.zeros((90, 120, 3), np.uint8)
    packet = f"<rdf:Description {rng.choice(_PACKETS)}/>".encode()
    exif = {"Model": "FC330", "FocalLengthIn35mmFilm": 24, "DigitalZoomRatio": 1, "FocalLength": 5}
    if rng.random() < 0.8:
        save_tagged(path, pixels, None, damaged(packet, rng)[:60_000], **exif)
    else:
        content = bytearray(save_tagged(path, pixels, xmp=packet, **exif).read_bytes())
        for _ in range(rng.randint(1, 4)):
            content[rng.randrange(content.index(b"http://ns"))] = rng.choice([rng.randrange(14), rng.randrange(256)])
        path.write_bytes(content)
    frame = read_frame(path.name, path)
    json.dumps(frame.facts(), allow_nan=False)
    if not frame.reason:
        camera = Camera.of(frame, survey_crs(frame.lon, frame.lat))
        assert shapely.is_valid(camera.footprint) and 0 < camera.footprint.area < 120 * 90 * 0.03**2 * 2
        view = rectified(pixels, 1, camera, camera.footprint, max(3, camera.gsd_mm))
        assert view.seen.size < 20 * 120 * 90


def telemetry(rng, folder):
    path, text = folder / "a.srt", srt(*[rng.choice(list(DIALECTS.values()))] * 3)
    text = text if rng.random() < 0.8 else re.sub(".*-->.*\n", "", text)
    path.write_bytes(damaged(text.encode(), rng))
    with suppress(UnusableImage):
        clip = Clip(path.name, path, Video(path, (3840, 2160), 3, 30), read_srt(path), None, -90, None)
        for frame in [*clip.frames(), *(clip.frame_at(clip.telemetry.at(time_s)) for time_s in (0.5, 2.9))]:
            json.dumps(frame.facts(), allow_nan=False)
            if frame.lon is not None and not frame.reason:
                assert abs(frame.lon) <= 180 and abs(frame.lat) < 90 and clip.telemetry.rounding_m() < 200


_METADATA = {
    "model_type": '"Segmentor"',
    "resolution": "0.4",
    "seg_thresh": "0.5",
    "piece_thresh": "0.7",
    "tiles_size": "64",
    "tiles_overlap": "15",
    "filmmap_format": "1",
    "standardization_mean": "[0.1, 0.1, 0.1]",
    "standardization_std": "[0.5, 0.5, 0.5]",
    "imgsz": "[64, 64]",
    "class_names": '{"0": "soil", "1": "straw", "2": "film"}',
}


def model_metadata(rng, folder):
    path, entries = folder / "a.onnx", dict(_METADATA)
    for key in rng.sample(list(entries), rng.randint(1, 2)):
        entries[key] = damaged(entries[key].encode(), rng).decode(errors="replace")
    model = onnx.load(brightness_model(path, classes=rng.choice([1, 2, 3])))
    helper.set_model_props(model, entries)
    content = model.SerializeToString()
    path.write_bytes(content.replace("\ufffd".encode(), b"\xff\xfe\xfd") if rng.random() < 0.3 else content)
    try:
        segmentor = open_finder(path)
        scores = film_scores(segmentor, np.full((70, 50, 3), 240, np.uint8))
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        return
    assert scores.shape == (70, 50) and np.isfinite(scores).all() and 0.1 <= segmentor.resolution_mm <= 25


@cache
def _calibration():
    document = json.loads((Path(__file__).parents[1] / "stored/calibration-format-1.json").read_bytes())
    return json.dumps(document | {"points": document["points"][:2]}).encode()


def calibration(rng, folder):
    (path := folder / "a.json").write_bytes(damaged(_calibration(), rng))
    try:
        fit = read_calibration(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        return
    weight, low, high = fit.weight(np.array([0, 1, 100.0]), {}, True)
    slack = 1e-6 * (1 + fit.line.offset)
    assert ((low >= 0) & (low <= weight + slack) & (weight <= high + slack) & np.isfinite(high)).all()
    assert "".join(calibration_lines(as_document(fit), Wording())).encode()


PARSERS = {parser.__name__: parser for parser in (tags, telemetry, model_metadata, calibration)}


def try_case(parser, seed, folder):
    PARSERS[parser](random.Random(seed), folder)
