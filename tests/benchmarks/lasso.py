"""The whole study with the lasso, beside R glmnet's cross-validation alone on the same basis, folds and penalties.

Set OPENBLAS_NUM_THREADS=1, as the command line and the server do.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import engine
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.reserving.plain_lasso import changed_law, plain_basis

R_SCRIPT = """
suppressMessages(library(glmnet))
read <- function(name) readBin(file.path(commandArgs(TRUE), name), "double", 2e7)
y <- read("y"); past <- matrix(read("past"), length(y)); future <- matrix(read("future"), ncol = ncol(past))
seconds <- system.time(fit <- cv.glmnet(past, y, family = "poisson", lambda = read("penalties"),
  foldid = (seq_along(y) - 1) %% 8 + 1, standardize = FALSE))[["elapsed"]]
cat(seconds, sum(predict(fit, future, s = "lambda.min", type = "response")), format(packageVersion("glmnet")))
"""


def comparisons():
    if not shutil.which("Rscript"):
        print("skipped the lasso beside R glmnet: Rscript is not on the PATH.")
        return
    triangle = changed_law(40, seed=1)
    origin, lag = np.nonzero(triangle.known)
    cells = pl.DataFrame({"origin": 1981 + origin, "development": lag + 1, "paid": triangle.cumulative[origin, lag]})
    study = partial(engine.run, "reserve", cells, methods=["lasso"], tail=1)
    tables, seconds = study().tables, best_time(study, 3)
    columns, amounts = plain_basis(triangle.known), triangle.incremental[triangle.known]
    arrays = {
        "y": amounts / amounts.mean(),
        "past": columns[:, triangle.known],
        "future": columns[:, triangle.future],
        "penalties": tables["lasso_cv"]["penalty"].to_numpy(),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            values.tofile(Path(folder, name))
        peer, reserve, version = subprocess.check_output(["Rscript", "-e", R_SCRIPT.strip(), folder], text=True).split()
    # glmnet runs at its default precision, so it may settle on a nearby penalty.
    note = f"Our reserve is {tables['summary']['reserve'][0] / (float(reserve) * amounts.mean()):.4f} of the peer's."
    yield Comparison(
        "`reserve`, 40 by 40, the lasso with 8 folds", seconds, 10, f"R glmnet {version}", float(peer), note
    )
