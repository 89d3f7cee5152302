"""What a run will do: every default that follows from the data, and every refusal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine import wording
from engine.arrays import Floats
from engine.errors import Choice, InputError, LimitError, Question
from engine.ersatz.likelihood import CURVES
from engine.ersatz.loss_fit import losses as reading
from engine.ersatz.loss_fit.losses import LEAST_VALUES, Losses
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.methods import METHODS, Method
from engine.study import Loaded

MOST_OBSERVATIONS = 2_000_000
MOST_FORECASTS = 10_000_000
MOST_MINUTES = 10
# Rough seconds to draw, sort and score one loss in a test of fit, beside fitting it.
TEST_SECONDS = 25e-9


@dataclass(frozen=True, eq=False)
class Plan:
    losses: Losses
    # The blocked losses, which everything but the start dates is fitted to.
    history: Floats
    methods: Mapping[str, Method]
    families: Sequence[str]
    starts: Sequence[int]


def prepare(params: LossFitParams, loaded: Loaded) -> Plan:
    losses = reading.read(loaded["losses"], params)
    history = losses.blocked(params.block)
    reading.check_usable(history, f"In blocks of {params.block:,}, the history" if params.block > 1 else "The history")
    if len(history) > MOST_OBSERVATIONS:
        raise LimitError(
            f"The history has {len(history):,} values, and the limit is {MOST_OBSERVATIONS:,}. Raise block to add "
            "them into longer periods."
        )
    plan = Plan(losses, history, _methods(params, history), _families(params, history), _starts(params, losses))
    _check_window(params, plan)
    for advice, needed in _seconds_by_part(params, plan).items():
        if needed > 60 * MOST_MINUTES:
            raise LimitError(
                f"This would take about {math.ceil(needed / 60):,} minutes, and the limit is {MOST_MINUTES}. {advice}"
            )
    return plan


def seconds(params: LossFitParams, plan: Plan) -> float:
    return 0.03 + sum(_seconds_by_part(params, plan).values())


def suited_families(history: Floats) -> list[str]:
    return [family for family, curve in CURVES.items() if history.min() > 0 or not curve.positive]


def _seconds_by_part(params: LossFitParams, plan: Plan) -> dict[str, float]:
    """By what would cut that part short."""
    count, window = len(plan.history), params.window or 0
    fitting = sum(method.seconds_per_loss for method in plan.methods.values())
    testing = sum(
        (TEST_SECONDS + METHODS[curve.method].seconds_per_loss) * min(count, curve.longest_sample)
        for curve in (CURVES[family] for family in plan.families)
    )
    return {
        "Choose fewer starts or methods.": fitting * count * (1 + len(plan.starts)),
        "Choose fewer trials or families.": testing * params.trials,
        "Choose a shorter window or fewer methods.": fitting * (count - window) * window,
    }


def _methods(params: LossFitParams, history: Floats) -> dict[str, Method]:
    least = history.min()
    signed = sorted((name for name, method in METHODS.items() if not method.positive), key=lambda n: n != "normal_mle")
    if least == 0 and not params.methods:
        question = Question(
            text="Which of the methods that allow a nil loss should be used?",
            param=("methods",),
            kind="several",
            choices=tuple(Choice(value=name, label=METHODS[name].title) for name in signed),
        )
        raise InputError(
            f"The data have {wording.count(int((history == 0).sum()), 'loss', 'losses')} of exactly zero. That rules "
            "out the skewed curves that suit claims. To fit them, remove nil rows: others may understate the tail.",
            [question],
        )
    methods = {str(name): params.method(name) for name in params.methods or (METHODS if least > 0 else signed)}
    _check_positive("methods", [name for name, method in methods.items() if method.positive], signed, history)
    return methods


def _families(params: LossFitParams, history: Floats) -> Sequence[str]:
    suited = suited_families(history)
    _check_positive("families", [name for name in params.families or () if name not in suited], suited, history)
    return suited if params.families is None else params.families


def _check_positive(key: str, needing: Sequence[str], others: Sequence[str], history: Floats) -> None:
    if needing and (count := int((history <= 0).sum())):
        raise InputError(
            f"{key}: {wording.listing(needing)} can fit only positive losses, and {count:,} of these "
            f"{'is' if count == 1 else 'are'} zero or negative. Choose {wording.listing(others, 'or')}."
        )


def _starts(params: LossFitParams, losses: Losses) -> list[int]:
    count = len(losses.each)
    if not params.starts:
        usual = range(params.block) if params.block > 1 else {0, count // 10, count // 5}
        return sorted(usual) if params.starts is None else []
    if max(params.starts) > (latest := count - LEAST_VALUES * params.block):
        raise InputError(f"starts: at least {LEAST_VALUES} values must be left, so none can be above {latest:,}.")
    return params.starts


def _check_window(params: LossFitParams, plan: Plan) -> None:
    if params.window is None:
        return
    count = len(plan.history)
    if params.window >= count:
        raise InputError(f"window: it must be below the history's {count:,} values, to leave some to forecast.")
    if (forecasts := (count - params.window) * len(plan.methods)) > MOST_FORECASTS:
        raise LimitError(
            f"The backtest would make {forecasts:,} forecasts, and the limit is {MOST_FORECASTS:,}. "
            "Choose fewer methods."
        )
