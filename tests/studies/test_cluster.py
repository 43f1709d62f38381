import os
import signal
import socket
import sys
import threading
import time

import pytest

import exante as ea

distributed = pytest.importorskip("distributed")

PLUGIN = """
import pathlib, os, time

class Slow:
    def __init__(self, notes):
        self.notes = notes

    def start(self, view):
        pathlib.Path(self.notes, str(os.getpid())).touch()
        time.sleep(0.02)

    def recommend(self, view):
        return view.top(view.rng.random(view.items))
"""


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path, monkeypatch):
    (tmp_path / "cluster_plugin.py").write_text(PLUGIN)
    notes = tmp_path / "notes"
    notes.mkdir()
    slow = {"name": "cluster_plugin:Slow", "notes": str(notes)}
    study = {"items": 80, "users": 5, "populations": 30, "rho": [0.2, 0.5], "recommenders": ["partial", slow]}
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])  # only now, so the workers cannot import it
        workers, killed = set(client.run(os.getpid).values()), []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                for pid in list(workers & {int(each.name) for each in notes.iterdir()})[:1]:
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
                time.sleep(0.005)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        by_address = ea.run(study, tmp_path / "out", scheduler=cluster.scheduler_address)
        by_client = ea.run(study | {"populations": 2}, scheduler=client)
        assert client.status == "running"
    local = ea.run(study)
    assert killed
    assert by_address.populations.equals(local.populations)
    assert by_address.by_period().equals(local.by_period())
    assert by_client.populations.equals(local.populations.filter(local.populations["population"] < 2))


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("exante.studies.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ea.ExanteError, match=f"cannot reach a Dask scheduler at {address}"):
            ea.run({}, scheduler=address)
