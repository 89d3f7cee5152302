import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.ersatz.exceedance.what_if import banner, rivals, what_if_trials
from engine.ersatz.methods import METHODS
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.words import odds
from engine.ersatz.worlds import WORLDS
from engine.runner import prepare


def run(**params):
    return engine.run("ersatz", **{"trials": 2**15} | params)


def test_the_ten_year_findings():
    result = run(currency="GBP", scale=1_000_000)
    promise, bias = result.finding("promise_exp_plugin"), result.finding("bias_exp_bayes0")

    # By closed form the plug-in delivers 1 in 70.2, and needs multipliers of 1.319 and 1.393 or a fixed 104.7.
    assert promise is result.findings[0]
    assert "1 year in 70; the whole estimate would have to be 32% higher" in promise.headline
    assert "margin over the average loss would have to be 39% higher" in promise.detail
    assert "The shortfall is £100m" in promise.detail
    assert (promise.status, promise.amount) == ("red", pytest.approx(104.7e6, rel=0.01))
    assert (bias.status, bias.for_comparison) == ("red", True)
    assert "keeps the 1-in-200 promise, but overstates the average loss by 11%" in bias.headline
    assert result.finding("promise_exp_bayes1").status == "amber"
    assert result.finding("promise_exp_bayes0").amount is None
    assert result.finding("trade_off").status == "info"
    assert [chart.id for chart in result.charts] == ["exceedance", "histogram", "bias", "curves", "promise_curve"]
    assert result.charts[1].title == "In 54 histories of 100 we would hold too little"


def test_a_bias_exactly_on_a_pass_mark_passes_it():
    statuses = [run(methods=["exp_bayes0"], history=n, trials=1).findings[1].status for n in (10, 11, 50, 51)]

    assert statuses == ["red", "amber", "amber", "green"]


def test_pass_marks_move_the_grade_and_noise_is_flagged():
    exact_ratio = 200 * (1 + np.log(200) / 10) ** -10

    assert run(pass_marks={"promise": {"red": 3}}).findings[0].status == "amber"
    assert run(pass_marks={"promise": {"red": exact_ratio}}).findings[0].open_to_noise
    assert not run().findings[0].open_to_noise


def test_a_bias_that_cannot_be_measured_is_not_graded():
    result = run(reference={"family": "lognormal", "shape": 3}, methods=["lognormal_mle", "lognormal_adjusted"])

    assert [result.finding(f"bias_lognormal_{kind}").status for kind in ("mle", "adjusted")] == ["info", "info"]


def test_the_banner_in_the_assumed_world():
    words = banner(run())

    assert words.headline == "Promised 1 in 200. Delivers 1 in 70."
    assert "about three times as often as intended, even if our model is the right one" in words.lead
    assert (words.uplift, words.uplift_words) == ("+32%", "on the 1-in-200 estimate would keep the promise")
    assert (words.promised_in_1000, words.delivered_in_1000) == pytest.approx((5, 14.24), rel=0.01)
    assert words.comparison == "Two methods keep the promise"
    assert words.noise.startswith("32,768 generated histories")


def test_the_banner_has_a_shortfall_only_in_known_money():
    assert banner(run()).shortfall is None
    assert banner(run(currency="GBP", scale=1000)).shortfall.startswith("The shortfall is £100k")
    assert banner(run(currency="GBP", scale=1, reference={"family": "gamma"})).shortfall.startswith("No shortfall")


def test_no_word_says_year_of_losses_that_are_not_yearly():
    methods = ["sequential", "exp_plugin", "empirical"]
    result = run(period="observation", reference={"rho": 0.5}, methods=methods, es_confidence=0.99, trials=1)

    assert "1 observation in" in result.findings[0].headline
    assert "year" not in f"{banner(result)} {result.findings} {result.charts}".lower()


@pytest.mark.parametrize("family", ["lognormal", "student_t"])
@pytest.mark.parametrize("history", [5, 2167, 10_000])
def test_every_method_has_rivals_and_a_what_if_that_is_expected_to_be_quick(family, history):
    reference = Reference(family=family)
    for name in (name for name, method in METHODS.items() if not (method.positive and reference.signed)):
        params = {"reference": reference, "history": history, "methods": [name, *rivals(name, reference)]}
        prepared = prepare("ersatz", None, params | {"trials": what_if_trials(params)})

        assert 3 <= len(params["methods"]) == len(prepared.params.methods) <= 5
        assert prepared.seconds < 0.5


