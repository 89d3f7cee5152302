"""A set of scenarios with their errors, and the measures taken of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from engine.arrays import Bools, Floats
from engine.capital import regression
from engine.capital.proxy.params import ProxyParams
from engine.capital.regression import Estimate

LEAST_IN_REGION = 10
# A figure exactly on a limit is inside it, whatever subtraction did to its last digits.
ON_THE_LINE = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class Sample:
    """`error` is proxy less heavy, so a negative one is unsafe."""

    heavy: Floats
    proxy: Floats
    error: Floats
    heavy_se: Floats | None

    def __len__(self) -> int:
        return len(self.error)

    def rows(self, chosen: Bools) -> "Sample":
        se = None if self.heavy_se is None else self.heavy_se[chosen]
        return Sample(self.heavy[chosen], self.proxy[chosen], self.error[chosen], se)

    def times(self, factor: float) -> "Sample":
        se = None if self.heavy_se is None else factor * self.heavy_se
        return Sample(factor * self.heavy, factor * self.proxy, factor * self.error, se)

    def near(self, loss: float, params: ProxyParams) -> Bools:
        return np.abs(self.proxy - loss) <= params.of_scr(params.band) * ON_THE_LINE

    def regions(self, params: ProxyParams) -> dict[str, "Sample"]:
        origin, capital = self.near(0, params), self.near(params.of_scr(1), params)
        return {"all": self, "origin": self.rows(origin), "capital": self.rows(capital)}

    def breaches(self, params: ProxyParams) -> Bools:
        return np.abs(self.error) > params.of_scr(params.tolerance) * ON_THE_LINE

    def explained(self, squares: Floats) -> float:
        """1 − Σ squares / Σ (H − mean H)². It is not a squared correlation, so a bias lowers it."""
        variance = self.heavy.var() if len(self) and self.heavy.min() < self.heavy.max() else 0
        return 1 - float(squares.mean()) / float(variance) if variance else np.nan

    def fit(self, params: ProxyParams) -> dict[str, Any]:
        size, mean, squares = len(self), regression.mean(self.error), np.square(self.error)
        return {
            "n": size,
            "r2": self.explained(squares),
            "rmse": math.sqrt(squares.mean()) if size else np.nan,
            "mean_error": mean.value,
            "mean_low": mean.value - mean.margin,
            "mean_high": mean.value + mean.margin,
            "bias_p": mean.p_value,
            "max_abs_error": float(np.abs(self.error).max()) if size else np.nan,
            "breaches": int(self.breaches(params).sum()),
            "sd_error": mean.se * math.sqrt(size),
        }

    def at_scr(self, scr: float) -> tuple[Estimate, float]:
        """The error at the SCR itself, and an allowance: even unbiased scatter fattens a normal-shaped tail."""
        line = regression.straight_line(self.proxy - scr, self.error)
        noise = np.square(self.heavy_se).mean() if self.heavy_se is not None and len(self) else 0
        allowance = special.ndtri(0.995) ** 2 * np.maximum(line.residual_variance - noise, 0) / (2 * scr)
        return line.intercept, float(allowance)

    def measure(self, name: str, params: ProxyParams) -> Estimate:
        """`scr_error`, `mean_error`, or `rmse_net`: the typical error, less any noise of the full model's."""
        if len(self) < LEAST_IN_REGION:
            return Estimate()
        if name == "mean_error":
            return regression.mean(self.error)
        if name == "rmse_net":
            return regression.root_of_mean(np.square(self.error) - (0 if self.heavy_se is None else self.heavy_se**2))
        local, allowance = self.at_scr(params.of_scr(1))
        return Estimate(local.value - allowance, local.se, local.df)
