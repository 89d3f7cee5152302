"""The slow, obvious way to each figure, in pandas, scipy and statsmodels: the tests' peer and the benchmarks'."""

import math
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from scipy import integrate, optimize, special, stats
from statsmodels.stats.correlation_tools import corr_nearest

LEVELS = np.array([*np.arange(50, 100) / 100, 0.995])


def joint_exceedance(level, rho, df=None):
    """Integrates the law of Y given X, where the engine integrates over an angle."""

    def y_beyond(u):
        if df is None:
            return special.ndtr((rho * special.ndtri(u) - special.ndtri(level)) / math.sqrt(1 - rho**2))
        x = special.stdtrit(df, u)
        spread = math.sqrt((df + x * x) * (1 - rho**2) / (df + 1))
        return special.stdtr(df + 1, (rho * x - special.stdtrit(df, level)) / spread)

    return integrate.quad(y_beyond, level, 1, epsabs=0, epsrel=1e-7)[0]


def matching_rho(level, probability):
    h = special.ndtri(level)

    def gap(rho):
        return special.ndtr(-h) - 2 * special.owens_t(h, math.sqrt((1 - rho) / (1 + rho))) - probability

    return optimize.brentq(gap, -0.99, 0.99)


def loglik(u, v, rho, df=None):
    shape = [[1, rho], [rho, 1]]
    margin = stats.norm if df is None else stats.t(df)
    joint = stats.multivariate_normal(cov=shape) if df is None else stats.multivariate_t(shape=shape, df=df)
    scores = margin.ppf(np.column_stack([u, v]))
    return joint.logpdf(scores).sum() - margin.logpdf(scores).sum()


def gaussian_mpl(u, v):
    return optimize.minimize_scalar(lambda rho: -loglik(u, v, rho), bounds=(-0.999, 0.999)).x


def likeliest_df(u, v, rho):
    return optimize.minimize_scalar(lambda df: -loglik(u, v, rho, df), bounds=(2, 50)).x


def t_mpl(u, v):
    start, bounds = [np.corrcoef(u, v)[0, 1], 0.2], [(-0.999, 0.999), (1 / 50, 1 / 2)]
    rho, inverse = optimize.minimize(lambda p: -loglik(u, v, p[0], 1 / p[1]), start, bounds=bounds).x
    return rho, 1 / inverse


def joint_counts(x_ranks, y_ranks, levels):
    size = len(x_ranks)
    lines = levels[:, None] * (size + 1) + 1e-9
    upper, lower = np.minimum(x_ranks, y_ranks), size + 1 - np.maximum(x_ranks, y_ranks)
    return np.array([(upper > lines).sum(axis=1), (lower > lines).sum(axis=1)])


def simulated_counts(x_ranks, y_ranks, levels, rho, df, trials):
    rng, size, counts = np.random.default_rng(1), len(x_ranks), []
    x_sorted, y_sorted = np.sort(x_ranks), np.sort(y_ranks)
    for _ in range(trials):
        x, noise = rng.standard_normal((2, size))
        y = rho * x + math.sqrt(1 - rho**2) * noise
        if df is not None:
            x, y = np.array([x, y]) / np.sqrt(rng.chisquare(df, size))
        x_at, y_at = (stats.rankdata(values, method="ordinal").astype(int) - 1 for values in (x, y))
        counts.append(joint_counts(x_sorted[x_at], y_sorted[y_at], levels))
    return np.array(counts)


def spearman(x, y):
    return np.corrcoef(stats.rankdata(x), stats.rankdata(y))[0, 1]


def dependence(path, flip, transform, window=24, trials=5000):
    """All but the arachnitude fit, the findings and the charts."""
    levels = pd.read_csv(path, parse_dates=["date"]).set_index("date").sort_index()
    logged = {name: np.log(levels[name]) if how == "log_return" else levels[name] for name, how in transform.items()}
    changes = pd.DataFrame(logged).diff().round(10).dropna()
    changes[flip] *= -1
    ranked, size = changes.rank(), len(changes)
    kendall = changes.corr("kendall")
    x, y = ranked.to_numpy().T[:2]
    u, v = x / (size + 1), y / (size + 1)
    rho, (t_rho, df) = gaussian_mpl(u, v), t_mpl(u, v)
    counts, seen = simulated_counts(x, y, LEVELS, rho, None, trials), joint_counts(x, y, LEVELS)
    t_curve = [joint_exceedance(level, t_rho, df) for level in LEVELS]
    inverted = [2 * math.sin(math.pi * spearman(x, y) / 6), math.sin(math.pi * kendall.iloc[0, 1] / 2)]
    return {
        "spearman": ranked.corr(),
        "kendall": kendall,
        "arachnitude": ((2 * ranked / (size + 1) - 1) ** 2).corr(),
        "gaussian_rho": rho,
        "t": (t_rho, df),
        "df_at_inverted_rho": [likeliest_df(u, v, each) for each in inverted],
        "joint_count": seen,
        "envelope": np.quantile(counts, [0.025, 0.975], axis=0, method="inverted_cdf"),
        "p_value": (1 + (counts >= seen).sum(axis=0)) / (trials + 1),
        "gaussian_probability": [joint_exceedance(level, rho) for level in LEVELS],
        "t_probability": t_curve,
        "matching_rho": [matching_rho(*point) for point in zip(LEVELS, t_curve, strict=True)],
        "rolling": [spearman(x[i : i + window], y[i : i + window]) for i in range(size - window + 1)],
        "from_start": [spearman(x[i:], y[i:]) for i in range(size - window + 1)],
        "repaired": corr_nearest(np.sin(np.pi * kendall.to_numpy() / 2)),
    }


