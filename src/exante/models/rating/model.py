"""The rating model: what she will think of an item afterwards, and how sure that is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from exante.data.log import Scale
from exante.models.content import Content, rarest
from exante.models.history.cells import Cells, Pairs
from exante.models.history.events import Events
from exante.models.history.people import People
from exante.models.learning.nearby import Nearby, fit_nearby
from exante.models.learning.regression import ridge
from exante.models.learning.taste import DRIFT, Tastes, learn_tastes
from exante.models.rating.gibbs import Factors, sample_factors
from exante.models.rating.priors import Signatures, priors_of
from exante.support.arrays import Floats, Ints
from exante.support.jit import kernel

COVERAGE = 0.9
LEAST_TO_CALIBRATE = 20


@dataclass(frozen=True)
class Calibration:
    """What only ratings that the factors have not seen can tell. The defaults serve where there are none."""

    nearby: Nearby | None = None
    own_taste: float = 1.0
    """The share of her weights' departure from the usual that is kept. Nearby items may explain it better."""
    own_word: float = 0.25
    """How far a prediction moves toward her stated belief, since she may know things that the log does not."""
    softness: float = 0.3
    """Predictions begin to bend this many standard deviations from each end of the scale, and never pass it."""
    reach: float = 1.645
    """Half the width of the interval, in the model's standard deviations."""


