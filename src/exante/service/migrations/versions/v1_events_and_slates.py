"""Events, slates, deleted users and the store's secret."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "exante_events",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("user", "id", "kind", "item")),
        sa.Column("value", sa.Double),
        sa.Column("certainty", sa.Integer),
        sa.Column("slate", sa.Text),
        sa.Column("time", sa.Double, nullable=False),
        sa.UniqueConstraint("user", "id", name="exante_events_once"),
    )
    op.create_table(
        "exante_slates",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("user", "entries")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("time", "probability")),
    )
    op.create_index("exante_slates_by_user", "exante_slates", ["user", "time"])
    op.create_table("exante_forgotten", sa.Column("digest", sa.Text, primary_key=True))
    secret = op.create_table("exante_secret", sa.Column("secret", sa.Text, primary_key=True))
    op.bulk_insert(secret, [{"secret": secrets.token_hex(32)}])
