"""CSR on Meyers's worked example against NumPyro's NUTS, in seconds for 1,000 effective draws.

Each side counts the least effective size of the total, gamma, and the first and last variances.
"""

import time
from importlib.util import find_spec

import numpy as np

from engine.reserving.bayes.mixing import mixing
from engine.reserving.catalogue import find
from engine.reserving.method import Choices
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.reserving.meyers_example import PAID, triangle

DRAWS = 4_000


def numpyro_runs(paid):
    """A first run, which compiles, and a second."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Normal, Uniform
    from numpyro.infer import MCMC, NUTS

    numpyro.enable_x64()
    origins, lags = paid.cumulative.shape
    i, j = np.nonzero(~paid.future)

    def model():
        e = numpyro.sample("e", Normal(-0.4, 10**0.5))
        a = numpyro.sample("a", Normal(0, 10**0.5).expand([origins - 1]))
        b = jnp.append(numpyro.sample("b", Normal(0, 10**0.5).expand([lags - 1])), 0)
        gamma = numpyro.sample("gamma", Normal(0, 0.05))
        u = numpyro.sample("u", Uniform(0, 1).expand([lags]))
        variances = numpyro.deterministic("variances", jnp.cumsum(u[::-1])[::-1])
        levels = numpyro.deterministic("levels", np.log(paid.premium) + e + jnp.append(0, a))
        cells = Normal(levels[i] + b[j] * (1 - gamma) ** i, jnp.sqrt(variances[j]))
        numpyro.sample("cells", cells, obs=np.log(paid.cumulative[i, j]))

    sampler = MCMC(NUTS(model), num_warmup=1_000, num_samples=DRAWS, progress_bar=False)
    for seed, run in enumerate(["first run", "second run"]):
        start = time.perf_counter()
        sampler.run(jax.random.key(seed))
        draws = {name: np.asarray(values) for name, values in sampler.get_samples().items()}
        seconds = time.perf_counter() - start
        variances = draws["variances"]
        ultimates = np.random.default_rng(seed).lognormal(draws["levels"][:, 1:], np.sqrt(variances[:, -1:]))
        totals = ultimates.sum(1) + paid.latest[0]
        watched = np.log(totals), draws["gamma"], np.log(variances[:, 0]), np.log(variances[:, -1])
        effective = min(mixing(values[:, None]).effective_draws for values in watched)
        yield f"NumPyro {numpyro.__version__}, {run},", seconds, effective, totals.mean()


def comparisons():
    if find_spec("numpyro") is None:
        print("skipped CSR: numpyro is not installed")
        return
    paid = triangle(PAID)

    def ours():
        return find("csr").fit(paid, Choices(draws=DRAWS), np.random.default_rng(1))

    estimate = ours()
    seconds = 1_000 * best_time(ours) / estimate.parameters["effective_sample_size"][0]
    ultimate = estimate.reserves.sum() + paid.latest.sum()
    for peer, peer_seconds, effective, peer_ultimate in numpyro_runs(paid):
        note = f"Ultimate {ultimate:,.0f} against {peer_ultimate:,.0f}, from {effective:,.0f} effective draws."
        yield Comparison("CSR, 1,000 effective draws", seconds, 5, peer, 1_000 * peer_seconds / effective, note)
