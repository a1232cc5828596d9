"""Where views are measured: on this machine, or on the workers of a dask scheduler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from filmmap import __version__
from filmmap.errors import InputError
from filmmap.sources.view import ViewSource

_PATIENCE_S = 20
_MOST_UNDER_WAY = 256


@dataclass(frozen=True)
class Workers:
    count: int | None
    """How many views to keep under way."""
    run: Callable[..., Any] = lambda work, source, *more: work(source, *more)
    """Calls a function with a ViewSource and any further arguments, wherever the work is done."""


@contextmanager
def workers_at(scheduler: str | None, local_count: int | None) -> Iterator[Workers]:
    if scheduler is None:
        yield Workers(local_count)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs dask. In filmmap\'s folder, run: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {scheduler}: cannot be reached ({error}). Check its address.") from None
    no_workers = InputError(f"--scheduler {scheduler}: has no workers. Start some, and run again to go on.")

    def run(work: Callable[..., Any], source: ViewSource, *more: Any) -> Any:
        future = client.submit(_on_worker, __version__, work, source, *more, pure=False)
        while True:
            try:
                return future.result(_PATIENCE_S)
            except KilledWorker:
                raise InputError(f"{source.path}: every worker that took it died. Give them more memory.") from None
            except TimeoutError:
                if not client.nthreads():
                    raise no_workers from None

    with client:
        try:
            client.wait_for_workers(1, _PATIENCE_S)
        except TimeoutError:
            raise no_workers from None
        # Twice the threads, so that none idles while its result travels.
        yield Workers(min(_MOST_UNDER_WAY, 2 * sum(client.nthreads().values())), run)


def _on_worker(version: str, work: Callable[..., Any], source: ViewSource, *more: Any) -> Any:
    if version != __version__:
        raise InputError(f"A worker has filmmap {__version__}, and this is {version}. Install the same on all.")
    # This is the cluster's fault, not the image's, so it must not pass as a frame left out.
    if not source.path.exists():
        raise InputError(f"{source.path}: a worker cannot see it. Put it on storage that all mount at this path.")
    return work(source, *more)
