"""A large model, and the capital study as a plain numpy and scipy script."""

import numpy as np
from scipy import optimize, stats


def large_model(factors, df=5, seed=1):
    """Normal and lognormal factors in turn, joined by a t copula, with a full quadratic proxy."""
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(-0.7, 0.7, factors)
    shapes = (
        {"distribution": "normal", "mean": 0, "sd": 0.1},
        {"distribution": "lognormal", "mu": 0, "sigma": 0.15, "shift": -1},
    )
    pairs = [(i, j) for i in range(factors) for j in range(i, factors)]
    return {
        "convention": "loss",
        "copula": {"family": "t", "df": df},
        "factors": [{"name": f"f{i}", **shapes[i % 2]} for i in range(factors)],
        "correlations": [[f"f{i}", f"f{j}", loadings[i] * loadings[j]] for i, j in pairs if i < j],
        "proxy": [{"term": f"f{i}", "coefficient": rng.normal(0, 500)} for i in range(factors)]
        + [{"term": f"f{i}*f{j}", "coefficient": rng.normal(0, 40)} for i, j in pairs],
    }


def capital(model, trials, seed=1):
    """The SCR, the expected shortfall, the allocation and the likeliest scenario of a `large_model`."""
    size, df, rng = len(model["factors"]), model["copula"]["df"], np.random.default_rng(seed)
    margins = [
        stats.norm(f["mean"], f["sd"]) if "sd" in f else stats.lognorm(f["sigma"], f["shift"], np.exp(f["mu"]))
        for f in model["factors"]
    ]
    correlations, linear, quadratic = np.eye(size), np.zeros(size), np.zeros((size, size))
    for first, second, rho in model["correlations"]:
        correlations[int(first[1:]), int(second[1:])] = correlations[int(second[1:]), int(first[1:])] = rho
    for term in model["proxy"]:
        at = tuple(int(name[1:]) for name in term["term"].split("*"))
        (linear if len(at) == 1 else quadratic)[at] = term["coefficient"]
    root, quadratic = np.linalg.cholesky(correlations), (quadratic + quadratic.T) / 2

    def values(uncorrelated):
        uniforms = stats.t.cdf(uncorrelated @ root.T, df)
        return np.stack([margin.ppf(uniforms[..., at]) for at, margin in enumerate(margins)], axis=-1)

    def shares(x):
        return x * (linear + x @ quadratic)

    draws = rng.standard_normal((trials, size)) / np.sqrt(rng.chisquare(df, (trials, 1)) / df)
    x = values(draws)
    losses = shares(x).sum(axis=1)
    order, rank = np.argsort(losses), round(0.995 * trials)
    scr, reach = losses[order[rank - 1]], round(0.2 * (trials - rank))
    window = order[rank - 1 - reach : rank + reach]
    euler = shares(x[window]).mean(axis=0)
    on_target = {"type": "eq", "fun": lambda w: shares(values(w)).sum() / scr - 1}
    found = optimize.minimize(lambda w: w @ w, draws[window].mean(axis=0), method="SLSQP", constraints=on_target)
    return scr, losses[order[rank:]].mean(), euler * scr / euler.sum(), values(found.x)
