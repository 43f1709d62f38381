"""The live recommender without HTTP: a fitted model, brought up to date by each user's stored events."""

import itertools
import math
import secrets
import time
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import numpy as np

from exante.models.advice import tables
from exante.models.fitted import Fitted
from exante.models.history.people import People
from exante.service.store import Entry, Event, Slate, Store
from exante.support.errors import InputError

MAX_HOLD_OUT = 0.8
QUESTIONS = 5
TRIAL_QUESTION_EVERY = 3
WARNINGS = 3
SEARCH_RESULTS = 10
SHOWN_FIELDS = ("item", "title", "rating", "low", "high", "belief", "anyway", "gain", "reason")

Record = dict[str, Any]


class NotFoundError(InputError):
    """An item or a slate that does not exist."""


def check_hold_out(share: float) -> None:
    if not 0 <= share <= MAX_HOLD_OUT:
        raise InputError(f"the hold-out must be a share from 0 to {MAX_HOLD_OUT}, not {share}")


class Adviser:
    """Holds no state of its own, so a new one with a refitted model can take over between two requests."""

    def __init__(self, fitted: Fitted, store: Store, hold_out: float = 0) -> None:
        self.fitted, self.store, self.hold_out = fitted, store, hold_out
        by_fame = np.argsort(-fitted.item_counts, kind="stable").tolist()
        self._searchable = [
            (_folded(fitted.titles[code] or fitted.items[code]), fitted.items[code]) for code in by_fame
        ]

    def warm_up(self) -> None:
        """Loads the compiled code, so that the first visitor does not wait for it."""
        best = self.fitted.scale.high if self.fitted.scale else None
        events = [Event("", kind, self.fitted.items[0], best, 3, None, time.time()) for kind in ("rating", "belief")]
        tables.consult(self.fitted, self._people({self.fitted.users[0]: events}, False), 1)

    def title(self, item: str) -> Record:
        code = self.fitted.item_index.get(item)
        return {"item": item, "title": None if code is None else self.fitted.titles[code]}

    def search(self, query: str) -> list[Record]:
        """The best-known items whose titles hold every word, whatever the case and accents."""
        longest, *others = sorted(set(_folded(query).split()), key=len, reverse=True) or [""]
        found = (item for name, item in self._searchable if longest in name and all(word in name for word in others))
        return [self.title(item) for item in itertools.islice(found, SEARCH_RESULTS)]

    def recommend(self, inquiries: Sequence[tuple[str, int]]) -> list[Record]:
        """For each user and length of list, her lists and questions. Slates are stored before anyone sees them."""
        users = {user for user, _ in inquiries}
        histories, deleted = self.store.histories(users), self.store.deleted(users)
        alike: dict[tuple[int, bool], dict[str, list[Event]]] = defaultdict(dict)
        for user, n in inquiries:
            alike[n, user in deleted][user] = histories[user]
        rows: dict[tuple[str, int], dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for (n, forget), group in alike.items():
            # Enough candidates that the lists stay full after the hold-out, and without what another holds.
            wanted = math.ceil((n + 3 * math.sqrt(n * self.hold_out)) / (1 - self.hold_out)) + QUESTIONS
            for kind, found in tables.consult(self.fitted, self._people(group, forget), wanted).items():
                for row in found:
                    rows[row["user"], n][kind].append(row)
        served = [self._serve(user, n, rows[user, n], histories[user]) for user, n in inquiries]
        self.store.add_slates([(user, slate) for (user, _), (slate, _) in zip(inquiries, served, strict=True)])
        return [answer for _, answer in served]

    def record(
        self,
        user: str,
        id: str,
        kind: Literal["rating", "belief", "choice"],
        item: str,
        value: float | None = None,
        certainty: int | None = None,
        slate: str | None = None,
    ) -> bool:
        """Checks and stores an event. False for a retry."""
        if item not in self.fitted.item_index:
            raise NotFoundError(f"unknown item {item[:80]!r}. Ids are text, so 007 and 7 differ")
        if kind == "choice":
            found = self.store.slate(user, slate)
            if slate and not found:
                raise NotFoundError(f"this user was shown no slate {slate!r}")
            slate = found.id if found else None
        elif (scale := self.fitted.scale) is None:
            raise InputError("the model was fitted without ratings, so it takes only choices")
        elif not self._on_scale(value):
            raise InputError(f"the {kind} {value} is off the scale {scale.low:g} to {scale.high:g}")
        return self.store.add_event(user, Event(id, kind, item, value, certainty, slate, time.time()))

    def _on_scale(self, value: float | None) -> bool:
        scale = self.fitted.scale
        return scale is not None and value is not None and scale.low <= value <= scale.high

    def _people(self, histories: dict[str, list[Event]], forget: bool) -> People:
        """An event that this model cannot place, after a swap, stays in the store and is passed over here."""
        ratings, beliefs, known = [], [], self.fitted.item_index
        placed = cache(lambda value: value if self._on_scale(value) else None)
        for user, history in histories.items():
            for _, kind, item, value, certainty, _, when in history:
                if item in known and kind != "belief":
                    ratings.append((user, item, placed(value), when))
                elif item in known and (belief := placed(value)) is not None:
                    beliefs.append((user, item, belief, certainty, when))
        return self.fitted.people(list(histories), ratings, beliefs, forget=forget)

    def _serve(self, user: str, n: int, rows: dict[str, list[Record]], history: list[Event]) -> tuple[Slate, Record]:
        entries: dict[str, Entry] = {}
        sections = (
            ("warnings", "warnings", min(n, WARNINGS)),
            ("worth_knowing", "gain", n),
            ("find_anyway", "choice", n),
        )
        lists = {section: self._fill(user, section, rows[kind], length, entries) for section, kind, length in sections}
        slate = Slate(secrets.token_hex(12), time.time(), self.hold_out, list(entries.values()))
        questions = self._questions(user, rows["questions"], slate, history)
        return slate, {"slate": slate.id, "calibrated": self.fitted.calibrated, **lists, "questions": questions}

    def _draw(self, purpose: str, user: str, item: str) -> float:
        """Uniform, and fixed for a user and item: were it drawn anew, a reload would show what was held out."""
        return int.from_bytes(self.store.digest(purpose, user, item)[:6]) / 2**48

    def _fill(self, user: str, section: str, rows: list[Record], n: int, entries: dict[str, Entry]) -> list[Record]:
        """The first `n` rows that are not held out. Whether a row is reached never depends on its own draw."""
        shown: list[Record] = []
        for row in rows:
            if len(shown) < n and (item := row["item"]) not in entries:
                held_out = bool(self.hold_out) and self._draw("hold-out", user, item) < self.hold_out
                entries[item] = Entry(item, section, row["rating"], held_out)
                if not held_out:
                    shown.append({name: row[name] for name in SHOWN_FIELDS})
        return shown

    def _questions(self, user: str, rows: list[Record], slate: Slate, history: list[Event]) -> list[Record]:
        """Items off the slate, so that she has not just seen a prediction for them.

        Under a hold-out, every third is from the slate, shown or withheld alike: those answers measure what a
        prediction does to a belief.
        """
        listed = {entry.item for entry in slate.entries}
        items = [row["item"] for row in rows if row["item"] not in listed]
        unasked = listed - {event.item for event in history}
        if self.hold_out and self.fitted.scale and unasked:
            answered = sum(event.kind == "belief" for event in history)
            drawn = min(unasked, key=lambda item: self._draw("question", user, item))
            items.insert((-1 - answered) % TRIAL_QUESTION_EVERY, drawn)
        return [self.title(item) for item in items[:QUESTIONS]]


def _folded(text: str) -> str:
    letters = (
        text if text.isascii() else (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    )
    return "".join(letters).casefold()
