"""Fetching MovieLens data sets from GroupLens, their owner."""

import re
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from exante.data.sources import unreadable
from exante.support.errors import InputError, unknown
from exante.support.progress import progress_bar

GROUPLENS = "https://files.grouplens.org/datasets/movielens"
ARCHIVES = {
    "ml-latest-small": "ml-latest-small.zip",
    "ml-100k": "ml-100k.zip",
    "ml-1m": "ml-1m.zip",
    "ml-10m": "ml-10m.zip",
    "ml-20m": "ml-20m.zip",
    "ml-25m": "ml-25m.zip",
    "ml-32m": "ml-32m.zip",
    "ml-beliefs": "ml_belief_2024_data_release_2.zip",
}
MAX_UNPACKED_BYTES = 8 << 30
_LICENCE = re.compile(r"usage licen[sc]e\W*?\n(?:[=\- ]*\n)*(.*?)\n\s*citation\s*\n", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Download:
    folder: Path
    licence: str
    """The owner's terms, as the archive's own README gives them."""


def download(name: str, folder: Path, mirror: str = GROUPLENS) -> Download:
    """Unpacks a data set as `folder/name`, unless it is there already. The folder appears whole or not at all."""
    if name not in ARCHIVES:
        raise unknown("data set", name, ARCHIVES)
    target = folder / name
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            _fetch(f"{mirror.rstrip('/')}/{ARCHIVES[name]}", Path(scratch)).rename(target)
    elif not any(target.glob("*")):
        raise InputError(f"{target} exists and holds no data; remove it, or choose another folder")
    return Download(target, _licence(target))


def _fetch(url: str, scratch: Path) -> Path:
    """The unpacked archive's folder. No checksum is pinned; the zip's own checks catch a damaged download."""
    import pooch

    archive, unpacked = scratch / "archive.zip", scratch / "unpacked"
    with unreadable(url, OSError, zipfile.BadZipFile):
        with progress_bar("Downloading", 1) as advance:
            pooch.HTTPDownloader(progressbar=_Meter(advance), chunk_size=1 << 16)(url, str(archive), None)
        with zipfile.ZipFile(archive) as members:
            if sum(member.file_size for member in members.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{url} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            members.extractall(unpacked, [name for name in members.namelist() if not name.startswith("__MACOSX")])
    inside = list(unpacked.iterdir())
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else unpacked


@dataclass
class _Meter:
    """A progress bar in the shape that pooch asks for."""

    advance: Callable[[float], None]
    total: int = 0

    def update(self, size: int) -> None:
        self.advance(size / self.total if self.total else 0)

    def reset(self) -> None:
        pass

    close = reset


def _licence(folder: Path) -> str:
    for readme in sorted(folder.rglob("README*")):
        section = _LICENCE.search(readme.read_text("utf-8", errors="replace"))
        return section[1].strip() if section else f"The terms of use are in {readme}."
    return "The terms of use are at https://grouplens.org/datasets/movielens/."
