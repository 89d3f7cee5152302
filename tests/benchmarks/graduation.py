"""A million lives already read, beside R's flexsurv and survival, and the memory that ten million take."""

import shutil
import subprocess
import sys
import time
from datetime import date
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import engine
from engine.mortality import factors
from engine.mortality.examples import annuity_extract
from engine.mortality.experience import experience
from engine.mortality.graduation.cox import cox
from engine.mortality.params import ExtractParams
from tests.benchmarks.survival import peak_memory
from tests.benchmarks.timing import Comparison, best_time

LIVES, EXTRACT_DATE, FACTORS, START_AGE = 1_000_000, date(2025, 12, 31), ["sex", "region"], 60
PEERS = {
    "R flexsurv": 'flexsurv::flexsurvreg(formula, data = lives, dist = "gompertz")',
    "R coxph": 'coxph(formula, data = lives, ties = "efron")',
}
# Only the fit is timed. Ages are counted from the start age, where flexsurv's own starting values serve it well.
R_SCRIPT = """
suppressMessages({{library(survival); library(flexsurv)}})
lives <- read.csv(commandArgs(TRUE)[1], colClasses = c("factor", "factor", "numeric", "numeric", "integer"))
formula <- Surv(entry, exit, died) ~ sex + region
seconds <- system.time(fit <- {fit})[["elapsed"]]
cat(seconds, coef(fit)[["sexM"]])
"""


def age_on(day):
    return (day - pl.col("date_of_birth")).dt.total_days() / 365.25


def by_age(extract):
    entry, exit = age_on(pl.col("commencement_date")), age_on(pl.col("end_date").fill_null(EXTRACT_DATE))
    return extract.select(*FACTORS, "pension", "status", entry_age=entry, exit_age=exit)


def r_fits(extract, path):
    """Each peer's seconds, and its estimate for men."""
    by_age(extract).filter(pl.col("exit_age") > START_AGE).select(
        *FACTORS,
        entry=(pl.col("entry_age") - START_AGE).clip(0),
        exit=pl.col("exit_age") - START_AGE,
        died=(pl.col("status") == "dead").cast(int),
    ).write_csv(path)
    commands = {peer: ["Rscript", "-e", R_SCRIPT.format(fit=fit).strip(), path] for peer, fit in PEERS.items()}
    return {peer: list(map(float, subprocess.check_output(command).split())) for peer, command in commands.items()}


def timed_after(set_up, work, repeats=3):
    """The best time of `work(window)`, each in a window that nothing but `set_up(window)` has seen."""
    times = []
    for _ in range(repeats):
        window = {"extract_date": EXTRACT_DATE, "max_rejected_share": next(FRESH)}
        set_up(window)
        times.append(best_time(lambda window=window: work(window), 1))
    return min(times)


# The engine remembers its work by window. A setting that changes no result makes it start again.
FRESH = count(0.051, 1e-6)


def study(data, names):
    return lambda window: engine.run("graduation", data, factors=names, start_age=START_AGE, **window)


def against_r(extract, data, path):
    if not shutil.which("Rscript"):
        print("skipped graduation beside R: Rscript is not on the PATH.")
        return

    def audit(window):
        return experience(data.loaded, ExtractParams(**window))

    def cox_alone(window):
        seen = audit(window)
        return cox(seen, factors.design(seen, ExtractParams(**window), FACTORS, START_AGE))

    peers, tables = r_fits(extract, path), study(data, FACTORS)({}).tables
    for work, peer, target, set_up, run, table in (
        ("the whole study of 1M lives already read", "R flexsurv", 100, dict, study(data, FACTORS), "parameters"),
        ("the whole study of 1M lives already audited", "R flexsurv", 100, audit, study(data, FACTORS), "parameters"),
        ("Cox on 1M lives already audited", "R coxph", 50, audit, cox_alone, "cox"),
    ):
        seconds, theirs = peers[peer]
        ours = tables[table].filter(term="sex=male")["estimate"].item()
        note = f"sex=male is {ours:.5f} against {theirs:.5f}."
        yield Comparison(f"graduation: {work}", timed_after(set_up, run, 7), target, peer, seconds, note)


def ten_million(extract, path):
    """The million lives ten times over, under new ids and postcodes."""
    with path.open("wb") as file:
        for copy in range(10):
            extract.with_columns(pl.col("id", "postcode") + str(copy)).write_csv(file, include_header=not copy)
    start = time.perf_counter()
    note = peak_memory("graduation", path, 6, extract_date=EXTRACT_DATE, factors=FACTORS)
    return Comparison("graduation: a CSV of 10M lives", time.perf_counter() - start, 30, note=note)


def comparisons():
    extract = annuity_extract(LIVES, seed=7)
    part_day = np.random.default_rng(7).random(LIVES) / 365.25
    dated = engine.read("graduation", extract, extract_date=EXTRACT_DATE)
    aged = engine.read("graduation", by_age(extract).with_columns(pl.col("entry_age", "exit_age") + part_day))
    with TemporaryDirectory() as folder:
        yield from against_r(extract, dated, Path(folder, "ages.csv"))
        for layout, data in (("dated lives", dated), ("lives by age, all different", aged)):
            for added in ("region", "pension"):
                seconds = timed_after(study(data, ["sex"]), study(data, ["sex", added]), 2)
                yield Comparison(f"graduation: adding {added} to sex, for 1M {layout}", seconds, 1)
        interest = count(0.01, 0.001)
        seconds = best_time(lambda: study(dated, ["sex", "pension"])({"interest": next(interest)}))
        yield Comparison("graduation: a new interest rate, for 1M lives", seconds, 0.2)
        if sys.platform == "linux":
            yield ten_million(extract, Path(folder, "dated.csv"))
