"""A run of each further study, in a review of their own. They are left queued, so that the first page does not wait."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from app.render.spreadsheets import example_file
from app.services import datasets, plan, reviews, runs
from app.services.access import Caller
from engine.capital.model.template import template
from engine.ersatz.loss_fit.examples import annual_losses
from engine.ersatz.projection.examples import inflation_history
from engine.findings import Use
from engine.mortality.examples import annuity_extract, eventful_extract
from engine.reserving.examples import paid_triangle

Files = dict[str, tuple[str, pl.DataFrame | Mapping[str, pl.DataFrame]]]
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
    # By role: the file's name, and what it holds.
    files: Files = field(default_factory=dict)


def _dives() -> Iterator[Dive]:
    yield Dive(
        "Operational risk", "Our own losses", "loss-fit", MILLIONS, {"losses": ("operational_losses", annual_losses())}
    )
    yield Dive("Operational risk", "If the curve is wrong", "robustness", {"histories": [20, 50], "standard": 0.98})
    yield Dive(
        "Inflation model", "Long-run inflation", "projection", {}, {"inflation": ("inflation", inflation_history())}
    )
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
        {"extract": ("annuities_by_region", annuity_extract(20_000))},
    )
    taken = {"extract": date(2024, 12, 31), "later": date(2025, 12, 31)}
    dates = {"extract_date": taken["extract"], "later_extract_date": taken["later"], "study_start": "2021-01-01"}
    extracts: Files = {role: (f"pensioners_{day.year}", eventful_extract(taken_on=day)) for role, day in taken.items()}
    yield Dive("Longevity basis", "Recent deaths", "mortality-timeline", dates, extracts)
    yield Dive("Longevity basis", "Generation effect", "cohort-test")
    yield Dive("Capital aggregation", "The SCR", "capital", MILLIONS, {"model": ("aggregation_model", template())})
    yield Dive("Capital aggregation", "Fitting the copula", "copula-test", {"df": 4, "methods": "gaussian_spearman"})
    methods = ["mack", "bootstrap", "cape_cod", "glm", "lasso", "adaptive", "csr", "ppcf"]
    reserve = {"methods": methods, "basis": "paid", "tail": 1, "currency": "GBP", "scale": 1000}
    claims: Files = {"triangle": ("liability_paid", paid_triangle(speed_up=0.03))}
    yield Dive("Claims reserve", "Liability claims", "reserve", reserve, claims)
    yield Dive("Claims reserve", "If claims settle faster", "reserve-test", {"reference": "settlement"})


def upload(head: Caller, stem: str, example: pl.DataFrame | Mapping[str, pl.DataFrame]) -> str:
    kind, content = example_file(example)
    return datasets.upload(head, f"{stem}.{kind}", [content]).id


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
        data = {role: upload(head, *file) for role, file in dive.files.items()}
        planned = runs.NewRun(name=dive.name, study=dive.study, params=dive.params, data=data)
        test = plan.add_test(head, models[dive.model], planned)
        plan.attach(head, test.id, runs.submit(head, planned).id)
