"""Example Life: some sound models and some flawed. Its files are generated, and every figure comes from the engine."""

from datetime import date
from typing import Any

import polars as pl

from app.services import accounts, datasets, reviews, runs
from app.services.access import Caller, operator
from app.services.site import Site
from app.store.models import Role
from engine.capital.examples import HISTORY_PARAMS, SCENARIO_PARAMS, market_history, out_of_sample
from engine.mortality.examples import annuity_extract

MILLIONS = {"currency": "GBP", "scale": 1_000_000}


def build(site: Site, head_name: str, chief_name: str, director_name: str) -> None:
    head, _, director = (
        _join(site, *who) for who in ((head_name, "admin"), (chief_name, "analyst"), (director_name, "viewer"))
    )
    year_end = date(2026, 12, 31)

    def run(name: str, study: str, file: tuple[str, pl.DataFrame] | None = None, /, **params: Any) -> str:
        data = datasets.upload(head, file[0], [file[1].write_csv().encode()]).id if file else None
        return runs.run_here(head, runs.NewRun(name=name, study=study, data=data, params=params)).id

    done = (
        run(
            "Proxy model",
            "proxy",
            ("out_of_sample.csv", out_of_sample(understates_tail=True)),
            **SCENARIO_PARAMS,
            scr=1000,
            **MILLIONS,
        ),
        run("Operational risk", "ersatz", reference={"mean": 20}, **MILLIONS),
        run(
            "Shares and credit",
            "dependence",
            ("markets.csv", market_history(df=3, seed=4)),
            **HISTORY_PARAMS,
            rho=0.5,
        ),
        run(
            "Bought-in annuities",
            "survival",
            ("bought_in.csv", annuity_extract(12_000, extract_date=year_end, faults=["scrambled_sex"])),
            extract_date=year_end,
        ),
        run(
            "Own annuities",
            "survival",
            ("annuities.csv", annuity_extract(20_000, extract_date=year_end, seed=2)),
            extract_date=year_end,
        ),
    )
    reviews.save(head, reviews.ReviewDetails(name="Year-end 2026", runs=done, viewers=(director.id,)))


def _join(site: Site, name: str, role: Role) -> Caller:
    account = accounts.add(operator(site), accounts.NewAccount(name=name, role=role))
    return Caller(site, account.id, account.name, account.role)
