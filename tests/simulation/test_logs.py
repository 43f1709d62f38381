import polars as pl
import pytest

import exante as ea


@pytest.fixture(scope="module")
def run():
    return ea.simulate(
        None, "ex-post", items=80, users=7, periods=6, populations=2, risk_aversion=1, every=2, keep="paths"
    )


def test_logs_hold_the_run_and_the_beliefs_that_explain_it(run, tmp_path):
    run.export_logs(tmp_path, population=1, choice_set=9)
    ratings, choices, beliefs, shown = (
        pl.read_csv(tmp_path / f"{name}.csv") for name in ("ratings", "choices", "beliefs", "shown")
    )
    assert (
        ratings.sort("user", "time")["item", "rating"].rows()
        == run.paths().filter(population=1)["item", "value"].rows()
    )
    sets = choices.join(beliefs, on=["user", "item", "time"]).group_by("user", "occasion")
    best = sets.agg(pl.len(), pl.col("chosen").sort_by(pl.col("belief") - pl.col("sd") ** 2 / 2).last())
    assert best["len", "chosen"].rows() == [(9, 1)] * 42
    assert len(shown) == 21
    with pytest.raises(ea.ExanteError, match="already holds logs"):
        run.export_logs(tmp_path)


def test_users_can_state_only_a_few_beliefs(run, tmp_path):
    run.export_logs(tmp_path, stated=3)
    assert pl.read_csv(tmp_path / "beliefs.csv")["user"].value_counts()["count"].to_list() == [3] * 7
