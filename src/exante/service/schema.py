"""The store's tables as they are today. A change here needs a new file in `migrations/versions`."""

import sqlalchemy as sa

metadata = sa.MetaData()

events = sa.Table(
    "exante_events",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("user", sa.Text, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("item", sa.Text, nullable=False),
    sa.Column("value", sa.Double),
    sa.Column("certainty", sa.Integer),
    sa.Column("slate", sa.Text),
    sa.Column("time", sa.Double, nullable=False),
    sa.UniqueConstraint("user", "id", name="exante_events_once"),
)

# A slate is written on every request and read whole, so its entries are one JSON value rather than rows.
slates = sa.Table(
    "exante_slates",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("user", sa.Text, nullable=False),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("probability", sa.Double, nullable=False),
    sa.Column("entries", sa.Text, nullable=False),
    sa.Index("exante_slates_by_user", "user", "time"),
)

# Keyed hashes of deleted users' ids, so that a model fitted before the deletion no longer speaks of them.
forgotten = sa.Table("exante_forgotten", metadata, sa.Column("digest", sa.Text, primary_key=True))

secret = sa.Table("exante_secret", metadata, sa.Column("secret", sa.Text, primary_key=True))
