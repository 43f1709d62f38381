"""What the simulator's benchmarks share."""

import importlib
import os
import subprocess
import sys
import time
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


def whole_process(*arguments, **environment):
    """Wall seconds and peak megabytes of one command."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"exante {arguments} ended with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
