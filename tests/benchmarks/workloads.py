"""What `interfaces` times: each study, and some awkward inputs, at three sizes."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from engine.capital.examples import HISTORY_PARAMS, SCENARIO_PARAMS, market_history, out_of_sample
from engine.ersatz.loss_fit.examples import large_claims
from engine.mortality.examples import annuity_extract, eventful_extract
from engine.reserving.examples import completed_squares, paid_triangle
from tests.engine.capital.plain_capital import large_model

TAKEN = date(2025, 12, 31)
DATED = {"extract_date": str(TAKEN)}


def csv(table, path):
    table.write_csv(path)


def xlsx(table, path):
    with path.open("wb") as file:
        table.write_excel(file)


def untidy(table, path):
    """A title, empty rows, loud headers, semicolons, day-first dates and decimal commas, in Windows-1252."""
    loud = table.rename(lambda name: name.replace("_", " ").upper())
    text = loud.write_csv(separator=";", decimal_comma=True, date_format="%d/%m/%Y", line_terminator="\r\n")
    path.write_text(f"Annuities in £\r\n\r\n{text}\r\n\r\n", "cp1252", newline="")


def model(content, path):
    path.write_text(json.dumps(content))


def lives(size, seed):
    return annuity_extract(size, seed=seed)


def lives_by_age(size, seed):
    def age(day):
        return ((day - pl.col("date_of_birth")).dt.total_days() / 365.25).round(4)

    return lives(size, seed).select(
        "sex",
        "pension",
        entry_age=age(pl.col("commencement_date")),
        exit_age=age(pl.col("end_date").fill_null(TAKEN)),
        died=(pl.col("status") == "dead").cast(int),
    )


@dataclass(frozen=True)
class Workload:
    """A size counts `unit`s. Where the unit is trials it is that param, and otherwise `data` makes a file of it."""

    study: str
    unit: str
    small: int
    usual: int
    data: Callable[[int, int], object] | None = None
    params: dict = field(default_factory=dict)
    save: Callable[[object, Path], None] = csv
    kind: str = ""

    def made(self, size, seed, path):
        """The file, if there is one, and the params."""
        if self.data:
            self.save(self.data(size, seed), path)
        return self.data and path, self.params | ({"trials": size} if self.unit == "trials" else {})


WORKLOADS = [
    Workload("ersatz", "trials", 10_000, 100_000),
    Workload("robustness", "trials", 2000, 20_000),
    Workload("loss-fit", "losses", 30, 300, lambda size, seed: large_claims(size, seed=seed)),
    Workload("projection", "trials", 10_000, 100_000),
    Workload("survival", "lives", 1000, 100_000, lives, DATED, kind="dates"),
    Workload("survival", "lives", 1000, 100_000, lives_by_age, kind="ages"),
    Workload("survival", "lives", 1000, 50_000, lives, DATED, untidy, "untidy"),
    Workload("survival", "lives", 1000, 10_000, lives, DATED, xlsx, "xlsx"),
    Workload("graduation", "lives", 2000, 50_000, lives, DATED | {"factors": ["sex"]}, kind="dates"),
    Workload("graduation", "lives", 2000, 20_000, lives_by_age, {"factors": ["pension"]}, kind="ages, numeric factor"),
    Workload(
        "mortality-timeline",
        "lives",
        5000,
        50_000,
        lambda size, seed: eventful_extract(size, taken_on=TAKEN, seed=seed),
        DATED,
    ),
    Workload("cohort-test", "trials", 20, 200),
    Workload("dependence", "months", 60, 240, lambda size, seed: market_history(size, seed=seed), HISTORY_PARAMS),
    Workload(
        "proxy",
        "scenarios",
        100,
        20_000,
        lambda size, seed: out_of_sample(size, seed=seed),
        SCENARIO_PARAMS | {"scr": 1000},
    ),
    Workload("capital", "trials", 20_000, 200_000, lambda _size, _seed: large_model(30), save=model),
    Workload("copula-test", "trials", 100, 1000),
    Workload("reserve", "trials", 1000, 10_000, lambda _size, seed: paid_triangle(20, seed)),
    Workload("reserve-test", "squares", 10, 100, lambda size, seed: completed_squares(size, seed=seed)),
]
