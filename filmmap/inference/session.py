"""An ONNX file, loaded on the processor or on an accelerator."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from filmmap.errors import InputError
from filmmap.inference.devices import DEVICES
from filmmap.inference.metadata import Metadata
from filmmap.result_folder import sha256_of

SHIPPED_MODEL = Path(__file__).with_name("film.onnx")
_ACCELERATOR = threading.Lock()
"""DirectML, and some releases of the CUDA provider, hang or err when threads run at once."""

onnxruntime.disable_telemetry_events()


class ModelFile:
    def __init__(self, path: Path | None = None, device: str = "auto") -> None:
        self.path = path = Path(path or SHIPPED_MODEL)
        self.session = _load(path, device)
        try:
            self.metadata = Metadata(path, self.session.get_modelmeta().custom_metadata_map)
        except UnicodeDecodeError:
            raise InputError(f"{path}: its metadata is not UTF-8 text. Export or copy it again.") from None
        self.sha256 = sha256_of(path)
        if device not in ("auto", self.device):
            raise InputError(f"--device {device}: did not start. Check its drivers, or give --device cpu.")
        self._turn = nullcontext() if self.device == "cpu" else _ACCELERATOR

    @property
    def device(self) -> str:
        """Asked each time, because onnxruntime falls back on the processor when an accelerator fails."""
        provider = self.session.get_providers()[0]
        return next(name for name, kind in DEVICES.items() if kind.provider == provider)

    def run(self, outputs: Sequence[str], inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        with self._turn:
            return self.session.run(outputs, inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (None if self.path == SHIPPED_MODEL else self.path.absolute(), self.device, self.sha256)


@lru_cache(maxsize=4)
def _on_worker(path: Path | None, device: str, sha256: str) -> ModelFile:
    file = ModelFile(path, device)
    if file.sha256 != sha256:
        raise InputError(f"{file.path}: a worker has another file of this name. Give all the same one.")
    return file


def _load(path: Path, device: str) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path given to --model or --detector.")
    installed = [name for name, kind in DEVICES.items() if kind.provider in onnxruntime.get_available_providers()]
    device = installed[0] if device == "auto" else device
    if device not in DEVICES:
        raise InputError(f"--device {device}: choose auto, {', '.join(DEVICES)}.")
    if device not in installed:
        raise InputError(f"--device {device}: needs {DEVICES[device].needs}. Installed: {', '.join(installed)}.")
    options = onnxruntime.SessionOptions()
    # One thread a view keeps every core busy, with no waiting inside a small network.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = device != "directml"
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, [DEVICES[device].provider])
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(f"{path}: not a usable ONNX model ({error}). Export or copy it again.") from None
