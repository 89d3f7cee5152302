"""The laws, their parameters, and what each factor adds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from engine.arrays import Floats
from engine.mortality.graduation.model import Fit, Model
from engine.mortality.graduation.profile import Profile
from engine.mortality.laws import CENTRE, LAWS, Law
from engine.mortality.risk_sets import Z_95

MODELS = {"law": str, "parameters": int, "log_likelihood": float, "aic": float, "bic": float, "note": str}
PARAMETERS = {"law": str, "term": str, "estimate": float, "std_error": float}
STEPS = {"factor": str, "aic": float, "aic_change": float, "p_value": float}
EFFECTS = {
    **{"factor": str, "level": str, "term": str, "lives": int, "deaths": int, "quoted": bool},
    **{"ratio": float, "lower": float, "upper": float, "z": float, "ratio_when_added": float},
}
NOT_CONVERGED = "not_converged"


def _size(model: Model, law: Law) -> int:
    return len(law.terms) + len(model.design.terms)


def _log_likelihood(model: Model, law: Law) -> float:
    best = model.fit(law).best
    return best.log_likelihood if best.converged else np.nan


def models(model: Model, names: Sequence[str]) -> pl.DataFrame:
    rows = []
    for name in names:
        law = LAWS[name]
        fit, p, log_likelihood = model.fit(law), _size(model, law), _log_likelihood(model, law)
        note = NOT_CONVERGED if not fit.best.converged else "boundary" if fit.law != law else None
        aic, bic = (penalty * p - 2 * log_likelihood for penalty in (2, np.log(len(model.design.cells))))
        rows.append((name, p, log_likelihood, aic, bic, note))
    return pl.DataFrame(rows, MODELS, orient="row")


def parameters(model: Model, names: Sequence[str]) -> pl.DataFrame:
    rows = []
    for name in names:
        if (fit := model.fit(LAWS[name])).best.converged:
            terms = dict.fromkeys(LAWS[name].terms, (np.nan, np.nan)) | fit.reported(model.design)
            rows += [(name, term, *figures) for term, figures in terms.items()]
    return pl.DataFrame(rows, PARAMETERS, orient="row")


def _stages(model: Model) -> list[Model]:
    """The model as it stood when each factor had just gone in."""
    return [*_stages(model.earlier), model] if model.earlier else []


def steps(model: Model, law: Law) -> pl.DataFrame:
    rows = []
    for after in _stages(model):
        assert after.earlier
        factor, log_likelihood = after.design.factors[-1], _log_likelihood(after, law)
        gain, df = 2 * (log_likelihood - _log_likelihood(after.earlier, law)), len(factor.terms)
        p_value = chdtrc(df, np.maximum(gain, 0)) if df else np.nan
        rows.append((factor.name, 2 * _size(after, law) - 2 * log_likelihood, 2 * df - gain, p_value))
    return pl.DataFrame(rows, STEPS, orient="row")


def effects(model: Model, law: Law, profile: Profile) -> pl.DataFrame:
    """Each level's death rate as a multiple of its factor's first. A number's is for one standard deviation."""
    design, rows = model.design, list[dict[str, Any]]()
    dead = np.bincount(design.cells.take(design.lives.spells.dead), minlength=len(design.cell_lives))
    estimates, errors = _log_ratios(model.fit(law))
    for stage, cell_level, quoted in zip(_stages(model), design.cell_levels.T, profile.levels, strict=True):
        factor = stage.design.factors[-1]
        when_added, term = _log_ratios(stage.fit(law))[0], len(stage.design.terms) - len(factor.terms)
        lives, deaths = (np.bincount(cell_level, counts).astype(int) for counts in (design.cell_lives, dead))
        linear = [] if factor.values is None else [(None, 0)]
        for level, code in [*linear, *((level, code) for code, level in enumerate(factor.levels))]:
            row = {"factor": factor.name, "level": level, "lives": lives[code], "deaths": deaths[code]}
            row["quoted"] = code == quoted
            if level is not None and code == 0:
                rows.append(row | {"ratio": 1.0, "ratio_when_added": 1.0})
                continue
            estimate, reach = estimates[term], Z_95 * errors[term]
            logs = [estimate, estimate - reach, estimate + reach, when_added[term]]
            ratios = zip(("ratio", "lower", "upper", "ratio_when_added"), np.exp(np.minimum(logs, 700)), strict=True)
            rows.append(row | dict(ratios) | {"term": design.terms[term], "z": estimate / errors[term]})
            term += 1
    return pl.DataFrame(rows, EFFECTS)


def _log_ratios(fit: Fit) -> tuple[Floats, Floats]:
    """The factor terms and their errors. A Hermite term fades with age, and is taken at 75."""
    best, share = fit.best, 1.0
    if fit.law == LAWS["hermite"]:
        share = float(np.ravel(fit.law.shape([0.0] * fit.own, np.array([CENTRE])).gradient[0])[0])
    share = share if best.converged else np.nan
    return share * best.parameters[fit.own :], share * best.standard_errors[fit.own :]
