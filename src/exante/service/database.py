"""Opening SQLite or PostgreSQL, and bringing its schema up to date."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from exante.support.errors import InputError, require_extra

VERSION_TABLE = "exante_version"
CONNECTIONS = 8
WAIT_SECONDS = 30


def open_database(address: str, create: bool) -> sa.Engine:
    url = _url(address)
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "")
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        elif not path.is_file():
            raise InputError(f"there is no database at {path}; name the service's with --database")
        engine = sa.create_engine(url, pool_size=CONNECTIONS, connect_args={"timeout": WAIT_SECONDS})
        sa.event.listen(engine, "connect", _make_durable)
    else:
        require_extra("postgres", "psycopg")
        engine = sa.create_engine(url, pool_size=CONNECTIONS, connect_args={"connect_timeout": 10})
    try:
        migrate(engine, create)
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise InputError(f"cannot open the database {describe(engine)}: {cause}") from None
    return engine


def describe(engine: sa.Engine) -> str:
    """The database's name for messages, with no password."""
    return str(engine.url.database if engine.name == "sqlite" else engine.url.set(query={}))


def migrate(engine: sa.Engine, create: bool) -> None:
    config = Config()
    config.set_main_option("script_location", "exante.service:migrations")
    with engine.begin() as connection:
        # One process at a time, and all of a migration or none of it.
        lock = "BEGIN IMMEDIATE" if engine.name == "sqlite" else "SELECT pg_advisory_xact_lock(hashtext('exante'))"
        connection.exec_driver_sql(lock)
        if not create and not sa.inspect(connection).has_table(VERSION_TABLE):
            raise InputError(f"{describe(engine)} is not a database that `exante serve` has used")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise InputError(f"{describe(engine)} was written by a later release; upgrade exante") from error


def _url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address) if "://" in address else sa.URL.create("sqlite", database=address)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("the database's URL is malformed; an example is postgresql://user@host/name") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("the database must be an SQLite file or a postgresql:// URL")
    return url.set(drivername="sqlite")


def _make_durable(connection: Any, _: object) -> None:
    """A commit reaches the disk before it returns, and deleted rows are overwritten."""
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
