"""A saved model: a zip of NumPy arrays and one JSON description. Loading it runs no code from the file."""

import dataclasses
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from exante.data.log import Scale
from exante.models.belief.model import BeliefModel, Doubt, Public
from exante.models.choice.awareness import Awareness
from exante.models.choice.ease import Ease
from exante.models.choice.model import ChoiceModel
from exante.models.choice.sets import SetModel
from exante.models.choice.trend import Trend
from exante.models.fitted import Effect, Fitted, Influence
from exante.models.history.events import Events, Statements
from exante.models.history.people import People
from exante.models.learning.links import Links
from exante.models.learning.logit import Logit
from exante.models.learning.nearby import Nearby
from exante.models.learning.regression import Estimate
from exante.models.rating.model import Calibration, RatingModel
from exante.models.rating.priors import Signatures
from exante.support.errors import InputError
from exante.support.files import atomic_path, check_writable
from exante.support.version import __version__

FORMAT, FORMAT_VERSION = "exante model", 1
DESCRIPTION = "model.json"
PARTS: dict[str, Any] = {
    part.__name__: part
    for part in (
        Fitted, People, Events, Statements, Scale, Estimate, Influence, Effect, Nearby, RatingModel, Signatures,
        Calibration, BeliefModel, Public, Doubt, ChoiceModel, Awareness, Trend, Links, Ease, SetModel, Logit,
    )
}  # fmt: skip
"""All that a file may name. Their fields are the format: a change to one needs a new `FORMAT_VERSION`."""


def save_fitted(fitted: Fitted, path: str | os.PathLike[str]) -> None:
    """Replaces an earlier model at `path`, but no other file."""
    check_model_destination(path)
    try:
        with atomic_path(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            description = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": __version__}
            text = json.dumps(description | {"model": _stored(fitted, "model", archive)})
            archive.writestr(zipfile.ZipInfo(DESCRIPTION), text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def check_model_destination(path: str | os.PathLike[str]) -> None:
    """Stop if `path` holds something other than a model. Call it before a long fit too."""
    target = Path(path)
    check_writable(target)
    if target.is_dir():
        raise InputError(f"{path} is a folder; a model is one file, such as {target / 'model.exante'}")
    if target.exists() and target.stat().st_size and not is_saved_model(target):
        raise InputError(f"{path} exists and is not a saved model, so it is left alone; choose another name")


def is_saved_model(path: str | os.PathLike[str]) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return DESCRIPTION in archive.namelist()


def load_fitted(path: str | os.PathLike[str]) -> Fitted:
    try:
        with zipfile.ZipFile(path) as archive:
            description = json.loads(archive.read(DESCRIPTION))
            version = description["version"]
            if version == FORMAT_VERSION and isinstance(fitted := _restored(description["model"], archive), Fitted):
                return fitted
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model saved by exante, or is damaged ({error})") from error
    raise InputError(
        f"{path} has model format {version}, and this exante reads format {FORMAT_VERSION}; upgrade exante"
    )


def _stored(value: Any, name: str, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray):
        with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, allow_pickle=False)
        return {"array": f"{name}.npy"}
    if type(value).__name__ in PARTS:
        names = value._fields if isinstance(value, Estimate) else [field.name for field in dataclasses.fields(value)]
        stored = {field: _stored(getattr(value, field), f"{name}/{field}", archive) for field in names}
        return {"part": type(value).__name__, "fields": stored}
    return value.item() if isinstance(value, np.generic) else value


def _restored(stored: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(stored, dict):
        return stored
    if "array" in stored:
        with archive.open(stored["array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    return PARTS[stored["part"]](**{name: _restored(value, archive) for name, value in stored["fields"].items()})
