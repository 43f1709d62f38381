import itertools

import numpy as np
import polars as pl
import pytest

import exante as ea
from exante.data.reading import read_log
from exante.models.history.people import people_of
from exante.studies.audit.observed import observe
from exante.studies.audit.trust import _judged

DAY = 86_400
RING = ea.Ring(400)
WANDERERS = [np.random.default_rng(user).permutation(400)[:20] for user in range(8)]
FOLLOWERS = [np.r_[np.arange(10) * 19 + 20 + user, np.arange(10)] for user in range(8)]


def events(histories, first_user=0, first_day=0):
    rows = [
        (first_user + user, int(item), 1_600_000_000 + (first_day + day) * DAY)
        for user, items in enumerate(histories)
        for day, item in enumerate(items)
    ]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


def test_diversity_and_overlap_are_split_by_who_followed():
    # The wanderers are shown their first items only after they took them, which is no following.
    shown = pl.concat([events([range(10)] * 8, 8, 9), events([items[:5] for items in WANDERERS], 0, 6)])
    log = read_log(events(WANDERERS + FOLLOWERS), shown=shown, items=pl.DataFrame({"item": range(400)}))
    table = observe(people_of(log, np.random.default_rng(0)), RING).drop_nulls("stretch")
    found = {
        (at, group, metric): mean
        for at, group, metric, mean in table.select("stretch", "group", "metric", "mean").rows()
    }
    apart = [RING.distance(*pair) for items in WANDERERS for pair in itertools.combinations(items[10:], 2)]
    assert found[2, "followed less or never", "diversity"] == pytest.approx(np.mean(apart) / 400)
    assert found[2, "followed more", "diversity"] == pytest.approx(11 / 3 / 400)
    assert (found[1, "followed more", "overlap"], found[2, "followed more", "overlap"]) == (0, 1)
    assert set(table["users"]) == {8}


def test_a_log_without_times_is_refused():
    with pytest.raises(ea.ExanteError, match="no times"):
        observe(people_of(read_log(events(WANDERERS).drop("time")), np.random.default_rng(0)), RING)


def test_the_trust_check_misses_on_either_side():
    rows = [
        ("mean_rating", 3.0, 3.4, 2.0),
        ("rating_spread", 2.0, 1.8, 2.0),
        ("diversity", 0.3, 0.1, 0.5),
        ("step_distance", 0.6, 0.65, 0.9),
    ]
    table = _judged(pl.DataFrame(rows, ["metric", "real", "simulated", "random"], orient="row"))
    assert table.select(pl.coalesce("off_by", "gap_closed")).to_series().to_list() == pytest.approx(
        [0.2, -0.1, 0, 5 / 6]
    )
    assert table["met"].to_list() == [False, True, False, True]
