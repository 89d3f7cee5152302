"""Cox, the grouped and yearly models, and competing exits, against peers and values worked by hand."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from lifelines import AalenJohansenFitter, CoxPHFitter

from engine.mortality.examples import annuity_extract
from engine.mortality.graduation.comparison import comparison
from engine.mortality.graduation.cox import cox
from engine.mortality.graduation.decrements import decrements
from tests.engine.mortality.designs import designed
from tests.engine.mortality.extracts import dated

FACTORS = [["sex", "region"], ["pension"], ["sex", "pension", "region", "score"]]


def scheme(extract_date=date(2025, 12, 31)):
    extract = annuity_extract(1500, seed=3, extract_date=extract_date, faults=["bulk_transfer"])
    return extract.with_columns(score=np.random.default_rng(1).normal(2000, 3, len(extract)))


def spells(extract, first, last, start_age):
    """The note's day count, one row at a time."""
    lives = pd.DataFrame({column.name: column.to_numpy() for column in extract})
    lives["entry"] = lives.commencement_date.clip(lower=pd.Timestamp(first) - pd.Timedelta(days=1))
    lives["exit"] = lives.end_date.fillna(pd.Timestamp(last)).clip(upper=pd.Timestamp(last))
    lives["status"] = lives.status.where(lives.end_date <= pd.Timestamp(last), "alive")
    lives["died"] = (lives.status == "dead").astype(int)
    lives["entry_age"] = ((lives.entry - lives.date_of_birth).dt.days / 365.25).clip(lower=start_age)
    lives["exit_age"] = (lives.exit - lives.date_of_birth).dt.days / 365.25
    return lives[lives.exit_age > lives.entry_age].reset_index(drop=True)


def terms(lives, factors):
    columns = [pd.get_dummies(lives[[name]], prefix_sep="=", drop_first=True, dtype=float) for name in factors]
    return pd.concat([lives[[]], *columns], axis=1).rename(columns={"sex=M": "sex=male"})


def line(table, model):
    return table.row(by_predicate=pl.col("model") == model, named=True)


@pytest.mark.parametrize("factors", FACTORS)
@pytest.mark.parametrize("layout", ["dated", "ages", "whole ages"])
def test_cox_agrees_with_lifelines(factors, layout):
    extract = scheme()
    lives = spells(extract, "1900-01-01", "2025-12-31", 63)
    if layout == "whole ages":
        lives = lives.assign(entry_age=np.floor(lives.entry_age), exit_age=np.ceil(lives.exit_age))
    clock = ["entry_age", "exit_age", "died"]
    # lifelines counts a life as at risk at the age it enters; we do not.
    frame = terms(lives, factors).join(lives[clock]).assign(entry_age=lives.entry_age + 1e-6)
    peer = CoxPHFitter().fit(
        frame, "exit_age", "died", entry_col="entry_age", fit_options={"precision": 1e-10, "r_precision": 1e-14}
    )

    table = cox(*designed(extract if layout == "dated" else lives[clock + factors], factors, 63))

    assert table["term"].to_list() == list(peer.params_.index)
    assert table["estimate"].to_list() == pytest.approx(list(peer.params_), rel=1e-4)
    assert table["std_error"].to_list() == pytest.approx(list(peer.standard_errors_), rel=1e-5)


def test_efron_ties_by_hand():
    # A man and a woman die together, and another woman outlives them. With r the hazard ratio,
    # l = ln r - ln(r + 2) - ln((r + 3)/2), which peaks at r^2 = 6. Breslow's rule would give r = 2.
    lives = pl.DataFrame({"entry_age": 60, "exit_age": [70, 70, 71], "died": [1, 1, 0], "sex": ["M", "F", "F"]})
    r = np.sqrt(6)
    information = 2 * r / (r + 2) ** 2 + 3 * r / (r + 3) ** 2

    assert cox(*designed(lives, ["sex"])).row(0)[1:] == pytest.approx((np.log(r), information**-0.5))


def test_a_fit_that_runs_off_gives_no_figures():
    # Every man dies before any woman does.
    lives = pl.DataFrame({"entry_age": 60, "exit_age": [70, 71, 72, 73], "died": 1, "sex": ["M", "M", "F", "F"]})
    # The only death is in the last year of age, so the slope has no limit.
    one_death = pl.DataFrame({"entry_age": 60, "exit_age": [70.5, 65], "died": [1, 0]})

    assert cox(*designed(lives, ["sex"])).rows() == [("sex=male", None, None)]
    assert cox(*designed(lives, [])).is_empty()
    assert comparison(*designed(one_death, [])).rows() == [("pseudo_poisson", None, None, 1, 0)]


