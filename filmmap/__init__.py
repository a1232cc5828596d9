"""Maps of residual plastic mulch film from drone imagery. Each command is a function here, from `filmmap.jobs`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from filmmap.errors import InputError as InputError

if TYPE_CHECKING:
    from filmmap.jobs.adapt import adapt as adapt
    from filmmap.jobs.assess import assess as assess
    from filmmap.jobs.calibrate import calibrate as calibrate
    from filmmap.jobs.compare import compare as compare
    from filmmap.jobs.evaluate import evaluate as evaluate
    from filmmap.jobs.impurity import impurity as impurity
    from filmmap.jobs.inspect import inspect as inspect
    from filmmap.jobs.plan import plan as plan
    from filmmap.jobs.segment import segment as segment
    from filmmap.jobs.simulate import simulate as simulate
    from filmmap.jobs.survey import survey as survey
    from filmmap.jobs.train import train as train

__version__ = "0.1.0"

COMMANDS = (
    *("plan", "inspect", "survey", "calibrate", "assess", "compare"),
    *("segment", "evaluate", "adapt", "train", "impurity", "simulate"),
)


def __getattr__(name: str) -> Any:
    # Jobs load on first use, so that --help does not wait for GDAL and onnxruntime.
    if name in COMMANDS:
        return getattr(import_module(f"filmmap.jobs.{name}"), name)
    raise AttributeError(f"module 'filmmap' has no attribute {name!r}")
