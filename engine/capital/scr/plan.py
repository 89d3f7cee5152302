"""From files and params to work that cannot be refused."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.capital import words
from engine.capital.latent import Copula
from engine.capital.matrices import LEAST_VALID_EIGENVALUE, least_eigenvalue, nearest_correlation
from engine.capital.model.model import CapitalModel
from engine.capital.order_statistics import window
from engine.capital.scr.formula import Formula, Loss, stress_each
from engine.capital.scr.inputs import ScenarioFile
from engine.capital.scr.params import USUAL_DF, CapitalParams
from engine.capital.scr.proxy_fit import ProxyFit, fit_proxy
from engine.capital.scr.remembered import Remembered
from engine.capital.scr.reruns import check_exact
from engine.errors import Choice, InputError, LimitError, Question
from engine.study import Loaded

# Factor values kept for the scenarios from the window upwards: about 1 GB while they are sorted.
MOST_KEPT_VALUES = 10**8
# Sums of squares of anything larger could overflow.
LARGEST_LOSS = 1e100


@dataclass(frozen=True)
class Plan:
    """`model` has the proxy in use, and `own` is its copula with a valid matrix. `copula` is the one in use."""

    model: CapitalModel
    base: float
    loss: Loss
    formula: Formula
    own: Copula
    copula: Copula
    alternatives: dict[str, Copula]
    named: dict[str, Floats]
    remembered: Remembered
    fit: ProxyFit | None
    scenario_set: ScenarioFile | None
    exact: ScenarioFile | None

    @property
    def matrix_capital(self) -> float:
        return self.formula.at_base + self.formula.joined(self.copula.correlations)


def prepare(params: CapitalParams, loaded: Loaded) -> Plan:
    given: CapitalModel = loaded["model"]
    scenario_set, exact = loaded.get("scenario_set"), loaded.get("exact")
    check_exact(exact, params.error_bound, scenario_set)
    fit = fit_proxy(given, loaded["runs"], params.max_degree) if "runs" in loaded else None
    model = fit.model if fit else given
    if model.proxy is None:
        raise InputError(f"{model.name} has no proxy. Add its terms, or add a file of heavy runs to fit one to.")
    named = {name: _scenario(model, name, moves) for name, moves in params.scenarios.items()}
    _check_size(params, model, named, scenario_set)
    base = params.base or 0.0
    loss = partial(_loss, model, base)
    formula = stress_each(model, loss, params.level)
    own = Copula(given.memory.recall("valid", lambda: nearest_correlation(given.correlations)), model.df)
    _ask(params, model, formula, own)
    df = None if params.copula == "gaussian" else params.df or model.df or (USUAL_DF if params.copula else None)
    copula = replace(own, df=df)
    alternatives = {name: _alternative(name, copula, formula.signs) for name in params.sensitivities}
    if df != own.df and not scenario_set:
        # Another copula draws other scenarios, to which the heavy results do not belong.
        exact = None
    remembered = Remembered.on(loaded, params)
    return Plan(model, base, loss, formula, own, copula, alternatives, named, remembered, fit, scenario_set, exact)


def _loss(model: CapitalModel, base: float, values: Floats) -> Floats:
    assert model.proxy is not None
    return model.sign * (model.proxy(values) - base)


def _scenario(model: CapitalModel, name: str, moves: dict[str, float]) -> Floats:
    where = f'The scenario "{name}"'
    positions = [model.lookup.position(factor, where) for factor in moves]
    if repeated := [at for at in positions if positions.count(at) > 1]:
        raise InputError(f"{where} sets {model.names[repeated[0]]} twice. Keep one value.")
    values = model.bases
    values[positions] = list(moves.values())
    return values


def _check_size(
    params: CapitalParams, model: CapitalModel, named: dict[str, Floats], supplied: ScenarioFile | None
) -> None:
    assert model.proxy is not None
    kept = (params.trials - window(params.level, params.trials).start) * len(model.factors)
    if not supplied and kept > MOST_KEPT_VALUES:
        raise LimitError(
            f"This would keep {kept:,} factor values for the tail, and the limit is {MOST_KEPT_VALUES:,}. "
            "Lower trials, or raise level."
        )
    extremes = np.abs([factor.value([-6, 6]) for factor in model.factors]).max(axis=1)
    furthest = {model.name: extremes} | {f'The scenario "{name}"': values for name, values in named.items()}
    if supplied:
        furthest[supplied.table.name] = np.abs(supplied.values(model)).max(axis=0)
    for where, values in furthest.items():
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.abs(model.proxy.terms(values)).sum() < LARGEST_LOSS:
                raise InputError(f"{where} gives losses too large to work with. Check the factors' units.")


def _ask(params: CapitalParams, model: CapitalModel, formula: Formula, own: Copula) -> None:
    problems, questions = [], []
    if not params.repair and (least := least_eigenvalue(model.correlations)) < LEAST_VALID_EIGENVALUE:
        problems.append(
            f"The correlation matrix in {model.name} is not positive semi-definite: its least eigenvalue is "
            f"{wording.figure(least)}."
        )
        moved = words.points(np.abs(own.correlations - model.correlations).max())
        text = (
            "No set of risks could have all of these correlations at once. Use the nearest set that is possible? "
            f"It moves no correlation by more than {moved}."
        )
        choices = (Choice(value=True, label="Yes, use the nearest valid correlations"),)
        questions.append(Question(text=text, param=("repair",), choices=choices, suggestion=True))
    if params.base is None and abs(formula.at_base) > formula.joined(own.correlations) / 4:
        level = float(f"{model.sign * formula.at_base:.12g}")
        problems.append(f"The proxy gives {wording.figure(level, 4)} when nothing moves: a level, not a change.")
        text = "What is the unstressed value, from which losses are measured? It is 0 if the results are changes."
        questions.append(Question(text=text, param=("base",), kind="number", suggestion=level))
    if questions:
        raise InputError(" ".join(problems), questions)


def _alternative(name: str, copula: Copula, signs: Floats) -> Copula:
    kind, _, size = name.partition(":")
    if kind == "independent":
        return Copula(np.eye(len(signs)))
    if kind == "shift":
        shifted = (copula.correlations + float(size) * np.outer(signs, signs)).clip(-1, 1)
        np.fill_diagonal(shifted, 1)
        return Copula(nearest_correlation(shifted), copula.df)
    return Copula(copula.correlations, float(size) if kind == "t" else None)
