import hashlib
import re
import subprocess
import sys
import threading

import httpx
import numpy as np
import polars as pl
import pytest
import small_log
from typer.testing import CliRunner

from exante.api.model import fit
from exante.cli.serve import commands
from exante.service.store import Store
from exante.support.errors import InputError


def belief_error(model):
    pairs = pl.DataFrame({"user": small_log.USER_IDS}).join(small_log.items.select("item"), how="cross")
    # Users who never visited, on items that they have not rated: nothing here was stated.
    untold = pairs.with_columns(truth=small_log.BELIEFS.ravel()).filter(pl.col("user") >= "40")
    untold = untold.join(small_log.ratings, ["user", "item"], "anti")
    return ((model.predict(untold)["belief"] - untold["truth"]) ** 2).mean() ** 0.5


def test_fit_serve_collect_export_refit_and_swap(serve, tmp_path, monkeypatch):
    # Each store draws its hold-out from a new secret, and an unlucky one leaves few questions in so small a catalogue.
    monkeypatch.setattr(Store, "digest", lambda _, *words: hashlib.sha256(repr(words).encode()).digest())
    service, random = serve(hold_out=0.4), np.random.default_rng(0)
    for _ in range(2):
        for row, user in enumerate(small_log.USER_IDS[:40]):
            lists = service.lists(user)
            for question in lists["questions"][:3]:
                belief = small_log.BELIEFS[row, small_log.ITEM_IDS.index(question["item"])]
                service.report("beliefs", user, question["item"], belief=belief, certainty=3).raise_for_status()
            item = random.choice([entry["item"] for entry in lists["worth_knowing"] + lists["find_anyway"]])
            service.report("choices", user, item, slate=lists["slate"]).raise_for_status()
            service.report("ratings", user, item, rating=small_log.RATINGS[row, small_log.ITEM_IDS.index(item)])
    arguments = ["export", "--database", str(tmp_path / "exante.db"), "--out", str(tmp_path / "collected")]
    assert "beliefs.csv: 240 rows" in CliRunner().invoke(commands, arguments).stdout

    refitted = fit([small_log.ratings, tmp_path / "collected"], items=small_log.items)
    assert belief_error(refitted) < 0.6 * belief_error(small_log.model())
    assert refitted._fitted.influence.on_choices.randomised
    refitted.save(tmp_path / "model")
    assert service.post("/api/model").json()["calibrated"]
    assert len(service.events("07")) == 10


def test_acknowledged_events_survive_kill_9(tmp_path):
    small_log.model().save(tmp_path / "model")
    command = [
        sys.executable,
        "-c",
        "from exante.cli.serve import commands; commands()",
        "serve",
        "model",
        "--port",
        "0",
    ]
    acknowledged = []
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            with httpx.Client(base_url=url, trust_env=False) as client, pytest.raises(httpx.TransportError):  # noqa: PT012
                for number in map(str, range(10**6)):
                    event = {"id": number, "user": "u", "item": "005", "rating": 3}
                    client.post("/api/ratings", json=event).raise_for_status()
                    acknowledged.append(number)
                    if number == "20":
                        threading.Timer(0.02, server.kill).start()
        finally:
            server.kill()
    with Store(str(tmp_path / "exante.db")) as store:
        assert {event.id for event in store.histories(["u"])["u"]} >= {*acknowledged, "20"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--host 0.0.0.0", "needs an API key"), ("--api-key short", "16 or more"), ("--hold-out 1", "from 0 to 0.8")],
)
def test_unsafe_settings_are_refused_before_anything_is_opened(options, cause):
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(commands, ["serve", "absent", *options.split()], catch_exceptions=False)
