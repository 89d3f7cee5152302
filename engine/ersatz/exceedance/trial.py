"""Generate histories, fit each once with every method, and read the fits at every level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.ersatz.estimates import Tally, replicate_means
from engine.ersatz.fits import Fit, empirical
from engine.ersatz.histories import FEWEST_POINTS, FEWEST_REPLICATES, Plan, generate
from engine.ersatz.methods import Method, read_off
from engine.ersatz.newton import quietly
from engine.ersatz.own_methods import is_own
from engine.ersatz.references import Reference
from engine.ersatz.remedies import Promise
from engine.simulation import Chunk, Job, simulate

# Means use every history. Quantiles and roots use about this many at most, and this many over all the methods.
KEPT_HISTORIES, KEPT_ESTIMATES = 2**19, 5 * 2**19
CURVE_HISTORIES = 2**12
# Below this many histories the curves would be a large part of the work, so they use an eighth, within these limits.
QUICK_RUN, QUICK_CURVE_HISTORIES = 2**15 + 1, (2**7, 2**10)
LONG_HISTORY, FEWEST_HISTORIES = 100, 32


def plan_for(trials: int, years: int, reference: Reference, methods: Sequence[Method]) -> Plan:
    """Only a long history, or a firm's own code, may have fewer histories than fill a lattice."""
    if trials >= FEWEST_POINTS * FEWEST_REPLICATES or not (years > LONG_HISTORY or any(map(is_own, methods))):
        return Plan.of(trials, years)
    trials = max(trials, FEWEST_HISTORIES)
    points = trials // FEWEST_REPLICATES if reference.rho else 1
    return Plan(years, points, math.ceil(trials / points))


@dataclass(frozen=True)
class Trial:
    """`alpha` is the promise under test. It is among `promise_alphas`, whose exceedances are all measured."""

    reference: Reference
    methods: tuple[Method, ...]
    plan: Plan
    alpha: float
    promise_alphas: tuple[float, ...]
    curve_alphas: tuple[float, ...] = ()
    # The chance beyond the level of expected shortfall, if that is tested.
    beta: float | None = None

    @property
    def kept_histories(self) -> int:
        return min(KEPT_HISTORIES, KEPT_ESTIMATES // len(self.methods))

    @property
    def curve_histories(self) -> int:
        """The fitted curves are only drawn, so a few whole replicates will do."""
        histories, (fewest, most) = self.plan.histories, QUICK_CURVE_HISTORIES
        wanted = min(max(histories // 8, fewest), most) if histories < QUICK_RUN else CURVE_HISTORIES
        return min(histories, math.ceil(wanted / self.plan.points) * self.plan.points) if self.curve_alphas else 0


@dataclass(frozen=True)
class Sample:
    """A chunk's histories, as far as quantiles and roots need them. Lists have an item for each method."""

    weights: Floats
    latest_scores: Floats | None
    averages: Floats
    estimates: list[Floats] = field(default_factory=list)
    # Each replicate's exceedance.
    delivered: list[Floats] = field(default_factory=list)
    # Kept only where a method may be read again at another level.
    fits: list[Fit | None] = field(default_factory=list)
    # The estimates at each of `curve_alphas`, in the first chunks only.
    curves: list[list[Floats]] = field(default_factory=list)
    # The fitted expected shortfalls, if they are tested.
    shortfalls: list[Floats] = field(default_factory=list)
    # Each replicate's share for each family that a method chooses among.
    shares: list[dict[str, Floats]] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """Each tally has a row for each method."""

    exceedance: Tally
    percentile_bias: Tally
    # The fitted mean less the mean of past losses.
    mean_excess: Tally
    failed_fits: Floats
    samples: list[Sample]

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(
            self.exceedance + other.exceedance,
            self.percentile_bias + other.percentile_bias,
            self.mean_excess + other.mean_excess,
            self.failed_fits + other.failed_fits,
            self.samples + other.samples,
        )

    def promise(self, trial: Trial, alpha: float) -> Promise:
        """A promise to try on the kept histories."""
        scores = [sample.latest_scores for sample in self.samples if sample.latest_scores is not None]
        weights = np.concatenate([sample.weights for sample in self.samples])
        return Promise(trial.reference, alpha, weights, np.concatenate(scores) if scores else None, trial.plan.points)

    def averages(self) -> Floats:
        return np.concatenate([sample.averages for sample in self.samples])

    def estimates(self, method: int) -> Floats:
        return np.concatenate([sample.estimates[method] for sample in self.samples])

    def delivered(self, method: int) -> Floats:
        return np.concatenate([sample.delivered[method] for sample in self.samples])


@quietly
def run(trial: Trial, seed: int, job: Job) -> Outcome:
    outcomes = simulate(partial(_chunk, trial), trial.plan.chunk_sizes, seed=seed, job=job)
    return sum(outcomes, start=next(outcomes))


def _shortfalls(fit: Fit, losses: Floats, beta: float) -> Floats:
    """Infinite where the fitted tail is too fat to have one. A failed fit takes the empirical one."""
    shortfalls = fit.expected_shortfall(beta)
    if (failed := np.isnan(shortfalls)).any():
        shortfalls[failed] = empirical(losses[:, failed]).expected_shortfall(beta)
    return shortfalls


# Extreme histories overflow harmlessly: a chance becomes 0, a fit is counted as failed, a mean is left null.
@quietly
def _chunk(trial: Trial, chunk: Chunk) -> Outcome:
    reference, plan = trial.reference, trial.plan
    histories = generate(reference, plan, chunk.trials, chunk.rng())
    losses, latest_scores = histories.losses, histories.latest_scores
    average = partial(replicate_means, weights=histories.weights, points=plan.points)
    earlier = chunk.index * plan.chunk_histories
    curve_losses = losses[:, : max(0, trial.curve_histories - earlier)]
    truth = reference.true_percentiles(np.array([trial.alpha]))

    sample = Sample(histories.weights, latest_scores, losses.mean(axis=0))
    exceedances, biases, mean_excesses, failures = [], [], [], []
    for method in trial.methods:
        fit = method.fit(losses)
        readings = {alpha: read_off(fit, losses, alpha) for alpha in trial.promise_alphas}
        delivered = {
            alpha: average(reference.breach_chances(capital, latest_scores)) for alpha, (capital, _) in readings.items()
        }
        estimates, failed = readings[trial.alpha]
        exceedances.append(list(delivered.values()))
        biases.append(average(estimates - truth))
        fitted_means = fit.mean
        mean_excesses.append(
            biases[-1] * np.nan if fitted_means is None else average(fitted_means - reference.past_mean)
        )
        failures.append(failed)
        sample.estimates.append(estimates)
        sample.delivered.append(delivered[trial.alpha])
        sample.fits.append(fit if method.adjustable else None)
        sample.shares.append({family: average(share) for family, share in getattr(fit, "shares", {}).items()})
        if trial.beta is not None and earlier < trial.kept_histories:
            sample.shortfalls.append(_shortfalls(fit, losses, trial.beta))
        if curve_losses.size:
            curve_fit = fit if curve_losses.size == losses.size else method.fit(curve_losses)
            sample.curves.append([read_off(curve_fit, curve_losses, alpha)[0] for alpha in trial.curve_alphas])
    return Outcome(
        Tally.of(np.array(exceedances)),
        Tally.of(np.array(biases)),
        Tally.of(np.array(mean_excesses)),
        np.array(failures),
        [sample] if earlier < trial.kept_histories else [],
    )
