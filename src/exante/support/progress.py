"""Progress for long work, on standard error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

QUIET_SECONDS = 0.5
BAR_SECONDS = 0.1
LOG_SECONDS = 5.0


@contextmanager
def progress_bar(description: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. Quick work stays silent, and a log file gets a line now and then, not a bar."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True)
    task = bar.add_task(description, total=total)
    animated = console.is_interactive or console.is_jupyter
    due, lock = time.monotonic() + QUIET_SECONDS, threading.Lock()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, due
        with lock:
            done += amount
            if not show or time.monotonic() < due:
                return
            due = time.monotonic() + (BAR_SECONDS if animated else LOG_SECONDS)
            bar.update(task, completed=done)
            if animated:
                bar.start()
            else:
                console.print(f"{description}: {bar.tasks[0].percentage:.0f}%", markup=False, highlight=False)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
