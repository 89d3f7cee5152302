"""The capital study, beside a plain numpy and scipy script; its what-ifs; and its memory at the largest size."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import engine
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.capital import plain_capital

LARGEST_RUN = """
import resource, sys, time, engine
start = time.perf_counter()
engine.run("capital", sys.argv[1], trials=20_000_000, sensitivities=[])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


def saved(folder, factors):
    (path := Path(folder, f"{factors}.json")).write_text(json.dumps(plain_capital.large_model(factors)))
    return path


def what_ifs(path):
    model = engine.read("capital", path)
    engine.run("capital", model)
    for work, target, changes in (
        ("a new copula", 1, [{"df": df} for df in (3, 4, 6, 7, 8)]),
        ("a new scenario", 0.1, [{"scenarios": {"Your scenario": {"f0": -step / 20}}} for step in range(5)]),
    ):
        times = [best_time(partial(engine.run, "capital", model, **change), 1) for change in changes]
        yield Comparison(f"capital what-if on {work}, 1M by 30, median", float(np.median(times)), target)


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        # The largest goes first: a child's peak memory starts from its parent's.
        largest = subprocess.check_output([sys.executable, "-c", LARGEST_RUN, saved(folder, 100)])
        seconds, gigabytes = map(float, largest.split())
        memory = f"Peak memory {gigabytes:.2f} GB, {'within' if gigabytes < 2 else 'MISSING'} the target of 2 GB."
        yield Comparison("capital, 20M scenarios by 100 factors", seconds, 60, note=memory)
        path = saved(folder, 30)
        ours = best_time(partial(engine.run, "capital", path, sensitivities=[]))
        peer = best_time(partial(plain_capital.capital, plain_capital.large_model(30), 1_000_000), 1)
        yield Comparison("capital, 1M scenarios by 30 factors, t copula", ours, 25, "a plain script", peer)
        yield from what_ifs(path)
