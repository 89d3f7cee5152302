"""A capital model's factors matched to the history's, with the signs that join them."""

from dataclasses import dataclass

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.capital.dependence.changes import Changes
from engine.capital.dependence.history import History
from engine.capital.dependence.params import ORIENTATIONS, DependenceParams
from engine.capital.factors import factor_headers
from engine.capital.model.model import CapitalModel
from engine.capital.scr.formula import Formula, stress_each
from engine.errors import Choice, InputError, Question
from engine.reading.headers import key

SCR_LEVEL = 0.995


@dataclass(frozen=True)
class Link:
    """For each factor that both have, its place in the model, and −1 where the flipped history runs against it."""

    model: CapitalModel
    positions: dict[str, int]
    signs: dict[str, int]

    def rho(self, first: str, second: str) -> float | None:
        """The model's correlation, signed as after flipping."""
        if first not in self.signs or second not in self.signs:
            return None
        own = self.model.correlations[self.positions[first], self.positions[second]]
        return self.signs[first] * self.signs[second] * float(own) + 0.0

    def with_rho(self, first: str, second: str, rho: float) -> Floats:
        """The model's matrix with that one correlation changed, which may leave it invalid."""
        matrix, i, j = self.model.correlations.copy(), self.positions[first], self.positions[second]
        matrix[i, j] = matrix[j, i] = self.signs[first] * self.signs[second] * rho
        return matrix


def formula(model: CapitalModel) -> Formula | None:
    """Each factor's stress alone. A model with no proxy has none."""
    proxy = model.proxy
    return stress_each(model, lambda values: model.sign * proxy(values), SCR_LEVEL) if proxy else None


def positions(params: DependenceParams, history: History, model: CapitalModel) -> dict[str, int]:
    """Where each of the history's columns is in the model, if it is."""
    stated = zip(factor_headers(history.table, params.in_model, "in_model"), params.in_model.values(), strict=True)
    chosen = {name: model.lookup.position(factor, "in_model") for name, factor in stated}
    by_name = {name: model.lookup.find(name) for name in history.values}
    return {name: at for name, at in by_name.items() if at is not None and at not in chosen.values()} | chosen


def name_questions(pair: tuple[str, str], matched: dict[str, int], model: CapitalModel) -> list[Question]:
    taken = {matched.get(name) for name in pair}
    free = [factor for at, factor in enumerate(model.factors) if at not in taken]

    def question(name: str) -> Question:
        alike = [factor.name for factor in free if key(name) in key(factor.name) or key(factor.name) in key(name)]
        return Question(
            text=f'Which of the capital model\'s risk factors is "{name}"? If none is, choose another pair to test.',
            param=("in_model", name),
            choices=tuple(Choice(value=factor.name, label=factor.label) for factor in free),
            suggestion=alike[0] if len(alike) == 1 else None,
        )

    return [question(name) for name in pair if name not in matched]


def link(params: DependenceParams, history: History, changes: Changes, model: CapitalModel) -> Link:
    """A factor is taken to run the same way in both, unless they disagree on whether its rise or its fall hurts."""
    matched, (first, second) = positions(params, history, model), changes.pair
    if matched[first] == matched[second]:
        raise InputError(
            f'in_model: "{first}" and "{second}" both stand for {model.names[matched[first]]} in {model.name}. '
            "Match each to a factor of its own."
        )
    headers = factor_headers(history.table, params.orientation, "orientation")
    stated, hurts = dict(zip(headers, params.orientation.values(), strict=True)), formula(model)
    adverse = np.zeros(len(model.factors)) if hurts is None else hurts.signs * (hurts.standalone > 0)
    signs = {}
    for name, at in matched.items():
        flip = -1 if name in changes.flipped else 1
        if name in stated or adverse[at] != -flip:
            signs[name] = -flip if stated.get(name) == "opposite" else flip
    if unsettled := [name for name in changes.pair if name not in signs]:
        raise InputError(
            f"{model.name} and the flip setting disagree on which way {wording.listing(unsettled)} can hurt. Correct "
            "flip, or say how the two files measure it.",
            [_orientation_question(name, falling=name in changes.flipped) for name in unsettled],
        )
    return Link(model, matched, signs)


def _orientation_question(name: str, *, falling: bool) -> Question:
    here, there = ("fall", "rise") if falling else ("rise", "fall")
    return Question(
        text=f'A {here} in "{name}" is set to hurt, but in the capital model a {there} hurts more. Does the model '
        "measure it the same way round as the history?",
        param=("orientation", name),
        choices=tuple(Choice(value=word, label=label) for word, label in ORIENTATIONS.items()),
    )
