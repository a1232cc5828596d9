"""Reading a filmmap model's inner features, and adding a correction that is computed from them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from filmmap.errors import InputError

CELL = 8
"""Pixels to a side of the cells that the correction is computed on."""
COLOUR_FEATURES = 6
_FEATURE_READERS = ("from_quarter", "from_eighth", "from_sixteenth")
_OPPONENT_COLOURS = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]])

type Layers = list[tuple[np.ndarray, np.ndarray]]
"""Weights (inputs, outputs) and biases, with a ReLU between each two."""


class FrozenNetwork:
    def __init__(self, path: Path) -> None:
        self._model = onnx.load(path)
        nodes = self._model.graph.node
        self._inner = [
            n.input[0] for name in _FEATURE_READERS for n in nodes if n.op_type == "Conv" and f"/{name}/" in n.name
        ]
        if len(self._inner) != len(_FEATURE_READERS) or nodes[-1].op_type != "Sigmoid":
            raise InputError(f"{path}: only the shipped model, and models made from it, can be adapted.")
        tapped = _Extension(self._model)
        self._outputs = [nodes[-1].input[0], self._features(tapped)]
        tapped.graph.output.extend(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in self._outputs
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            tapped.model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's logit, and each cell's features (rows, columns, channels). Sides must be multiples of 16."""
        batch = pixels.transpose(2, 0, 1)[None] / np.float32(255)
        logits, features = self._session.run(self._outputs, {self._model.graph.input[0].name: batch})
        return logits[0, 0], features[0].transpose(1, 2, 0)

    def corrected(self, layers: Layers, note: dict[str, object]) -> bytes:
        """The model, with what `layers` make of the features added to its logits."""
        extended = _Extension(self._model)
        sigmoid = extended.graph.node.pop()
        signal = self._features(extended)
        for depth, (weights, biases) in enumerate(layers):
            signal = extended.dense(extended.add("Relu", signal) if depth else signal, weights, biases)
        sigmoid.input[0] = extended.add("Add", sigmoid.input[0], extended.enlarged(signal, CELL, "linear"))
        extended.graph.node.append(sigmoid)
        metadata = {entry.key: entry.value for entry in self._model.metadata_props}
        helper.set_model_props(extended.model, metadata | {"filmmap_adapted": json.dumps(note)})
        return bytes(extended.model.SerializeToString())

    def _features(self, graph: "_Extension") -> str:
        """Colour comes first: the network was taught to disregard it, but on one farm it is telling."""
        quarter, eighth, sixteenth = self._inner
        colour = graph.add("AveragePool", graph.graph.input[0].name, kernel_shape=[CELL] * 2, strides=[CELL] * 2)
        colour = graph.dense(colour, _OPPONENT_COLOURS.T, np.zeros(3))
        contrast = graph.add("Sub", colour, graph.add("AveragePool", colour, kernel_shape=[7, 7], pads=[3] * 4))
        fine = graph.add("AveragePool", quarter, kernel_shape=[2, 2], strides=[2, 2])
        return graph.add("Concat", colour, contrast, fine, eighth, graph.enlarged(sixteenth, 2, "nearest"), axis=1)


class _Extension:
    """A copy of a model, to which nodes are added. Each method returns the name of its result."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = onnx.load_from_string(model.SerializeToString())
        self.graph = self.model.graph

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"adapted_{kind}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def dense(self, signal: str, weights: np.ndarray, biases: np.ndarray) -> str:
        return self.add("Conv", signal, self._constant(weights.T[..., None, None]), self._constant(biases))

    def enlarged(self, signal: str, factor: int, mode: str) -> str:
        return self.add("Resize", signal, "", self._constant(np.array([1, 1, factor, factor])), mode=mode)

    def _constant(self, value: np.ndarray) -> str:
        name = f"adapted_constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(value.astype(np.float32), name))
        return name
