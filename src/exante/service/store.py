"""What the service collects. A write has been committed when its method returns."""

import hashlib
import json
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Literal, NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from exante.service import schema
from exante.service.database import open_database
from exante.service.schema import events, forgotten, slates
from exante.support.errors import InputError


class ReusedIdError(InputError):
    """An event's id that already names a different event."""


class Event(NamedTuple):
    id: str
    """The client's name for the event, by which a retry is known."""
    kind: Literal["rating", "belief", "choice"]
    item: str
    value: float | None
    certainty: int | None
    slate: str | None
    time: float


class Entry(NamedTuple):
    item: str
    section: str
    prediction: float | None
    held_out: bool


class Slate(NamedTuple):
    id: str
    time: float
    probability: float
    """Of each entry being held out."""
    entries: list[Entry]


_EVENTS = sa.select(events.c.user, *events.c[Event._fields]).order_by(events.c.number)
_HISTORIES = _EVENTS.where(events.c.user.in_(sa.bindparam("users", expanding=True)))
_SLATES = sa.select(slates.c.user, *slates.c[Slate._fields])
_FORGOTTEN = sa.select(forgotten).where(forgotten.c.digest.in_(sa.bindparam("digests", expanding=True)))
_ADD_SLATE = slates.insert()


class Store:
    def __init__(self, address: str, create: bool = True) -> None:
        self.engine = open_database(address, create)
        on_sqlite = self.engine.name == "sqlite"
        insert = sqlite.insert if on_sqlite else postgresql.insert
        self._add_event = insert(events).on_conflict_do_nothing().returning(events.c.number)
        self._forget = insert(forgotten).on_conflict_do_nothing()
        # SQLite has one writer, and its own way of waiting is to sleep and try again.
        self._turn = threading.Lock() if on_sqlite else nullcontext()
        with self.engine.connect() as connection:
            self._secret = bytes.fromhex(connection.execute(sa.select(schema.secret)).scalar_one())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def digest(self, *words: str) -> bytes:
        """A hash of `words` that stays the same for this store, and that nobody else can work out."""
        return hashlib.blake2b("\0".join(words).encode(), key=self._secret, digest_size=24).digest()

    def add_event(self, user: str, event: Event) -> bool:
        """False if the event was there already."""
        with self._writing() as connection:
            if connection.execute(self._add_event, {"user": user, **event._asdict()}).first():
                return True
            earlier = connection.execute(_EVENTS.where(events.c.user == user, events.c.id == event.id)).first()
        if earlier and Event(*earlier[1:])._replace(slate=event.slate, time=event.time) != event:
            raise ReusedIdError(f"the id {event.id!r} already names a different event of this user")
        return False

    def histories(self, users: Collection[str]) -> dict[str, list[Event]]:
        """Each user's events, oldest first."""
        histories: dict[str, list[Event]] = {user: [] for user in users}
        with self.engine.connect() as connection:
            for row in connection.execute(_HISTORIES, {"users": list(users)}).all():
                histories[row[0]].append(Event._make(row[1:]))
        return histories

    def add_slates(self, shown: Sequence[tuple[str, Slate]]) -> None:
        rows = [{**slate._asdict(), "user": user, "entries": json.dumps(slate.entries)} for user, slate in shown]
        with self._writing() as connection:
            connection.execute(_ADD_SLATE, rows)

    def slate(self, user: str, id: str | None = None) -> Slate | None:
        """One of her slates; with no id, the latest."""
        query = _SLATES.order_by(slates.c.time.desc()).limit(1) if id is None else _SLATES.where(slates.c.id == id)
        with self.engine.connect() as connection:
            row = connection.execute(query.where(slates.c.user == user)).first()
        return _slate(row[1:]) if row else None

    def delete_user(self, user: str) -> int:
        """Removes her events and slates, and returns how many there were."""
        digest = self.digest("forgotten", user).hex()
        with self._writing() as connection:
            rows = [connection.execute(table.delete().where(table.c.user == user)) for table in (events, slates)]
            deleted = sum(result.rowcount for result in rows)
            connection.execute(self._forget, {"digest": digest})
        if self.engine.name == "sqlite":
            with self._writing() as connection:  # the write-ahead log still holds her rows
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return deleted

    def deleted(self, users: Collection[str]) -> set[str]:
        """Those of `users` who were ever deleted."""
        by_digest = {self.digest("forgotten", user).hex(): user for user in users}
        with self.engine.connect() as connection:
            return {by_digest[digest] for digest in connection.scalars(_FORGOTTEN, {"digests": list(by_digest)})}

    def all_events(self) -> Iterator[Sequence[Any]]:
        """In batches and in order: rows of a user and then the fields of an `Event`."""
        return self._batches(_EVENTS)

    def all_slates(self) -> Iterator[Sequence[Any]]:
        """Likewise for `Slate`, with its entries as JSON. Read after the events, they hold every choice's slate."""
        return self._batches(_SLATES.order_by(slates.c.user, slates.c.time))

    def _batches(self, query: sa.Select[Any]) -> Iterator[Sequence[Any]]:
        with self.engine.connect().execution_options(yield_per=2000) as connection:
            yield from connection.execute(query).partitions()

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        with self._turn, self.engine.begin() as connection:
            yield connection


def _slate(row: Sequence[Any]) -> Slate:
    id, time, probability, entries = row
    return Slate(id, time, probability, [Entry(*entry) for entry in json.loads(entries)])
