import numpy as np
import pytest
from scipy import special, stats

from engine.errors import ParamError
from engine.ersatz.histories import Plan, generate
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.worlds import WORLDS
from engine.params import validated

# Each reference beside the same law in scipy.stats.
PEERS = [
    ({"family": "exponential"}, stats.expon(scale=100)),
    ({"family": "pareto"}, stats.lomax(4, scale=300)),
    ({"family": "gamma"}, stats.gamma(2, scale=50)),
    ({"family": "gamma", "shape": 0.2}, stats.gamma(0.2, scale=500)),
    ({"family": "weibull"}, stats.weibull_min(0.8, scale=100 / special.gamma(2.25))),
    ({"family": "lognormal", "mean": 7}, stats.lognorm(1, scale=7 * np.exp(-0.5))),
    ({"family": "gpd"}, stats.genpareto(0.25, scale=75)),
    ({"family": "gpd", "shape": 0}, stats.expon(scale=100)),
    ({"family": "gpd", "shape": -0.4}, stats.genpareto(-0.4, scale=140)),
    ({"family": "normal", "mean": -3, "sd": 2}, stats.norm(-3, 2)),
    ({"family": "logistic"}, stats.logistic(scale=np.sqrt(3) / np.pi)),
    ({"family": "student_t", "sd": 5}, stats.t(4, scale=5 * np.sqrt(0.5))),
]
CHANCES = np.array([1e-9, 1e-4, 0.005, 0.3, 0.8, 0.9999])


@pytest.mark.parametrize(("given", "peer"), PEERS)
def test_each_family_matches_scipy(given, peer):
    reference = Reference(**given)

    assert reference.past_mean == pytest.approx(peer.mean(), abs=1e-9)
    assert reference.true_percentiles(CHANCES) == pytest.approx(peer.isf(CHANCES), rel=1e-9)
    assert reference.losses(-np.log(CHANCES)) == pytest.approx(peer.isf(CHANCES), rel=2e-4)
    assert reference.breach_chances(peer.isf(CHANCES), None) == pytest.approx(CHANCES, rel=1e-7)


def test_a_breach_depends_on_the_latest_year_and_the_black_swan():
    reference = Reference(rho=0.6, future_scale=2, future_shift=30)
    capital, latest = np.array([40.0, 400, 1500]), np.array([-1, 0.3, 2.5])
    expected = stats.norm.cdf((stats.norm.ppf(np.exp(-(capital - 30) / 200)) + 0.6 * latest) / 0.8)

    assert reference.breach_chances(capital, latest) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("rho", [0, 0.7, -0.5])
def test_weighted_histories_are_a_stationary_gaussian_chain(rho):
    plan = Plan.of(2**18, 5)
    histories = generate(Reference(rho=rho), plan, plan.histories, np.random.default_rng(1))
    scores = stats.norm.ppf(stats.expon.cdf(histories.losses, scale=100).clip(1e-15, 1 - 1e-15))
    lags = np.abs(np.subtract.outer(np.arange(5), np.arange(5)))

    assert (scores * histories.weights).mean(axis=1) == pytest.approx(0, abs=0.012)
    assert (scores * histories.weights) @ scores.T / plan.histories == pytest.approx(float(rho) ** lags, abs=0.02)
    if rho:
        assert np.median(np.abs(histories.latest_scores - scores[-1])) < 1e-5


@pytest.mark.parametrize(
    ("given", "key"),
    [
        ({"family": "pareto", "shape": 1}, "shape"),
        ({"family": "gpd", "shape": 1}, "shape"),
        ({"family": "student_t", "shape": 2}, "shape"),
        ({"family": "gamma", "shape": 0}, "shape"),
        ({"shape": 2}, "shape"),
        ({"sd": 2}, "sd"),
        ({"family": "normal", "sd": 0}, "sd"),
        ({"mean": 0}, "mean"),
        ({"rho": 1}, "rho"),
        ({"future_scale": 0}, "future_scale"),
        ({"family": "cauchy"}, "family"),
        ({"tail": None}, "tail"),
    ],
)
def test_a_bad_reference_names_its_key(given, key):
    with pytest.raises(ParamError, match=f"^{key}"):
        validated(Reference, given)


def test_none_means_not_given():
    blank = dict.fromkeys(Reference.model_fields)

    assert Reference(**blank) == Reference(family="exponential", mean=100)
    assert Reference(**blank | {"family": "student_t"}) == Reference(family="student_t", mean=0, sd=1, shape=4)


def test_sliders_run_from_thin_tails_to_fat():
    for name, family in FAMILIES.items():
        if family.shape_range:
            shapes = (family.shape_range[0], family.default_shape, family.shape_range[1])
            rare = [Reference(family=name, shape=shape).true_percentiles(np.array([1e-5]))[0] for shape in shapes]
            assert rare == sorted(rare)
    assert len({Reference(**world.reference) for world in WORLDS.values()}) == 4
