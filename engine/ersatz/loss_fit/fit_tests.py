"""Each family's test of fit, and the reference models that the history suggests."""

import math
from contextlib import suppress
from typing import Any

import polars as pl
from pydantic import ValidationError

from engine.arrays import Floats
from engine.ersatz import fits, lilliefors
from engine.ersatz.likelihood import CURVES
from engine.ersatz.loss_fit import rules
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.plan import Plan, suited_families
from engine.ersatz.references import Reference
from engine.simulation import Job

_FIGURES = ("shape", "location", "scale", "log_likelihood", "ks", "p_value", "p_value_se", "p_value_naive")
_SCHEMA = pl.Schema({"family": str, **dict.fromkeys((*_FIGURES, "percentile", "empirical"), float)})
_WORLDS = pl.Schema(
    {"family": str, "mean": float, "sd": float, "shape": float, "method": str, "p_value": float, "ruled_out": bool}
)
_SD_IN_SCALES = {"normal": 1.0, "logistic": math.pi / math.sqrt(3), "t4": math.sqrt(2)}


def _only(values: Floats | None) -> float | None:
    return None if values is None else float(values[0])


def fit_tests(params: LossFitParams, plan: Plan, jobs: list[Job]) -> pl.DataFrame:
    losses, rows = plan.history[:, None], []
    empirical = _only(fits.empirical(losses).percentile(params.alpha))
    for family, job in zip(plan.families, jobs, strict=True):
        test = lilliefors.test(family, plan.history, trials=params.trials, seed=params.seed, job=job)
        fit = test.fit
        location = 0 * fit.scale if fit.location is None else fit.location
        fitted = map(_only, (fit.shape, location, fit.scale, fit.log_likelihood(losses)))
        tested = (test.ks, test.p_value, test.p_value_se, test.p_value_naive)
        rows.append((family, *fitted, *tested, _only(fit.percentile(params.alpha)), empirical))
    return plan.losses.with_falls(pl.DataFrame(rows, schema=_SCHEMA, orient="row"), "percentile", "empirical")


def worlds(params: LossFitParams, plan: Plan, tests: pl.DataFrame) -> pl.DataFrame:
    """Passes by p-value, then the untested, then those ruled out. Akaike's criterion settles ties."""
    losses, rule = plan.history[:, None], rules.FIT.under(params)
    p_values = dict(tests.fill_nan(None).select("family", "p_value").iter_rows())
    ranked: list[tuple[tuple[bool, float, float], dict[str, Any]]] = []
    for family in suited_families(plan.history):
        fit, p_value = CURVES[family].fit(losses), p_values.get(family)
        given = {
            "family": "student_t" if family == "t4" else family,
            "mean": math.inf if fit.mean is None else _only(fit.mean),
            "sd": _only(fit.scale * _SD_IN_SCALES[family]) if family in _SD_IN_SCALES else None,
            "shape": None if family in (*_SD_IN_SCALES, "exponential") else _only(fit.shape),
        }
        ruled_out = p_value is not None and rules.grade_fit(rule, p_value) != "green"
        misfit = (1 if family == "exponential" else 2) - float(fit.log_likelihood(losses)[0])
        # A fit with no finite mean cannot be a reference model.
        with suppress(ValidationError):
            row = Reference.model_validate(given).model_dump(include=set(given))
            row |= {"method": CURVES[family].method, "p_value": p_value, "ruled_out": ruled_out}
            ranked.append(((ruled_out, -(p_value or 0), misfit), row))
    return pl.DataFrame([row for _, row in sorted(ranked, key=lambda pair: pair[0])], schema=_WORLDS)
