"""A run of each further study, in a review of their own. They are left queued, so that the first page does not wait."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from app.render.spreadsheets import example_file
from app.services import datasets, plan, reviews, runs
from app.services.access import Caller
from engine.capital.examples import HISTORY_PARAMS, market_history
from engine.capital.model.template import template
from engine.ersatz.loss_fit.examples import annual_losses
from engine.ersatz.projection.examples import inflation_history
from engine.findings import Use
from engine.mortality.examples import annuity_extract, eventful_extract
from engine.reserving.examples import paid_triangle

Files = dict[str, pl.DataFrame | Mapping[str, pl.DataFrame]]
MILLIONS: dict[str, Any] = {"currency": "GBP", "scale": 1_000_000}
MODELS: dict[str, tuple[str, list[Use]]] = {
    "Operational risk": ("Chief risk officer", ["capital"]),
    "Longevity basis": ("Head of longevity", ["pricing", "reserving", "monitoring"]),
    "Inflation model": ("Head of capital", ["capital", "reserving"]),
    "Capital aggregation": ("Head of capital", ["capital"]),
    "Claims reserve": ("Head of reserving", ["reserving"]),
}


@dataclass(frozen=True)
class Dive:
    model: str
    name: str
    study: str
    params: dict[str, Any] = field(default_factory=dict)
    files: Files = field(default_factory=dict)


def _dives() -> Iterator[Dive]:
    yield Dive("Operational risk", "Our own losses", "loss-fit", MILLIONS, {"losses": annual_losses()})
    yield Dive("Operational risk", "If the curve is wrong", "robustness", {"histories": [20, 50], "standard": 0.98})
    yield Dive("Inflation model", "Long-run inflation", "projection", {}, {"inflation": inflation_history()})
    annuities = {
        "extract_date": "2025-12-31",
        "factors": ["sex", "pension_band", "region"],
        "laws": ["gompertz", "perks"],
    }
    yield Dive(
        "Longevity basis",
        "Mortality basis",
        "graduation",
        annuities | {"currency": "GBP", "scale": 1},
        {"extract": annuity_extract(20_000)},
    )
    taken = {"extract": date(2024, 12, 31), "later": date(2025, 12, 31)}
    dates = {"extract_date": taken["extract"], "later_extract_date": taken["later"], "study_start": "2021-01-01"}
    extracts: Files = {role: eventful_extract(taken_on=day) for role, day in taken.items()}
    yield Dive("Longevity basis", "Recent deaths", "mortality-timeline", dates, extracts)
    yield Dive("Longevity basis", "Generation effect", "cohort-test")
    yield Dive("Capital aggregation", "The SCR", "capital", MILLIONS, {"model": template()})
    priced: Files = {"history": market_history(df=3, seed=4), "model": template()}
    yield Dive("Capital aggregation", "Joint falls", "dependence", HISTORY_PARAMS | MILLIONS, priced)
    yield Dive("Capital aggregation", "Fitting the copula", "copula-test", {"df": 4, "methods": "gaussian_spearman"})
    methods = ["mack", "bootstrap", "cape_cod", "glm", "lasso", "adaptive", "csr", "ppcf"]
    reserve = {"methods": methods, "basis": "paid", "tail": 1, "currency": "GBP", "scale": 1000}
    yield Dive("Claims reserve", "Liability claims", "reserve", reserve, {"triangle": paid_triangle(speed_up=0.03)})
    yield Dive("Claims reserve", "If claims settle faster", "reserve-test", {"reference": "settlement"})


def queue(head: Caller, viewer_id: str, year: int) -> None:
    details = reviews.ReviewDetails(
        name=f"Deep dives {year}", firm="Example Life", valuation_date=date(year, 9, 30), materiality=25, **MILLIONS
    )
    review_id = reviews.create(head, details).id
    reviews.share(head, review_id, [viewer_id])
    models = {
        name: plan.add_model(
            head, review_id, plan.ModelDetails.model_validate({"name": name, "owner": owner, "uses": uses})
        ).id
        for name, (owner, uses) in MODELS.items()
    }
    for dive in _dives():
        stem = dive.name.lower().replace(" ", "_")
        saved = {role: example_file(example) for role, example in dive.files.items()}
        data = {
            role: datasets.upload(head, f"{stem}_{role}.{kind}", [content]).id
            for role, (kind, content) in saved.items()
        }
        planned = runs.NewRun(name=dive.name, study=dive.study, params=dive.params, data=data)
        test = plan.add_test(head, models[dive.model], planned)
        plan.attach(head, test.id, runs.submit(head, planned).id)
