"""Other people's layouts, played by a detector that boxes exactly the white pieces of `tests.support.ground`.

The ONNX file holds the metadata and the input. Its outputs are computed here, by code that shares none with filmmap's.
"""

import json

import cv2
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from tests.support.models import MIDWAY

ANCHORS, MOST_BOXES = 400, 100


def ultralytics(task="detect", names=("film",), side=256, **changed):
    keys = {"task": task, "names": dict(enumerate(names)), "imgsz": [side, side], "stride": 32, "end2end": False}
    keys |= {"args": {"nms": False}, "license": "AGPL-3.0"}
    return {key: str(value) for key, value in (keys | changed).items() if value is not None}


def deepness(det_type, names=("film",), **changed):
    keys = {"model_type": "Detector", "det_type": det_type, "class_names": dict(enumerate(names)), "resolution": 0.4}
    return {key: json.dumps(value) for key, value in (keys | changed).items() if value is not None}


def save_detector(path, metadata, layout="raw", masks=False, side=256, half=False, spoil=None):
    """White pieces are the last class, and red ones the first. `side` None leaves the input's size free."""
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    outputs = ["output0", "output1"][: 1 + masks]
    graph = helper.make_graph(
        [helper.make_node("Identity", ["images"], [name]) for name in outputs],
        "detector",
        [helper.make_tensor_value_info("images", kind, [1, 3, side or "height", side or "width"])],
        [helper.make_tensor_value_info(name, kind, None) for name in outputs],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata | {"played": json.dumps([layout, masks, spoil])})
    onnx.save(model, path)
    return path


def play_detectors(monkeypatch):
    real_run = onnxruntime.InferenceSession.run

    def run(session, names, feed):
        metadata, outputs = session.get_modelmeta().custom_metadata_map, real_run(session, names, feed)
        if "played" not in metadata:
            return outputs
        classes = metadata.get("names", metadata.get("class_names", ":")).count(":")
        played = _outputs(outputs[0][0].astype(np.float32), classes, *json.loads(metadata["played"]))
        return [output[None].astype(outputs[0].dtype) for output in played[: len(names)]]

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", run)


def _outputs(image, classes, layout, masks, spoil):
    count, labels, stats, _ = cv2.connectedComponentsWithStats((image[0] > MIDWAY).astype(np.uint8))
    rows = []
    for label in range(1, count):
        left, top, width, height, _ = stats[label]
        its_class = classes - 1 if image[2][labels == label].mean() > 0.5 else 0
        coefficients = list(np.eye(32)[5]) if masks else []
        if layout == "end_to_end":
            rows.append([left, top, left + width, top + height, 0.9, its_class, *coefficients])
            continue
        # As a real head does, several cells answer for each piece.
        for score, shift in ((0.9, 0), (0.6, 0.3), (0.1, 40)):
            box, by_class = [left + width / 2 + shift, top + height / 2, width, height], np.eye(classes)[its_class]
            scores = {"raw": score * by_class, "v5": [score, *(0.2 * by_class)], "v6": [1, *(score * by_class)]}[layout]
            rows.append([*box, *scores, *coefficients])
    columns = {"raw": 4 + classes, "end_to_end": 6}.get(layout, 5 + classes) + 32 * masks
    table = np.zeros((MOST_BOXES if layout == "end_to_end" else ANCHORS, columns))
    table[: len(rows)] = np.reshape(rows, (-1, columns))[: len(table)]
    if spoil:
        table[:, slice(*spoil[:2])] = spoil[2]
    prototypes = np.zeros((32, image.shape[1] // 4, image.shape[2] // 4))
    prototypes[5] = cv2.resize((labels > 0) - 0.5, prototypes.shape[:0:-1], interpolation=cv2.INTER_AREA)
    return [table.T if layout == "raw" else table, prototypes]
