"""Lives generated from known parameters, and the laws written plainly from their definitions."""

import numpy as np
import polars as pl

import engine

TRUTH = {
    "gompertz": {"intercept": -12.0, "age": 0.11},
    "makeham": {"intercept": -13.0, "age": 0.12, "makeham": -4.5},
    "perks": {"intercept": -12.0, "age": 0.115},
    "beard": {"intercept": -13.0, "age": 0.13, "beard": 0.7},
    "makeham_beard": {"intercept": -15.0, "age": 0.15, "makeham": -4.5, "beard": 0.7},
    "hermite": {"intercept": -5.5, "gradient_youngest": 2.0, "oldest": -0.5},
}
EFFECTS = {"sex=male": 0.5, "score": -0.02}


def mu(law, p, age, g=0.0):
    if law == "hermite":
        s = np.clip((age - 50) / 60, 0, 1)
        h00, h10, h01 = (1 + 2 * s) * (1 - s) ** 2, s * (1 - s) ** 2, s**2 * (3 - 2 * s)
        return np.exp((p["intercept"] + g) * h00 + p["gradient_youngest"] * h10 + p["oldest"] * h01)
    m, k = np.exp(p.get("makeham", -np.inf)), np.exp(p.get("beard", 0 if law == "perks" else -np.inf))
    rate = np.exp(p["intercept"] + g + p["age"] * age)
    return (m + rate) / (1 + k * rate)


def effect(p, lives):
    return p.get("sex=male", 0) * (lives["sex"] == "M").to_numpy() + p.get("score", 0) * lives["score"].to_numpy()


def integral(law, p, lives):
    """Each life's integrated hazard, by the midpoint rule."""
    entry, exit = lives["entry_age"].to_numpy(), lives["exit_age"].to_numpy()
    ages = entry + (np.arange(400)[:, None] + 0.5) / 400 * (exit - entry)
    return mu(law, p, ages, effect(p, lives)).mean(axis=0) * (exit - entry)


def portfolio(law="gompertz", lives=4000, seed=1, effects=EFFECTS):
    """Ten years of lives who enter from 45 to 100. Deaths are drawn by thinning a hazard that is never exceeded."""
    rng, truth = np.random.default_rng(seed), TRUTH[law] | effects
    entry = rng.uniform(45, 100, lives)
    frame = pl.DataFrame({"sex": rng.choice(["F", "M"], lives), "score": rng.normal(5, 10, lives), "entry_age": entry})
    g, exit, died, age = effect(truth, frame), entry + 10, np.zeros(lives, bool), entry
    ceiling = 1.2 * np.maximum(mu(law, truth, entry, g), mu(law, truth, exit, g))
    while (age < exit).any():
        age = age + rng.exponential(1 / ceiling)
        dies = (age < exit) & (rng.random(lives) * ceiling < mu(law, truth, np.minimum(age, exit), g))
        exit, died = np.where(dies, age, exit), died | dies
    return frame.with_columns(exit_age=exit, died=died.astype(int), pension=rng.lognormal(8, 1, lives))


def run(data, **params):
    return engine.run("graduation", data, **{"start_age": 45, "trials": 100} | params)


def estimates(result, law=None):
    rows = result.tables["parameters"].filter(law=law or result.params["laws"][0])
    return dict(rows.select("term", "estimate").drop_nulls().rows())
