"""What a platform knows about its users and items, checked and integer-coded."""

from dataclasses import dataclass, field

import polars as pl

from exante.support.arrays import Floats

_LABELS = pl.List(pl.String)
ITEMS = pl.Schema({"item": pl.String(), "title": pl.String(), "year": pl.Int32(), "genres": _LABELS, "tags": _LABELS})
_EVENT = {"user": pl.Int32(), "item": pl.Int32(), "time": pl.Float64()}
RATINGS = pl.Schema({**_EVENT, "rating": pl.Float64()})
BELIEFS = pl.Schema({**_EVENT, "belief": pl.Float64(), "certainty": pl.Float64(), "sd": pl.Float64()})
CHOICES = pl.Schema({**_EVENT, "occasion": pl.Int32(), "chosen": pl.Boolean()})
SHOWN = pl.Schema(
    {**_EVENT, "slate": pl.Int32(), "prediction": pl.Float64(), "held_out": pl.Boolean(), "probability": pl.Float64()}
)


@dataclass(frozen=True)
class Scale:
    """The range of ratings. `step` is the gap between allowed values, or None where they are continuous."""

    low: float
    high: float
    step: float | None = None


@dataclass(frozen=True, eq=False)
class Log:
    """Event tables whose `user` and `item` columns are positions in `users` and `items`.

    Every column of the schemas above is present, and null where the files lack it. `time` is in seconds since 1970;
    within one table it is known for all rows or for none. Rows are sorted by user, then time. The order of rows
    that share a time, like the order of the codes, follows the ids and says nothing about the items.
    """

    users: pl.Series
    """Ids as written."""
    items: pl.DataFrame
    """Every item that any file names. Title and year may be null; genres and tags may be empty."""
    ratings: pl.DataFrame
    """One row per user and item that she took. `rating` is null throughout where `scale` is None."""
    scale: Scale | None
    beliefs: pl.DataFrame = field(default_factory=BELIEFS.to_frame)
    """Expected ratings, perhaps restated. `certainty` rises with sureness on any scale; `sd` is in rating units."""
    choices: pl.DataFrame = field(default_factory=CHOICES.to_frame)
    """One row per option, its attributes last. An occasion's rows are adjacent, and exactly one is chosen."""
    shown: pl.DataFrame = field(default_factory=SHOWN.to_frame)
    """Recommendations. A `held_out` one was withheld at random, and `probability` was the chance of that."""
    features: Floats | None = None
    """Numbers that describe or place the items, one row per item; NaN for an item that the item file lacks."""
    feature_names: tuple[str, ...] = ()
    reratings: pl.DataFrame = field(default_factory=RATINGS.to_frame)
    """Every rating, in order, of the pairs rated more than once: a split needs the value as it stood at its cut."""
    account: tuple[str, ...] = ()
    """Sentences on what was read, what was left out, and why."""

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def has_times(self) -> bool:
        return self.ratings["time"].null_count() < len(self.ratings)

    @property
    def taken(self) -> pl.DataFrame:
        """The ratings, then the chosen options that she never rated. An item may have been chosen several times."""
        chosen = self.choices.filter("chosen").select(*_EVENT)
        unrated = chosen.join(self.ratings, ["user", "item"], "anti", maintain_order="left") if len(chosen) else chosen
        return pl.concat([self.ratings, unrated], how="diagonal")
