"""Both models' results as losses on one basis."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.capital import ranks, regression
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.sample import Sample
from engine.capital.proxy.scenarios import Scenarios
from engine.memory import Memory

# Five robust standard deviations, in median absolute deviations.
OUTLIER_REACH = 5 * 1.4826


@dataclass(frozen=True, eq=False)
class Losses(Sample):
    """A whole file's losses. What no tolerance changes is worked out once."""

    scenarios: Scenarios
    # −1 where the proxy column was multiplied by a negative number, which reverses its ranks.
    proxy_sign: float
    scans: Memory[regression.Scan] = field(default_factory=Memory)

    @cached_property
    def median_error(self) -> float:
        return float(np.median(self.error))

    @cached_property
    def heavy_sizes(self) -> tuple[float, float]:
        """The median and the largest heavy loss or gain."""
        sizes = np.abs(self.heavy)
        return float(np.median(sizes)), float(sizes.max())

    @cached_property
    def far_out(self) -> Bools:
        distance = np.abs(self.error - self.median_error)
        return np.asarray(distance > OUTLIER_REACH * np.median(distance))

    @cached_property
    def slope(self) -> regression.Estimate:
        return regression.straight_line(self.proxy, self.error).slope

    @cached_property
    def ranking(self) -> dict[str, float]:
        worst = math.ceil(len(self.error) / 10)
        return {
            "spearman": self.proxy_sign * self.scenarios.spearman,
            "kendall": self.proxy_sign * float(ranks.kendall(*self.scenarios.both_ranks)),
            "tail_overlap": float((_largest(self.heavy, worst) & _largest(self.proxy, worst)).sum() / worst),
        }


def _largest(values: Floats, count: int) -> Bools:
    """Marks the `count` largest. Ties for the last place go to the earliest rows."""
    last = np.partition(values, -count)[-count]
    chosen: Bools = values > last
    chosen[np.flatnonzero(values == last)[: count - chosen.sum()]] = True
    return chosen


def losses_of(params: ProxyParams, scenarios: Scenarios) -> Losses:
    basis = (params.convention, params.base, params.proxy_scale, params.proxy_base)
    return scenarios.losses.recall(basis, lambda: _on_basis(params, scenarios))


def _on_basis(params: ProxyParams, scenarios: Scenarios) -> Losses:
    sign = 1 if params.convention == "loss" else -1
    base, scale = params.base or 0.0, params.proxy_scale or 1.0
    proxy_base = base if params.proxy_base is None else params.proxy_base
    heavy, proxy = sign * (scenarios.heavy - base), sign * (scale * scenarios.proxy - proxy_base)
    error = proxy - heavy
    # Rescaling and rebasing leave rounding in the last digits, which is no error of the proxy's.
    error[np.abs(error) <= 1e-14 * (np.abs(scenarios.heavy) + abs(base) + abs(proxy_base))] = 0
    return Losses(heavy, proxy, error, scenarios.heavy_se, scenarios, math.copysign(1, scale))
