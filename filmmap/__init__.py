"""Maps of residual plastic mulch film from drone imagery. Each command is a function here, from `filmmap.jobs`."""

from importlib import import_module
from pathlib import Path
from typing import Any

from filmmap.errors import InputError as InputError

__version__ = "0.1.0"

_NAMES = "survey inspect segment calibrate assess plan compare train evaluate adapt impurity simulate"
COMMANDS = [name for name in _NAMES.split() if Path(__file__).with_name("cli").joinpath(f"{name}.py").exists()]


def __getattr__(name: str) -> Any:
    # Jobs load on first use, so that --help does not wait for GDAL and onnxruntime.
    if name in COMMANDS:
        return getattr(import_module(f"filmmap.jobs.{name}"), name)
    raise AttributeError(f"module 'filmmap' has no attribute {name!r}")
