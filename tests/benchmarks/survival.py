"""A million lives, from the file and once read, beside pandas and lifelines."""

import hashlib
import json
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from lifelines import KaplanMeierFitter

import engine
from engine.mortality.examples import annuity_extract
from tests.benchmarks.timing import Comparison, best_time

LIVES, EXTRACT_DATE = 1_000_000, "2025-12-31"
# VmHWM is Linux's peak for this process alone; getrusage would report the parent's if that were larger.
PEAK_MEMORY = """
import json, sys, engine
engine.run(sys.argv[1], sys.argv[2], **json.loads(sys.argv[3]))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def peer_ages(path):
    lives = pd.read_csv(path, parse_dates=["date_of_birth", "commencement_date", "end_date"], date_format="%Y-%m-%d")
    end = lives["end_date"].fillna(pd.Timestamp(EXTRACT_DATE))
    lives["entry_age"] = (lives["commencement_date"] - lives["date_of_birth"]).dt.days / 365.25
    lives["exit_age"] = (end - lives["date_of_birth"]).dt.days / 365.25
    lives["died"] = lives["status"] == "dead"
    return lives


def peer_curves(lives, by):
    return [
        KaplanMeierFitter().fit(group["exit_age"], group["died"], entry=group["entry_age"])
        for _, group in lives[[by, "entry_age", "exit_age", "died"]].groupby(by)
    ]


def by_age(lives):
    """The same lives in the ages layout: how each file differs, its rows, and its decimals."""
    columns = {name: np.asarray(lives[name], float) for name in ("entry_age", "exit_age", "died")}
    plain = pl.DataFrame(columns | {"sex": lives["sex"].tolist()}).cast({"died": int})
    part_day = np.random.default_rng(7).random(len(lives)) / 365.25
    yield "", plain, 4
    yield ", with ids,", plain.with_columns(id=pl.Series(lives["id"].tolist())), 4
    yield ", nearly all different,", plain.with_columns(pl.col("entry_age", "exit_age") + part_day), 6


def peak_memory(study, path, limit, **params):
    """A note of the gigabytes that a run takes in a process of its own."""
    if sys.platform != "linux":
        return ""
    given = json.dumps(params, default=str)
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, study, path, given])) / 1e6
    return f"Peak memory {peak:.2f} GB, {'within' if peak < limit else '**past**'} the limit of {limit:g}."


def floor(path):
    """What no study of a file can avoid: its fingerprint, and its cells."""
    seconds = best_time(lambda: (hashlib.sha256(path.read_bytes()), pl.read_csv(path)), 3)
    return f"Hashing and parsing alone take {1000 * seconds:.0f} ms."


def comparisons():
    with TemporaryDirectory() as folder:
        dated, aged = Path(folder, "dated.csv"), Path(folder, "ages.csv")
        annuity_extract(LIVES, seed=7).write_csv(dated)
        yield Comparison(
            "survival: a CSV of 1M lives to audited curves",
            best_time(lambda: engine.run("survival", dated, extract_date=EXTRACT_DATE), 3),
            2,
            "pandas and lifelines, curves only",
            best_time(lambda: peer_curves(peer_ages(dated), "sex"), 3),
            peak_memory("survival", dated, 1, extract_date=EXTRACT_DATE),
        )

        lives, data = peer_ages(dated), engine.read("survival", dated, extract_date=EXTRACT_DATE)
        # Groupings take turns, so that none is answered from the one remembered.
        groupings, ages = cycle([["region"], ["pension_band"]]), cycle(range(61, 80))
        for change, by, settings in (
            ("regrouping", "region", lambda: {"group_by": next(groupings)}),
            ("a new start age for", "sex", lambda: {"start_age": next(ages)}),
        ):
            yield Comparison(
                f"survival: {change} 1M lives already read",
                best_time(lambda settings=settings: engine.run("survival", data, **settings()), 10),
                5,
                "lifelines' fit",
                best_time(lambda by=by: peer_curves(lives, by)),
            )

        for layout, frame, decimals in by_age(lives):
            frame.write_csv(aged, float_precision=decimals)
            yield Comparison(
                f"survival: a CSV of 1M lives by age{layout} to audited curves",
                best_time(lambda: engine.run("survival", aged), 3),
                2,
                "pandas and lifelines, curves only",
                best_time(lambda: peer_curves(pd.read_csv(aged), "sex"), 3),
                floor(aged),
            )
