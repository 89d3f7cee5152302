"""The life for whom rates and annuities are quoted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError, ParamError
from engine.mortality import factors, grouping
from engine.mortality.columns import SEXES
from engine.mortality.design import Design, Factor
from engine.mortality.extract import Extract
from engine.study import Loaded
from engine.wording import listing

SEX_CODES = {"f": "female", "m": "male"}
# A value this many standard deviations from the mean is a slip.
FARTHEST = 1000


@dataclass(frozen=True)
class Profile:
    # One column, in the design's standardised units.
    terms: Floats
    # For each factor, the position of its level.
    levels: Sequence[int]


def profile(extract: Extract, design: Design, given: Mapping[str, str | float]) -> Profile:
    """A column that is not yet a factor may have its value ready, since factors come and go in a what-if."""
    values = {grouping.resolve(extract, name, "profile"): value for name, value in given.items()}
    terms: list[float] = []
    levels = []
    for factor in design.factors:
        value, level = values.get(factor.name), 0
        if factor.values is not None:
            terms.append(0 if value is None else _standardised(factor, value))
        elif value is not None:
            level = _level(factor, str(value))
        terms += [float(level == other) for other in range(1, len(factor.levels))]
        levels.append(level)
    return Profile(np.array(terms, float).reshape(-1, 1), levels)


def _standardised(factor: Factor, value: str | float) -> float:
    try:
        standard = (float(value) - factor.centre) / factor.scale
    except ValueError:
        standard = math.nan
    if not abs(standard) < FARTHEST:
        raise ParamError(f"profile: {factor.name} must be a number like those in the file.")
    return standard


def _plain(label: str) -> str:
    return "".join(label.casefold().split())


def _level(factor: Factor, value: str) -> int:
    levels, wanted = list(map(_plain, factor.levels)), _plain(value)
    wanted = SEX_CODES.get(wanted, wanted) if factor.name == "sex" else wanted
    if wanted not in levels:
        raise InputError(f"profile: no life used has {factor.name} {value!r}. Choose {listing(factor.levels, 'or')}.")
    return levels.index(wanted)


def options(loaded: Loaded) -> dict[str, Sequence[str]]:
    extract: Extract = loaded["extract"]
    names = factors.choices(extract)
    levels: dict[str, Sequence[str]] = {"sex": SEXES, "pension_band": ("band_1", "band_2", "band_3"), "pension": ()}
    for name in names:
        if name not in levels and extract.table.kind(name) != "number":
            spellings = extract.table.text(name).unique().fill_null(grouping.UNKNOWN).sort()
            levels[name] = sorted({_plain(label): label for label in spellings}.values(), key=str.casefold)
    return {"factors": names, "profile": names} | {f"profile.{name}": levels.get(name, ()) for name in names}
