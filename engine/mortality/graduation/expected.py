"""Actual deaths against those expected, by age and by factor level, on the fitted law and on a standard table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from engine.arrays import Floats, Ints
from engine.mortality.dates import in_years
from engine.mortality.deviance import deviance_residuals
from engine.mortality.disclosure import FEWEST_LIVES
from engine.mortality.graduation.model import Fit, Model
from engine.mortality.quadrature import ORDER, Cells, exposure_by_year
from engine.study import Tables

ACTUAL_EXPECTED = {
    **{"basis": str, "weight": str, "group": str, "actual": float, "expected": float, "ratio": float},
    "std_error": float,
}
# Less than a second, which only rounding could leave.
NO_EXPOSURE = 1e-8


@dataclass(frozen=True)
class Standard:
    """A table's mu by row and whole age, and the row of each life."""

    mu: Floats
    row: Ints


def tables(model: Model, fit: Fit, standard: Standard | None, pensions: Floats | None) -> Tables:
    bands = model.bands(fit)
    if standard and len(standard.mu) > 1:
        bands = model.cells(bands.cell * np.intp(2) + standard.row, 2 * bands.count)
    exposure, by_lives = _expected(model, fit, standard, bands, None)
    rows = list(_against(model, "lives", by_lives, None))
    if pensions is not None:
        rows += _against(model, "amounts", _expected(model, fit, standard, bands, pensions)[1], pensions)
    residuals = _residuals(model, exposure, {basis: cells.sum(axis=1) for basis, cells in by_lives.items()})
    return {
        "residuals": residuals.drop("table"),
        "crude_rates": _crude_rates(residuals),
        "actual_expected": pl.DataFrame(rows, ACTUAL_EXPECTED, orient="row").sort("basis", maintain_order=True),
    }


def _expected(
    model: Model, fit: Fit, standard: Standard | None, bands: Cells, amounts: Floats | None
) -> tuple[Floats, dict[str, Floats]]:
    """The exposure by year of age, and on each basis the deaths expected by year of age and cell."""
    points = bands.by_year if amounts is None else exposure_by_year(bands, amounts)
    years, cells = len(points.age) // ORDER, model.by_level.count
    exposure = points.weight.reshape(years, ORDER, -1).sum(axis=1)
    expected = {}
    if fit.best.converged:
        mu = np.exp(np.minimum(fit.log_mu(model.band_terms(bands, amounts), points.age), 500))
        expected["model"] = (points.weight * mu).reshape(years, ORDER, -1).sum(axis=1)
    if standard:
        by_row = standard.mu[:, bands.start_age :][:, :years].T
        expected["table"] = exposure * np.tile(by_row, bands.count // len(standard.mu))
    return exposure.sum(axis=1), {basis: e.reshape(years, cells, -1).sum(axis=2) for basis, e in expected.items()}


def _against(
    model: Model, weight: str, expected: dict[str, Floats], amounts: Floats | None
) -> Iterator[tuple[str, str, str, float, float, float, float]]:
    design, dead = model.design, model.design.lives.spells.dead
    sizes = np.ones(len(dead)) if amounts is None else amounts.take(dead)
    actual, squares = (np.bincount(design.cells.take(dead), w, model.by_level.count) for w in (sizes, sizes**2))
    groups = {"all": np.ones(len(actual), bool)}
    for factor, cell_level in zip(design.factors, design.cell_levels.T, strict=True):
        groups |= {f"{factor.name}={level}": cell_level == code for code, level in enumerate(factor.levels)}
    for basis, by_age in expected.items():
        by_cell = by_age.sum(axis=0)
        for group, cells in groups.items():
            a, e = actual[cells].sum(), by_cell[cells].sum()
            yield basis, weight, group, a, e, a / (e or np.nan), np.sqrt(squares[cells].sum()) / (e or np.nan)


def _residuals(model: Model, exposure: Floats, expected: dict[str, Floats]) -> pl.DataFrame:
    lives, start_age = model.design.lives, model.by_level.start_age
    year = np.ceil(in_years(lives.spells.exit.take(lives.spells.dead))).astype(np.intp) - 1 - start_age
    d = np.bincount(year, minlength=len(exposure))
    e, table = (expected.get(basis, np.full(len(d), np.nan)) for basis in ("model", "table"))
    columns = {"age": start_age + np.arange(len(d)), "deaths": d, "exposure_years": exposure, "expected": e}
    return pl.DataFrame(columns | {"deviance_residual": deviance_residuals(d, e), "table": table}).filter(
        (pl.col("exposure_years") > NO_EXPOSURE) | (pl.col("deaths") > 0)
    )


def _crude_rates(residuals: pl.DataFrame) -> pl.DataFrame:
    """Deaths over years lived, with neighbouring ages pooled until they hold ten deaths. The limits are Poisson's."""
    bands, band, held, left = [], 0, 0, residuals["deaths"].sum()
    for deaths in residuals["deaths"]:
        if held >= FEWEST_LIVES and left >= FEWEST_LIVES:
            band, held = band + 1, 0
        bands.append(band)
        held, left = held + deaths, left - deaths
    years = pl.col("exposure_years")
    pooled = residuals.group_by(pl.Series("band", bands), maintain_order=True).agg(
        from_age=pl.col("age").min(),
        to_age=pl.col("age").max() + 1,
        age=(pl.col("age") + 0.5).dot(years) / years.sum(),
        deaths=pl.col("deaths").sum(),
        crude=pl.col("deaths").sum() / years.sum(),
        fitted=pl.col("expected").sum() / years.sum(),
        table=pl.col("table").sum() / years.sum(),
    )
    d, crude = pooled["deaths"].to_numpy(), pl.col("crude")
    return pooled.drop("band").with_columns(
        lower=crude * pl.Series(gammaincinv(d, 0.025) / d), upper=crude * pl.Series(gammaincinv(d + 1, 0.975) / d)
    )
