"""Generate histories, fit each once with every method, and read the fits at every level."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.ersatz.estimates import Tally, replicate_means
from engine.ersatz.fits import Fit
from engine.ersatz.histories import Plan, generate
from engine.ersatz.methods import Method, read_off
from engine.ersatz.references import Reference
from engine.simulation import Chunk, Job, simulate

# Means use every history. Quantiles and roots use about this many at most.
KEPT_HISTORIES = 2**19
CURVE_HISTORIES = 2**12
# Below this many histories the curves would be a large part of the work, so they use fewer.
QUICK_RUN, QUICK_CURVE_HISTORIES = 2**15 + 1, 2**10


@dataclass(frozen=True)
class Trial:
    """`alpha` is the promise under test. It is among `promise_alphas`, whose exceedances are all measured."""

    reference: Reference
    methods: tuple[Method, ...]
    plan: Plan
    alpha: float
    promise_alphas: tuple[float, ...]
    curve_alphas: tuple[float, ...]

    @property
    def curve_histories(self) -> int:
        """The fitted curves are only drawn, so a few whole replicates will do."""
        quick = self.plan.histories < QUICK_RUN
        return max(self.plan.points, QUICK_CURVE_HISTORIES if quick else CURVE_HISTORIES) if self.curve_alphas else 0


@dataclass(frozen=True)
class Sample:
    """A chunk's histories, as far as quantiles and roots need them. Lists have an item for each method."""

    weights: Floats
    latest_scores: Floats | None
    averages: Floats
    estimates: list[Floats]
    # Each replicate's exceedance.
    delivered: list[Floats]
    # Kept only where a method may be read again at another level.
    fits: list[Fit | None]
    # The estimates at each of `curve_alphas`, in the first chunks only.
    curves: list[list[Floats]]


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


def run(trial: Trial, seed: int, job: Job) -> Outcome:
    outcomes = simulate(partial(_chunk, trial), trial.plan.chunk_sizes, seed=seed, job=job)
    return sum(outcomes, start=next(outcomes))


# Extreme histories overflow harmlessly: a chance becomes 0, a fit is counted as failed, a mean is left null.
@np.errstate(all="ignore")
def _chunk(trial: Trial, chunk: Chunk) -> Outcome:
    reference, plan = trial.reference, trial.plan
    histories = generate(reference, plan, chunk.trials, chunk.rng())
    losses, latest_scores = histories.losses, histories.latest_scores
    average = partial(replicate_means, weights=histories.weights, points=plan.points)
    earlier = chunk.index * plan.chunk_histories
    curve_losses = losses[:, : max(0, trial.curve_histories - earlier)]
    truth = reference.true_percentiles(np.array([trial.alpha]))

    sample = Sample(histories.weights, latest_scores, losses.mean(axis=0), [], [], [], [])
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
        if curve_losses.size:
            curve_fit = fit if curve_losses.size == losses.size else method.fit(curve_losses)
            sample.curves.append([read_off(curve_fit, curve_losses, alpha)[0] for alpha in trial.curve_alphas])
    return Outcome(
        Tally.of(np.array(exceedances)),
        Tally.of(np.array(biases)),
        Tally.of(np.array(mean_excesses)),
        np.array(failures),
        [sample] if earlier < KEPT_HISTORIES else [],
    )
