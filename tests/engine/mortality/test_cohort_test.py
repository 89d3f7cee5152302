import numpy as np
import pytest
from scipy import stats

import engine
from engine.errors import ParamError
from engine.mortality.cohort_test import findings, model, trial
from engine.mortality.cohort_test.params import CohortParams
from tests.engine.mortality import cohort_peer

SMALL = {"min_age": 70, "max_age": 77, "years": 11}
LEVEL = {"improvement_young": 0.02, "improvement_old": 0.02}


def run(trials=10, **params):
    return engine.run("cohort-test", trials=trials, **params)


def world(**params):
    return trial.prepare(CohortParams(**params), {})


@pytest.mark.parametrize("seed", range(8))
def test_the_fitted_effect_and_its_projection_follow_the_closed_form(seed):
    rng = np.random.default_rng(seed)
    youngest, span, years = (int(n) for n in rng.integers([20, 5, 3], [70, 50, 60]))
    young, old = rng.uniform(-0.02, 0.05, 2)
    tables = run(
        min_age=youngest, max_age=youngest + span, years=years, improvement_young=young, improvement_old=old
    ).tables
    cohorts, slope = np.arange(2021 - years - youngest - span, 2021 - youngest), (old - young) / span

    def gamma(cohort):
        return slope / 2 * ((cohort - cohorts.mean()) ** 2 - cohorts.var())

    assert tables["cohort_effect"]["cohort"].to_list() == cohorts.tolist()
    assert tables["cohort_effect"]["fitted"].to_numpy() == pytest.approx(gamma(cohorts), abs=1e-7)
    # The truth is the model with both its parabolas continued, where the projection takes a chord and a level line.
    age, year, ratio = tables["projection"].to_numpy().T
    kappa_error = slope / 2 * (year - 2020) * (year - (2021 - years))
    gamma_error = gamma(np.minimum(year - age, cohorts[-1])) - gamma(year - age)
    assert np.log(ratio) == pytest.approx(kappa_error + gamma_error, abs=1e-6)
    assert (len(year), year.min(), year.max()) == (30 * (span + 1), 2021, 2050)


def test_the_model_fits_the_expected_deaths_exactly_under_its_constraints():
    fitted = world()
    assert fitted.deaths[0, 0, 0] == pytest.approx(1000)
    assert np.exp(fitted.fit.log_means()) == pytest.approx(fitted.deaths, rel=1e-8)
    assert fitted.fit.kappa.sum() == pytest.approx(0, abs=1e-12)


def test_noisy_fits_and_their_likelihood_ratios_are_those_of_statsmodels():
    truth = world(**SMALL, exposure=500)
    counts = np.random.default_rng(1).poisson(truth.deaths, (4, 8, 11)).astype(float)

    for deaths, gamma, ratio in zip(counts, *trial.fit_histories(truth, counts), strict=True):
        peer_gamma, peer_ratio = cohort_peer.fit(deaths)
        assert gamma == pytest.approx(peer_gamma, abs=1e-6)
        assert ratio == pytest.approx(peer_ratio, abs=1e-4)


def test_a_corner_cohort_with_no_deaths_is_capped_and_leaves_the_test_alone():
    truth = world(**SMALL, exposure=500)
    counts = np.random.default_rng(1).poisson(truth.deaths).astype(float)
    counts[0, 0, -1] = 0

    (gamma,), (ratio,) = trial.fit_histories(truth, counts)

    assert -trial.FURTHEST_GAMMA < gamma[-1] < -1
    assert ratio == pytest.approx(cohort_peer.fit(counts[0])[1], abs=1e-3)


@pytest.mark.parametrize("rates", [LEVEL, {"improvement_young": 0.02, "improvement_old": 0.015}])
def test_the_detection_rate_is_the_power_of_the_non_central_chi_square(rates):
    found = findings.measures(run(4000, **SMALL, **rates).tables)
    power = stats.ncx2.sf(stats.chi2.isf(0.05, 16), 16, found["lr_statistic"])

    assert found["df"] == 16
    assert power < 0.9
    assert found["detection_rate"] == pytest.approx(power, abs=4.5 * np.sqrt(power * (1 - power) / 4000))


def test_the_band_holds_nine_in_ten_fresh_fits():
    effect, truth = run(2000, **SMALL).tables["cohort_effect"], world(**SMALL)
    gammas, _ = trial.fit_histories(truth, np.random.default_rng(9).poisson(truth.deaths, (2000, 8, 11)).astype(float))

    assert (gammas < effect["lower"].to_numpy()).mean() == pytest.approx(0.05, abs=0.015)
    assert (gammas > effect["upper"].to_numpy()).mean() == pytest.approx(0.05, abs=0.015)


# With the default ages and years the range is 14.5 times the difference in improvement.
@pytest.mark.parametrize(
    ("difference", "status"),
    [(0, "green"), (0.02 / 14.5, "green"), (0.0014, "amber"), (-0.1 / 14.5, "amber"), (-0.007, "red")],
)
def test_the_status_follows_the_range(difference, status):
    finding = run(improvement_young=0.02, improvement_old=0.02 + difference).finding("spurious_cohort")

    assert finding.status == status
    assert "does not deny real cohort effects" in finding.detail
    assert ("more than 0.14 percentage points" in finding.detail) == (status == "green")


def test_the_headline_gives_the_gap_and_the_damage_and_pass_marks_move_the_status():
    finding = run(pass_marks={"spurious_cohort": {"red": 0.5}}).finding("spurious_cohort")

    assert finding.status == "amber"
    assert "a gap of 44%" in finding.headline  # e^0.3625 − 1
    assert "by 2040 it puts mortality for 85-year-olds 34% too low" in finding.headline


@pytest.mark.parametrize(
    "params",
    [{"exposure": 1}, {"min_age": 0, "max_age": 1, "years": 3, "exposure": 1}, {"exposure": 1e9, "max_age": 120}],
)
def test_extreme_worlds_still_give_a_band(params):
    effect = run(**params).tables["cohort_effect"]
    assert (effect["lower"] <= effect["upper"]).sum() == len(effect)


def test_histories_that_do_not_converge_give_no_figures(monkeypatch):
    prepared = engine.runner.prepare("cohort-test", None, {"trials": 5})
    monkeypatch.setattr(model, "MOST_STEPS", 1)

    result = prepared.execute()

    assert findings.measures(result.tables)["detection_rate"] is None
    assert result.tables["cohort_effect"]["lower"].is_null().all()
    assert "No generated history gave a fit that converged" in result.findings[0].detail
    with pytest.raises(ParamError, match="does not converge"):
        run()


@pytest.mark.parametrize("bad", [{"max_age": 60}, {"years": 2}, {"exposure": 0}, {"improvement_old": 3}])
def test_a_bad_value_names_its_key(bad):
    with pytest.raises(ParamError, match=next(iter(bad))):
        run(**bad)
