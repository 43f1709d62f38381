"""What anyone can know of an item before it is rated: genres, tags, year and numeric features, as a few numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from exante.data.log import Log
from exante.models.learning.embedding import principal_axes
from exante.models.learning.links import Links
from exante.support.arrays import Bools, Floats, Ints

COMMONEST_LABELS = 500
GENRE_AXES, TAG_AXES, FEATURE_AXES = 20, 6, 8
MAIN_TOPICS = 8
ERAS = 12
RARE_WORD = 40
"""In fewer titles than this."""


@dataclass(frozen=True)
class Content:
    topics: Floats
    """Principal components of genres, tags and features; the weightiest come first."""
    age: Floats
    """One column, the standardised log of years since release; no column where years are unknown."""
    eras: Floats
    """Smooth indicators of age."""
    places: Floats | None
    """The numeric features as coordinates; NaN for an item that has none."""
    namesakes: Links
    """Between titles that share rare words, as a film and its sequel do."""

    @property
    def traits(self) -> Floats:
        """The few columns on which each user has a taste of her own."""
        return np.column_stack([self.age, 2 * self.topics[:, :MAIN_TOPICS]])


def content_of(log: Log, counts: Ints) -> Content:
    """Items weigh by their `counts` of users, so that the axes describe what people really take."""
    weights = (counts + 0.1) / (counts + 0.1).sum()
    places = None if log.features is None else _places(log.features)
    blocks = [
        _label_axes(log.items["genres"], weights, GENRE_AXES, 0),
        _label_axes(log.items["tags"], weights, TAG_AXES, 0.5),
    ]
    if places is not None:
        blocks.append(np.nan_to_num(places) / np.sqrt(log.features.shape[1]) / 2)  # type: ignore[union-attr]
    topics = np.column_stack(blocks)
    topics = topics[:, np.argsort(-(weights @ topics**2))]
    years, namesakes = log.items["year"], _namesakes(log.items["title"])
    if years.drop_nulls().n_unique() < 2:
        return Content(topics, np.empty((log.n_items, 0)), np.empty((log.n_items, 0)), places, namesakes)
    known = years.fill_null(years.median()).to_numpy().astype(float)
    newest = np.quantile(known, 0.999)  # one mistyped year must not age all the others
    age = np.log1p(np.clip(newest - known, 0, 150))
    return Content(topics, standardised(age, weights)[:, None], bumps(age, ERAS), places, namesakes)


def standardised(values: Floats, weights: Floats | Ints) -> Floats:
    centred = values - np.average(values, weights=weights)
    spread = np.sqrt(np.average(centred**2, weights=weights))
    return centred / spread if spread > 1e-9 else 0 * centred


def rarest(counts: Ints) -> Bools:
    """The least taken quarter or so of the items, which stand in for one that the catalogue lacks."""
    return counts <= np.quantile(counts, 0.25)


def bumps(values: Floats, count: int) -> Floats:
    """`count` overlapping bells over the range of `values`, so that a linear model can bend."""
    position = (values - values.min()) / max(np.ptp(values), 1e-9) * (count - 1)
    return np.exp(-((position[:, None] - np.arange(count)) ** 2))


def _label_axes(labels: pl.Series, weights: Floats, most: int, damping: float) -> Floats:
    """Principal components of which item has which label. `damping` quietens items with many labels."""
    pairs = labels.to_frame("label").with_row_index("item").explode("label").drop_nulls()
    pairs = pairs.with_columns(pl.col("label").str.normalize("NFKC").str.to_lowercase()).unique(maintain_order=True)
    counted = pairs.group_by("label").len().filter(pl.col("len") > 1).sort("len", "label", descending=True)
    pairs = pairs.join(counted.head(COMMONEST_LABELS).with_row_index("code"), "label", maintain_order="left")
    items, codes = pairs["item"].to_numpy(), pairs["code"].to_numpy()
    shape = len(labels), min(len(counted), COMMONEST_LABELS)
    has = sparse.csr_array((np.bincount(items)[items] ** -float(damping), (items, codes)), shape)
    mean = has.T @ weights
    axes = principal_axes((has.T @ (has * weights[:, None])).toarray() - np.outer(mean, mean), most)[1]
    return has @ axes - mean @ axes


def _namesakes(titles: pl.Series) -> Links:
    """The squared cosine of titles' rare words, weighted by their rarity. What stands in brackets is no part of one."""
    words = titles.str.replace(r"\(.*", "").str.to_lowercase().str.extract_all(r"\p{L}{3,}").list.unique()
    pairs = words.to_frame("word").with_row_index("item").explode("word").drop_nulls()
    pairs = pairs.with_columns(titles=pl.len().over("word"), code=pl.col("word").rank("dense"))
    pairs = pairs.filter(pl.col("titles") < RARE_WORD).sort("item", "code")
    items, rarity = pairs["item"].to_numpy(), np.log((len(titles) + 1) / pairs["titles"].to_numpy())
    rarity /= np.sqrt(np.bincount(items, rarity**2))[items]
    codes = pairs["code"].to_numpy()
    has = sparse.csr_array((rarity, (items, codes)), (len(titles), codes.max(initial=0) + 1))
    return Links.of((has @ has.T).power(2) - sparse.eye_array(len(titles), format="csr"), weakest=0.01)


def _places(features: Floats) -> Floats | None:
    given = np.ma.masked_invalid(features.astype(float))
    scaled = ((given - given.mean(axis=0)) / given.std(axis=0)).filled(0)
    places = scaled @ principal_axes(scaled.T @ scaled, FEATURE_AXES)[1]
    places[given.count(axis=1) == 0] = np.nan
    return places if places.size else None
