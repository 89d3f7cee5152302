"""From a history as written to changes in which higher is worse, or a refusal that says why not."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine import wording
from engine.arrays import Bools, Floats
from engine.capital import ranks
from engine.capital.dependence.history import Dates, History
from engine.capital.dependence.matrix import MOST_FACTORS
from engine.capital.dependence.params import TRANSFORMS, DependenceParams, Transform
from engine.capital.factors import factor_headers
from engine.errors import Choice, InputError, LimitError, ParamError, Question

LEAST_ROWS = 20
MOST_ROWS = 100_000
MOST_PAIRED_ROWS = 100_000_000
MOST_WINDOW_ROWS = 100_000_000
# A series whose rank correlation with its previous value exceeds this is persistent.
PERSISTENCE = 0.5

# Names only suggest an answer: the question is always asked.
QUOTED_AS_A_RATE = re.compile(r"spread|yield|rate|inflation|oas|swap|vol|lapse|%|\bbps?\b", re.IGNORECASE)
HURTS_BY_FALLING = re.compile(
    r"equit|share|stock|propert|estate|hous|ftse|s&?p.?500|msci|stoxx|dax|nikkei|nasdaq", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Changes:
    """`values` are in file order, with NaN where a change is missing."""

    dates: Dates
    values: dict[str, Floats]
    pair: tuple[str, str]
    flipped: frozenset[str]
    persistent: frozenset[str]
    usual_days: float


def changes(params: DependenceParams, history: History) -> Changes:
    factors, pair = chosen(params, history)
    flipped = frozenset(factor_headers(history.table, params.flip or [], "flip"))
    stated = _stated_transforms(params, history, factors)
    first = int(np.searchsorted(history.dates, np.datetime64(params.start))) if params.start else 0
    last = int(np.searchsorted(history.dates, np.datetime64(params.end), "right")) if params.end else len(history.dates)
    kept = slice(first, last)
    _check_size(params, history, last - first, len(factors))

    usual_days = float(np.median(np.diff(history.dates[kept]).astype(int)))
    spans = np.append(np.nan, np.diff(history.dates).astype(int))[kept]
    irregular = (spans < usual_days / 2) | (spans > max(1.5 * usual_days, 5))
    values = {name: _transformed(history, name, stated.get(name, "none"), kept, irregular) for name in factors}
    persistent = [name for name in factors if _is_persistent(values[name])]
    questions = [_flip_question(factors)] * (params.flip is None)
    questions += [_transform_question(name, values[name]) for name in persistent if name not in stated]
    if irregular.mean() > 0.2 and set(stated.values()) - {"none"}:
        raise InputError(
            f"The dates in {history.table.name} are unevenly spaced: {irregular.sum():,} of {len(irregular):,} steps "
            f"are far from the usual {usual_days:g} days, and changes over different spans cannot be ranked together. "
            "Set start and end to a stretch with one spacing.",
            questions,
        )
    _check_pairs(history, values)
    if questions:
        raise InputError(f"To compare the risks in {history.table.name}, a little more is needed.", questions)
    signed = {name: -column if name in flipped else column for name, column in values.items()}
    return Changes(history.dates[kept], signed, pair, flipped, frozenset(persistent), usual_days)


def chosen(params: DependenceParams, history: History) -> tuple[list[str], tuple[str, str]]:
    """The factors in file order, and the pair."""
    table, pair = history.table, factor_headers(history.table, params.pair or [], "pair")
    named = factor_headers(table, params.factors, "factors") if params.factors else [*history.factors, *pair]
    named = list(dict.fromkeys(named))
    for name in named:
        if name not in history.values:
            raise InputError(f'{table.name}, column "{name}", does not hold numbers, so it cannot be a risk factor.')
    if len(named) < 2:
        raise InputError(f"factors: two different risk factors are needed, and {table.name} gives {len(named)}.")
    first, second = pair or named[:2]
    if first == second or not {first, second} <= set(named):
        raise ParamError(f'pair: "{first}" and "{second}" must be two different factors, both among those included.')
    return [name for name in history.values if name in named], (first, second)


def _stated_transforms(params: DependenceParams, history: History, factors: list[str]) -> dict[str, Transform]:
    if isinstance(params.transform, str):
        return dict.fromkeys(factors, params.transform)
    given = params.transform or {}
    by_header = zip(factor_headers(history.table, given, "transform"), given.values(), strict=True)
    return {name: transform for name, transform in by_header if name in factors}


def _check_size(params: DependenceParams, history: History, rows: int, factors: int) -> None:
    name, pairs = history.table.name, factors * (factors - 1) // 2
    if rows < LEAST_ROWS:
        between = " between start and end" if params.start or params.end else ""
        raise InputError(f"{name} has {wording.count(rows, 'row')}{between}. At least {LEAST_ROWS} rows are needed.")
    if rows > MOST_ROWS:
        raise LimitError(f"{name} has more than the limit of {MOST_ROWS:,} dates. Narrow it with start and end.")
    if factors > MOST_FACTORS or pairs * rows > MOST_PAIRED_ROWS:
        raise LimitError(
            f"{name} has too many factors. The limits are {MOST_FACTORS} factors, and {MOST_PAIRED_ROWS:,} for rows "
            "times pairs of factors. Choose fewer with factors."
        )
    if (rows - params.window + 1) * params.window > MOST_WINDOW_ROWS:
        raise LimitError(f"window: the spells together exceed the limit of {MOST_WINDOW_ROWS:,} rows. Shorten it.")


def _transformed(history: History, name: str, transform: Transform, kept: slice, irregular: Bools) -> Floats:
    """A change carries the later date. None is bridged over a blank or a gap in the dates."""
    used = slice(kept.start if transform == "none" else max(kept.start - 1, 0), kept.stop)
    levels = history.values[name][used]
    for position in np.flatnonzero(history.unreadable[name][used]).tolist():
        raise InputError(f"{history.place(used.start + position, name)}: this is not a number. Correct or empty it.")
    if transform == "log_return":
        for position in np.flatnonzero(levels <= 0).tolist():
            raise InputError(
                f"{history.place(used.start + position, name)}: {name} is {levels[position]:g} here, and only positive "
                "levels have proportional changes. Correct it, or set its transform to diff."
            )
        levels = np.log(levels)
    if transform == "none":
        return levels
    steps = np.diff(levels, prepend=np.nan)[kept.start - used.start :]
    # Without rounding, 1.10 − 1.05 and 2.10 − 2.05 would not tie.
    return np.where(irregular, np.nan, steps.round(10))


def _is_persistent(values: Floats) -> bool:
    with_previous = np.stack([values[:-1], values[1:]])
    complete = with_previous[:, ~np.isnan(with_previous).any(axis=0)]
    return complete.shape[1] > 2 and bool(ranks.correlation(*ranks.average_ranks(complete)) > PERSISTENCE)


def _check_pairs(history: History, values: dict[str, Floats]) -> None:
    present = {name: ~np.isnan(column) for name, column in values.items()}
    gappy = [pair for pair in combinations(values, 2) if (present[pair[0]] != present[pair[1]]).any()]
    for names in [*((name,) for name in values), *gappy]:
        rows, file = present[names[0]] & present[names[-1]], history.table.name
        if rows.sum() < LEAST_ROWS:
            raise InputError(
                f"{file} has only {wording.count(int(rows.sum()), 'usable row')} for {wording.listing(names)}, and at "
                f"least {LEAST_ROWS} rows are needed. Add history, or choose other factors."
            )
        for name in names:
            if np.ptp(values[name][rows]) == 0:
                raise InputError(
                    f'{file}, column "{name}": the factor is constant over the rows used for {wording.listing(names)}, '
                    "so it cannot be ranked. Leave it out of factors."
                )


def _flip_question(factors: list[str]) -> Question:
    return Question(
        text="Which of these hurt when they fall? For the rest, a rise is taken to hurt.",
        param=("flip",),
        kind="several",
        choices=tuple(Choice(value=name, label=name) for name in factors),
        suggestion=[name for name in factors if HURTS_BY_FALLING.search(name) and not QUOTED_AS_A_RATE.search(name)],
    )


def _transform_question(name: str, levels: Floats) -> Question:
    positive = bool(np.nanmin(levels) > 0)
    offered = {word: label for word, label in TRANSFORMS.items() if positive or word != "log_return"}
    return Question(
        text=f'"{name}" looks like a level, since each value stays near the last. How should its changes be measured?',
        param=("transform", name),
        choices=tuple(Choice(value=word, label=label) for word, label in offered.items()),
        suggestion="log_return" if positive and not QUOTED_AS_A_RATE.search(name) else "diff",
    )
