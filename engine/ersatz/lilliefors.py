"""Lilliefors's test: the Kolmogorov-Smirnov distance from a fitted curve, against samples that are each refitted."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz import kolmogorov
from engine.ersatz.likelihood import CURVES, CurveFit
from engine.ersatz.newton import quietly
from engine.memory import Memory
from engine.simulation import Chunk, Job, chunk_sizes, simulate

CHUNK_LOSSES = 2**16
# A shorter sample stands in for a long history on the scale of `_standard`. That moves a p-value by up to about
# the noise of this many samples, which is added to its standard error.
RESCALING_SAMPLES = 25_000
# Critical values are rescaled from this length.
CRITICAL_LENGTH, CRITICAL_TRIALS, CRITICAL_SEED = 100, 2**15, 1967
SIGNIFICANCE = 0.05
# Beyond this the exact Kolmogorov law takes seconds, and its corrected limit is right to five places.
LONGEST_EXACT = 50_000

_NULLS: Memory[Floats] = Memory(2 * len(CURVES))


@dataclass(frozen=True)
class FitTest:
    """`p_value_naive` takes the fitted parameters as known, which flatters. Every figure is NaN if the fit failed."""

    fit: CurveFit
    ks: float
    p_value: float
    p_value_se: float
    p_value_naive: float


def test(family: str, losses: Floats, *, trials: int, seed: int, job: Job) -> FitTest:
    """Test one history. The p-value is (1 + the samples at least as far from their own fits) / (trials + 1)."""
    curve, ordered = CURVES[family], np.sort(losses)[:, None]
    fit = curve.fit(ordered)
    ks = float(distances(fit, ordered)[0])
    if math.isnan(ks):
        return FitTest(fit, ks, ks, ks, ks)
    shape = float(fit.shape[0]) if curve.shape_matters and fit.shape is not None else 1.0
    length = min(len(losses), curve.longest_sample)
    kernel, sizes = partial(_null_distances, family, length, shape), _chunks(trials, length)
    null = _NULLS.recall(
        (family, length, shape, trials, seed), lambda: np.concatenate([*simulate(kernel, sizes, seed=seed, job=job)])
    )
    # A sample that cannot be fitted is not counted as close.
    close = np.count_nonzero(null < _rescaled(ks, len(losses), length))
    p_value = (1 + trials - int(close)) / (trials + 1)
    variance = p_value * (1 - p_value) * (1 / trials + (length < len(losses)) / RESCALING_SAMPLES)
    return FitTest(fit, ks, p_value, math.sqrt(variance), _kolmogorov(ks, len(losses)))


@quietly
def distances(fit: CurveFit, ordered: Floats) -> Floats:
    """max(i/n − Fᵢ, Fᵢ − (i − 1)/n) down each sorted column: half a step more than the gap from a step's middle."""
    years = len(ordered)
    gaps = fit.cdf(ordered)
    gaps -= (np.arange(years, dtype=gaps.dtype)[:, None] + 0.5) / years
    return np.asarray(np.abs(gaps, out=gaps).max(axis=0) + 0.5 / years)


def critical_distance(family: str, years: int) -> float:
    """The distance beyond which the test rejects at 5%, for a family whose shape does not matter."""
    length = min(years, CRITICAL_LENGTH)
    return _rescaled(_critical_distance(family, length), length, years)


@lru_cache(maxsize=1024)
def _critical_distance(family: str, years: int) -> float:
    # It is asked for from inside a simulation, so it must not wait on the executor.
    chunks = (Chunk(CRITICAL_SEED, *chunk) for chunk in enumerate(_chunks(CRITICAL_TRIALS, years)))
    null = np.concatenate([_null_distances(family, years, 1.0, chunk) for chunk in chunks])
    return float(np.quantile(null, 1 - SIGNIFICANCE))


def _chunks(trials: int, years: int) -> Collection[int]:
    return chunk_sizes(trials, CHUNK_LOSSES // years)


@quietly
def _null_distances(family: str, years: int, shape: float, chunk: Chunk) -> Floats:
    curve = CURVES[family]
    samples = curve.draw(chunk.rng(), (chunk.trials, years), shape)
    # Single precision is twice as quick and moves a distance by a millionth, but an extreme shape would overflow it.
    samples = samples if curve.shape_matters else samples.astype(np.float32)
    samples.sort()
    # Arithmetic is quickest along the longer side.
    ordered = np.asarray(samples.T, order="C" if chunk.trials > years else "F")
    return distances(curve.fit(ordered), ordered).astype(np.float64)


def _standard(distance: float, years: int) -> float:
    """√n D + 1/(6√n), whose law is all but free of n (Bol'shev's correction)."""
    return (years * distance + 1 / 6) / math.sqrt(years)


def _rescaled(distance: float, years: int, other_years: int) -> float:
    """The distance that is as unlikely in a sample of another length."""
    return (_standard(distance, years) * math.sqrt(other_years) - 1 / 6) / other_years


def _kolmogorov(distance: float, years: int) -> float:
    if years > LONGEST_EXACT:
        return float(special.kolmogorov(_standard(distance, years)))
    return kolmogorov.exceedance(distance, years)
