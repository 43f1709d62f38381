"""Study files: the user's, and the papers' that ship with the package."""

import tomllib
from pathlib import Path
from typing import Any

from exante.support.errors import InputError, unknown

_SHIPPED = Path(__file__).with_name("papers")


def read_study(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a study file, which is TOML in UTF-8: {error}") from None


def paper_study(edition: int | str) -> Path:
    editions = sorted(each.stem for each in _SHIPPED.glob("*.toml"))
    if str(edition) not in editions:
        raise unknown("edition", edition, editions)
    return _SHIPPED / f"{edition}.toml"
