import numpy as np
import pytest
from scipy import stats

from engine.ersatz import kolmogorov


@pytest.mark.parametrize("years", [1, 3, 10, 31, 140, 141])
def test_the_chance_is_scipys_closely_enough_for_a_replay(years):
    distances = np.minimum([*np.linspace(0, 3, 41) / np.sqrt(years), *np.arange(1, 8) / (2 * years)], 1)

    chances = [kolmogorov.exceedance(distance, years) for distance in distances]

    assert chances == pytest.approx(stats.kstwo.sf(distances, years), rel=1e-7)
