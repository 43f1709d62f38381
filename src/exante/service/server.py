"""Starting the service: the checks on its settings, the socket and the server."""

import gc
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from exante.models.store import load_fitted
from exante.service.adviser import check_hold_out
from exante.service.app import create_app
from exante.service.database import describe
from exante.service.guard import is_loopback
from exante.service.store import Store
from exante.support.blas import one_blas_thread
from exante.support.errors import InputError

SHORTEST_KEY = 16


def run(
    model: Path,
    database: str,
    host: str,
    port: int,
    api_key: str | None,
    hold_out: float,
    announce: Callable[[str], None],
) -> None:
    """Serves until interrupted."""
    check_hold_out(hold_out)
    if api_key is None and not is_loopback(host):
        raise InputError(f"{host!r} is not a loopback address, so it needs an API key: set EXANTE_API_KEY")
    if api_key is not None and (len(api_key) < SHORTEST_KEY or not all("!" <= letter <= "~" for letter in api_key)):
        raise InputError(f"the API key must be {SHORTEST_KEY} or more ASCII characters, with no spaces")
    fitted = load_fitted(model)
    with _listen(host, port) as listener, Store(database) as store, one_blas_thread:
        app = create_app(fitted, lambda: load_fitted(model), store, api_key, hold_out)
        del fitted  # so that a swap frees it
        gc.freeze()  # a full collection of what the imports made would stall every request in flight
        address = f"[{host}]" if ":" in host else host
        announce(
            f"Serving {model} at http://{address}:{listener.getsockname()[1]}, storing in {describe(store.engine)}"
        )
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
