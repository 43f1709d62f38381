"""A digest of what a plug-in is made of."""

import hashlib
import pickle
import secrets
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType


def source_digest(recommender: object) -> str:
    """Covers its state, the files of its classes, and the user's own modules that those refer to.

    Where any of that cannot be read, as in a notebook, the digest is new each time, so nothing is reused.
    """
    classes = [each for each in type(recommender).__mro__ if each.__module__ not in ("builtins", "abc", "typing")]
    try:
        modules = _with_own_imports(sys.modules[each.__module__] for each in classes)
        sources = [Path(str(module.__file__)).read_bytes() for module in modules]
        return hashlib.sha256(b"".join(sources) + pickle.dumps(recommender)).hexdigest()
    except (AttributeError, KeyError, OSError, TypeError, pickle.PicklingError):
        return secrets.token_hex(16)


def _with_own_imports(modules: Iterable[ModuleType]) -> list[ModuleType]:
    installed = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]))
    found = list(dict.fromkeys(modules))
    for module in found:
        for value in vars(module).values():
            used = value if isinstance(value, ModuleType) else sys.modules.get(str(getattr(value, "__module__", "")))
            file = getattr(used, "__file__", None)
            if used and file and not file.startswith(installed) and used not in found:
                found.append(used)
    return found
