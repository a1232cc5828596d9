"""An exported FilmNet in 8-bit integers, which runs in about two thirds of the time."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from filmmap.training.crops import CropMaker

_BATCHES, _BATCH = 16, 16


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterator[np.ndarray]) -> None:
        self._inputs = ({"rgb": batch.transpose(0, 3, 1, 2) / np.float32(255)} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantise(path: Path, crops: CropMaker) -> None:
    """In place. `crops` show the range of each layer's values."""
    original = onnx.load(path)
    stem = next(node for node in original.graph.node if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as scratch:
        prepared, quantised = Path(scratch, "prepared.onnx"), Path(scratch, "quantised.onnx")
        quantization.quant_pre_process(path, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            quantised,
            _Samples(crops.batch(_BATCH)[0] for _ in range(_BATCHES)),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            # With three channels to read, integers are slower than floats.
            nodes_to_exclude=[stem.name],
            per_channel=True,
            # Weights of 7 bits cannot overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
        model = onnx.load(quantised)
    _round_logits_up(model.graph)
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in original.metadata_props})
    onnx.save(model, path)


def _round_logits_up(graph: onnx.GraphProto) -> None:
    """Otherwise a logit just above 0 would round to 0, which is not film, and every piece would lose area."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    head = [node for node in graph.node if node.op_type == "Conv"][-1]
    bias, bias_step = next(node for node in graph.node if head.input[2] in node.output).input[:2]
    logit_step = next(node for node in graph.node if head.output[0] in node.input).input[1]
    integers, step, wanted = (numpy_helper.to_array(stored[name]) for name in (bias, bias_step, logit_step))
    stored[bias].CopyFrom(numpy_helper.from_array(integers + np.rint(wanted / 2 / step).astype(np.int32), bias))
