"""Runs tasks on a Dask cluster."""

import itertools
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from exante.recommenders.source import own_modules
from exante.simulation.batch import Oversight
from exante.studies.parts import Part
from exante.studies.tasks import Task
from exante.support.blas import one_blas_thread
from exante.support.errors import ExanteError, require_extra
from exante.support.version import __version__

CONNECT_SECONDS = 4
_QUEUED_PER_CORE = 4


@contextmanager
def connected(scheduler: Any) -> Iterator["Cluster"]:
    """`scheduler` is an address or a client. A client that the caller passed stays open."""
    require_extra("dask", "distributed")
    from distributed import Client
    from distributed.comm import get_address_host_port

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                get_address_host_port(scheduler, strict=False)  # a client is slow and noisy on a malformed address
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
            except (OSError, ValueError, TypeError, NotImplementedError) as error:
                raise ExanteError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield Cluster(client)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def cores(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def run(self, tasks: Sequence[Task], advance: Callable[[float], None]) -> Iterator[Part]:
        """A task holds all that it needs, so Dask can give it to another worker when one dies."""
        from distributed import KilledWorker, as_completed

        if tasks and not self._client.nthreads():
            print("The scheduler has no workers yet; waiting for one.", file=sys.stderr)
        waiting, running = iter(tasks), as_completed()
        seconds: dict[Any, float] = {}

        def top_up() -> None:
            for task in itertools.islice(waiting, max(_QUEUED_PER_CORE * self.cores - len(seconds), 0)):
                future = self._client.submit(_run_packed, _packed(task), __version__, pure=False)
                seconds[future] = task.seconds
                running.add(future)

        try:
            top_up()
            for future in running:
                part = future.result()
                advance(seconds.pop(future))
                top_up()
                yield part
        except (KilledWorker, CancelledError) as error:
            raise ExanteError(f"the cluster gave up ({error!r}); the same command resumes a saved study") from error
        finally:
            with suppress(OSError, RuntimeError):
                self._client.cancel(list(seconds))


def _packed(task: Task) -> bytes:
    """Plug-ins travel by value, so workers need no copy of the user's files, and cannot run an old one."""
    import cloudpickle

    plugins = {arm.entry for piece in task.pieces for arm in piece.batch.arms if arm.entry.prototype is not None}
    modules = {module for entry in plugins for module in own_modules(entry.prototype)}
    modules = {module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()}
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(task)


def _run_packed(packed: bytes, version: str) -> Part:
    if version != __version__:
        raise ExanteError(f"a worker has exante {__version__} and this machine {version}; install the same on both")
    with one_blas_thread:
        return pickle.loads(packed).run(Oversight())
