"""The checks made before anything is computed, and how long the rest will take."""

import math
from dataclasses import dataclass

from engine import wording
from engine.capital.dependence.changes import changes, chosen
from engine.capital.dependence.link import Link, link, name_questions, positions
from engine.capital.dependence.observed import Observed
from engine.capital.dependence.params import DependenceParams
from engine.capital.simulating import seconds_to_simulate
from engine.errors import InputError, ParamError
from engine.study import Loaded

OF_THE_HISTORY = {"pair", "flip", "transform", "start", "end", "factors", "window"}


@dataclass(frozen=True)
class Plan:
    observed: Observed | None
    link: Link | None = None


def prepare(params: DependenceParams, loaded: Loaded) -> Plan:
    if "history" in loaded:
        history, model = loaded["history"], loaded.get("model")
        unmatched = (
            name_questions(chosen(params, history)[1], positions(params, history, model), model) if model else []
        )
        try:
            key = params.model_dump_json(include=OF_THE_HISTORY)
            observed = history.observed.recall(key, lambda: Observed(changes(params, history), params.window))
        except InputError as error:
            if not error.questions:
                raise
            raise InputError(error.problem, [*error.questions, *unmatched]) from None
        if model and unmatched:
            missing = wording.listing((f'"{question.param[1]}"' for question in unmatched), "or")
            raise InputError(f"{model.name} has no risk factor called {missing}.", unmatched)
        return Plan(observed, link(params, history, observed.changes, model) if model else None)
    if "model" in loaded:
        raise ParamError("A capital model is tested against a market history. Give one as data too (role history).")
    if (params.rho is None) != (params.df is None) or (params.rho is None and params.matrix is None):
        raise ParamError(
            "Give a history file as data. Without one, give both the correlation (rho) and the degrees of freedom (df) "
            "to compare two copulas, or a correlation matrix (matrix) to check."
        )
    return Plan(None)


def seconds(params: DependenceParams, plan: Plan) -> float:
    repairing = 1e-5 * len(params.matrix.factors) ** 2 if params.matrix else 0
    if (observed := plan.observed) is None:
        return 0.02 + repairing
    rows, factors = len(observed.complete), len(observed.changes.values)
    history = factors**2 * (1e-4 + 5e-8 * rows) + 6e-8 * rows * max(min(params.window, rows - params.window), 0)
    envelope = params.trials * (1e-6 + 1.2e-8 * rows)
    prices = 3 * seconds_to_simulate(plan.link.model, params.scr_trials) if plan.link and plan.link.model.proxy else 0
    return 0.05 + repairing + history + 5e-8 * rows * math.sqrt(rows) + envelope + prices
