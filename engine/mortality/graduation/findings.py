"""Whether the basis fits, what it says of the table in use, and how far it could be out."""

from typing import Any

import polars as pl
from scipy.special import chdtrc

from engine.findings import Finding, Status
from engine.mortality import audit_findings
from engine.mortality.disclosure import FEWEST_LIVES, about
from engine.mortality.graduation import disclosure
from engine.mortality.graduation.credibility import factor_credibility
from engine.mortality.graduation.fit_tables import NOT_CONVERGED
from engine.mortality.graduation.params import LAW_NAMES, GraduationParams
from engine.mortality.graduation.rules import ACTUAL_EXPECTED, FIT
from engine.mortality.laws import LAWS
from engine.mortality.words import quoted, share
from engine.study import Tables
from engine.wording import count, figure, listing, percent, rounded, spelt

# An age counts in the test of fit if it expects this many deaths.
ENOUGH_EXPECTED = 5
# Laws whose AICs are this close cannot be told apart.
CLOSE_AIC = 2


def judge(params: GraduationParams, tables: Tables) -> list[Finding]:
    graded = [_fit(params, tables), _actual_expected(params, tables), factor_credibility(params, tables)]
    notes = [_mis_estimation(params, tables), _law_choice(params, tables), _binomial_discard(tables)]
    # A corrupt factor, or a table that misprices the pensions, matters more than the shape of the curve.
    weaknesses = [finding for finding in graded[::-1] if finding.is_weakness]
    rest = sorted((f for f in (*graded, *notes) if not f.is_weakness), key=lambda finding: not finding.tested)
    findings = audit_findings.in_order([*weaknesses, *rest], audit_findings.check_findings(params, tables), tables)
    # Clean data must not speak for a basis that could not be tested.
    return sorted(findings, key=lambda finding: finding.tested or finding.id != FIT.id)


def _values(tables: Tables) -> dict[str, float]:
    """The value of the pensions in payment on each basis, if they are many enough to speak of."""
    rows = tables["valuation"].filter(pl.col("lives") >= FEWEST_LIVES).drop_nulls("value")
    return dict(rows.select("basis", "value").rows())


def _fit(params: GraduationParams, tables: Tables) -> Finding:
    rule, law = FIT.under(params), f"{LAW_NAMES[params.laws[0]]} law"
    common: dict[str, Any] = {"id": rule.id, "rule": rule, "chart": "rates", "table": "residuals"}
    if tables["models"]["note"][0] == NOT_CONVERGED:
        return Finding(
            status="red",
            headline=f"The mortality curve ({law}) could not be fitted to this data, so it gives no death rates or "
            "pension values.",
            detail="The search for its parameters did not converge. Try a simpler law, fewer factors or more data.",
            **common,
        )
    ages = tables["residuals"].filter(pl.col("expected") >= ENOUGH_EXPECTED)
    df = ages.height - len(LAWS[params.laws[0]].terms)
    if df < 1:
        headline = f"There are too few deaths at each age to test whether the mortality curve ({law}) fits them."
        return Finding(status="info", tested=False, headline=headline, **common)
    chi_square = float((ages["deviance_residual"] ** 2).sum())
    chance = float(chdtrc(df, chi_square))
    status, span = rule.grade(chance), f"from age {ages['age'][0]} to {ages['age'][-1]}"
    worst = ages.row(ages["deviance_residual"].abs().arg_max() or 0, named=True)
    gap, curve = worst["deaths"] / worst["expected"] - 1, f"The mortality curve ({law})"
    # A percentage of a few deaths would give away their number.
    size = percent(abs(gap), 1) if worst["deaths"] >= FEWEST_LIVES else "far"
    miss = f"at age {worst['age']} there are {size} {'more' if gap > 0 else 'fewer'} than it expects"
    headline = {
        "green": f"{curve} follows the deaths {span} as closely as chance allows.",
        "amber": f"{curve} misses the deaths by more than chance usually explains: {miss}.",
    }.get(status, f"{curve} does not fit the deaths: {miss}. Try another law.")
    odds = "most" if chance > 0.6 else f"about {percent(chance, 1)}" if chance >= 1e-4 else "under 0.01%"
    return Finding(
        status=status,
        headline=headline,
        detail=f"If the law were right, gaps this large would arise {odds} of the time (chi-square {chi_square:,.0f} "
        f"on {count(df, 'degree')} of freedom). Ages expecting under five deaths are not tested, and rates outside "
        "those ages rest on the law's shape alone.",
        **common,
    )


