"""Time and peak memory of the commands on logs, for made-up logs of several sizes and shapes."""

import sys
import tempfile
from pathlib import Path

from made_up import SHAPES, made_up_items, made_up_log
from timing import whole_process


def main(folder, name):
    log, model, out = folder / "log.csv", folder / "log.model", folder / "out.csv"
    made_up_log(*SHAPES[name]).write_csv(log)
    made_up_items(SHAPES[name][0]).write_csv(folder / "items.csv")
    commands = {
        "fit": ["fit", log, "--items", folder / "items.csv", "--out", model],
        "recommend, one": ["recommend", model, "--user", 0],
        "recommend, all": ["recommend", model, "--out", out],
        "predict": ["predict", model, log, "--out", out],
        "ask": ["ask", model, "--user", 0],
        "evaluate": ["evaluate", log, "--items", folder / "items.csv"],
        "audit": ["audit", model, "--populations", 4, "--out", folder / "audit"],
    }
    for label, command in commands.items():
        print("{:<18} {:<15} {:6.1f} s {:6.0f} MB".format(name, label, *whole_process(*command)), flush=True)


if __name__ == "__main__":
    for shape in sys.argv[1:] or ["10,000", *SHAPES]:  # the first pass compiles
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), shape)
