"""An exported FilmNet in 8-bit integers, which runs faster, most of all on processors with VNNI."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from filmmap.training.crops import CropMaker

_BATCHES, _BATCH = 64, 16
_LARGEST_WEIGHT = 64  # With onnxruntime's `reduce_range`.


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, inputs: list[np.ndarray]) -> None:
        self._inputs = ({"rgb": batch} for batch in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantise(path: Path, crops: CropMaker) -> None:
    """In place. `crops` show the range of each layer's values."""
    original = onnx.load(path)
    stem, *inner, head = (node for node in original.graph.node if node.op_type == "Conv")
    inputs = [crops.batch(_BATCH)[0].transpose(0, 3, 1, 2) / np.float32(255) for _ in range(_BATCHES)]
    with tempfile.TemporaryDirectory() as scratch:
        prepared, quantised = Path(scratch, "prepared.onnx"), Path(scratch, "quantised.onnx")
        onnx.save(_with_rounded_weights(path, inner), prepared)
        quantization.quant_pre_process(prepared, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            quantised,
            _Samples(inputs),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            # With three channels to read, integers are slower than floats. Rounded logits would move the edges.
            nodes_to_exclude=[stem.name, head.name],
            per_channel=True,
            # Weights of 7 bits cannot overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
        model = onnx.load(quantised)
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in original.metadata_props})
    onnx.save(model, path)


def _with_rounded_weights(path: Path, convolutions: list[onnx.NodeProto]) -> onnx.ModelProto:
    """Each weight's rounding error is carried to the next. Neighbours see much the same input, so the errors cancel."""
    model, names = onnx.load(path), {node.input[1] for node in convolutions}
    for tensor in (tensor for tensor in model.graph.initializer if tensor.name in names):
        filters = numpy_helper.to_array(tensor).reshape(tensor.dims[0], -1).astype(float)
        step = np.abs(filters).max(axis=1, keepdims=True).clip(1e-12) / _LARGEST_WEIGHT
        rounded = np.diff(np.rint(np.cumsum(filters / step, axis=1)), prepend=0) * step
        tensor.CopyFrom(numpy_helper.from_array(rounded.reshape(tensor.dims).astype(np.float32), tensor.name))
    return model