def test_signed_losses_are_cured_by_their_margin():
    result = run(reference={"family": "normal"}, trials=2**17)

    assert "its margin over the average loss would have to be" in result.findings[0].headline
    assert banner(result).uplift in ("+39%", "+40%")  # 39.48%, by Student's t
    assert "margin" in banner(result).uplift_words


def test_a_green_a_little_beyond_the_promise_is_not_said_to_keep_it():
    # (1 + ln 200 / 100)^-100 is 1.145 times the promise.
    finding = run(methods=["exp_plugin"], history=100).findings[0]

    assert (finding.status, finding.headline.endswith("close to the promise.")) == ("green", True)


def test_a_change_for_the_better_is_not_blamed_for_a_broken_promise():
    finding = run(reference={"future_scale": 0.99}).findings[0]

    assert (finding.status, "scarce data" in finding.detail) == ("red", True)


@pytest.mark.parametrize(
    ("chance", "said"),
    [(0.205, "1 year in 5"), (0.225, "1 year in 4.4"), (0.4, "40 years in 100"), (0.999, "over 99 years in 100")],
)
def test_odds_are_as_round_as_is_true(chance, said):
    assert odds(chance, 0.005, "year") == said


def test_over_prudence_is_green_and_is_mentioned():
    result = run(reference={"family": "gamma", "shape": 5})

    assert result.findings[0].status == "green"
    assert "over-prudent" in result.findings[0].detail
    assert banner(result).uplift.startswith("−")


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("history", "confidence"), [(5, 0.9), (10, 0.995), (30, 0.999)])
def test_a_what_if_has_at_most_one_per_cent_of_noise(world, history, confidence):
    params = {"reference": WORLDS[world].reference, "history": history, "confidence": confidence, "charts": False}
    results = run(**params, trials=what_if_trials(params)).tables["results"]

    assert (results["exceedance_se"] / results["exceedance"]).max() <= 0.01


@pytest.mark.parametrize("world", WORLDS)
def test_figures_fall_steadily_as_the_years_of_data_grow(world):
    params = {"reference": WORLDS[world].reference, "methods": ["exp_plugin"], "charts": False}
    runs = [run(**params, history=years, trials=what_if_trials(params)) for years in range(10, 31)]

    assert np.all(np.diff([result.tables["results"]["exceedance"][0] for result in runs]) < 0)


@st.composite
def settings_anyone_might_choose(draw):
    name = draw(st.sampled_from(list(FAMILIES)))
    family = FAMILIES[name]
    suited = [key for key, method in METHODS.items() if not (family.signed and method.positive)]
    return {
        "reference": {
            "family": name,
            "shape": draw(st.floats(*sorted(family.shape_range))) if family.shape_range else None,
            "mean": draw(st.sampled_from([None, 1e-6, 1e12])),
            "rho": draw(st.sampled_from([0, 0.99, -0.7])),
            "future_scale": draw(st.sampled_from([1, 0.01, 1000])),
            "future_shift": draw(st.sampled_from([0, -500, 1e6])),
        },
        "methods": draw(st.lists(st.sampled_from(suited), min_size=1, max_size=3)),
        "history": draw(st.integers(3, 60)),
        "confidence": draw(st.sampled_from([0.51, 0.9, 0.995, 0.999999])),
        "es_confidence": draw(st.sampled_from([None, 0.6, 0.99])),
    }


@given(settings_anyone_might_choose())
@settings(max_examples=50, deadline=None, derandomize=True, database=None)
def test_any_settings_give_whole_sentences_and_sound_figures(params):
    result = run(**params, trials=1, currency="GBP", scale=1)
    texts = [str(banner(result)), *(f.headline + f.detail for f in result.findings), *(c.title for c in result.charts)]

    assert not re.search(r"\b(nan|inf|None)\b", " ".join(texts))
    assert result.tables["results"]["exceedance"].is_between(0, 1).all()
    assert result.tables["results"]["residual_var"].is_not_null().all()
