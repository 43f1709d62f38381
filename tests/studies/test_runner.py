import errno
import importlib
import json
import os
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import exante as ea
from exante.studies import runner
from exante.studies.folder import Folder
from exante.studies.tasks import Task

STUDY = {
    "items": 60,
    "users": 5,
    "periods": 6,
    "populations": 3,
    "rho": [0.2, 0.8],
    "recommenders": ["none", "popular"],
}

PLUGIN = """
import numpy as np
from study_helper import SIGN

class Edge:
    def __init__(self, scale=1):
        self.scale = scale

    def recommend(self, view):
        return view.top(SIGN * self.scale * np.arange(view.items))
"""


@pytest.fixture
def computed(monkeypatch):
    """The results, as (arm, population), computed since the list was last cleared."""
    done, run = [], Task.run

    def counting(task, oversight):
        done.extend((key, each) for piece in task.pieces for key in piece.keys for each in task.populations)
        return run(task, oversight)

    monkeypatch.setattr(Task, "run", counting)
    return done


def same(first, second):
    return first.populations.equals(second.populations) and first.by_period("rho").equals(second.by_period("rho"))


@pytest.mark.parametrize(
    ("change", "new"),
    [
        ({}, 0),
        ({"populations": 2}, 0),
        ({"populations": 5}, 8),
        ({"rho": [0.5, 0.8, 0.2]}, 6),
        ({"recommenders": ["none", "partial", "popular"]}, 6),
        ({"seed": 1}, 12),
        ({"beta": 0.1}, 12),
    ],
)
def test_only_what_is_new_is_computed(tmp_path, computed, change, new):
    ea.run(STUDY, tmp_path)
    computed.clear()
    grown = ea.run(STUDY | change, tmp_path)
    assert len(computed) == new
    assert same(grown, ea.run(STUDY | change))
    assert same(grown, ea.load_run(tmp_path))


def test_another_version_or_other_data_is_never_reused(tmp_path, computed, monkeypatch):
    def run(value):
        computed.clear()
        world = ea.World.from_arrays(common=[0, value], own=[[0, 0]], prior=[[0, 0]])
        ea.simulate(world, "partial", periods=1, out=tmp_path)
        return len(computed)

    assert [run(1), run(1), run(2)] == [1, 0, 1]
    monkeypatch.setattr("exante.studies.study.__version__", "99")
    assert run(2) == 1


def test_a_changed_plugin_is_never_reused(tmp_path, computed, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "study_plugin.py").write_text(PLUGIN)

    def run(sign, scale):
        computed.clear()
        (tmp_path / "study_helper.py").write_text(f"SIGN = {sign}")
        (tmp_path / "s.toml").write_text(
            f'items = 30\npopulations = 1\n[[recommenders]]\nname = "study_plugin:Edge"\nscale = {scale}'
        )
        for name in ("study_plugin", "study_helper"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        ea.run(tmp_path / "s.toml", tmp_path / "out")
        return len(computed)

    assert [run(1, 1), run(1, 1), run(-1, 1), run(-1, [1, 2])] == [1, 0, 1, 1]


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    writes, sync = iter(range(100)), os.fsync

    def filling(descriptor):
        if next(writes) >= 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    study = STUDY | {"populations": 40}
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_SAVE_SECONDS", 0)
        patch.setattr(os, "fsync", filling)
        with pytest.raises(OSError, match="No space"):
            ea.run(study, tmp_path)
    assert len(list(tmp_path.glob("parts/populations/*"))) == 1
    with pytest.raises(ea.ExanteError, match="has not finished"):
        ea.load_run(tmp_path)
    assert same(ea.run(study, tmp_path), ea.run(study))


def test_an_earlier_result_is_moved_aside_not_overwritten(tmp_path, capsys):
    ea.run(STUDY, tmp_path)
    first = (tmp_path / "summary.csv").read_text()
    ea.run(STUDY | {"seed": 1}, tmp_path, progress=False)
    assert (tmp_path / "earlier" / "1" / "summary.csv").read_text() == first != (tmp_path / "summary.csv").read_text()
    assert "earlier" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.tex", "", "holds something other than a result"),
        ("run.json", '{"mine": 1}', "run.json is not ours"),
        ("run.json", '{"exante_format": 99}', "has format 99"),
    ],
)
def test_a_folder_that_holds_something_else_is_refused_untouched(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ea.ExanteError, match=message):
        ea.run(STUDY, tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_a_folder_in_use_is_refused(tmp_path):
    with Folder(tmp_path).locked(), pytest.raises(ea.ExanteError, match="another run is writing"):
        ea.run(STUDY, tmp_path)


def test_the_folder_is_plain_parquet_with_its_settings(tmp_path):
    folder = tmp_path / "odd [1] rho=3"
    ea.run(STUDY | {"keep": ["users", "paths"], "seed": 4}, folder)
    assert (folder / "summary.csv").read_text().startswith("recommender,metric,mean,low,high\nnone,welfare,")
    sizes = {"populations": 12, "periods": 2 * 6 * 13, "users": 60, "paths": 360, "parts/periods": 72}
    for name, size in sizes.items():
        assert len(pd.read_parquet(folder / (name if "/" in name else f"{name}.parquet"))) == size
    for name in ("populations", "periods"):
        row = pd.read_parquet(folder / f"{name}.parquet").iloc[0]
        assert (row["seed"], row["version"], row["items"]) == (4, ea.__version__, 60)
    about = json.loads(pl.read_parquet_metadata((folder / "paths.parquet").read_bytes())["exante"])
    assert about["settings"]["rho"] == [0.2, 0.8]


def test_a_study_states_its_size_and_time_first(capsys):
    ea.run(STUDY)
    assert capsys.readouterr().err.count("2 cells x 2 recommenders x 3 populations: about") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rho = [0.1,", "is not a study file"),
        ("risk-aversion = 1", "Did you mean 'risk_aversion'"),
        ("rho = []", "at least one value"),
        ("rho = [0.5, 0.5]", "must not list a value twice"),
        ("seed = [1, 2]", "seed must be a whole number"),
        (f"users = {list(range(1, 2000))}\nitems = {list(range(30, 2000))}", "must be at most 1,000,000"),
    ],
    ids=range(6),
)
def test_a_bad_study_file_is_explained(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(ea.ExanteError, match=message):
        ea.run(tmp_path / "study.toml", tmp_path / "out")
    assert not Path(tmp_path / "out").exists()
