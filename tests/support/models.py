"""Tiny ONNX models whose answers are known."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MIDWAY = 165 / 255


def brightness_model(path, classes=1, side=None, shrink=1, trim=0, midway=MIDWAY, **metadata):
    """Film is whatever is brighter than `midway`. With several classes, film is the last."""
    signs = np.array([-1.0] * (classes - 1) + [1.0], np.float32)
    size = shrink if shrink > 1 else 2 * trim + 1
    kernel = np.full((size, size), 1 / size**2) if shrink > 1 else np.pad([[1.0]], trim)
    weights = (signs[:, None, None, None] * np.ones((1, 3, 1, 1)) * kernel * 40 / 3).astype(np.float32)
    nodes = [
        helper.make_node("Conv", ["rgb", "weights", "bias"], ["logits"], strides=[shrink, shrink]),
        helper.make_node("Sigmoid", ["logits"], ["film"]),
    ]
    graph = helper.make_graph(
        nodes,
        "brightness",
        [helper.make_tensor_value_info("rgb", TensorProto.FLOAT, [1, 3, side or "height", side or "width"])],
        [helper.make_tensor_value_info("film", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(-40 * midway * signs, "bias")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    metadata = {"model_type": "Segmentor", "resolution": 0.4} | metadata
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items() if value is not None})
    onnx.save(model, path)
    return path


def with_class_numbers(path, metadata):
    """Rewrite a brightness model of several classes to give the winning class, as Ultralytics' semantic ones do."""
    model = onnx.load(path)
    model.graph.node.append(helper.make_node("ArgMax", ["film"], ["best"], axis=1, keepdims=0))
    model.graph.node.append(helper.make_node("Cast", ["best"], ["output0"], to=TensorProto.UINT8))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("output0", TensorProto.UINT8, None))
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path
