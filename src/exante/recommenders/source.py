"""What a plug-in is made of."""

import hashlib
import pickle
import secrets
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType


def source_digest(recommender: object) -> str:
    """Covers its state, the files of its classes, and the user's own modules that those refer to.

    Where any of that cannot be read, as in a notebook, the digest is new each time, so nothing is reused.
    """
    try:
        modules = dict.fromkeys([*_class_modules(recommender), *own_modules(recommender)])
        sources = [Path(str(module.__file__)).read_bytes() for module in modules]
        return hashlib.sha256(b"".join(sources) + pickle.dumps(recommender)).hexdigest()
    except (AttributeError, OSError, TypeError, pickle.PicklingError):
        return secrets.token_hex(16)


def own_modules(recommender: object) -> list[ModuleType]:
    """The modules behind it that are the user's files, not installed packages."""
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), _PACKAGE)

    def is_own(module: ModuleType | None) -> bool:
        file = getattr(module, "__file__", None)
        return file is not None and not file.startswith(installed)

    found = list(filter(is_own, _class_modules(recommender)))
    for module in found:
        for value in list(vars(module).values()):
            used = value if isinstance(value, ModuleType) else sys.modules.get(str(getattr(value, "__module__", "")))
            if used is not None and is_own(used) and used not in found:
                found.append(used)
    return found


_PACKAGE = str(Path(__file__).parents[1])


def _class_modules(recommender: object) -> list[ModuleType]:
    names = dict.fromkeys(each.__module__ for each in type(recommender).__mro__)
    return [sys.modules[name] for name in names if name in sys.modules and name not in sys.stdlib_module_names]
