"""What is known of the items: titles, years, genres, tags and numeric features."""

from collections.abc import Sequence

import polars as pl

from exante.data.columns import U_ITEM_GENRES
from exante.data.log import ITEMS
from exante.data.rows import Rows, counted
from exante.support.arrays import Floats
from exante.support.errors import InputError

_YEAR_IN_TITLE = r"\(([12]\d{3})(?:[-\u2013]\d{0,4})?\)\s*$"
_NO_GENRE = ["", "(no genres listed)", "unknown"]


def items(rows: Rows) -> pl.DataFrame:
    """The columns of `ITEMS`, then the features."""
    item, title = rows.ids("item").cast(pl.String), rows.text("title")
    year = rows.numbers("year").cast(pl.Int32, strict=False)
    year = year.fill_null(title.str.extract(_YEAR_IN_TITLE).cast(pl.Int32, strict=False))
    if rows.table.header[-len(U_ITEM_GENRES) :] == U_ITEM_GENRES:
        flags = pl.DataFrame(rows.further_numbers("genre"))
        named = (pl.when(pl.col(name) == 1).then(pl.lit(name)) for name in flags.columns)
        genres = flags.select(pl.concat_str(named, separator="|", ignore_nulls=True)).to_series()
    else:
        genres = rows.text("genres")
    features = rows.further_numbers("feature")
    if gaps := sum(values.null_count() for values in features.values()):
        rows.remarks.append(f"the features have {counted(gaps, 'gap')}")
    columns = {
        "item": item,
        "title": title,
        "year": year,
        "genres": _labels(genres),
        "tags": _labels(rows.text("tags")),
    }
    columns |= {name: values for name, values in features.items() if name not in ITEMS}
    if not item.is_unique().all():
        rows.leave_out(~pl.DataFrame(columns).to_struct().is_first_distinct(), "that repeat another")
        repeated = ~item.clone().set(~rows.kept, None).is_first_distinct()
        rows.refuse(repeated, "item", "is described differently in an earlier row")
    return rows.finish("item", columns)


def tags(rows: Rows) -> pl.DataFrame:
    """Users' tags, one per row, as MovieLens keeps them."""
    item, tag = rows.ids("item").cast(pl.String), rows.text("tags").str.to_lowercase()
    rows.leave_out(tag.is_null(), "with an empty tag")
    return rows.finish("tag", {"item": item, "tags": tag})


def _labels(text: pl.Series) -> pl.Series:
    """Labels set apart by bars or, in a column that has none, by commas or semicolons."""
    if not text.str.contains("|", literal=True).any():
        text = text.str.replace_all("[,;]", "|")
    label = pl.element().str.strip_chars(" []'\"")
    return text.fill_null("").str.split("|").list.eval(label.filter(~label.is_in(_NO_GENRE)))


def catalogue(
    ids: pl.Series, described: Sequence[pl.DataFrame], tagged: Sequence[pl.DataFrame]
) -> tuple[pl.DataFrame, Floats | None, tuple[str, ...]]:
    """One row per id, with the features and their names. A later table's word on an item stands."""
    table = pl.concat([ITEMS.to_frame(), *described], how="diagonal")
    if len(described) > 1:
        stated = (pl.col(name).filter(pl.col(name).list.len() > 0) for name in ("genres", "tags"))
        table = table.group_by("item").agg(
            pl.exclude("genres", "tags").drop_nulls().last(), *(labels.last() for labels in stated)
        )
    table = ids.to_frame("item").join(table, "item", "left", maintain_order="left")
    table = table.with_columns(pl.col("genres", "tags").fill_null([]))
    if tagged:
        applied = pl.concat(tagged).group_by("item").agg(applied="tags")
        table = table.join(applied, "item", "left", maintain_order="left")
        table = table.with_columns(pl.col("tags").list.concat(pl.col("applied").fill_null([]))).drop("applied")
    table = table.with_columns(pl.col("tags").list.unique().list.sort())
    names = tuple(name for name in table.columns if name not in ITEMS)
    return table.select(ITEMS.names()), table.select(names).to_numpy(order="c") if names else None, names


def check_described(used: pl.Series, described: Sequence[pl.DataFrame], kind: str) -> list[str]:
    """A remark on items that these tables lack; an error if they lack all, as when zeros were lost from ids."""
    if not any(map(len, described)):
        return []
    known = pl.concat(table["item"] for table in described)
    absent = used.filter(~used.is_in(known.implode()))
    if len(absent) == len(used):
        raise InputError(
            f"no id in the table of {kind} (such as {known.head(3).to_list()}) matches one in the log (such as "
            f"{used.head(3).to_list()}). Ids are text, so 007, 7 and 7.0 differ; write them alike"
        )
    remark = f"The table of {kind} lacks {counted(len(absent), 'item')} of the log, such as {absent.first()!r}."
    return [remark] if len(absent) else []
