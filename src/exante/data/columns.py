"""The columns that each kind of table has, and the names that they usually go by."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from exante.support.errors import InputError, unknown

# Likelier names come first. Case, spaces, punctuation and a remark in brackets do not count.
USUAL_NAMES = {
    "user": "user userid uid customerid customer reviewerid memberid visitorid personid person username",
    "item": "item itemid iid movieid productid bookid songid trackid articleid animeid businessid filmid isbn asin sku "
    "movie product book song track artistid artist film",
    "rating": "rating ratings userrating bookrating myrating yourrating stars starrating score overall rate",
    "time": "timestamp tstamp ts datetime unixreviewtime unixtime epoch ratedat createdat date ratingdate daterated "
    "reviewdate eventtime timestampms time",
    "title": "title movietitle booktitle itemtitle name moviename itemname productname",
    "year": "year releaseyear yearofpublication",
    "genres": "genres genre categories category",
    "tags": "tags tag keywords",
    "belief": "belief userpredictrating expectedrating expected expectation",
    "certainty": "certainty usercertainty confidence sureness",
    "sd": "sd beliefsd std",
    "seen": "isseen seen",
    "occasion": "occasion occasionid chid choiceid choiceset choicesetid setid set obsid situation task",
    "chosen": "chosen choice ischosen selected picked clicked",
    "available": "available avail av availability",
    "slate": "slate slateid impressionid",
    "prediction": "prediction predictedrating predicted",
    "held_out": "heldout holdout withheld",
    "probability": "probability holdoutprobability",
}
U_ITEM_GENRES = [
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
]


def plain(name: str) -> str:
    """A column's name without what people vary in writing it."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    rarer_names: Mapping[str, str] = field(default_factory=dict)
    headerless: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By separator, the columns of the published forms that have no header."""
    check_width: Callable[[int], None] = lambda columns: None
    """May refuse a file before its rows are read, by its columns other than labels, of which one is assumed."""
    given: Mapping[str, str] = field(default_factory=dict)
    """The user's own word on a column: its name, its place from 1 in a file with no header, or "" for none."""

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional

    def told(self, columns: Mapping[str, str]) -> "Layout":
        for role in columns.keys() - USUAL_NAMES.keys():
            raise unknown("column", role, USUAL_NAMES)
        return replace(self, given={role: name for role, name in columns.items() if role in self.roles})

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """The position in `header` of each role that it has."""
        names = [plain(name) for name in header]
        found = {}
        for role, name in self.given.items():
            if name and name in header:
                found[role] = header.index(name)
            elif plain(name) and plain(name) in names:
                found[role] = names.index(plain(name))
        for role in self.roles:
            if role not in found and self.given.get(role) != "":
                for name in f"{USUAL_NAMES[role]} {self.rarer_names.get(role, '')}".split():
                    if name in names and names.index(name) not in found.values():
                        found[role] = names.index(name)
                        break
        return found

    def find_header(self, head: Sequence[Sequence[str]]) -> int | None:
        """Which of a file's first rows names the columns, if one names all that are required."""
        matches = [self.match(row) for row in head]
        complete = [index for index, found in enumerate(matches) if found and found.keys() >= set(self.required)]
        # A lone known word further down, such as the title "Film", is data if rows as wide stand above it.
        complete = [n for n in complete if len(matches[n]) > 1 or sum(len(row) == len(head[n]) for row in head[:n]) < 3]
        return max(complete, key=lambda index: len(matches[index]), default=None)

    def names_without_header(self, first_row: Sequence[str], separator: str) -> list[str] | None:
        """Names for a file that has no header: by the places that the user gave, or by a published form."""
        places = {int(name): role for role, name in self.given.items() if name.isdecimal()}
        if places:
            if not 1 <= min(places) <= max(places) <= len(first_row):
                raise InputError(f"the places in --columns must run from 1 to {len(first_row)}, the number of columns")
            return [places.get(place + 1, "") for place in range(len(first_row))]
        return self.published_form(first_row, separator)

    def published_form(self, first_row: Sequence[str], separator: str) -> list[str] | None:
        form = list(self.headerless.get(separator, ()))
        if separator == "::" and 1 < len(first_row) <= len(form) and self.find_header([first_row]) is None:
            return form[: len(first_row)]
        return form if len(form) == len(first_row) > 0 and first_row[-1].isdecimal() else None


_RATED = ("user", "item", "rating", "time")
LAYOUTS = {
    "ratings": Layout(("user", "item"), ("rating", "time"), {"item": "title"}, {"::": _RATED, "\t": _RATED}),
    "items": Layout(
        ("item",),
        ("title", "year", "genres", "tags"),
        {"item": "id"},
        {"::": ("item", "title", "genres"), "|": ("item", "title", "released", "on video", "url", *U_ITEM_GENRES)},
    ),
    "tags": Layout(("item", "tags"), ("user", "time"), headerless={"::": ("user", "item", "tags", "time")}),
    "beliefs": Layout(
        ("user", "item", "belief"), ("certainty", "sd", "time", "seen", "rating"), {"rating": "userelicitrating"}
    ),
    "choices": Layout(
        ("user", "occasion", "item", "chosen"), ("time", "available"), {"user": "id", "item": "alt alternative option"}
    ),
    "shown": Layout(("user", "item"), ("time", "slate", "prediction", "held_out", "probability")),
    "pairs": Layout(("user", "item"), headerless={"::": _RATED, "\t": _RATED}),
    "history": Layout(("item",), ("rating", "time", "user")),
}
