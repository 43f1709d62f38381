"""Runs the examples of the given pages as written, each page in its own empty folder and process."""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.(?:py|toml))\n")


def script_of(page):
    steps = ["import pathlib as _pathlib, subprocess as _subprocess"]
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if name := FILE_NAME.match(code):
            steps.append(f"_pathlib.Path({name[1]!r}).write_text({code!r}, encoding='utf-8')")
        elif language == "sh" and "-m venv" not in code:  # .ci/run and .ci/wheel do the set-up themselves
            steps.append(f"_subprocess.run(['bash', '-euc', {code!r}], check=True)")
        elif language == "python":
            steps.append(code)
    return "\n".join(steps)


def passes(page):
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "_page.py").write_text(script_of(page), encoding="utf-8")
        done = subprocess.run([sys.executable, "_page.py"], cwd=folder, capture_output=True, text=True, check=False)
    print(f"{page}: {done.stderr[-3000:] if done.returncode else 'ok'} ({time.monotonic() - start:.0f} s)", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        sys.exit(not all(list(pool.map(passes, map(Path, sys.argv[1:])))))
