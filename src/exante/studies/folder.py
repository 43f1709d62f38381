"""A result folder: finished parts as they come, and the tables drawn from them at the end."""

import io
import itertools
import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from exante.data.writing import write_table
from exante.studies.parts import Sources, Tables
from exante.studies.results import Results
from exante.studies.study import DETAILS
from exante.support.errors import InputError
from exante.support.files import UNFINISHED, write_bytes, write_text

FORMAT = 1
MANIFEST = "run.json"
_LOCK = ".lock"
_DRAWN = ("summary.csv", "*.parquet", "report.html", "figures", "logs", "sides", "audit")
"""What is made from the parts, and so belongs to one study."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuses a folder that holds something else, or that another run is writing."""
        if self.path.exists() and not (self.path / MANIFEST).exists():
            if not self.path.is_dir():
                raise InputError(f"{self.path} is a file; name a new or empty folder")
            if any(not each.name.startswith((_LOCK, UNFINISHED)) for each in self.path.iterdir()):
                raise InputError(f"{self.path} holds something other than a result; name a new or empty folder")
        elif self.path.exists():
            self.manifest()
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"another run is writing to {self.path}; wait for it, or name another folder") from None
        try:
            with lock:
                self._sweep()
                yield
        finally:
            if is_new and not (self.path / MANIFEST).exists():
                (self.path / _LOCK).unlink(missing_ok=True)
                self.path.rmdir()

    def _sweep(self) -> None:
        """Remove what a killed run left half done."""
        for pattern in ("", "parts/*/", "figures/"):
            for leftover in list(self.path.glob(f"{pattern}{UNFINISHED}*")):
                leftover.unlink()
        for part in list(self.path.glob("parts/*/*.parquet")):
            if not (self.path / "parts" / "populations" / part.name).exists():
                part.unlink()

    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            version = int(manifest["exante_format"])
        except FileNotFoundError:
            raise InputError(f"{self.path} holds no result: it has no {MANIFEST}") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path} holds something other than a result: {MANIFEST} is not ours") from None
        if version > FORMAT:
            raise InputError(f"{self.path} has format {version} and this release reads up to {FORMAT}; upgrade exante")
        return manifest

    def begin(self, about: Mapping[str, Any]) -> Path | None:
        """Claim the folder for a study. Returns where another study's tables were moved, if it held any."""
        moved = None
        if (self.path / MANIFEST).exists() and self.manifest()["digest"] != about["digest"]:
            drawn = [each for pattern in _DRAWN for each in self.path.glob(pattern)]
            if drawn:
                moved = next(path for n in itertools.count(1) if not (path := self.path / "earlier" / str(n)).exists())
                write_bytes(moved / MANIFEST, (self.path / MANIFEST).read_bytes())
                for each in drawn:
                    each.rename(moved / each.name)
        write_text(self.path / MANIFEST, json.dumps({"exante_format": FORMAT, **about}, indent=2, default=repr))
        return moved

    def add(self, tables: Tables) -> None:
        """A part counts once its `populations` file exists, so that is written last."""
        name = f"{secrets.token_hex(8)}.parquet"
        for table in sorted(tables, key="populations".__eq__):
            _write_parquet(
                tables[table], self.path / "parts" / table / name, compression="uncompressed", statistics=False
            )

    def saved(self, keys: pl.Series, populations: int) -> Sources:
        """The saved rows of these arms and populations."""
        names = sorted(each.name for each in (self.path / "parts" / "populations").glob("[!.]*.parquet"))
        wanted = pl.col("key").is_in(keys.implode()) & (pl.col("population") < populations)
        tables: Sources = {}
        for table in ("populations", "periods", *DETAILS):
            files = [file for name in names if (file := self.path.absolute() / "parts" / table / name).exists()]
            if files:
                tables[table] = pl.scan_parquet(files, glob=False, hive_partitioning=False).filter(wanted).lazy
        return tables

    def finish(self, results: Results) -> None:
        """`summary.csv` comes last, and marks the folder as complete."""
        about = {"exante": json.dumps(results.about | {"settings": results.settings}, default=repr)}
        constants = {name: values[0] for name, values in results.settings.items() if len(values) == 1}
        constants |= {name: results.about[name] for name in ("seed", "version")}
        periods = results.by_period().with_columns(
            pl.lit(value, results.populations.schema[name]).alias(name) for name, value in constants.items()
        )
        tables = {"populations": results.populations, "periods": periods}
        tables |= {name: getattr(results, name)() for name in results.about["keep"]}
        for name, table in tables.items():
            _write_parquet(table, self.path / f"{name}.parquet", metadata=about)
        write_table(results.summary(), self.path / "summary.csv")

    def results(self) -> Results:
        about = self.manifest()
        if "populations" not in about:
            raise InputError(f"{self.path} holds no simulation, only what a log shows; `exante audit` draws that")
        if not (self.path / "summary.csv").exists():
            raise InputError(f"the run in {self.path} has not finished; give the same command again to resume it")
        populations = pl.read_parquet((self.path / "populations.parquet").read_bytes())
        return Results(about, populations, self.saved(populations["key"].unique(), about["populations"]))


def _write_parquet(table: pl.DataFrame, target: Path, **options: Any) -> None:
    content = io.BytesIO()  # written by Python, so that a full disk is an OSError
    table.write_parquet(content, **options)
    write_bytes(target, content.getvalue())
