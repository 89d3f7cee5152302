"""From an extract to every table of the study."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.memory import Memory
from engine.mortality import factors
from engine.mortality.accounting import Reasons
from engine.mortality.annuity import LAST_AGE
from engine.mortality.columns import ALIVE, STATUSES
from engine.mortality.experience import Experience, experience
from engine.mortality.graduation import expected, fit_tables, valuation
from engine.mortality.graduation.comparison import comparison
from engine.mortality.graduation.cox import cox
from engine.mortality.graduation.decrements import decrements
from engine.mortality.graduation.expected import Standard
from engine.mortality.graduation.model import Model
from engine.mortality.graduation.params import GraduationParams
from engine.mortality.graduation.profile import Profile, profile
from engine.mortality.graduation.standard_table import StandardTable
from engine.mortality.laws import GOMPERTZ, LAWS
from engine.simulation import Job
from engine.study import Loaded, Tables

VALUATION = {"basis": str, "lives": int, "value": float, "mis_estimation": float}
# Fits and small tables, kept for as long as the window's accounting is.
_MEMORIES: WeakKeyDictionary[Reasons, Memory[Any]] = WeakKeyDictionary()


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
    memory, model = _MEMORIES.setdefault(seen.ledger.reasons, Memory(300)), None
    for added in range(len(names) + 1):
        key = (start_age, tuple(names[:added]), tuple(params.pension_bands))
        model = Model(factors.design(seen, params, names[:added], start_age), model, memory, key)
    assert model
    return Work(seen, start_age, model, profile(extract, model.design, params.profile), table)


def seconds(params: GraduationParams, work: Work) -> float:
    design = work.model.design
    effort = sum(1 if law == "gompertz" else 6 for law in params.laws)
    fitting = 4e-7 * len(design.cells) if design.numbers else 2e-4 * len(design.cell_lives)
    return 0.05 + 2e-7 * len(design.cells) + effort * fitting + 2e-6 * params.trials


def compute(params: GraduationParams, work: Work, job: Job) -> Tables:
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
    against = model.recall(
        (law, standard and standard.mu.tobytes()), lambda: expected.tables(model, fit, standard, pensions)
    )
    life_table = valuation.rates(fit, quoted, range(work.start_age, LAST_AGE + 1))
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
        "valuation": _valuation(params, work, pensions, standard, against["actual_expected"]),
        "exits": model.recall("exits", lambda: _exits(work)),
        "cox": model.recall("cox", lambda: cox(seen, model.design)),
        "comparison": model.recall("comparison", lambda: _comparison(work)),
        "decrements": model.recall("decrements", lambda: decrements(seen, model.design)),
    }


def _comparison(work: Work) -> pl.DataFrame:
    design, fit = work.model.design, work.model.fit(GOMPERTZ)
    terms = fit.reported(design) if fit.best.converged else {}
    line = (terms[term][0] if terms else None for term in GOMPERTZ.terms)
    others = comparison(work.experience, design)
    individual = ("individual", *line, len(design.lives.spells.dead), 0.0)
    return pl.concat([pl.DataFrame([individual], others.schema, orient="row"), others])


def _exits(work: Work) -> pl.DataFrame:
    ledger, rows = work.experience.ledger, work.model.design.lives.rows
    ended = ledger.status != ALIVE
    if ledger.calendar:
        ended &= ledger.calendar.payments.end <= ledger.calendar.last_day
    status = (ledger.status * ended).take(rows)
    lives = [np.count_nonzero(status == code) for code in range(len(STATUSES))]
    return pl.DataFrame({"cause": STATUSES, "lives": lives}, {"cause": str, "lives": int})


def _valuation(
    params: GraduationParams, work: Work, pensions: Floats | None, standard: Standard | None, against: pl.DataFrame
) -> pl.DataFrame:
    """The pensions in payment on each law, on the table, and on the table scaled to the experience."""
    model, rows = work.model, list[tuple[Any, ...]]()
    book = None if pensions is None else valuation.book(work.experience.ledger, model.design.lives, pensions)
    if book and (lives := len(book.lives)):
        for name in params.laws:
            if (fit := model.fit(LAWS[name])).best.converged:
                rows.append((name, lives, *valuation.value_on_law(model, fit, book, params.interest)))
        if standard:
            ratios = dict(against.filter(basis="table", group="all").select("weight", "ratio").rows())
            for basis, multiple in {"table": 1, **{f"table_by_{weight}": r for weight, r in ratios.items()}}.items():
                rows.append((basis, lives, valuation.value_on_table(standard, multiple, book, params.interest), None))
    return pl.DataFrame(rows, VALUATION, orient="row")
