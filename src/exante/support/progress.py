"""Progress for long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

QUIET_SECONDS = 0.5
LOG_SECONDS = 5.0


@contextmanager
def progress_bar(description: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. Quick work stays silent, and a log file gets a line now and then, not a bar."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True)
    task = bar.add_task(description, total=total)
    animated = console.is_interactive or console.is_jupyter
    due = time.monotonic() + QUIET_SECONDS

    def advance(amount: float) -> None:
        nonlocal due
        bar.advance(task, amount)
        if show and time.monotonic() >= due:
            due = time.monotonic() + LOG_SECONDS
            if animated:
                bar.start()
            else:
                console.print(f"{description}: {bar.tasks[0].percentage:.0f}%", markup=False, highlight=False)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
