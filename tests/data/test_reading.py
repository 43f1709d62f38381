import zipfile

import numpy as np
import polars as pl
import pytest

from exante.data.log import BELIEFS, CHOICES, RATINGS, SHOWN, Scale
from exante.data.reading import read_history, read_log
from exante.data.splits import split_at, split_by_user
from exante.support.errors import InputError


def table(header, *rows):
    return pl.DataFrame(rows, header.split(), orient="row")


def rated(*values):
    return pl.DataFrame({"user": "a", "item": range(len(values)), "rating": values})


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0, 3, 10, 9], Scale(0, 10, 1)),
        ([-2, -1, 0, 2], Scale(-2, 2, 1)),
        ([-1, 1], Scale(-1, 1, 1)),
        ([0.5, 3.0, 5.0], Scale(0.5, 5, 0.5)),
        ([20, 40, 100], Scale(20, 100, 20)),
        ([-9.71, 0.13, 4.2], Scale(-9.71, 4.2)),
    ],
)
def test_any_scale(values, scale):
    assert read_log(rated(*values)).scale == scale


def test_empty_ratings_and_declared_codes_are_counted():
    log = read_log(rated("1", None, "-1.0", "NA", "5"), missing=[-1, "NA"])
    assert log.ratings["rating"].to_list() == [1, 5]
    assert "left out 1 row with an empty rating; left out 2 rows whose rating is a code" in log.account[0]


@pytest.mark.parametrize("code", [-1, 99])
def test_an_undeclared_code_does_not_stretch_the_scale(code):
    with pytest.raises(InputError, match=f"row 4: .* --missing {code}"):
        read_log(rated(1, 3, 5, code))
    assert len(read_log(rated(1, 3, 5, code), scale=(-1, 99)).ratings) == 4


def test_a_log_without_ratings():
    log = read_log(table("user item", ("a", "x"), ("a", "x"), ("a", "y")))
    assert (log.scale, log.has_times, log.ratings.schema, len(log.ratings)) == (None, False, RATINGS, 2)


RERATED = table(
    "user item time rating",
    *[("a", "x", 900, 5), ("a", "x", 100, 1), ("a", "x", 150, 2)],
    *[("a", item, time, 3) for item, time in zip("pqrs", [200, 300, 400, 500], strict=True)],
)


def test_a_rerating_counts_once_with_its_first_time_and_latest_value():
    assert read_log(RERATED).ratings.row(0)[2:] == (100, 5)


@pytest.mark.parametrize("split", [split_by_user, lambda log: split_at(log, 500)])
def test_nothing_from_after_the_cut_is_trained_on(split):
    beliefs = table("user item time belief", ("a", "s", 499, 2), ("a", "z", 500, 4))
    train, test = split(read_log(RERATED, beliefs=beliefs))
    assert train.ratings["rating"].to_list() == [2, 3, 3, 3]
    assert test.ratings["time"].to_list() == [500]
    assert (train.beliefs["belief"].to_list(), test.beliefs["belief"].to_list()) == ([2], [4])