@dataclass(frozen=True)
class RatingModel:
    """It holds nothing about any one user: her taste is learned from her history on each call."""

    scale: Scale
    centre: float
    spread: float
    design: Floats
    """A row for each item: quality, factors, traits and 1. Inside the model, ratings are standardised."""
    design_variances: Floats
    signatures: Signatures
    regression: Floats
    precision: Floats
    noise: float
    calibration: Calibration = Calibration()

    def tastes(self, people: People) -> Tastes:
        rated = people.taken.valued()
        prior = self._prior(self.signatures.features(people.taken))
        blur = np.zeros_like(prior)
        blur[:, : self.design_variances.shape[1]] = rated.sums(np.ones((1, len(rated))), self.design_variances)[0]
        values = (rated.values - self.centre) / self.spread
        return learn_tastes(rated, values, self.design, prior, self.precision, self.noise, blur, DRIFT)

    def mean(self, people: People, tastes: Tastes, cells: Cells) -> Floats:
        mean = self._from_factors(tastes, cells)
        if nearby := self.calibration.nearby:
            rated = people.taken.valued()
            mean += nearby.shifts(rated, rated.values - self._from_factors(tastes, rated), cells)
        if len(people.stated):
            flat, (here, said) = mean.reshape(-1), cells.find(people.stated)
            flat[here] += self.calibration.own_word * (people.stated.values[said] - flat[here])
        low, high = self.scale.low, self.scale.high
        _bend(mean.reshape(-1), low, high, min(self.calibration.softness * self.spread, (high - low) / 2))
        return mean

    def sd(self, tastes: Tastes, pairs: Pairs) -> Floats:
        """Of her rating: from her noise, from her taste, and from what is unknown of the item."""
        of_item = pairs.dots(tastes.weights[:, : self.design_variances.shape[1]] ** 2, self.design_variances)
        return self.spread * np.sqrt(pairs.of_users(tastes.noise) + tastes.variance(self.design, pairs) + of_item)

    def interval(self, mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
        reach = self.calibration.reach * sd
        return np.maximum(mean - reach, self.scale.low), np.minimum(mean + reach, self.scale.high)

    def with_blank_item(self, counts: Ints) -> "RatingModel":
        """With one more item, of which nothing is known: it is as a random one of the least taken."""
        rare = rarest(counts)
        variances = np.pad(self.design_variances, ((0, 0), (0, self.design.shape[1] - self.design_variances.shape[1])))
        blank = variances[rare].mean(axis=0) + self.design[rare].var(axis=0)
        nearby = self.calibration.nearby
        return replace(
            self,
            design=np.vstack([self.design, self.design[rare].mean(axis=0)]),
            design_variances=np.vstack([variances, blank]),
            calibration=replace(self.calibration, nearby=nearby and nearby.with_blank_item()),
        )

    def _prior(self, features: Floats) -> Floats:
        prior = features @ self.regression
        prior[:, 0] += 1
        return prior

    def _from_factors(self, tastes: Tastes, cells: Cells) -> Floats:
        weights = self.spread * tastes.weights
        if (own := self.calibration.own_taste) < 1:
            weights = own * weights + (1 - own) * self.spread * self._prior(self.signatures.usual[None])
        weights[:, -1] += self.centre
        return cells.dots(weights, self.design)


def fit_rating(
    taken: Events,
    content: Content,
    scale: Scale,
    sweeps: int,
    random: np.random.Generator,
    threads: int,
    start: Factors | None = None,
    advance: Callable[[float], None] = lambda share: None,
) -> tuple[RatingModel, Factors]:
    """The model, and the state of its chain, from which a fit to more ratings can `start`."""
    rated = taken.valued()
    centre, spread = centre_and_spread(rated.values)
    rated = replace(rated, values=(rated.values - centre) / spread)
    priors = priors_of(taken, rated, content, random)
    features = priors.signatures.features(taken), priors.item_features
    factors = sample_factors(rated, features, priors.traits, sweeps, random, threads, start, advance)
    model = RatingModel(
        scale, centre, spread, factors.items, factors.item_variances, priors.signatures, factors.user_regression,
        factors.user_precision, factors.noise,
    )  # fmt: skip
    return model, factors


def calibrate(model: RatingModel, people: People, later: Events, content: Content) -> Calibration:
    """From `later` ratings of `people`, which `model` has not seen."""
    tastes, rated, default = model.tastes(people), people.taken.valued(), Calibration()

    def mean(calibration: Calibration, pairs: Pairs = later) -> Floats:
        return replace(model, calibration=calibration).mean(people, tastes, pairs)

    def squared_error(calibration: Calibration) -> float:
        return float(np.sum((later.values - mean(calibration)) ** 2))

    def with_nearby(own_taste: float) -> Calibration:
        plain = Calibration(own_taste=own_taste, own_word=0.0, softness=0.0)
        surprises, errors = rated.values - mean(plain, rated), later.values - mean(plain)
        return replace(plain, nearby=fit_nearby(content.places, rated, surprises, later, errors))

    if len(later) < LEAST_TO_CALIBRATE:
        return default
    found = min(map(with_nearby, (1.0,) if content.places is None else (1.0, 0.3)), key=squared_error)
    deaf, obedient = mean(found), mean(replace(found, own_word=1.0))
    own_word = ridge((obedient - deaf)[:, None], later.values - deaf, [default.own_word], 10 * model.spread**2)
    found = replace(found, own_word=float(np.clip(own_word[0], 0, 1)))
    found = min((replace(found, softness=softness) for softness in (0.1, 0.4, 0.7, 1.0)), key=squared_error)
    misses = np.abs(later.values - mean(found)) / model.sd(tastes, later)
    return replace(found, reach=float(np.quantile(misses, COVERAGE * (1 + 1 / len(misses)))))


def centre_and_spread(ratings: Floats) -> tuple[float, float]:
    return float(ratings.mean()), float(ratings.std()) if np.ptp(ratings) else 1.0


@kernel
def _bend(values: Floats, low: float, high: float, width: float) -> None:
    """Within `width` of an end, flatten toward it. Unlike clipping, this keeps the order of the best items."""
    bottom, top, per_width = np.float32(low + width), np.float32(high - width), np.float32(1 / (width + 1e-9))
    for at in range(len(values)):
        inside = min(max(values[at], bottom), top)
        excess = values[at] - inside
        values[at] = inside + excess / np.sqrt(np.float32(1) + (excess * per_width) ** 2)
