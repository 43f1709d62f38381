"""What a plug-in is made of."""

import ast
import hashlib
import os
import pickle
import secrets
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    f"{Path(__file__).parents[1]}{os.sep}",
)


def source_digest(recommender: object) -> str:
    """Covers its state, the files of its classes, and the user's own modules that those import.

    Where any of that cannot be read, as in a notebook, the digest is new each time, so nothing is reused.
    """
    try:
        own = own_modules(recommender)
        files = {Path(str(module.__file__)) for module in [*_class_modules(recommender), *own]}
        for module in own:  # an import inside a function may not have run yet
            beside = (Path(str(module.__file__)).with_name(f"{name}.py") for name in _imports(module))
            files |= set(filter(Path.is_file, beside))
        return hashlib.sha256(b"".join(sorted(map(Path.read_bytes, files))) + pickle.dumps(recommender)).hexdigest()
    except (AttributeError, OSError, TypeError, pickle.PicklingError):
        return secrets.token_hex(16)


def own_modules(recommender: object) -> list[ModuleType]:
    """The loaded modules behind it that are the user's files, not installed packages."""
    found = list(filter(_is_own, _class_modules(recommender)))
    for module in found:
        loaded = dict.fromkeys(sys.modules[name] for name in _imports(module) if name in sys.modules)
        found += [each for each in loaded if _is_own(each) and each not in found]
    return found


def _is_own(module: ModuleType) -> bool:
    file = str(getattr(module, "__file__", None))
    return file.endswith(".py") and not file.startswith(_INSTALLED)


def _imports(module: ModuleType) -> Iterator[str]:
    for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))


def _class_modules(recommender: object) -> list[ModuleType]:
    names = dict.fromkeys(each.__module__ for each in type(recommender).__mro__)
    return [sys.modules[name] for name in names if name in sys.modules and name not in sys.stdlib_module_names]