def proxy(path, convention, scr, factors):
    """Every table, but no check of the results' basis, no findings and no charts."""
    assert convention == "loss"
    data = pd.read_csv(path)
    assert data.scenario.is_unique
    data["error"] = data.proxy - data.heavy
    breach, distance = data.error.abs() > 0.05 * scr, (data.error - data.error.median()).abs()
    data["flag"] = np.select(
        [breach & (distance > 5 * 1.4826 * distance.median()), breach], ["outlier", "breach"], "ok"
    )
    data["direction"] = np.select([data.error < 0, data.error > 0], ["understated", "overstated"], "exact")
    data["region"] = np.select(
        [(data.proxy - scr).abs() <= scr / 4, data.proxy.abs() <= scr / 4], ["capital", "origin"], "other"
    )
    capital = data[(data.proxy - scr).abs() <= scr / 4]
    fit = {}
    for region, rows in {"all": data, "origin": data[data.proxy.abs() <= scr / 4], "capital": capital}.items():
        test = stats.ttest_1samp(rows.error, 0)
        fit[region] = {
            "n": len(rows),
            "r2": 1 - (rows.error**2).sum() / ((rows.heavy - rows.heavy.mean()) ** 2).sum(),
            "rmse": math.sqrt((rows.error**2).mean()),
            "mean_error": rows.error.mean(),
            "mean_low": test.confidence_interval().low,
            "mean_high": test.confidence_interval().high,
            "bias_p": test.pvalue,
            "max_abs_error": rows.error.abs().max(),
            "sd_error": rows.error.std(),
            "breaches": (rows.error.abs() > 0.05 * scr).sum(),
        }
    centred = data[factors] - data[factors].mean()
    terms = {name: np.column_stack([data[name] ** power for power in (1, 2, 3)]) for name in factors}
    terms |= {f"{first}*{second}": centred[first] * centred[second] for first, second in combinations(factors, 2)}
    fitted = ((name, sm.OLS(data.error, sm.add_constant(columns)).fit()) for name, columns in terms.items())
    worst = [set(data[name].nlargest(math.ceil(len(data) / 10)).index) for name in ("heavy", "proxy")]
    near = sm.OLS(capital.error, sm.add_constant(capital.proxy - scr)).fit(cov_type="HC3", use_t=True)
    allowance = 2.575829**2 * near.mse_resid / (2 * scr)
    error, (low, high) = near.params.const - allowance, near.conf_int().loc["const"] - allowance
    power = {}
    for region, row in fit.items():
        significant, likely = stats.t.ppf([0.995, 0.8], row["n"] - 1) * row["sd_error"] / math.sqrt(row["n"])
        power[region] = max(scr * (0.01 if region == "origin" else 0.02), significant) + likely
    return {
        "scatter": data,
        "fit": fit,
        "trend": sm.OLS(data.error, sm.add_constant(data.proxy)).fit(cov_type="HC3", use_t=True),
        "scr_error": (near.params.const, allowance, error, low, high, scr - error),
        "sample_size": [
            math.ceil(math.log(0.05) / math.log(0.95)),
            # The trials that it takes to see one more breach, 19 times in 20.
            stats.nbinom.ppf(0.95, breach.sum() + 1, 0.05) + breach.sum() + 1,
            max(10, math.ceil((3.241516 * fit["capital"]["sd_error"] / (0.02 * scr)) ** 2)),
        ],
        "power": power,
        "ranking": [
            stats.spearmanr(data.heavy, data.proxy).statistic,
            stats.kendalltau(data.heavy, data.proxy).statistic,
            len(worst[0] & worst[1]) / len(worst[0]),
        ],
        "drivers": {name: (line.rsquared, line.f_pvalue, line.rsquared_adj) for name, line in fitted},
    }


def daily_history(rows, factors):
    rng = np.random.default_rng(1)
    levels = (rng.standard_normal((factors, rows)) + rng.standard_normal(rows)).cumsum(axis=1).round(3)
    dates = [date(1990, 1, 1) + timedelta(days) for days in range(rows)]
    return pl.DataFrame({"date": dates, **{f"f{index}": column for index, column in enumerate(levels)}})
