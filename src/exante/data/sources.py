"""Where tables come from: files, compressed or not, the members of a folder or zip, and tables in memory."""

import bz2
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Protocol, TypeAlias

from exante.support.errors import InputError

MAX_BYTES = 2 << 30
MAX_ROWS = 50_000_000

DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".parquet", ".xlsx"}
KIND_OF_NAME = {
    **dict.fromkeys(["ratings", "u.data", "user_rating_history", "ratings_for_additional_users"], "ratings"),
    **dict.fromkeys(["items", "movies", "u.item"], "items"),
    **dict.fromkeys(["beliefs", "belief_data"], "beliefs"),
    **dict.fromkeys(["shown", "user_recommendation_history"], "shown"),
    "choices": "choices",
    "tags": "tags",
}


class ArrowTable(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | ArrowTable
Sources: TypeAlias = Source | Sequence[Source]


@dataclass(frozen=True)
class File:
    """A file on disk, or one `member` of a zip."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path / (self.member or ""))

    @property
    def content(self) -> PurePath:
        """The path in lower case, without the suffix of its compression."""
        path = PurePath(str(self).lower())
        return path.with_suffix("") if path.suffix in DECOMPRESSORS else path

    @property
    def stem(self) -> str:
        return self.content.stem if self.content.suffix in TABLE_SUFFIXES else self.content.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        with ExitStack() as stack, unreadable(self, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
            if self.member is None:
                check_size(self, self.path.stat().st_size)
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            else:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                check_size(self, archive.getinfo(self.member).file_size)
                with unreadable(self, RuntimeError):  # encrypted, or an unsupported compression
                    stream = stack.enter_context(archive.open(self.member))
            decompress = DECOMPRESSORS.get(PurePath(str(self)).suffix.lower())
            yield stack.enter_context(decompress(stream)) if decompress else stream


@contextmanager
def unreadable(name: object, *errors: type[BaseException]) -> Iterator[None]:
    """Turns a library's `errors` into a message that names the file."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read {name}: {cause}") from error


def check_size(name: object, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES >> 30} GiB, uncompressed, for one file")
    if rows > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows for one table")


def listed(sources: Sources | None) -> list[Source]:
    if isinstance(sources, Sequence) and not isinstance(sources, str):
        return list(sources)
    return [] if sources is None else [sources]


def tables_in(source: Source, kind: str) -> list[tuple[str, File | ArrowTable]]:
    """The tables of a source with their kinds: a folder or zip is known by its files' names, all else is `kind`."""
    if not isinstance(source, str | os.PathLike):
        return [(kind, source)]
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return [(kind, File(path))]
    members = _members(path)
    known = [file for file in members if file.stem in KIND_OF_NAME]
    if len(members) == 1 and (not known or not path.is_dir()):
        return [(kind, members[0])]
    depth = min((len(file.content.parts) for file in known), default=0)
    known = [file for file in known if len(file.content.parts) == depth]
    if not known:
        raise InputError(f"{path} holds no table with a name such as ratings.csv or items.csv; name the file itself")
    if len({file.content.parent for file in known}) > 1 or len({file.stem for file in known}) < len(known):
        raise InputError(f"{path} holds more than one log ({', '.join(map(str, known))}); name the files to read")
    return [(KIND_OF_NAME[file.stem], file) for file in known]


def _members(path: Path) -> list[File]:
    if path.is_dir():
        files = [File(found) for pattern in ("*", "*/*") for found in sorted(path.glob(pattern)) if found.is_file()]
    else:
        with unreadable(path, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            files = [File(path, name) for name in sorted(archive.namelist()) if not name.endswith("/")]
    return [file for file in files if not file.content.name.startswith(".")]
