"""Stopwatches for calls, commands and the server."""

import importlib
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
COMMAND = [sys.executable, "-m", "exante"]


def plain_ring():
    """The plain NumPy baseline, or None, with the reason, where it is absent."""
    if not (REFERENCE / "plain_ring.py").exists():
        print("skipped: the baseline is in ../shared/reference, which is not part of the project")
        return None
    sys.path.insert(0, str(REFERENCE))
    return importlib.import_module("plain_ring")


def best(work, repeats=3, clock=time.process_time):
    """The least of several timings, after one pass that loads and compiles. CPU time counts every thread."""
    work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def whole_process(*arguments, **environment):
    """Wall seconds and peak megabytes of one command. A small process starts it, since a child inherits the peak."""
    command = [sys.executable, "-c", _WATCH, *COMMAND, *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(command, env=os.environ | environment).split()))


def peak_gigabytes(process="self"):
    """The most memory that a process has held since this was last asked. Linux only."""
    status = Path(f"/proc/{process}/status").read_text()
    Path(f"/proc/{process}/clear_refs").write_text("5")
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**20


@contextmanager
def serving(model, *options):
    """The process of `exante serve`, and its port."""
    command = [*COMMAND, "serve", str(model), "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            yield server, int(next(filter(None, found))[1])
        finally:
            server.terminate()