@pytest.mark.parametrize("factors", [[], *FACTORS])
@pytest.mark.parametrize("year", [2025, 1912])
def test_grouped_and_yearly_models_agree_with_statsmodels(factors, year):
    extract, first, last = scheme(date(year, 12, 31)), f"{year - 21}-07-01", f"{year}-06-30"
    lives = spells(extract, first, last, 63)
    x = terms(lives, factors).assign(intercept=1.0)

    bands = lives.reset_index().merge(pd.DataFrame({"age": range(63, 116)}), how="cross")
    bands["exposure"] = np.minimum(bands.exit_age, bands.age + 1) - np.maximum(bands.entry_age, bands.age)
    bands = bands[bands.exposure > 0]
    deaths = (bands.died * (bands.exit_age <= bands.age + 1)).to_numpy()
    grouped = x.loc[bands["index"]].assign(age=bands.age.to_numpy() + 0.5)
    poisson = sm.GLM(deaths, grouped, sm.families.Poisson(), exposure=bands.exposure.to_numpy()).fit(tol=1e-11).params

    ends = pd.to_datetime([f"{each}-12-31" for each in range(year - 25, year)])
    trials = lives.reset_index().merge(pd.DataFrame({"start": ends[:-1], "end": ends[1:]}), how="cross")
    trials["age"] = (trials.start - trials.date_of_birth).dt.days / 365.25
    trials["died"] *= trials.exit <= trials.end
    in_view = (trials.entry <= trials.start) & (trials.start < trials.exit) & (trials.age >= 63)
    trials = trials[in_view & ((trials.died == 1) | (trials.exit >= trials.end))]
    yearly = x.loc[trials["index"]].assign(age=trials.age.to_numpy())
    family = sm.families.Binomial(sm.families.links.CLogLog())
    a, b = sm.GLM(trials.died.to_numpy(), yearly, family).fit(tol=1e-11).params[["intercept", "age"]]
    kept = (np.minimum(trials.exit, trials.end) - trials.start).dt.days.sum() / 365.25

    table = comparison(*designed(extract, factors, 63, extract_date=f"{year}-12-31", study_start=first, study_end=last))

    assert table["model"].to_list() == ["pseudo_poisson", "binomial"]
    assert table.row(0)[1:] == pytest.approx((poisson.intercept, poisson.age, deaths.sum(), 0), rel=1e-7)
    assert table.row(1)[1:] == pytest.approx(
        (a - np.log(np.expm1(b) / b), b, trials.died.sum(), 1 - kept / bands.exposure.sum()), rel=1e-7
    )


def test_which_years_are_trials():
    extract = dated(
        "A,1940-01-01,F,2020-12-31,2021-12-31,dead,1",  # In view as 2021 starts, and dies on its last day.
        "B,1940-01-01,F,2021-01-01,2021-06-30,dead,1",  # A joiner: 180 days and a death lost.
        "C,1940-01-01,F,2020-12-31,2021-12-31,transferred,1",  # Sees the year out.
        "D,1940-01-01,F,2020-12-31,2021-12-30,transferred,1",  # A leaver: 364 days lost.
        "E,1940-01-01,F,2021-12-31,2022-01-01,dead,1",  # Dies in a part year: a day and a death lost.
    )
    row = line(comparison(*designed(extract, [], study_end="2022-06-30")), "binomial")
    part_year = line(comparison(*designed(extract, [], study_end="2021-11-30")), "binomial")

    assert (row["deaths_used"], row["exposure_discarded"]) == (1, pytest.approx(545 / (545 + 730)))
    assert list(part_year.values()) == ["binomial", None, None, 0, 1]


def test_competing_exits_by_hand():
    # At 61, one of four dies: the fifth enters at that age. At 62, with S = 3/4, one of four dies and one transfers.
    lives = pl.DataFrame(
        {
            "entry_age": [60, 60, 60, 55, 61],
            "exit_age": [61.0, 62, 62, 62, 63.5],
            "status": ["dead", "dead", "transferred", "alive", "dead"],
        }
    )
    table = decrements(*designed(lives, []))

    assert table.select("cause", "age").rows() == [(c, age) for c in ("dead", "transferred") for age in range(60, 64)]
    assert table["probability"].to_list() == pytest.approx([0, 1 / 4, 7 / 16, 7 / 16, 0, 0, 3 / 16, 3 / 16])


@pytest.mark.parametrize(("cause", "code"), [("dead", 1), ("transferred", 2)])
def test_competing_exits_agree_with_lifelines(cause, code):
    # lifelines jitters ties, so leave none.
    extract = scheme().filter(
        (pl.col("end_date") - pl.col("date_of_birth")).is_first_distinct() | pl.col("end_date").is_null()
    )
    lives = spells(extract, "1900-01-01", "2024-06-30", 63)
    events = lives.status.map({"alive": 0, "dead": 1, "transferred": 2})
    peer = AalenJohansenFitter(calculate_variance=False).fit(lives.exit_age, events, code, entry=lives.entry_age + 1e-6)

    table = decrements(*designed(extract, ["sex"], 63, study_end="2024-06-30")).filter(cause=cause)

    expected = peer.cumulative_density_.iloc[:, 0].asof(table["age"].cast(float).to_list()).fillna(0)
    assert table["probability"].to_list() == pytest.approx(list(expected), abs=1e-9)
