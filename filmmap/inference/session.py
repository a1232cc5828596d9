"""An ONNX file, loaded."""

from dataclasses import dataclass
from pathlib import Path

import onnxruntime

from filmmap.errors import InputError
from filmmap.inference.metadata import Metadata

SHIPPED_MODEL = Path(__file__).with_name("film.onnx")

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True)
class ModelFile:
    session: onnxruntime.InferenceSession
    metadata: Metadata

    @classmethod
    def open(cls, path: Path | None) -> "ModelFile":
        path = Path(path or SHIPPED_MODEL)
        session = _load(path)
        return cls(session, Metadata(path, session.get_modelmeta().custom_metadata_map))


def _load(path: Path) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path given to --model or --detector.")
    options = onnxruntime.SessionOptions()
    # One thread a view keeps every core busy, with no waiting inside a small network.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(f"{path}: not a usable ONNX model ({error}). Export or copy it again.") from None
