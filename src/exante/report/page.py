"""One self-contained HTML page, with its figures also saved as files fit for a paper."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from exante.metrics.names import METRICS
from exante.recommenders.view import KNOWLEDGE
from exante.support.files import write_bytes, write_text
from exante.world.settings import Experiment, RingSize, Tastes

_SETTINGS = RingSize.model_fields | Tastes.model_fields | Experiment.model_fields
_ALWAYS_MAIN = ("items", "users", "periods", "rho", "beta")
_FOLLOWING = {"own_rho": "rho", "own_variance": "variance", "own_weight": "beta"}


def write_page(
    target: Path, template: str, figures: Mapping[str, Figure], figure_folder: Path | None, **context: Any
) -> None:
    """Call inside `house_style()`. Templates show a figure with `{{ figure("name", "caption") }}`."""
    images = {}
    for name, figure in figures.items():
        svg = _rendered(figure, "svg", {"Date": None})
        images[name] = {"data": base64.b64encode(svg).decode(), "width": round(figure.get_figwidth() * 112)}
        if figure_folder:
            write_bytes(figure_folder / f"{name}.svg", svg)
            write_bytes(figure_folder / f"{name}.pdf", _rendered(figure, "pdf", {"CreationDate": None}))
    environment = Environment(
        loader=PackageLoader("exante.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.globals |= {"images": images, "METRICS": METRICS, "KNOWLEDGE": KNOWLEDGE, "SETTINGS": _SETTINGS}
    environment.filters |= {"number": number, "margin": _margin, "main_and_rest": _main_and_rest}
    write_text(target, environment.get_template(template).render(context))


def number(value: float | None, beside: float | None = None, sign: bool = False) -> str:
    """Three decimals, or fewer for a large number and more for a tiny one. `beside` sets the scale if given."""
    if value is None:
        return "\N{EN DASH}"
    size = abs(value if beside is None else beside)
    decimals = 3 if size == 0 else min(max(2 - math.floor(math.log10(size)), 1), 4 if size < 0.01 else 3)
    return f"{value:{'+' * sign},.{decimals + (1 <= size < 10)}f}".replace("-", "\N{MINUS SIGN}")


def _margin(margin: float, mean: float) -> str:
    """As precise as the mean, but never rounded away."""
    text = number(margin, mean)
    return np.format_float_positional(margin, 1, fractional=False) if margin > 1e-9 and not text.strip("0.") else text


def _main_and_rest(settings: Mapping[str, list[Any]], swept: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names of the settings that a reader needs, and of the others that apply."""

    def is_main(name: str) -> bool:
        if name in _FOLLOWING:
            return settings[name] != settings[_FOLLOWING[name]]
        if name == "common_weight":
            return settings["beta"] == [None]
        usual = {"attention": 1, "local_distance": 10}.get(name, name in _SETTINGS and _SETTINGS[name].default)
        return name in _ALWAYS_MAIN or name in swept or settings[name] != [usual]

    given = [name for name, values in settings.items() if values != [None]]
    return [name for name in given if is_main(name)], [name for name in given if not is_main(name)]


def _rendered(figure: Figure, kind: str, metadata: dict[str, None]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, metadata=metadata)
    return content.getvalue()
