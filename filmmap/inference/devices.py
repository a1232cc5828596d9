"""What a model can run on, best first."""

from typing import NamedTuple


class Device(NamedTuple):
    provider: str
    needs: str


DEVICES = {
    "cuda": Device("CUDAExecutionProvider", "onnxruntime-gpu in place of onnxruntime"),
    "directml": Device("DmlExecutionProvider", "onnxruntime-directml in place of onnxruntime"),
    "openvino": Device("OpenVINOExecutionProvider", "onnxruntime-openvino in place of onnxruntime"),
    "coreml": Device("CoreMLExecutionProvider", "macOS"),
    "cpu": Device("CPUExecutionProvider", "onnxruntime"),
}
