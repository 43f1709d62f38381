"""Recommenders as users name them: `ex-ante`, `balanced(price=2)`, `module:Class`, or an object."""

import ast
import importlib
import inspect
import itertools
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from exante.recommenders.protocol import knowledge_of
from exante.recommenders.source import source_digest
from exante.support.errors import ExanteError, InputError, unknown

REGIMES = {"none": (), "partial": ("common",), "omniscient": ("values",)}
"""The paper's three, with what each knows. They show no slates: they tell her everything at the start, or nothing."""

_REGIME_SUMMARIES = {
    "none": "No recommender.",
    "partial": "She is told every item's common value at the start.",
    "omniscient": "She is told her own value of every item at the start.",
}

BUILT_IN = {
    "random": "exante.recommenders.simple:Random",
    "popular": "exante.recommenders.simple:Popular",
    "collaborative": "exante.recommenders.collaborative:Collaborative",
    "ex-post": "exante.recommenders.ex_post:ExPost",
    "ex-post-beliefs": "exante.recommenders.ex_post:ExPostBeliefs",
    "ex-ante": "exante.recommenders.ex_ante:ExAnte",
    "balanced": "exante.recommenders.balanced:Balanced",
    "by-rating": "exante.models.world.rankers:ByRating",
    "by-gain": "exante.models.world.rankers:ByGain",
    "implicit-als": "exante.integrations.implicit:Implicit",
    "lenskit": "exante.integrations.lenskit:LensKit",
}
"""Written as plug-ins are, and imported only when named."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A recommender in a comparison. `prototype` is copied for each population, and is None for a regime."""

    name: str
    family: str
    prototype: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def knows(self) -> tuple[str, ...]:
        return REGIMES[self.name] if self.prototype is None else knowledge_of(self.prototype, self.name)

    @property
    def summary(self) -> str:
        """For reports: the first line of its docstring."""
        text = _REGIME_SUMMARIES[self.name] if self.prototype is None else type(self.prototype).__doc__
        return (text or "").strip().partition("\n")[0]

    @property
    def predicts(self) -> bool:
        return bool(getattr(self.prototype, "predicts", False))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with a plug-in's source and state, so that saved results are never taken for its own."""
        return self.name if self.prototype is None else self.name + source_digest(self.prototype)


def entries(given: Any, plugin_folder: Path = Path()) -> list[Entry]:
    """The recommenders in a list or a comma-separated string. An option given as a list yields one for each value."""
    if isinstance(given, str):
        given = re.findall(r"(?:[^,(]|\([^)]*\)?)+", given)
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    found = [entry for each in given for entry in _entries_of(each, plugin_folder)]
    names = [entry.name for entry in found]
    if not names:
        raise InputError(f"recommender must name at least one of: {', '.join([*REGIMES, *BUILT_IN])}")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"recommender {name!r} is given twice; to tell objects apart, give each a `name`")
    return found


def _entries_of(given: Any, plugin_folder: Path) -> list[Entry]:
    if isinstance(given, Entry):
        return [given]
    if isinstance(given, str):
        given = _parse(given.strip())
    if not isinstance(given, Mapping):
        made = _build(given.__name__, given, {}) if isinstance(given, type) else given
        return [_entry(str(getattr(made, "name", type(made).__name__)), made, {})]
    options = dict(given)
    family = str(options.pop("name", ""))
    if family in REGIMES:
        if options:
            raise InputError(f"recommender {family!r} has no options")
        return [Entry(family, family)]
    maker = _load(family, plugin_folder)
    grid = itertools.product(*(value if isinstance(value, list) else [value] for value in options.values()))
    chosen = [dict(zip(options, values, strict=True)) for values in grid]
    return [_entry(family, _build(family, maker, each), each) for each in chosen]


def _entry(family: str, made: Any, options: Mapping[str, Any]) -> Entry:
    if not callable(getattr(made, "recommend", None)):
        raise InputError(f"recommender {family!r} has no method recommend(view)")
    if family in REGIMES:
        raise InputError(f"the name {family!r} belongs to a regime of the paper; give the recommender another")
    listed = ", ".join(f"{option}={value}" for option, value in options.items())
    return Entry(f"{family}({listed})" if options else family, family, made, options)


def _parse(text: str) -> dict[str, Any]:
    name, bracket, rest = text.partition("(")
    try:
        call = ast.parse(f"call({rest if bracket else ')'}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        return {str(option.arg): _literal(option.value) for option in call.keywords} | {"name": name.strip()}
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read recommender {text!r}; options go as in balanced(price=2)") from None


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.List):
        return [_literal(element) for element in node.elts]
    return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)


def _load(family: str, folder: Path) -> Any:
    module, colon, attribute = BUILT_IN.get(family, family).partition(":")
    if not colon:
        raise unknown("recommender", family, [*REGIMES, *BUILT_IN, "module:Class"])
    if family not in BUILT_IN:
        sys.path += [each for each in (str(folder.resolve()), str(Path.cwd())) if each not in sys.path]
    try:
        return getattr(importlib.import_module(module), attribute)
    except ExanteError:
        raise
    except Exception as error:
        raise InputError(f"cannot load recommender {family!r}: {type(error).__name__}: {error}") from error


def _build(family: str, maker: Any, options: Mapping[str, Any]) -> Any:
    try:
        accepted = inspect.signature(maker).parameters
        for option in options:
            if option not in accepted and not any(each.kind == each.VAR_KEYWORD for each in accepted.values()):
                raise unknown(f"option of {family}", option, accepted)
        return maker(**options)
    except ExanteError:
        raise
    except Exception as error:
        raise InputError(f"cannot create recommender {family!r}: {type(error).__name__}: {error}") from error
