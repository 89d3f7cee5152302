"""Example Life, over two year-ends. Its files are generated, and every figure comes from the engine."""

from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

from app.demo import deep_dives, minutes
from app.demo.deep_dives import MILLIONS
from app.jobs import Deferred
from app.services import accounts, datasets, packs, plan, reviews, runs
from app.services.access import Caller, operator
from app.services.site import Site
from app.store.models import Role
from engine.capital.examples import HISTORY_PARAMS, SCENARIO_PARAMS, market_history, out_of_sample
from engine.capital.model.template import template
from engine.mortality.examples import annuity_extract

YEAR = 2026
PRICED = {"scr_trials": 200_000, **MILLIONS}
MODELS: dict[str, tuple[str, list[Any]]] = {
    "Capital model": ("Head of capital", ["capital", "monitoring"]),
    "Operational risk": ("Chief risk officer", ["capital"]),
    "Longevity basis": ("Head of longevity", ["pricing", "reserving"]),
    "Expense risk": ("Finance director", ["capital"]),
    "Catastrophe model": ("Chief risk officer", ["capital"]),
}


def build(site: Site, head_name: str, chief_name: str, director_name: str) -> None:
    head, chief, director = (
        _join(site, *who) for who in ((head_name, "admin"), (chief_name, "analyst"), (director_name, "viewer"))
    )
    old_files = _upload(head, YEAR - 1)
    model = deep_dives.upload(head, "capital_model", template())
    details = reviews.ReviewDetails(**_dated(YEAR - 1), firm="Example Life", materiality=25, **MILLIONS)
    last = reviews.create(head, details).id
    _plan(head, last, old_files | {"model": model})
    plan.run_all(head, last, {})
    minutes.last_year(head, last, YEAR - 1)
    reviews.share(head, last, [director.id])
    _sign(last, head, chief)

    this = reviews.roll_forward(head, last, reviews.NextReview(**_dated(YEAR))).id
    new_files = _upload(head, YEAR)
    plan.run_all(head, this, {old_files[name]: new_files[name] for name in old_files})
    # A run that was tried and not chosen, which the review lists all the same.
    fitted = runs.NewRun(
        name="Shares and credit, with a t copula",
        study="dependence",
        data={"history": new_files["markets"], "model": model},
        params={"reference": "t", **PRICED},
    )
    runs.submit(head, fitted)
    reviews.share(head, this, [director.id])
    minutes.this_year(head, director, this, YEAR)
    _sign(this, head, chief)
    deep_dives.queue(replace(head, site=Site(site.settings, Deferred)), director.id, YEAR)


def _join(site: Site, name: str, role: Role) -> Caller:
    account = accounts.add(operator(site), accounts.NewAccount(name=name, role=role))
    return Caller(site, account.id, account.name, account.role)


def _dated(year: int) -> dict[str, Any]:
    return {"name": f"Year-end {year}", "valuation_date": date(year, 12, 31)}


def _upload(head: Caller, year: int) -> dict[str, str]:
    """The second year's proxy has lost a term, and a change of system has scrambled the annuitants' sex."""
    flawed, year_end = year == YEAR, date(year, 12, 31)
    markets = market_history(df=3, seed=4, end=date(YEAR, 12, 1)).filter(pl.col("date") <= year_end)
    annuities = annuity_extract(12_000, extract_date=year_end, faults=["scrambled_sex"] if flawed else [])
    files: dict[str, tuple[pl.DataFrame, dict[str, Any]]] = {
        "out_of_sample": (out_of_sample(understates_tail=flawed, seed=1), {"convention": "loss", "scr": 1000}),
        "markets": (markets, HISTORY_PARAMS),
        "annuities": (annuities, {"extract_date": str(year_end)}),
    }
    uploaded = {}
    for name, (table, answers) in files.items():
        uploaded[name] = deep_dives.upload(head, f"{name}_{year}", table)
        datasets.remember(head, uploaded[name], answers)
    return uploaded


def _plan(head: Caller, review_id: str, files: dict[str, str]) -> None:
    models = {
        name: plan.add_model(head, review_id, plan.ModelDetails(name=name, owner=owner, uses=uses)).id
        for name, (owner, uses) in MODELS.items()
    }
    priced = {"history": files["markets"], "model": files["model"]}
    tests: list[tuple[str, str, str, Any, dict[str, Any]]] = [
        ("Capital model", "Proxy fit", "proxy", files["out_of_sample"], SCENARIO_PARAMS | MILLIONS),
        ("Capital model", "Shares and credit", "dependence", priced, PRICED),
        ("Operational risk", "1-in-200 promise", "ersatz", None, {"reference": {"mean": 36}, **MILLIONS}),
        (
            "Expense risk",
            "Expense promise",
            "ersatz",
            None,
            {
                "reference": {"family": "normal", "sd": 12},
                "history": 20,
                "methods": ["normal_adjusted", "normal_mle"],
                **MILLIONS,
            },
        ),
        ("Longevity basis", "Annuity data", "survival", files["annuities"], {}),
    ]
    for model, name, study, data, params in tests:
        plan.add_test(head, models[model], runs.NewRun(name=name, study=study, data=data, params=params))


def _sign(review_id: str, head: Caller, chief: Caller) -> None:
    packs.submit(head, review_id)
    packs.sign(chief, review_id)
