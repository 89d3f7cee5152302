import numpy as np
import polars as pl
import pytest
from lifelines import KaplanMeierFitter
from scipy.integrate import quad
from statsmodels.duration.survfunc import survdiff

import engine
from engine.mortality import examples
from tests.engine.mortality.extracts import asked, refusal, run


def by_age(*spells, **params):
    lives = pl.DataFrame(spells, ["entry_age", "exit_age", "died"], orient="row", strict=False)
    return engine.run("survival", lives, **params)


def random_lives(seed, size=600):
    """Ages to a quarter of a year, so that entries, exits and deaths tie often."""
    rng = np.random.default_rng(seed)
    entry = rng.integers(55 * 4, 75 * 4, size) / 4
    exit_age = entry + rng.integers(1, 100, size) / 4
    lives = {"entry_age": entry, "exit_age": exit_age, "died": rng.integers(0, 2, size)}
    return pl.DataFrame(lives | {"region": rng.choice(["a", "b", "c"], size)})


def test_a_curve_worked_by_hand():
    # At 62: 1 of 4, since the life entering then is not at risk and the one censored then is. At 64: 1 of 3.
    result = by_age((60, 62, 1), (58, 62, 0), (60, 64, 1), (61, 66, 0), (62, 65, 0), start_age=60, horizon_age=66)

    curve = result.tables["curve"]
    assert curve["age"].to_list() == list(range(60, 67))
    assert curve["at_risk"].to_list() == [0, 3, 4, 3, 3, 2, 1]
    assert curve["survival"].to_list() == pytest.approx([1, 1, 3 / 4, 3 / 4, 1 / 2, 1 / 2, 1 / 2])
    assert curve["cumulative_hazard"][4] == pytest.approx(1 / 4 + 1 / 3)
    assert curve["std_error"][4] == pytest.approx(np.sqrt(1 / 12 + 1 / 6) / 2)
    assert curve["lower"][0] is None
    summary = result.tables["summary"].row(0, named=True)
    assert (summary["group"], summary["lives"], summary["deaths"], summary["median_age"]) == ("all", 5, 2, 64)
    assert summary["exposure_years"] == 2 + 2 + 4 + 5 + 3
    assert summary["restricted_life_expectancy"] == pytest.approx(2 + 2 * 3 / 4 + 2 / 2)


@pytest.mark.parametrize("seed", range(3))
def test_curves_and_log_rank_agree_with_lifelines_and_statsmodels(seed):
    lives = random_lives(seed)
    result = engine.run("survival", lives, group_by=["region"], start_age=62)

    # Entering a little later makes the peers treat a tie with a death as we do.
    used = lives.filter(pl.col("exit_age") > 62).with_columns(pl.col("entry_age").clip(62) + 0.01)
    for (region,), group in used.group_by("region"):
        ours = result.tables["curve"].filter(pl.col("group") == region).drop_nulls()
        entry, exit_age, died = (group[name].to_numpy() for name in ("entry_age", "exit_age", "died"))
        peer = KaplanMeierFitter().fit(exit_age, died, entry=entry, timeline=ours["age"].to_numpy())
        expected = np.column_stack([peer.survival_function_, peer.confidence_interval_])
        assert ours.select("survival", "lower", "upper").to_numpy() == pytest.approx(expected, abs=1e-7)
    entry, exit_age, died, region = (column.to_numpy() for column in used)
    chi_square, p_value = survdiff(exit_age, died, region.astype(str), entry=entry)
    assert result.tables["tests"].row(0) == ("log_rank", pytest.approx(chi_square), 2, pytest.approx(p_value))


def test_life_expectancy_recovers_the_law_that_generated_the_lives():
    def survival(age, log_pension):
        level = np.exp(examples.INTERCEPT + examples.PER_LOG_PENSION * log_pension) / examples.SLOPE
        return np.exp(-level * (np.exp(examples.SLOPE * age) - np.exp(examples.SLOPE * 65)))

    women = run(examples.annuity_extract(60_000), start_age=65, horizon_age=95).tables["summary"].row(0, named=True)

    expected = np.mean([quad(survival, 65, 95, (log_pension,))[0] for log_pension in (-0.9, 0.9)])
    assert women["restricted_life_expectancy"] == pytest.approx(expected, abs=0.25)


def test_a_curve_that_dies_out_early_stays_at_zero_and_gives_no_life_expectancy():
    result = by_age((60, 61, 1), *[(65, 70, 0)] * 30, start_age=60, horizon_age=70)

    assert result.finding("thin_risk_set").status == "red"
    assert result.tables["curve"]["survival"][-1] == 0
    assert result.tables["summary"].select("median_age", "restricted_life_expectancy").row(0) == (None, None)


def test_the_default_start_age_passes_over_a_thin_death():
    spells = [*[(60, 60.5, 0)] * 20, (60, 61.5, 1), (60, 90, 1), *[(63, 80, 1)] * 30]

    assert by_age(*spells, start_age=60).finding("thin_risk_set").status == "amber"
    assert by_age(*spells, start_age=59).finding("thin_risk_set").status == "red"
    assert by_age(*spells).tables["summary"]["start_age"][0] == 63


def test_no_life_expectancy_is_made_up_beyond_the_data():
    result = by_age(*[(60, 80, 0)] * 30, (60, 70, 1))

    assert result.tables["summary"]["restricted_life_expectancy"][0] is None
    assert "horizon age to 80" in result.finding("life_expectancy").detail


def test_a_file_too_small_for_a_default_start_age_suggests_one_that_works():
    lives = examples.annuity_extract(25)

    error = refusal(lives)

    assert "start_age" in str(error)
    assert "group_by" in str(error)
    assert run(lives, start_age=asked(error)["start_age",]).charts


def test_a_rerun_gives_the_same_whatever_was_asked_in_between():
    data = engine.read("survival", examples.annuity_extract(2000))
    first = run(data, group_by=["pension_band"])
    run(data, group_by=["pension_band"], pension_bands=[4000], start_age=70)
    run(data, study_start="2015-01-01", start_age=70)

    assert engine.run("survival", data, **first.params).to_json() == first.to_json()
