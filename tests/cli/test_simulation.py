import random
import signal
import subprocess
import sys
import time

import polars as pl

import exante as ea

COMMAND = [sys.executable, "-m", "exante"]
SLOW = """
import os, time

class Slow:
    def recommend(self, view):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return view.top(view.rng.random(view.items))
"""
LONG = (
    'items = 200\nusers = 9\nperiods = 4\npopulations = 200\nrho = [0.2, 0.6]\nrecommenders = "none,slow_plugin:Slow"'
)


def exante(*arguments, cwd):
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, capture_output=True, text=True, check=False)


def test_the_paper_in_one_command(tmp_path):
    (tmp_path / "results" / "paper-2019").mkdir(parents=True)
    done = exante("paper", "--populations", "8", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "results" / "paper-2019-2"
    assert "1.25" in done.stdout
    assert len(pl.read_csv(folder / "summary.csv")) == 3 * 13
    assert len(list(folder.glob("figures/*.pdf"))) == 5
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count('class="verdict fails"') == 1  # that partial lowers welfare at high beta
    assert page.count('class="verdict holds"') >= 7


def test_options_reach_the_simulation_and_a_plugin_is_found_in_the_folder(tmp_path):
    (tmp_path / "mine.py").write_text("class Mine:\n    def recommend(self, view): return view.top(range(view.items))")
    options = {"items": 50, "rho": 0.3, "own_weight": 1, "common_weight": 2, "populations": 2, "seed": 9, "slate": 2}
    flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", str(value))]
    done = exante(
        "simulate", *flags, "--recommender", "partial,mine:Mine", "--out", "o", "--logs", "--no-report", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    summary = pl.read_csv(tmp_path / "o" / "summary.csv")
    assert summary.filter(recommender="partial").equals(ea.simulate(None, "partial", **options).summary())
    assert summary["recommender"].unique(maintain_order=True).to_list() == ["partial", "mine:Mine"]
    assert (tmp_path / "o" / "logs" / "ratings.csv").exists()


def test_bad_input_is_one_line_and_leaves_nothing(tmp_path):
    done = exante("simulate", "--rho", "high", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "error: rho must be a number from 0 to 1, not 'high'\n")
    assert not list(tmp_path.iterdir())


def test_help_loads_nothing_heavy():
    code = "import sys, exante.cli.app; print({'numpy', 'numba', 'polars', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_printed_study_is_the_paper(tmp_path):
    (tmp_path / "s.toml").write_text(
        exante("paper", "--print-study", cwd=tmp_path).stdout.replace("populations = 50", "populations = 1")
    )
    assert ea.run(tmp_path / "s.toml").populations.equals(ea.paper(populations=1).populations)


def test_an_interrupted_or_killed_study_resumes_to_the_same_numbers(tmp_path, monkeypatch):
    (tmp_path / "long.toml").write_text(LONG)
    (tmp_path / "slow_plugin.py").write_text(SLOW)
    arguments, out = ["run", "long.toml", "--out", "out", "--no-report", "--threads", "1"], tmp_path / "out"
    unbroken, moments = ea.run(tmp_path / "long.toml"), random.Random(0)
    monkeypatch.setenv("PAUSE", "0.01")
    for stop in (signal.SIGINT, signal.SIGKILL):
        before = len(list(out.glob("parts/populations/[!.]*")))
        with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and len(list(out.glob("parts/populations/[!.]*"))) == before:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 0.1))
            process.send_signal(stop)
            said = process.stderr.read()
        assert process.returncode == (130 if stop == signal.SIGINT else -stop)
        if stop == signal.SIGINT:
            assert "Traceback" not in said
            assert not list(out.rglob(".unfinished*"))
    monkeypatch.delenv("PAUSE")
    resumed = ea.run(tmp_path / "long.toml", out)
    assert resumed.populations.equals(unbroken.populations)
    assert resumed.by_period().equals(unbroken.by_period())


def test_ctrl_c_does_not_wait_for_a_running_task(tmp_path):
    plugin = "import time\nclass Stuck:\n    def recommend(self, view): print(flush=True), time.sleep(600)"
    (tmp_path / "stuck.py").write_text(plugin)
    arguments = ["simulate", "--recommender", "stuck:Stuck", "--populations", "1"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
