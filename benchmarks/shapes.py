"""Time and peak memory of whole commands on small, large and awkward worlds."""

import tempfile
from pathlib import Path

from timing import whole_process

SHAPES = [
    "",
    "--populations 500",
    "--users 100000 --populations 1",
    "--users 1000000 --populations 1",
    "--items 100000 --users 100 --populations 1",
    "--items 1000000 --users 100 --populations 1",
    "--periods 500",
    "--own-rho 0.9",
    "--rho 0.999",
    "--choice-noise 0.1",
    "--recommender popular,ex-post,ex-ante --populations 10",
    "--recommender popular,ex-post,ex-ante --populations 10 --slate 50",
    "--recommender popular,ex-post,ex-ante --populations 2 --periods 500",
    "--recommender popular,ex-post,ex-ante --populations 10 --rho 0.999",
    "--recommender popular,ex-post,ex-ante --populations 2 --rho 0.999 --slate 50",
    "--recommender popular,ex-post,ex-ante --populations 2 --users 500 --items 10000",
]

if __name__ == "__main__":
    whole_process("check", "ex-ante")  # compiles
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = whole_process("simulate", "--no-report", "--out", Path(folder), *shape.split())
        print(f"{seconds:6.1f} s {peak:6.0f} MB  exante simulate {shape}", flush=True)