def judged_weight(params: GraduationParams, tables: Tables) -> str:
    """Amounts mislead until ended pensions have been brought up to date."""
    amounts = tables["actual_expected"].filter(weight="amounts")["ratio"].count()
    return "amounts" if params.pension_increase and amounts else "lives"


def against(ratio: float) -> str:
    """As in "deaths are 12% below what is expected"."""
    if ratio >= 1.995:
        return f"{figure(ratio, 2)} times"
    return f"{share(abs(ratio - 1))} {'above' if ratio > 1 else 'below'}" if ratio != 1 else "just"


def _actual_expected(params: GraduationParams, tables: Tables) -> Finding:
    rule, weight = ACTUAL_EXPECTED.under(params), judged_weight(params, tables)
    common: dict[str, Any] = {"id": rule.id, "rule": rule, "table": "actual_expected"}
    totals = tables["actual_expected"].filter(basis="table", group="all").drop_nulls("ratio")
    ratios = {row["weight"]: (row["ratio"], row["std_error"]) for row in totals.rows(named=True)}
    if weight not in ratios:
        headline = "Deaths were not compared with a mortality table: that needs a file of its rates."
        return Finding(status="info", tested=False, headline=headline, **common)
    ratio, error = ratios[weight]
    gap, reach = abs(ratio - 1), rule["errors"] * error
    status: Status = "green" if gap <= reach else "red" if gap >= rule["red"] else "amber"
    deaths = "Deaths" if weight == "lives" else "Weighted by pension, deaths"
    cost = "overstates" if ratio > 1 else "understates"
    verdict = f"so it {cost} how long these pensioners live"
    if status == "green":
        verdict = (
            "but with so few deaths that could be chance" if gap >= rule["red"] else "a gap that chance could explain"
        )
    headline = f"{deaths} are {against(ratio)} what the mortality table expects, {verdict}."
    details = [f"Chance alone could move this by about {figure(100 * reach, 2)} percentage points either way."]
    if weight == "lives" and "amounts" in ratios:
        details.append(
            f"Weighted by pension they are {against(ratios['amounts'][0])} what it expects. That figure is too "
            "low if pensions have been rising: give the yearly pension increase to judge by amounts."
        )
    values, change = _values(tables), None
    if {"table", f"table_by_{weight}"} <= values.keys():
        change = rounded(values[f"table_by_{weight}"] - values["table"], 2)
        details.append(
            f"Scaling the table to match would {'raise' if change > 0 else 'lower'} the value of pensions in payment "
            f"by {params.money(abs(change), 2)}."
        )
        if weight == "lives" and "table_by_amounts" in values:
            other = rounded(values["table_by_amounts"] - values["table"], 2)
            moved = f"{'raise' if other > 0 else 'lower'} it by {params.money(abs(other), 2)}"
            details.append(f"Scaling it to the deaths weighted by pension would {moved}.")
    amount = params.amount(change and abs(change))
    return Finding(
        status=status, headline=headline, detail=" ".join(details), amount=amount, chart="actual_expected", **common
    )


def quoted_life(tables: Tables) -> str:
    """As in " for women", or nothing where there are no factors."""
    levels = tables["effects"].filter("quoted").drop_nulls("level").filter(pl.col("level") != "known")["level"]
    return f" for {quoted(', '.join(levels))}" if len(levels) else ""