def test_the_split_by_user_agrees_with_a_plain_sort():
    random = np.random.default_rng(0)
    rows = [(u, i, int(random.integers(4))) for u in range(14) for i in random.permutation(30)[: u + 1].tolist()]
    log = read_log(table("user item time", *rows))
    expected = set()
    for user in range(14):
        own = sorted((time, item) for u, item, time in rows if u == user)
        expected |= {(str(user), str(item)) for _, item in own[len(own) - len(own) // 5 :]}
    test = split_by_user(log)[1].ratings
    assert set(zip(log.users[test["user"]], log.items["item"][test["item"]], strict=True)) == expected


def test_without_times_the_split_is_random_and_seeded():
    log = read_log(rated(*[3] * 50))
    first, again, other = (split_by_user(log, seed=seed)[1].ratings["item"].to_list() for seed in (0, 0, 1))
    assert (len(first), first) == (10, again)
    assert first != other
    with pytest.raises(InputError, match="ratings have no times"):
        split_at(log, 5)


def test_item_content():
    items = table("id title genres x imdbId", (1, "Up (2009)", "Kids|Fun", 0.5, 77), (5, "New", None, 1.5, 78))
    log = read_log(rated(1, 2), items=items, tags=table("item tag", (1, "Pixar"), (1, "pixar")))
    assert log.items.rows() == [
        ("0", None, None, [], []),
        ("1", "Up (2009)", 2009, ["Kids", "Fun"], ["pixar"]),
        ("5", "New", None, [], []),
    ]
    assert log.feature_names == ("x",)
    np.testing.assert_equal(log.features, [[np.nan], [0.5], [1.5]])


def test_item_tables_that_conflict_or_match_nothing():
    with pytest.raises(InputError, match="row 3: item '1' is described differently"):
        read_log(rated(1, 2), items=table("item title", (1, "A"), (1, "A"), (1, "B")))
    with pytest.raises(InputError, match="Ids are text"):
        read_log(rated(1, 2), items=table("item title", ("001", "A")))


def test_the_movielens_100k_folder(tmp_path):
    (tmp_path / "u.data").write_text("196\t2\t3\t881250949\n")
    (tmp_path / "u.item").write_bytes(b"2|Mis\xe9rables (1995)|01-Jan-1995||url|0|1|1" + b"|0" * 16 + b"\n")
    log = read_log(tmp_path)
    assert (log.items.rows(), log.features) == ([("2", "Misérables (1995)", 1995, ["Action", "Adventure"], [])], None)


def test_the_movielens_beliefs_zip_with_its_quirks(tmp_path):
    files = {
        "user_rating_history": "userId,movieId,rating,tstamp\n1,1,4,2020-01-01 00:00:00\n1,1,4,2020-01-01 00:00:00\n"
        "1,2,-1,2020-01-02 00:00:00\n1,3,NA,2020-01-03 00:00:00\n1,4,,2020-01-03 00:00:00\n",
        "ratings_for_additional_users": "userId,movieId,rating,tstamp\n2,1,0.5,2021-01-01 00:00:00\n",
        "belief_data": "userId,movieId,isSeen,watchDate,userElicitRating,userPredictRating,userCertainty,tstamp,"
        "movie_idx,source,systemPredictRating\n1,5,-1,,-1,-1,-1,2023-05-01 00:00:00,1,1,3.2\n"
        "1,6,0,,3.5,2.5,3,2023-05-01 00:00:00,1,1,3.2\n1,7,1,,5.0,0.0,0,2023-05-01 00:00:00,1,1,3.2\n",
        "user_recommendation_history": "userId,tstamp,movieId,predictedRating\n1,1705876236,8,4.3\n"
        "1,1705876236,9,4.4\n1,1705876999,8,4.3\n",
        "movie_elicitation_set": "movieId,month_idx,source,tstamp\n",
    }
    with zipfile.ZipFile(tmp_path / "beliefs.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(f"data_release/{name}.csv", text)
    log = read_log(tmp_path / "beliefs.zip")
    assert log.ratings["rating"].to_list() == [4, 5, 0.5]
    assert log.beliefs.select("belief", "certainty").rows() == [(2.5, 3)]
    assert log.shown["slate"].to_list() == [0, 0, 1]
    assert (log.beliefs.schema, log.shown.schema) == (BELIEFS, SHOWN)
    assert "left out 1 row where the user gave no answer" in " ".join(log.account)


def test_choice_sets_are_grouped_and_checked(tmp_path):
    rows = [("a", 1, "x", 1, 2, 1), ("b", 1, "x", 0, 3, 1), ("a", 1, "y", 0, 4, 1), ("b", 1, "y", 1, 5, 1)]
    header = "user occasion item chosen price available"
    log = read_log(choices=table(header, *rows, ("b", 1, "z", 0, None, 0)))
    assert log.choices.select("occasion", "price").rows() == [(0, 2), (0, 4), (1, 3), (1, 5)]
    assert log.choices.drop("price").schema == CHOICES
    broken = table(header, *rows, ("c", 1, "x", 1, None, 1), ("c", 1, "y", 0, 1, 1))
    assert len(read_log(choices=broken, set_aside=tmp_path / "bad.csv").choices) == 4
    with pytest.raises(InputError, match="row 1: occasion '1' has several chosen"):
        read_log(choices=table(header, *rows, ("a", 1, "z", 1, 1, 1)))


def test_several_tables_make_one_log_and_untimed_ones_come_first():
    log = read_log([table("user item time rating", ("a", "x", 10**9, 2)), rated(4)])
    assert log.ratings["rating"].to_list() == [4, 2]
    assert log.has_times


def test_one_users_history():
    history = table("item rating", ("007", 1), ("7", 2), ("007", 5))
    assert sorted(read_history(history).select("item", "rating").rows()) == [("007", 5), ("7", 2)]
    with pytest.raises(InputError, match="off the scale"):
        read_history(history, Scale(1, 4))


def test_a_code_for_missing_ratings_is_an_ordinary_value_of_a_feature():
    log = read_log(rated(-1, 2), items=table("item x", (1, "-1"), (2, "NA"), (3, "0.5")), missing=[-1, "NA"])
    np.testing.assert_equal(log.features, [[-1], [np.nan], [0.5]])


@pytest.mark.parametrize("spelling", ["1234.0", "1,234", "001234"])
def test_one_id_spelled_two_ways_is_never_merged_nor_split_in_silence(spelling):
    ratings = table("user item rating", ("1234", "x", 3))
    with pytest.raises(InputError, match=f"the user '1234' and another '{spelling}'"):
        read_log(ratings, beliefs=table("user item belief", (spelling, "y", 3)))
    log = read_log(pl.concat([ratings, ratings.with_columns(user=pl.lit(spelling))]))
    assert log.n_users == 2
    assert any("kept apart" in sentence for sentence in log.account)
