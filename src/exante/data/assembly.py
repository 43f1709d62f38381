"""From the frames of several tables to one `Log`: ids coded, re-ratings merged, rows in order."""

import itertools

import polars as pl

from exante.data.catalogue import catalogue, check_described
from exante.data.ids import check_spelled_alike, codes_of, distinct_ids, look_alikes
from exante.data.log import BELIEFS, CHOICES, RATINGS, SHOWN, Log
from exante.data.rows import Reading, counted
from exante.data.scale import scale_of
from exante.data.times import DAY, date_of
from exante.support.errors import InputError

SCHEMAS = {"ratings": RATINGS, "beliefs": BELIEFS, "choices": CHOICES, "shown": SHOWN}
ORDER = ("user", "time", "item")


def assemble(frames: dict[str, list[pl.DataFrame]], reading: Reading) -> Log:
    """The log of `frames`, by kind, which it uses up."""
    events = {kind: [frame for frame in frames[kind] if len(frame)] for kind in SCHEMAS}
    events["ratings"] += [frame.drop_nulls("rating") for frame in events["beliefs"] if frame["rating"].count()]
    events["beliefs"] = [frame.drop_nulls("belief") for frame in events["beliefs"] if frame["belief"].count()]
    if not events["ratings"] and not events["choices"]:
        raise InputError(" ".join(["found no ratings or choices to learn from.", *reading.account]))
    if len({frame["rating"].has_nulls() for frame in events["ratings"]}) > 1:
        raise InputError("some tables of ratings have a rating column and some have none; name it with --columns")
    if len({frozenset(frame.columns) for frame in events["choices"]}) > 1:
        raise InputError("the tables of choices must all have the same attributes")

    everything = [frame for group in events.values() for frame in group]
    users = distinct_ids([frame["user"] for frame in everything], "user")
    used = distinct_ids([frame["item"] for frame in everything], "item")
    for role, frame in itertools.product(("user", "item"), everything[1:]):
        check_spelled_alike(everything[0][role], frame[role])
    reading.account += check_described(used, frames["items"], "items")
    item_ids = distinct_ids([used, *(frame["item"] for frame in frames["items"])], "item")
    check_described(item_ids, frames["tags"], "tags")
    reading.account += [*look_alikes(users), *look_alikes(item_ids)]
    items, features, feature_names = catalogue(item_ids, frames["items"], frames["tags"])

    joined = {kind: _join(kind, group, users, item_ids, reading) for kind, group in events.items()}
    del events, everything
    frames.clear()  # the uncoded tables are as large as the log
    ratings, reratings = merge_reratings(joined.pop("ratings"), reading)
    scale = scale_of(ratings["rating"], reading.scale)
    reading.account.append(_overview(ratings, len(users), len(items)))
    if scale:
        steps = f" in steps of {scale.step:g}" if scale.step else ""
        reading.account.append(f"Ratings run from {scale.low:g} to {scale.high:g}{steps}.")
    else:
        reading.account.append("There are no ratings, so only choices can be modelled.")
    return Log(
        users,
        items,
        ratings[ratings.select(pl.arg_sort_by(ORDER)).to_series()],
        scale,
        beliefs=joined["beliefs"].sort(ORDER, maintain_order=True),
        choices=_numbered(joined["choices"], "occasion", CHOICES),
        shown=_numbered(joined["shown"], "slate", SHOWN),
        features=features,
        feature_names=feature_names,
        reratings=reratings,
        account=tuple(reading.account),
    )


def merge_reratings(ratings: pl.DataFrame, reading: Reading) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One row per pair, with its first time and latest value; and all rows of the pairs that had several."""
    pair = ratings["user"].cast(pl.Int64) * 2**32 + ratings["item"]
    in_order = pair.sort()
    twice = in_order.filter(in_order == in_order.shift())
    if twice.is_empty():
        return ratings, ratings.clear()
    repeated = pair.is_in(twice.implode())
    reratings = ratings.filter(repeated).sort("time", maintain_order=True)
    merged = reratings.group_by("user", "item").agg(pl.col("time").first(), pl.col("rating").last())
    reading.account.append(
        f"Merged {counted(len(twice), 'repeat')} of a user and item, keeping the first time and the latest value."
    )
    return pl.concat([ratings.filter(~repeated), merged], rechunk=True), reratings


def _join(kind: str, frames: list[pl.DataFrame], users: pl.Series, items: pl.Series, reading: Reading) -> pl.DataFrame:
    """The frames of one kind as one, coded. Choice sets and slates keep their labels, told apart by their table."""
    if not frames:
        return SCHEMAS[kind].to_frame()
    coded = []
    for number, frame in enumerate(frames):
        labels = [f"{number}:" + pl.col(name).cast(pl.String) for name in ("occasion", "slate") if name in frame]
        frame = frame.with_columns(
            *(label.name.keep() for label in labels),
            user=codes_of(frame["user"], users),
            item=codes_of(frame["item"], items),
        )
        coded.append(frame if kind == "choices" else frame.select(SCHEMAS[kind].names()))
    table = pl.concat(coded, how="diagonal")
    if 0 < table["time"].null_count() < len(table):
        reading.account.append(f"Only some tables of {kind} have times; the others count as one earlier sitting.")
        table = table.with_columns(pl.col("time").fill_null(pl.col("time").min() - DAY))
    return table


def _numbered(table: pl.DataFrame, label: str, schema: pl.Schema) -> pl.DataFrame:
    """Groups numbered in order of user and time. Rows without a label are grouped by their time."""
    if table.is_empty():
        return table
    group = ("user", label, pl.when(pl.col(label).is_null()).then("time"))
    table = table.with_row_index("__row").with_columns(
        pl.col("time").min().over(*group), pl.col("__row").min().over(*group).alias(label)
    )
    table = table.drop("__row").sort("user", "time", label, maintain_order=True)
    table = table.with_columns(pl.col(label).rle_id().cast(pl.Int32))
    return table.select(*schema.names(), pl.exclude(schema.names()))


def _overview(ratings: pl.DataFrame, users: int, items: int) -> str:
    first, last = ratings.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    span = "" if first is None else f", from {date_of(first)} to {date_of(last)}"
    return f"The log has {counted(users, 'user')} and {counted(items, 'item')}{span}."
