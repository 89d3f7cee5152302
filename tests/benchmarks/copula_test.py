"""The copula test's fits against a loop of pyvinecopulib's, and a whole what-if."""

from functools import partial

import numpy as np

import engine
from engine.capital.copula_test.params import METHODS
from engine.capital.copula_test.tables import CHUNK_TRIALS
from engine.capital.copula_test.trials import fit_all, histories
from tests.benchmarks.timing import Comparison, best_time

MONTHS, TRIALS, PEER_TRIALS = 192, 1000, 40
# The methods that the peer has, as its family and method.
SHARED = {
    "gaussian_kendall": ("gaussian", "itau"),
    "gaussian_mpl": ("gaussian", "mle"),
    "t_kendall": ("student", "itau"),
    "t_mpl": ("student", "mle"),
}


def ours(x, y, methods):
    for start in range(0, len(x), CHUNK_TRIALS):
        fit_all(x[start : start + CHUNK_TRIALS], y[start : start + CHUNK_TRIALS], methods, 0.9)


def peers(vine, x, y, methods):
    for pair in zip(x, y, strict=True):
        points = np.asfortranarray(np.column_stack(pair) / (MONTHS + 1))
        for family, method in map(SHARED.get, methods):
            copula = vine.Bicop(family=getattr(vine.BicopFamily, family))
            copula.fit(points, controls=vine.FitControlsBicop(parametric_method=method))


def comparisons():
    what_if = partial(engine.run, "copula-test", df=4)
    yield Comparison(f"copula-test, all {len(METHODS)} methods on {TRIALS:,} histories", best_time(what_if), 1)
    try:
        import pyvinecopulib as vine
    except ImportError:
        print("skipped the fits against pyvinecopulib, which is not installed")
        return
    x, y = histories(np.random.default_rng(1), TRIALS, MONTHS, 0.5, 4)
    for methods in (list(SHARED), ["t_mpl"]):
        loop = best_time(partial(peers, vine, x[:PEER_TRIALS], y[:PEER_TRIALS], methods), 2) * TRIALS / PEER_TRIALS
        yield Comparison(
            f"{', '.join(methods)} on {TRIALS:,} histories of {MONTHS} months",
            best_time(partial(ours, x, y, methods), 25),
            100,
            f"pyvinecopulib {vine.__version__}",
            loop,
            f"One thread each; the peer's time is scaled up from {PEER_TRIALS} histories.",
        )
