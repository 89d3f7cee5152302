"""Many Markov chains over one of Meyers's models, advanced together.

A sweep moves gamma or rho with (e, a, b) integrated out, draws (e, a, b) exactly, and then moves the variances
given the residuals. Only the first step factorises a matrix, so a sweep costs one stacked Cholesky.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.reserving.bayes.model import PRIOR_LOG_LOSS_RATIO, Model, Regression

# Where amounts have stopped moving the posterior piles up at no variance at all, and can be improper.
LEAST_VARIANCE_STEP = 1e-8
BEST_ACCEPTANCE = 0.44
# The variances mix slowest and cost least to move.
VARIANCE_ROUNDS = 2


@dataclass(frozen=True)
class Draws:
    """By sweep, then by chain."""

    link: Floats
    # sigma^2, by lag.
    variances: Floats
    # e + a_i, by origin.
    levels: Floats
    # At the last lag, by origin. They mean nothing where that cell is in the future.
    residuals: Floats


class Chains:
    def __init__(self, model: Model, log_ratios: Floats, past: Bools, chains: int, rng: np.random.Generator) -> None:
        """`log_ratios` is ln(C/premium), NaN where it is unknown."""
        self.model, self.rng = model, rng
        known = ~np.isnan(log_ratios)
        # A correlated cell needs the one above it, so there a blank is drawn afresh in each sweep.
        self.cells = past if model.correlated else known
        self.blanks = np.argwhere(self.cells & ~known)
        self.counts = self.cells.sum(0).astype(np.float64)
        response = np.where(known, log_ratios - PRIOR_LOG_LOSS_RATIO, 0.0)
        lag_means = response.sum(0) / np.maximum(known.sum(0), 1)
        self.response = np.tile(np.where(known, response, lag_means), (chains, 1, 1))

        self.link = rng.uniform(-1, 1, chains) * model.link_deviation / 2
        # u, by lag and then by chain. sigma_j^2 is the sum of u from j on.
        rough = _rough_variance_steps(log_ratios)[:, None]
        self.steps = np.clip(rough * rng.lognormal(size=(rough.size, chains)), 10 * LEAST_VARIANCE_STEP, 0.9)
        self.link_stride = model.link_deviation
        self.step_strides = np.full((rough.size, 1), 2.0)

    @property
    def variances(self) -> Floats:
        return _from_here_on(self.steps)

    def warm_up(self, sweeps: int) -> None:
        """Tune the strides on the acceptance of all chains together, which takes few sweeps."""
        for sweep in range(sweeps):
            gain = 2.0 if sweep < sweeps * 2 // 3 else 0.5
            link_moved, steps_moved = self._sweep()
            self.link_stride *= np.exp(gain * (link_moved.mean() - BEST_ACCEPTANCE))
            self.step_strides *= np.exp(gain * (steps_moved.mean(1, keepdims=True) - BEST_ACCEPTANCE))

    def sample(self, length: int, thin: int = 1) -> Draws:
        kept = []
        for _ in range(length):
            for _ in range(thin):
                self._sweep()
            levels = self.levels + PRIOR_LOG_LOSS_RATIO
            kept.append((self.link, self.variances.T, levels, self.residuals[..., -1].copy()))
        return Draws(*(np.stack(values) for values in zip(*kept, strict=True)))

    def _sweep(self) -> tuple[Bools, Bools]:
        link_moved = self._move_link()
        self._draw_blanks()
        squares = np.einsum("cij,cij->jc", self.residuals, self.residuals, order="C")
        for _ in range(VARIANCE_ROUNDS):
            steps_moved = self._move_steps(squares)
            self._scale_late_steps(squares)
        return link_moved, steps_moved

    def _move_link(self) -> Bools:
        chains = self.link.size
        proposal = self.link + self.link_stride * self._jumps((chains,))
        links = np.concatenate([self.link, np.where(np.abs(proposal) < 1, proposal, self.link)])
        weights = self.cells / self.variances.T[:, None]
        both = Regression(self.model, links, np.concatenate([self.response] * 2), np.concatenate([weights] * 2))
        current, proposed = (both.log_likelihood + self.model.log_prior(links)).reshape(2, chains)
        moved: Bools = (current - proposed < self.rng.standard_exponential(chains)) & (links[chains:] == proposal)
        chosen = np.arange(chains) + chains * moved
        self.link = links[chosen]
        self.levels, residuals = both.draw(chosen, self.rng)
        self.residuals = residuals * self.cells
        return moved

    def _draw_blanks(self) -> None:
        """A change in a blank cell echoes down its column, linearly, so its conditional is normal."""
        if not self.blanks.size:
            return
        echoes, variances = self.model.whiten(self.link, np.eye(len(self.cells))), self.variances
        for origin, lag in self.blanks:
            echo = echoes[..., origin] * self.cells[:, lag]
            size = np.vecdot(echo, echo)
            change = self.rng.normal(-np.vecdot(echo, self.residuals[..., lag]) / size, np.sqrt(variances[lag] / size))
            self.response[:, origin, lag] += change
            self.residuals[..., lag] += change[:, None] * echo

    def _move_steps(self, squares: Floats) -> Bools:
        """Metropolis on each ln u in turn. u_j is part of the variances up to lag j only."""
        jumps = self.step_strides * self._jumps(self.steps.shape)
        proposals = self.steps * np.exp(jumps)
        # The most that the deviance may rise; the jump is the Jacobian.
        allowed = np.where(_in_prior(proposals), 2 * (jumps + self.rng.standard_exponential(jumps.shape)), -np.inf)
        changes, variances = proposals - self.steps, self.variances
        by_lag = self.counts[:, None] * np.log(variances) + squares / variances
        moved = np.empty(jumps.shape, dtype=np.bool_)
        deviance = np.zeros(self.link.size)
        for lag in range(len(jumps)):
            deviance += by_lag[lag]
            trial = variances[: lag + 1] + changes[lag]
            trial_deviance = self._deviance(trial, squares)
            moved[lag] = accepted = trial_deviance - deviance < allowed[lag]
            np.copyto(variances[: lag + 1], trial, where=accepted)
            np.copyto(deviance, trial_deviance, where=accepted)
        self.steps = np.where(moved, proposals, self.steps)
        return moved

    def _scale_late_steps(self, squares: Floats) -> None:
        """Scale all u from a random lag on. They are small together, which single moves are slow to change."""
        lags, chains = self.steps.shape
        late = np.arange(lags)[:, None] >= self.rng.integers(lags, size=chains)
        jumps = late * (self._jumps((chains,)) * 2.5 / np.sqrt(self.counts @ late + 2))
        proposals = self.steps * np.exp(jumps)
        rise = self._deviance(_from_here_on(proposals), squares) - self._deviance(self.variances, squares)
        accepted = rise < 2 * (jumps.sum(0) + self.rng.standard_exponential(chains))
        self.steps = np.where(accepted & _in_prior(proposals).all(0), proposals, self.steps)

    def _deviance(self, variances: Floats, squares: Floats) -> Floats:
        """-2 ln likelihood of the residuals, over the first lags."""
        lags = len(variances)
        deviance: Floats = self.counts[:lags] @ np.log(variances) + (squares[:lags] / variances).sum(0)
        return deviance

    def _jumps(self, shape: tuple[int, ...]) -> Floats:
        """Symmetric, and seldom near 0: tiny moves waste a sweep."""
        even = self.rng.uniform(-1, 1, shape)
        jumps: Floats = even + np.copysign(0.5, even)
        return jumps


def _from_here_on(steps: Floats) -> Floats:
    return steps[::-1].cumsum(0)[::-1].copy()


def _in_prior(steps: Floats) -> Bools:
    return (steps > LEAST_VARIANCE_STEP) & (steps < 1)


def _rough_variance_steps(log_ratios: Floats) -> Floats:
    """A start for u: the variance of each lag's log link ratios, and at least a third of the one before."""
    steps = [0.01]
    for links in np.diff(log_ratios, axis=1).T:
        seen = links[~np.isnan(links)]
        steps.append(max(float(seen.var()), steps[-1] / 3) if seen.size > 1 else steps[-1])
    return np.array([*steps[1:], steps[-1]])
