"""The public `Model`, as a user calls it."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from exante.api.model import fit
from exante.models.advice import tables
from exante.support.errors import InputError

COLUMNS = ["user", "item", "rank", "title", "rating", "low", "high", "belief", "calibrated", "anyway", "gain", "reason"]


def pairs(users, items):
    return pl.DataFrame({"user": users, "item": items})


@pytest.mark.parametrize("by", ["gain", "rating", "choice"])
def test_lists_hold_untaken_items_with_consistent_figures(film_model, film_log, by):
    table = film_model.recommend(by=by)
    assert table.columns == COLUMNS
    assert table["rank"].to_list() == list(range(1, 11)) * 150
    assert table.join(film_log[0], ["user", "item"]).is_empty()
    assert not table["calibrated"].any()
    assert not table["reason"].str.contains("\n").any()
    figures = ["user", "item", "rating", "low", "high", "belief"]
    assert_frame_equal(film_model.predict(table.select("user", "item")), table.select(figures), abs_tol=1e-4)
    if by != "choice":
        assert table.select((pl.col(by).diff().over("user") <= 1e-6).all()).item()


def test_one_user_gets_what_she_gets_in_a_batch(film_model):
    assert_frame_equal(film_model.recommend("u7"), film_model.recommend().filter(user="u7"), abs_tol=1e-4)


def test_gain_avoids_what_she_would_take_anyway(film_model):
    by_gain, by_rating = film_model.recommend(n=3), film_model.recommend(n=3, by="rating")
    assert by_gain["anyway"].mean() < 0.85 * by_rating["anyway"].mean()
    assert film_model.recommend(n=3, horizon=100)["item"].to_list() != by_gain["item"].to_list()


def test_gain_follows_its_formula(film_model):
    """With full trust and attention, gain over (1 - anyway) is take-up times the rise over her unaided choice."""
    table = film_model.recommend("u0", n=1000, horizon=5)
    rise = table["gain"] / (1 - table["anyway"])
    unaided = (table["rating"].filter(rise > 0).min() + table["rating"].filter(rise < 0).max()) / 2
    hazard = -np.log(1 - table["anyway"].to_numpy())
    assert unaided == pytest.approx(np.average(table["rating"], weights=hazard), abs=0.05)
    assert (rise.abs() <= (table["rating"] - unaided).abs() + 0.05).all()
    assert film_model.recommend("u0", n=1000, horizon=5, attention=0.5)["gain"].to_list() == pytest.approx(
        table["gain"] / 2, abs=1e-6
    )


def test_the_prices_spread_users_out_and_widen_each_list(film_model):
    def favourites(table):
        return table.select((pl.col("item").cast(int) % 4 == pl.col("user").str.slice(1).cast(int) % 4).mean()).item()

    def overlap(table):
        return (table["item"].unique_counts() ** 2).sum()

    plain = film_model.recommend(n=3)
    assert overlap(film_model.recommend(n=3, crowding=5)) < 0.75 * overlap(plain)
    assert favourites(film_model.recommend(n=3, narrowness=5)) < favourites(plain) - 0.2


def test_a_new_user_is_served_from_a_few_ratings(film_model):
    for genre in range(4):
        ratings = {f"{item:03d}": 5 if item % 4 == genre else 2 for item in range(32) if item % 4 == genre or item < 4}
        table = film_model.recommend(ratings=ratings, n=5, by="rating")
        assert (table["item"].cast(int) % 4 == genre).sum() >= 4
    assert len(film_model.recommend(ratings={})) == 10


def test_ratings_that_the_fit_saw_do_not_count_twice(film_model, film_log):
    again = film_log[0].filter(user="u3").drop("user")
    assert_frame_equal(film_model.recommend("u3", ratings=again), film_model.recommend("u3"))


def test_an_item_with_only_content_is_predicted_from_it_and_less_surely(film_model):
    table = film_model.predict(pairs(["u0"] * 4, ["116", "117", "000", "unheard of"]))
    assert table["rating"][0] > table["rating"][1] + 0.5
    widths = table["rating"] - table["low"]
    assert widths[3] > widths[0] > widths[2]
    assert "116" in film_model.recommend("u0", n=40, by="rating")["item"]


def test_predictions_keep_the_order_of_the_pairs(film_model):
    asked = pairs(["u9", "stranger", "u1", "u9", "u1"], ["007", "007", "003", "007", "777"])
    table = film_model.predict(asked)
    assert_frame_equal(table.select("user", "item"), asked)
    assert_frame_equal(table, pl.concat(film_model.predict(row) for row in asked.iter_slices(1)), abs_tol=1e-5)
    assert table.null_count().sum_horizontal().item() == 0


def test_a_stated_belief_stands_and_can_become_a_warning(film_model):
    fitted = film_model._fitted
    likely = film_model.recommend("u0", by="choice").sort("rating")["item"][0]
    people = fitted.people(["u0"], beliefs=[("u0", likely, 5.0, 4, None)])
    lists = tables.consult(fitted, people, 200)
    assert (lists["warnings"][0]["item"], lists["warnings"][0]["belief"]) == (likely, 5.0)
    assert likely not in [row["item"] for row in lists["questions"]]
    warned = film_model.warnings()
    assert len(warned)
    assert ((warned["belief"] > warned["rating"]) & (warned["anyway"] >= 0.0999) & (warned["gain"] < 0)).all()


def test_an_item_that_she_passed_over_falls(film_model):
    fitted, (first, *_, last) = film_model._fitted, film_model.recommend("u0")["item"]
    shown, took = [("u0", first, None, 2e9)], [("u0", last, None, 2e9 + 1)]
    assert tables.consult(fitted, fitted.people(["u0"], shown=shown), 3)["gain"][0]["item"] == first
    assert first not in [
        row["item"] for row in tables.consult(fitted, fitted.people(["u0"], took, shown=shown), 3)["gain"]
    ]


def test_questions_are_about_items_near_the_edge_of_her_list(film_model):
    asked, ranked = film_model.ask("u0", 5), film_model.recommend("u0", 25)
    assert asked["value"].is_sorted(descending=True)
    assert asked["value"].min() > 0
    assert set(asked["item"]) <= set(ranked["item"])


def test_a_log_without_ratings_has_only_choices(film_log):
    model = fit(film_log[0].drop("rating"), items=film_log[1], progress=False)
    table = model.recommend(n=3)
    assert table["rating"].is_null().all()
    assert table.select((pl.col("item").cast(int) % 4 == pl.col("user").str.slice(1).cast(int) % 4).mean()).item() > 0.5
    for call in (lambda: model.recommend(by="gain"), model.warnings, model.ask, lambda: model.predict(table)):
        with pytest.raises(InputError, match="the log has no"):
            call()


def test_the_rating_scale_and_the_lack_of_times_change_little(film_model, film_log):
    ratings, items = film_log
    model = fit(ratings.with_columns(pl.col("rating") * 100 - 300).drop("time"), items=items, progress=False)
    asked = film_model.recommend(by="choice")
    rescaled = (model.predict(asked.select("user", "item"))["rating"] + 300) / 100
    assert (rescaled - asked["rating"]).abs().mean() < 0.1


def test_one_seed_gives_one_model_on_any_number_of_threads():
    random = np.random.default_rng(0)
    keys = random.choice(500 * 300, 21_000, replace=False)
    ratings = pl.DataFrame({"user": keys // 300, "item": keys % 300, "rating": random.integers(1, 6, len(keys))})
    assert_frame_equal(
        *(fit(ratings, threads=threads, progress=False).recommend(["0", "1"]) for threads in (1, 3)), check_exact=True
    )


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "x", 3)],
        [("a", "x", 3), ("b", "y", 3)],
        [("a", "x", 1), ("a", "y", 5), ("b", "x", 2)],
        [("a", str(item), item % 2) for item in range(30)],
        [(str(user), "x", user % 5) for user in range(30)],
    ],
)
def test_tiny_logs_give_finite_answers(rows):
    model = fit(pl.DataFrame(rows, ["user", "item", "rating"], orient="row"))
    tables = (
        model.recommend(),
        model.recommend(ratings={}),
        model.ask(),
        model.warnings(),
        model.predict(pairs(["a", "z"], ["z", "x"])),
    )
    assert len(tables[1]) == min(len({row[1] for row in rows}), 10)
    for table in tables:
        assert np.isfinite(table.select(pl.col(pl.Float64)).to_numpy()).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"user": "u999"}, "unknown user 'u999'"),
        ({"by": "gian"}, "Did you mean 'gain'"),
        ({"n": 0}, "whole number from 1"),
        ({"trust": 2}, "trust must be a number from 0 to 1"),
        ({"horizon": float("nan")}, "horizon must be"),
        ({"at": float("inf")}, "is not a date"),
        ({"by": "rating", "crowding": 1}, "apply to the ranking by gain"),
        ({"ratings": {"7": 4}}, "unknown item '7'"),
        ({"ratings": {"007": 9}}, "off the scale 1 to 5"),
        ({"ratings": {"007": "good"}}, "off the scale 1 to 5"),
        ({"ratings": {"007": [4]}}, "off the scale 1 to 5"),
        ({"user": ["u1", "u2"], "ratings": {}}, "one user"),
    ],
)
def test_bad_arguments_are_named(film_model, arguments, message):
    with pytest.raises(InputError, match=message):
        film_model.recommend(**arguments)


def test_the_time_of_a_choice_may_be_a_date(film_model):
    assert film_model.recommend("u1", by="choice", at="2030-01-01").equals(
        film_model.recommend("u1", by="choice", at=1_893_456_000)
    )


def test_pairs_whose_ids_lost_their_zeros_are_refused(film_model):
    with pytest.raises(InputError, match="'007' and another '7'"):
        film_model.predict(pl.DataFrame({"user": ["u1"], "item": [7]}))


def test_too_many_rows_are_refused(film_model, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 19)
    with pytest.raises(InputError, match="2 users x 10 items is over the limit"):
        film_model.recommend(["u1", "u2"])
