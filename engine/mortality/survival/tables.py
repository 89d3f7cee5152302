"""Left-truncated Kaplan-Meier curves for each group, and what they come to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.mortality import thinness
from engine.mortality.disclosure import FEWEST_LIVES
from engine.mortality.experience import Experience, experience
from engine.mortality.risk_sets import Curve, kaplan_meier, log_rank
from engine.mortality.survival.disclosure import whole_ages
from engine.mortality.survival.params import SurvivalParams
from engine.mortality.thinness import THIN_RISK_SET, Group
from engine.simulation import Job
from engine.study import Loaded, Tables

# A life expectancy may owe this many years to carrying the curve on past the data, and no more.
MOST_CARRIED_YEARS = 0.25
SUMMARY = {
    **{"group": str, "start_age": int, "lives": int, "deaths": int, "exposure_years": float, "total_pension": float},
    **{"median_age": float, "restricted_life_expectancy": float, "lives_at_start": int},
}
REACH = {"group": str, "thin_risk_set": str, "peak_age": float, "first_thin_death_age": float, "last_exit_age": float}
TESTS = {"test": str, "chi_square": float, "df": int, "p_value": float}


@dataclass(frozen=True)
class Work:
    experience: Experience
    start_age: int
    # The groups with a life beyond the start age, and each row's code.
    groups: list[Group]
    codes: Ints


def prepare(params: SurvivalParams, loaded: Loaded) -> Work:
    extract = loaded["extract"]
    seen = experience(extract, params)
    sexless = params.group_by == ["sex"] and "sex" not in extract.found
    split, risk_sets = seen.grouped([] if sexless else params.group_by, params)
    groups = [Group(label, code, risk_sets[code]) for code, label in enumerate(split.labels)]
    start_age = params.start_age
    if start_age is None:
        start_age = thinness.default_start_age(groups, THIN_RISK_SET.under(params))
    if not any(group.lives.deaths.after(start_age) for group in groups):
        raise InputError(f"No death is left to study after age {start_age}. Choose a lower start_age.")
    if params.horizon_age <= start_age:
        raise InputError(f"The curves start at age {start_age}. Raise horizon_age above that, or lower start_age.")
    return Work(seen, start_age, [group for group in groups if group.lives.exits.after(start_age)], split.codes)


def compute(params: SurvivalParams, work: Work, _job: Job) -> Tables:
    seen, start_age = work.experience, work.start_age
    used = seen.beyond(start_age, params)
    pensions = None if used.pensions is None else np.bincount(work.codes, used.pensions)
    rule = THIN_RISK_SET.under(params)
    steps, summary, reach = [], [], []
    for group in work.groups:
        lives = group.lives
        curve, peak_age, last_age = kaplan_meier(lives, start_age), lives.peak_age(start_age), lives.exits.ages[-1]
        thin = thinness.grade(lives, curve, peak_age, rule)
        sound = "red" not in (thin, seen.checks["missing_deaths"].status)
        reaches = curve.survival[-1] * (params.horizon_age - last_age) <= MOST_CARRIED_YEARS
        steps.append(_monthly(group, curve, last_age))
        reach.append((group.label, thin, peak_age, curve.first_age(curve.at_risk < FEWEST_LIVES), last_age))
        summary.append(
            {
                "group": group.label,
                "start_age": start_age,
                "lives": lives.exits.after(start_age),
                "deaths": lives.deaths.after(start_age),
                "exposure_years": lives.exposure_years(start_age),
                "total_pension": None if pensions is None else pensions[group.code],
                "median_age": curve.median_age() if sound else None,
                "restricted_life_expectancy": curve.area(params.horizon_age) if sound and reaches else None,
                "lives_at_start": int(lives.just_after(start_age)),
            }
        )
    labels = pl.Series([group.label for group in work.groups])
    monthly = pl.DataFrame(
        {"group": labels.gather(np.repeat(np.arange(len(steps)), [len(own["age"]) for own in steps]))}
        | {column: np.concatenate([own[column] for own in steps]) for column in steps[0]}
    )
    return used.tables | {
        "summary": pl.DataFrame(summary, SUMMARY),
        "curve": whole_ages(monthly),
        "curve_steps": monthly,
        "tests": pl.DataFrame(_tests(work), TESTS, orient="row"),
        "reach": pl.DataFrame(reach, REACH, orient="row"),
    }


def _monthly(group: Group, curve: Curve, last_age: float) -> dict[str, Floats | Ints]:
    ages = np.arange(12 * curve.start_age, 12 * last_age + 1) / 12
    ages = ages[ages <= last_age]
    # Entry ages are raised to the start age, and nobody is at risk at the age that they enter.
    at_risk = group.lives.at_risk(ages) * (ages > curve.start_age)
    return {"age": ages, "at_risk": at_risk, **curve.at(ages)}


def _tests(work: Work) -> list[tuple[Any, ...]]:
    df = len(work.groups) - 1
    if not df:
        return []
    chi_square = log_rank([group.lives for group in work.groups], work.start_age).chi_square
    return [("log_rank", chi_square, df, float(chdtrc(df, chi_square)))]
