import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from engine.ersatz import kolmogorov


@pytest.mark.parametrize("years", [1, 3, 10, 31, 140, 141, 360, 2167, 50_000])
def test_the_chance_is_scipys_closely_enough_for_a_replay(years):
    distances = np.minimum(
        [*np.linspace(0, 3, 41 if years < 5000 else 7) / np.sqrt(years), *np.arange(1, 8) / (2 * years)], 1
    )

    chances = [kolmogorov.exceedance(distance, years) for distance in distances]

    assert chances == pytest.approx(stats.kstwo.sf(distances, years), rel=1e-7)


def test_a_history_of_any_length_is_studied_without_the_slow_parts_of_scipy():
    script = (
        "import sys, engine; from engine.ersatz.loss_fit.examples import large_claims;"
        "engine.run('loss-fit', large_claims(300), window=250, trials=99);"
        "assert not {'scipy.stats', 'scipy.optimize'} & set(sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