def _mis_estimation(params: GraduationParams, tables: Tables) -> Finding:
    common: dict[str, Any] = {"id": "mis_estimation", "status": "info", "table": "annuities", "use": "capital"}
    annuities = tables["annuities"].drop_nulls("mis_estimation")
    if annuities.is_empty() or not disclosure.may_quote(tables):
        headline = "No pension can be valued from this data, so we cannot say how far its value could be out."
        detail = "That needs a fitted law, an age under 120, and ten lives like the one quoted."
        return Finding(tested=False, headline=headline, detail=detail, **common)
    age, annuity, rise, _ = annuities.row(0)
    detail = (
        f"A pension of 1 a year from age {age:g}{quoted_life(tables)} is worth {annuity:.2f} at "
        f"{percent(params.interest, 3)} interest. The risk comes from having only so many deaths to learn from, and "
        "takes the law and factors to be right."
    )
    gain = tables["valuation"].filter(basis=params.laws[0])["mis_estimation"].drop_nulls()
    value = _values(tables).get(params.laws[0])
    amount = rounded(gain[0], 2) if value and len(gain) else None
    if value and amount is not None:
        detail += (
            f" The pensions in payment to the lives studied are worth about {params.money(value, 2)}, and "
            f"at the same level could cost {params.money(amount, 2)} more."
        )
    return Finding(
        headline=f"With this much data, a pension from age {age:g} has a 1-in-200 chance of costing "
        f"{percent(rise)} more than estimated, before future improvements.",
        detail=detail,
        amount=params.amount(amount),
        chart="annuities",
        **common,
    )


def _law_choice(params: GraduationParams, tables: Tables) -> Finding:
    models, own = tables["models"], LAW_NAMES[params.laws[0]]
    ranked = models.drop_nulls("aic").sort("aic", maintain_order=True)
    names = [LAW_NAMES[law] for law in ranked["law"]]
    details, amount = [], None
    if len(names) < 2:
        headline = "No mortality curve could be fitted, so there are none to compare."
        if names:
            headline = f"Only one mortality curve ({names[0]}) was fitted, so we cannot say if another would be better."
    else:
        close = [name for name, aic in zip(names, ranked["aic"], strict=True) if aic - ranked["aic"][0] < CLOSE_AIC]
        standing = "is about as good" if own in close else "is worse" if own in names else "could not be fitted"
        verdict = " and is the one in use" if own == names[0] else f"; {own}, the one in use, {standing}"
        headline = f"Of {spelt(len(names))} mortality curves, {names[0]} fits these deaths best{verdict}."
        by_bic = LAW_NAMES[ranked.sort("bic", maintain_order=True)["law"][0]]
        details.append(f"Laws are ranked by AIC. BIC, which charges more for each parameter, prefers {by_bic}.")
    values = [value for basis, value in _values(tables).items() if basis in LAWS]
    if len(values) > 1:
        amount = rounded(max(values) - min(values), 2)
        details.append(f"The choice of law moves the value of pensions in payment by up to {params.money(amount, 2)}.")
    for note, words in (
        ("boundary", "A term ran to zero, leaving a simpler law, in"),
        (NOT_CONVERGED, "No fit was found for"),
    ):
        if noted := [LAW_NAMES[law] for law in models.filter(note=note)["law"]]:
            details.append(f"{words} {listing(noted)}.")
    return Finding(
        id="law_choice",
        status="info",
        headline=headline,
        detail=" ".join(details),
        amount=params.amount(amount),
        chart="laws",
        table="models",
    )


def _binomial_discard(tables: Tables) -> Finding:
    common: dict[str, Any] = {"id": "binomial_discard", "status": "info", "table": "comparison"}
    binomial = tables["comparison"].filter(model="binomial").drop_nulls("deaths_used")
    if binomial.is_empty():
        headline = "We could not show what a model of whole years would ignore: that needs dates, not ages."
        return Finding(tested=False, headline=headline, **common)
    deaths, years = int(tables["residuals"]["deaths"].sum()), share(binomial["exposure_discarded"][0] or 0)
    lost = f", and {about(deaths - binomial['deaths_used'][0])} of {about(deaths)} deaths" * (deaths >= FEWEST_LIVES)
    return Finding(
        headline=f"A model of whole calendar years would ignore {years} of the time lived{lost}. This one uses it all.",
        detail="A binomial model needs each life on file for a whole calendar year, so it drops joiners, leavers and "
        "part years. The basis here uses every day of every life.",
        chart="binomial",
        **common,
    )
