"""The tables of events, each from checked rows to a frame whose ids are not yet coded."""

import polars as pl

from exante.data.rows import Rows, counted
from exante.data.scale import likely_code, look_like_ratings

# MovieLens Beliefs fills unused fields with -1, 0 or NA.
_BELIEFS_DATA_SET = {"user_rating_history", "ratings_for_additional_users", "belief_data"}


def ratings(rows: Rows) -> pl.DataFrame:
    """Also serves one user's history, which has no user column."""
    ids = {role: rows.ids(role) for role in ("user", "item") if role in rows}
    if "rating" not in rows:
        rows.check_absent("rating", look_like_ratings)
        return rows.finish("row", {**ids, "time": rows.times(), "rating": rows.numbers("rating")})
    rating = _on_scale(rows, "rating")
    _leave_out_missing(rows, "rating", rating)
    return rows.finish("rating", {**ids, "time": rows.times(), "rating": rating})


def beliefs(rows: Rows) -> pl.DataFrame:
    """Beliefs, and the ratings of those who answered that they had seen the item: one of the two is null."""
    columns = {"user": rows.ids("user"), "item": rows.ids("item")}
    seen = pl.repeat(False, len(rows.kept), eager=True)
    if "seen" in rows:
        rows.leave_out(rows.cells("seen").cast(pl.Float64, strict=False) == -1, "where the user gave no answer")
        seen = rows.flags("seen").fill_null(False)
    belief = _on_scale(rows, "belief").set(seen, None)
    stated_rating = _on_scale(rows, "rating")
    rating = stated_rating.clone().set(~seen, None)
    rows.leave_out(seen & rating.is_null(), "where the item was seen and not rated")
    _leave_out_missing(rows, "belief", belief.fill_null(rating))
    certainty, sd = _numbers(rows, "certainty"), rows.numbers("sd")
    rows.refuse(sd < 0, "sd", "is negative")
    columns |= {"time": rows.times(), "belief": belief, "certainty": certainty, "sd": sd, "rating": rating}
    if rated := rating.filter(rows.kept).count():
        rows.remarks.append(f"took {counted(rated, 'answer')} about items already seen as ratings")
    if unseen := stated_rating.filter(rows.kept).count() - rated:
        rows.remarks.append(f"did not use {counted(unseen, 'rating')} of items not marked as seen")
    return rows.finish("answer" if rated else "belief", columns)


def choices(rows: Rows) -> pl.DataFrame:
    columns = {role: rows.ids(role) for role in ("user", "item", "occasion")} | {"chosen": rows.flags("chosen")}
    if "available" in rows:
        rows.leave_out(~rows.flags("available") & ~columns["chosen"], "for options that were not available")
    columns["time"] = rows.times()
    for name, values in rows.further_numbers("attribute").items():
        rows.refuse(values.is_null(), None, f"the attribute {name} is empty")
        columns[name] = values
    options = pl.DataFrame({role: columns[role] for role in ("user", "occasion", "item")})
    repeated = options.with_columns(kept=rows.kept).select(~pl.struct(pl.all()).is_first_distinct()).to_series()
    rows.refuse(repeated, "item", "stands twice in one choice set")
    options = options.with_columns(chosen=columns["chosen"] & rows.kept)
    chosen = options.select(pl.col("chosen").sum().over("user", "occasion")).to_series()
    rows.refuse(chosen == 0, "occasion", "has no chosen option; a choice set needs exactly one")
    rows.refuse(chosen > 1, "occasion", "has several chosen options; a choice set needs exactly one")
    return rows.finish("option", columns)


def shown(rows: Rows) -> pl.DataFrame:
    columns = {role: rows.ids(role) for role in ("user", "item", "slate")} | {"time": rows.times()}
    held_out, probability = rows.flags("held_out").fill_null(False), rows.numbers("probability")
    rows.refuse(~probability.is_between(0, 1), "probability", "is not between 0 and 1")
    rows.refuse(held_out & (probability == 0), "probability", "cannot be that of a row which was held out")
    columns |= {"prediction": rows.numbers("prediction"), "held_out": held_out, "probability": probability}
    return rows.finish("recommendation", columns)


def _numbers(rows: Rows, role: str) -> pl.Series:
    if rows.stem not in _BELIEFS_DATA_SET and "userPredictRating" not in rows.table.header:
        return rows.numbers(role)
    numbers = rows.numbers(role, also_missing=["NA"])
    return numbers.set((numbers <= 0).fill_null(False), None)


def _on_scale(rows: Rows, role: str) -> pl.Series:
    values, scale = _numbers(rows, role), rows.reading.scale
    if scale is not None:
        rows.refuse(
            ~values.is_between(scale.low, scale.high), role, f"is off the scale {scale.low:g} to {scale.high:g}"
        )
    elif (code := likely_code(values)) is not None:
        advice = f"stands apart from the other values; declare it with --missing {code:g}, or give the --scale"
        rows.refuse(values == code, role, advice)
    return values


def _leave_out_missing(rows: Rows, role: str, values: pl.Series) -> None:
    rows.leave_out(values.is_null() & rows.cells(role).is_null(), f"with an empty {role}")
    rows.leave_out(values.is_null(), f"whose {role} is a code for a missing value")
