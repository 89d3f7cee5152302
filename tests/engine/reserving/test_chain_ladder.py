from dataclasses import replace

import numpy as np
import pytest

from engine.reserving import percentiles
from engine.reserving.catalogue import find
from engine.reserving.chain import develop
from engine.reserving.method import CannotFitError, Choices
from engine.reserving.methods.mack import error_within
from engine.reserving.tail import fitted_tail, indicated_tail
from tests.engine.reserving.published import MERZ_WUTHRICH, RAA, TAYLOR_ASHE, triangle_of

# Factors 2.5 and 1.25, so the origins are 100%, 80% and 32% developed.
SMALL = triangle_of([[100, 200, 250], [100, 300], [160]], premium=np.array([400.0, 500.0, 500.0]))


def fit(method, triangle, **choices):
    return find(method).fit(triangle, Choices(**choices), np.random.default_rng(1))


def test_mack_reproduces_his_1993_and_1994_papers():
    taylor_ashe, raa = fit("mack", TAYLOR_ASHE), fit("mack", RAA)

    assert (taylor_ashe.reserves.sum(), taylor_ashe.se) == pytest.approx((18_680_856, 2_447_095), abs=1)
    assert taylor_ashe.origin_se[[0, 1, 9]] == pytest.approx([0, 75_535, 1_363_155], abs=1)
    assert (raa.reserves.sum(), raa.se) == pytest.approx((52_135, 26_909), abs=1)


def test_one_year_error_agrees_with_r_chainladder():
    estimate = fit("mack", MERZ_WUTHRICH)

    assert (estimate.one_year_se, estimate.se) == pytest.approx((81_081, 108_401), abs=1)
    # An origin with one step left runs off within the year.
    assert estimate.origin_one_year_se[1] == pytest.approx(estimate.origin_se[1])


@pytest.mark.parametrize("triangle", [RAA, replace(RAA, cumulative=RAA.cumulative[:, :6])])
def test_an_unlimited_horizon_gives_macks_error(triangle):
    total, by_origin = error_within(triangle, develop(triangle), 99)

    assert total == pytest.approx(fit("mack", triangle).se)
    assert by_origin == pytest.approx(fit("mack", triangle).origin_se)


def test_a_year_is_four_quarters():
    quarterly = fit("mack", replace(RAA, periods_a_year=4))

    assert fit("mack", RAA).one_year_se < quarterly.one_year_se < quarterly.se
    assert quarterly.origin_one_year_se[:5] == pytest.approx(quarterly.origin_se[:5])


@pytest.mark.parametrize("method", ["mack", "odp"])
def test_a_closed_book_keeps_its_origins_reserves(method):
    closed = replace(TAYLOR_ASHE, origins=TAYLOR_ASHE.origins[:7], cumulative=TAYLOR_ASHE.cumulative[:7])

    assert fit(method, closed).reserves == pytest.approx(fit(method, TAYLOR_ASHE).reserves[:7])


def test_a_zero_counts_and_a_blank_does_not():
    with_zero = develop(triangle_of([[0, 200, 250], [100, 300], [160]]))
    with_blank = develop(triangle_of([[np.nan, 200, 250], [100, 300], [160]]))

    assert (with_zero.factors[0], with_zero.pairs[0]) == (5, 2)
    assert (with_blank.factors[0], with_blank.pairs[0]) == (3, 1)


def test_a_step_with_no_volume_has_a_factor_of_one():
    chain = develop(triangle_of([[0, 200, 250], [0, 300], [160]]))

    assert chain.factors.tolist() == [1, 1.25]
    assert chain.defaulted.tolist() == [True, False]


def test_chosen_link_ratios_alone_make_the_factors():
    excluded = np.zeros((10, 9), dtype=bool)
    excluded[7, 0] = True

    chain = develop(RAA, Choices(excluded=excluded, last_n=3))

    # 1987 and 1989 are left: the excluded 1988 is not replaced.
    assert chain.factors[0] == pytest.approx((4020 + 5395) / (557 + 3133))
    assert chain.pairs.tolist() == [2, 3, 3, 3, 3, 3, 3, 2, 1]
    assert fit("mack", RAA, last_n=3).one_year_se is None


def test_premium_methods_by_hand():
    with_tail = fit("bornhuetter_ferguson", SMALL, loss_ratio=0.5, tail=2)
    cape_cod = fit("cape_cod", SMALL)

    assert fit("chain_ladder", SMALL).reserves == pytest.approx([0, 75, 340])
    assert with_tail.reserves == pytest.approx([200 * 0.5, 250 * 0.6, 250 * 0.84])
    assert cape_cod.parameters["loss_ratio"][0] == pytest.approx(710 / (400 + 400 + 160))
    assert cape_cod.reserves == pytest.approx(np.array([0, 100, 340]) * 710 / 960)
    with pytest.raises(CannotFitError, match="premiums come to zero"):
        fit("cape_cod", replace(SMALL, premium=np.zeros(3)))


def test_tails():
    # chainladder-python 0.10.1, TailCurve("exponential").
    assert fitted_tail(develop(TAYLOR_ASHE).factors) == pytest.approx(1.029499, abs=1e-6)
    halving = np.array([9, 1.5, 1.25, 1.125])
    assert fitted_tail(halving, 2) == pytest.approx(np.prod(1 + 0.5 ** np.arange(4, 104)))
    assert fitted_tail(halving, 4) is None
    assert indicated_tail(np.array([9, 1.01, 1.1])) == 1.1
    assert indicated_tail(np.array([1.1, 1.1, 1.1])) == np.inf
    assert indicated_tail(np.array([2, 1.0005, 1.0])) == 1


def test_percentiles_are_lognormal_where_that_is_sound():
    # A lognormal's median is its mean over the root of 1 + cv^2; a normal's is its mean.
    assert percentiles.quantile([100, 100, -100], [75, 201, 75], 0.5) == pytest.approx([80, 100, -100])
    assert percentiles.quantile(-100, 75, 0.5, shift=200) == pytest.approx(-120)
    assert percentiles.quantile(100, 0, [0.1, 0.995]).tolist() == [100, 100]
    assert percentiles.probability(100, [75, 0, 0], [-1, 99, 100]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("mean", "se", "shift"), [(100, 30, 0), (100, 300, 0), (-5, 3, 0), (-5, 3, 50)])
def test_probability_undoes_quantile(mean, se, shift):
    levels = [0.01, 0.75, 0.995]

    assert percentiles.probability(mean, se, percentiles.quantile(mean, se, levels, shift), shift) == pytest.approx(
        levels
    )


def test_a_first_step_with_one_positive_pair_borrows_its_scatter_and_says_so():
    late = triangle_of([[0, 100, 200, 200], [0, 100, 300], [100, 100], [100]])

    estimate = fit("mack", late)

    # The second step misses its factor of 2.5 by 50 twice, from 100 each time.
    assert develop(late).sigma[:2] ** 2 == pytest.approx([50, 50])
    assert "first step" in estimate.notes[0]
    with pytest.raises(CannotFitError, match="cannot be measured"):
        fit("mack", triangle_of([[0, 100, 150], [50, 100], [40]]))
