"""The conformance check for plug-ins."""

from typing import Any

from exante.recommenders.entries import entries
from exante.studies.runner import Runner
from exante.studies.study import Study
from exante.support.errors import PluginError

_BASE = {"items": 40, "users": 6, "periods": 8, "populations": 2, "keep": "paths"}
_CASES: dict[str, dict[str, Any]] = {
    "one item every period": {},
    "a slate of five every third period": {"slate": 5, "every": 3},
    "choice from the slate only": {"slate": 3, "choice": "slate"},
    "a single user": {"users": 1},
    "a catalogue that runs out": {"items": 8, "slate": 3},
    "a warm-up log and a budget of questions": {"warmup": 5, "questions": 3},
    "users who are noisy, wary and misinformed": {"choice_noise": 0.2, "risk_aversion": 1, "private_signals": 2},
}


def check(recommender: Any) -> list[str]:
    """Run a recommender through small, awkward worlds. Returns what passed; raises at the first thing that does not."""
    found = entries([recommender])
    cases = _CASES | ({"predictions disclosed": {"disclosure": "prediction"}} if found[0].predicts else {})
    runner = Runner(threads=1, progress=False)
    for case, settings in cases.items():
        study = Study(_BASE | settings | {"recommenders": found})
        try:
            first, second = (runner.run(study).paths() for _ in range(2))
        except PluginError as error:
            raise PluginError(f"with {case}: {error}") from error.__cause__
        if not first.equals(second):
            raise PluginError(
                f"with {case}: recommender {found[0].name!r} did not repeat itself on the same seed; "
                "draw from view.rng, and keep state on the object, not on its class or module"
            )
    return [*cases, "the same result on the same seed"]
