"""The proxy against its calibration, against an earlier date, and once refined."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

import engine
from engine.capital import examples

LOSSES = {"convention": "loss", "scr": 1000}
REFINED = ("refined_capital", "refined_origin", "refined_overall")


def generated(error=lambda proxy, rng: 0, *, seed=1, size=600, sd=5, scr=1000):
    """A third each near no loss, near the SCR, and anywhere. The error is given for an SCR of 1,000."""
    rng = np.random.default_rng(seed)
    proxy = np.concatenate([rng.uniform(*ends, size // 3) for ends in ((-240, 240), (760, 1240), (-600, 1500))])
    heavy = proxy - error(proxy, rng) - rng.normal(0, sd, len(proxy))
    return pl.DataFrame({"heavy": heavy, "proxy": proxy}) * (scr / 1000)


def run(test, calibration=None, earlier=None, **params):
    files = {"scenarios": test, "calibration": calibration, "earlier": earlier}
    return engine.run("proxy", {role: file for role, file in files.items() if file is not None}, **LOSSES | params)


def cell(result, table, column, **where):
    return result.tables[table].filter(**where)[column].item()


def errors_near(frame, loss):
    return frame.filter((pl.col("proxy") - loss).abs() <= 250).select(pl.col("proxy") - pl.col("heavy")).to_series()


def test_an_overfitted_polynomial_has_statsmodels_r2_and_is_red():
    rng = np.random.default_rng(1)
    terms = sm.add_constant(rng.standard_normal((400, 51)))
    heavy = 400 + 400 * terms[:, 1] + rng.normal(0, 25, 400)
    peer = sm.OLS(heavy[:60], terms[:60]).fit()
    both = pl.DataFrame({"heavy": heavy, "proxy": peer.predict(terms)})

    result = run(both[60:], both[:60])

    assert cell(result, "in_sample", "r2", sample="calibration", region="all") == pytest.approx(peer.rsquared)
    assert cell(result, "overfit", "before", region="all") == pytest.approx((peer.ssr / 60) ** 0.5)
    assert (result.finding("overfit").status, result.finding("overlap").status) == ("red", "green")


def test_noisy_calibration_runs_do_not_hide_overfitting_where_their_noise_is_given():
    calibration = generated(sd=60, seed=2, size=30_000).with_columns(heavy_se=60.0)

    assert run(generated(sd=50), calibration).finding("overfit").status == "red"
    assert "could hide" in run(generated(sd=50), calibration.drop("heavy_se")).finding("overfit").detail
    assert run(generated(), generated(seed=2)).finding("overfit").status == "green"


def test_a_test_made_of_calibration_scenarios_is_red():
    assert run(generated(), generated()).finding("overlap").status == "red"


@pytest.mark.parametrize("other", [generated(seed=2) * 1000, generated(seed=2) / 1000, generated(seed=2) + 9000])
def test_calibration_on_another_basis_is_refused(other):
    with pytest.raises(engine.InputError, match="same units"):
        run(generated(), other)


def test_the_error_added_by_the_roll_has_welchs_interval():
    then, now = generated(lambda *_: -10, seed=2, size=150, sd=9), generated(lambda *_: -45)
    peer = CompareMeans(*(DescrStatsW(-errors_near(frame, 0).to_numpy()) for frame in (now, then)))

    result = run(now, earlier=then, earlier_scr=1000, currency="GBP", scale=1000)

    row = result.tables["roll_forward"].filter(region="origin", measure="mean_error").row(0, named=True)
    assert (row["low"], row["high"]) == pytest.approx(peer.tconfint_diff(usevar="unequal"))
    assert result.finding("roll_capital").status == result.finding("roll_origin").status == "red"
    assert result.finding("roll_capital").amount == pytest.approx(35_000, abs=4000)


@pytest.mark.parametrize(("then", "now"), [(-40, -40), (-60, 0), (40, -40)])
def test_a_growing_book_or_an_error_that_does_not_grow_adds_nothing(then, now):
    result = run(generated(lambda *_: now), earlier=generated(lambda *_: then, seed=2, scr=400), earlier_scr=400)

    assert result.finding("roll_capital").status == result.finding("roll_origin").status == "green"


def test_a_roll_that_adds_only_scatter_is_red():
    assert run(generated(sd=50), earlier=generated(seed=2), earlier_scr=1000).finding("roll_capital").status == "red"


@pytest.mark.parametrize("then", [0, -20])
def test_the_rolls_intervals_cover_the_truth(then):
    truth = [50 - abs(then), np.hypot(50, 10) - np.hypot(then, 10)] * 2
    covered = []
    for seed in range(60):
        now = generated(lambda *_: -50, seed=seed, size=150, sd=10)
        earlier = generated(lambda *_: then, seed=100 + seed, size=150, sd=10)
        table = run(now, earlier=earlier, earlier_scr=1000).tables["roll_forward"]
        covered.append((table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy()))

    assert np.mean(covered) > 0.9


def test_the_earlier_test_is_asked_for_its_own_scr_and_base():
    now, then = generated() * -1 + 5000, generated(seed=2, scr=900) * -1 + 4000
    with pytest.raises(engine.InputError) as refusal:
        run(now, earlier=then, convention="own_funds")
    assert [question.param for question in refusal.value.questions] == [("base",), ("earlier_scr",), ("earlier_base",)]

    result = run(now, earlier=then, convention="own_funds", base=5000, earlier_scr=900, earlier_base=4000)
    assert result.finding("roll_capital").status == "green"


@pytest.mark.parametrize(
    ("method", "columns"), [("shift", [True, False]), ("rescale", [False, True]), ("both", [True, True])]
)
def test_a_refinement_is_least_squares_on_the_spent_and_is_judged_on_the_rest(method, columns):
    result = run(examples.out_of_sample(understates_tail=True), refinement=method)
    spent, kept = (result.tables["scatter"].filter(spent=side) for side in (True, False))
    terms, fresh = (sm.add_constant(part["proxy_loss"].to_numpy())[:, columns] for part in (spent, kept))
    left = kept["error"].to_numpy() - sm.OLS(spent["error"].to_numpy(), terms).fit().predict(fresh)
    near = (kept["region"] == "capital").to_numpy()
    line = sm.OLS(left[near], sm.add_constant(kept["proxy_loss"].to_numpy()[near] - 1000))
    peer = line.fit(cov_type="HC3", use_t=True)

    row = result.tables["refined_errors"].filter(measure="scr_error").row(0, named=True)
    assert kept["refined_error"].to_numpy() == pytest.approx(left)
    assert (row["low"], row["high"]) == pytest.approx(peer.conf_int()[0] - 2.575829**2 * peer.mse_resid / 2000)
    assert result.tables["refinement"].select("spent", "left").row(0) == (spent.height, kept.height)


@pytest.mark.parametrize(("method", "shift", "factor"), [("shift", 60, 1), ("rescale", 0, 1.08), ("both", 30, 1.05)])
def test_a_curable_error_is_cured_and_the_unrefined_findings_stay(method, shift, factor):
    test = generated(lambda proxy, _: -shift - (factor - 1) * proxy)
    plain, result = run(test), run(test, refinement=method)

    assert cell(result, "refinement", "refined_scr", method=method) == pytest.approx(shift + 1000 * factor, abs=2)
    assert {result.finding(name).status for name in REFINED} == {"green"}
    assert result.findings[: len(plain.findings) - 1] == plain.findings[:-1]
    assert result.findings[0].status == "red"


@pytest.mark.parametrize("method", ["shift", "rescale", "both"])
@pytest.mark.parametrize("region", ["all", "capital"])
def test_a_refinement_cannot_flatter_an_error_that_it_cannot_cure(method, region):
    for seed in range(4):
        scattered = generated(lambda proxy, rng: rng.choice([-70, 70], len(proxy)), seed=seed)
        result = run(scattered, refinement=method, refinement_region=region, seed=seed)
        assert {result.finding(name).status for name in REFINED} == {"red"}
        curved = generated(lambda proxy, _: -3e-4 * (proxy - 400) ** 2, seed=seed)
        result = run(curved, refinement=method, refinement_region=region, seed=seed)
        assert result.finding("refined_overall").status == "red"


def test_the_split_follows_the_seed_and_neither_the_errors_nor_the_order_of_rows():
    def spent(test, **params):
        return set(run(test, refinement="shift", **params).tables["scatter"].filter("spent")["proxy_loss"])

    assert spent(generated()) == spent(generated(sd=40).reverse()) != spent(generated(), seed=2)


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_each_side_gets_ten_near_the_scr_or_there_is_no_refinement(share):
    def with_near(count):
        proxy = np.append(np.linspace(-200, 200, 40), np.linspace(800, 1200, count))
        return run(pl.DataFrame({"heavy": proxy + 30, "proxy": proxy}), refinement="both", refinement_share=share)

    assert with_near(20).tables["refinement"].select("spent_near_scr", "left_near_scr").row(0) == (10, 10)
    assert with_near(20).finding("refinement_spent").is_weakness
    assert not with_near(19).finding("refinement_spent").tested


def test_files_with_nothing_near_the_scr_are_not_tested_there():
    test, other = (generated(seed=seed, sd=0).head(100) for seed in (1, 2))
    result = run(test, other, other, earlier_scr=1000, refinement="rescale")

    assert not result.finding("roll_capital").tested
    assert result.finding("roll_origin").status == result.finding("overfit").status == "green"


def test_a_pass_once_refined_still_speaks_of_an_outlier_on_either_side_of_the_split():
    test = generated(lambda proxy, _: -200 * (np.arange(len(proxy)) == 300))

    for seed in range(4):
        result = run(test, refinement="shift", seed=seed)
        assert result.finding("outliers").status == "red"
        assert "far-out" in result.finding("refined_capital").headline
