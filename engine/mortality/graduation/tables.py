"""From an extract to every table of the study."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.mortality import factors
from engine.mortality.annuity import LAST_AGE
from engine.mortality.columns import STATUSES
from engine.mortality.experience import Experience, experience
from engine.mortality.graduation import expected, fit_tables, valuation
from engine.mortality.graduation.comparison import comparison
from engine.mortality.graduation.cox import cox
from engine.mortality.graduation.decrements import decrements
from engine.mortality.graduation.expected import Standard
from engine.mortality.graduation.model import Fit, Model
from engine.mortality.graduation.params import GraduationParams
from engine.mortality.graduation.profile import Profile, profile
from engine.mortality.graduation.standard_table import StandardTable
from engine.mortality.laws import GOMPERTZ, LAWS
from engine.simulation import Job
from engine.study import Loaded, Tables

VALUATION = {"basis": str, "lives": int, "value": float, "mis_estimation": float}


@dataclass(frozen=True)
class Work:
    experience: Experience
    start_age: int
    model: Model
    profile: Profile
    table: StandardTable | None


def prepare(params: GraduationParams, loaded: Loaded) -> Work:
    extract, table = loaded["extract"], loaded.get("table")
    seen = experience(extract, params)
    factors.require_whole_history(seen, params)
    start_age = factors.default_start_age(seen, params) if params.start_age is None else params.start_age
    names = [factor.name for factor in factors.design(seen, params, params.factors, start_age).factors]
    if table:
        table.require_ages(seen, start_age)
    model = None
    for added in range(len(names) + 1):
        key = (start_age, tuple(names[:added]), tuple(params.pension_bands))
        model = Model(factors.design(seen, params, names[:added], start_age), model, seen.graduations, key)
    assert model
    return Work(seen, start_age, model, profile(extract, model.design, params.profile), table)


def seconds(params: GraduationParams, work: Work) -> float:
    design = work.model.design
    effort = sum(1 if law == "gompertz" else 6 for law in params.laws)
    fitting = 4e-7 * len(design.cells) if design.numbers else 2e-4 * len(design.cell_lives)
    # Cox visits every distinct age at death for each term.
    partial_likelihood = 1e-7 * len(design.terms) * len(work.experience.pooled.deaths.ages)
    draws = 2e-7 * (7 + len(params.ages)) * params.trials
    return 0.05 + 2e-7 * len(design.cells) + effort * fitting + partial_likelihood + draws


def compute(params: GraduationParams, work: Work, job: Job) -> Tables:
    model, given = work.model, (work.experience, work.model.design)
    with ThreadPoolExecutor(3) as beside:
        # The other models' estimates are close to Gompertz's, so starting there saves steps.
        gompertz = beside.submit(_gompertz_estimates, model).result
        makers = {
            "comparison": partial(comparison, *given, gompertz),
            "cox": partial(cox, *given, gompertz),
            "decrements": partial(decrements, *given),
            "exits": partial(_exits, work),
        }
        others = {name: beside.submit(model.recall, name, make) for name, make in makers.items()}
        # Waited for, so that the basis does not fit it a second time.
        gompertz()
        tables = _basis(params, work, job) | {name: table.result() for name, table in others.items()}
    return tables | {"comparison": _with_individual(tables["comparison"], model)}


def _basis(params: GraduationParams, work: Work, job: Job) -> Tables:
    seen, model, law = work.experience, work.model, LAWS[params.laws[0]]
    used, rows = seen.beyond(work.start_age, params), model.design.lives.rows
    fit, quoted = model.fit(law), work.profile.terms
    pensions = None
    if used.pensions is not None and seen.checks["pension_on_deaths"].status != "red":
        pensions = used.pensions.take(rows)
    standard = None
    if work.table:
        sex = seen.ledger.extract.sex.take(rows)
        standard = Standard(work.table.mu(), sex if work.table.by_sex else np.zeros_like(sex))
    key = (law, standard.mu.tobytes() if standard else None)
    against = model.recall(key, lambda: expected.tables(model, fit, standard, pensions))
    life_table = valuation.rates(fit, quoted, range(work.start_age, LAST_AGE + 1))
    values = [] if pensions is None else list(_values(params, work, pensions, standard, against["actual_expected"]))
    return {
        **used.tables,
        **against,
        "models": fit_tables.models(model, params.laws),
        "parameters": fit_tables.parameters(model, params.laws),
        "steps": fit_tables.steps(model, law),
        "effects": fit_tables.effects(model, law, work.profile),
        "rates": valuation.rates(fit, quoted, params.ages),
        "life_table": life_table.cast({"age": pl.Int64}),
        "annuities": valuation.annuity_table(fit, quoted, params, job),
        "valuation": pl.DataFrame(values, VALUATION, orient="row"),
    }


def _gompertz_estimates(model: Model) -> Floats | None:
    best = model.fit(GOMPERTZ).best
    return best.parameters if best.converged else None


def _with_individual(others: pl.DataFrame, model: Model) -> pl.DataFrame:
    design, fit = model.design, model.fit(GOMPERTZ)
    terms = fit.reported(design) if fit.best.converged else {}
    line = (terms[term][0] if terms else None for term in GOMPERTZ.terms)
    individual = ("individual", *line, len(design.lives.spells.dead), 0.0)
    return pl.concat([pl.DataFrame([individual], others.schema, orient="row"), others])


def _exits(work: Work) -> pl.DataFrame:
    status = work.experience.ledger.outcome.take(work.model.design.lives.rows)
    lives = [np.count_nonzero(status == code) for code in range(len(STATUSES))]
    return pl.DataFrame({"cause": STATUSES, "lives": lives}, {"cause": str, "lives": int})


def _values(
    params: GraduationParams, work: Work, pensions: Floats, standard: Standard | None, against: pl.DataFrame
) -> Iterator[tuple[str, int, float, float | None]]:
    """The pensions in payment on each law, on the table, and on the table scaled to the experience."""
    model = work.model
    book = cache(partial(valuation.book, work.experience.ledger, model.design.lives, pensions))
    if not (lives := model.recall("in payment", lambda: len(book().lives))):
        return

    def on_law(fit: Fit) -> tuple[float, float]:
        holdings = model.recall(("holdings", fit.law), lambda: valuation.holdings_on_law(model, fit, book()))
        return valuation.value_on_law(fit, holdings, params.interest)

    for name in params.laws:
        if (fit := model.fit(LAWS[name])).best.converged:
            yield name, lives, *on_law(fit)
    if standard:
        rows = len(standard.mu)
        holdings = model.recall(("holdings", rows), lambda: book().holdings(standard.row, rows))
        ratios = against.filter(basis="table", group="all").select("table_by_" + pl.col("weight"), "ratio").rows()
        for basis, multiple in [("table", 1), *ratios]:
            yield basis, lives, valuation.value_on_table(standard, multiple, holdings, params.interest), None
