import numpy as np
import pytest
from scipy import stats

from engine.capital import ranks, through_time
from tests.engine.capital import plain


def tied_pair(shape, grain, seed=1):
    x, noise = np.random.default_rng(seed).standard_normal((2, *shape))
    return (x / grain).round(), ((x + noise) / grain).round()


@pytest.mark.parametrize("size", [10, 16, 17, 33, 500, 4099])
@pytest.mark.parametrize("grain", [1e-9, 0.5])
def test_rank_statistics_of_a_batch_equal_scipys_for_each_sample(size, grain):
    x, y = tied_pair((2, 3, size), grain)
    x_ranks, y_ranks = ranks.average_ranks(x), ranks.average_ranks(y)

    assert (x_ranks == stats.rankdata(x, axis=-1)).all()
    for at in np.ndindex(2, 3):
        assert ranks.kendall(x_ranks, y_ranks)[at] == pytest.approx(stats.kendalltau(x[at], y[at]).statistic)
        assert ranks.correlation(x_ranks, y_ranks)[at] == pytest.approx(stats.spearmanr(x[at], y[at]).statistic)


def test_kendall_counts_more_pairs_than_32_bits_hold():
    x, y = tied_pair((200_000,), 0.3)

    tau = ranks.kendall(ranks.average_ranks(x), ranks.average_ranks(-y))

    assert tau == pytest.approx(stats.kendalltau(x, -y).statistic)


def test_a_cross_has_no_correlation_and_full_arachnitude():
    # Each point lies on one diagonal or the other, so |2u − 1| = |2v − 1|.
    x, y = np.arange(1.0, 9), np.array([8.0, 2, 3, 5, 4, 6, 7, 1])

    assert ranks.arachnitude(x, y) == pytest.approx(1)
    assert ranks.correlation(x, y) == pytest.approx(-4 / 21)


def test_the_spearman_interval_covers_the_truth_95_times_in_100():
    x, y = tied_pair((4000, 100), 1e-9)
    truth = 6 / np.pi * np.arcsin(0.5**0.5 / 2)

    low, high = ranks.spearman_interval(ranks.correlation(ranks.average_ranks(x), ranks.average_ranks(y)), 100)

    assert ((low < truth) & (truth < high)).mean() == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("size", [20, 32, 65, 1100])
@pytest.mark.parametrize("grain", [1e-9, 0.4])
def test_correlation_through_time_equals_ranking_each_part_afresh(size, grain):
    x, y = tied_pair((size,), grain)
    starts = range(size - 11)

    assert through_time.spearman_from_start(x, y)[:-11] == pytest.approx([plain.spearman(x[i:], y[i:]) for i in starts])
    assert through_time.rolling_spearman(x, y, 12) == pytest.approx(
        [plain.spearman(x[i : i + 12], y[i : i + 12]) for i in starts]
    )


def test_a_constant_spell_has_no_correlation():
    x, y = np.array([1.0, 2, 3, 3, 3]), np.arange(5.0)

    assert np.isnan(through_time.spearman_from_start(x, y)).tolist() == [False, False, True, True, True]
    assert np.isnan(through_time.rolling_spearman(x, y, 3)).tolist() == [False, False, True]
