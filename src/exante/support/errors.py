"""The errors that a user can put right. The command prints them as one line."""

import difflib
import importlib.util
from collections.abc import Iterable


class ExanteError(Exception):
    """Something that the user can put right; the message says what and how."""


class InputError(ExanteError, ValueError):
    """A setting, file or array that cannot be used."""


class PluginError(ExanteError):
    """A recommender that raised, or broke the protocol."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Allowed: {', '.join(known)}")


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the cure if a module of an optional extra is not installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ExanteError(f'{module} is not installed; in a clone of exante, run: pip install ".[{extra}]"')
