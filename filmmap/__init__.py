"""Maps of residual plastic mulch film from drone imagery. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from filmmap.errors import InputError

if TYPE_CHECKING:
    from filmmap.jobs.inspect import inspect
    from filmmap.jobs.segment import segment
    from filmmap.jobs.simulate import simulate
    from filmmap.jobs.survey import survey

__version__ = "0.1.0"
__all__ = ["InputError", "inspect", "segment", "simulate", "survey"]


def __getattr__(name: str) -> Any:
    # Jobs load on first use, so that --help does not wait for GDAL and onnxruntime.
    if name in __all__:
        return getattr(import_module(f"filmmap.jobs.{name}"), name)
    raise AttributeError(f"module 'filmmap' has no attribute {name!r}")
