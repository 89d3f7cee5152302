"""What is happening to mortality, and how much of it has been reported. Counts are rounded as a viewer's are."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import polars as pl

from engine.findings import Finding, Rule, Status
from engine.mortality import audit_findings
from engine.mortality.disclosure import FEWEST_LIVES, about
from engine.mortality.risk_sets import Z_95
from engine.mortality.timeline.bases import MOST_INTERVALS
from engine.mortality.timeline.disclosure import disclose
from engine.mortality.timeline.fits import RUN_DAYS
from engine.mortality.timeline.params import TimelineParams
from engine.mortality.timeline.rules import LEAST_REPORTED, NOWCAST_CHECK, REPORTING_DELAY, SHOCK
from engine.mortality.words import period, share
from engine.study import Tables
from engine.wording import count, figure, full_date, month, percent, sentence_case, spelt

# The 95% point of the length of two independent standard normals: what chance alone gives an amplitude.
CHANCE_AMPLITUDE = 2.448
NO_FIT = "The model did not converge, so no figures are given. Try a longer period, or allow for fewer columns."
NEEDS_DELAY = "Add the date on which each death was reported, or an earlier extract of the same portfolio."


def judge(params: TimelineParams, tables: Tables) -> list[Finding]:
    shown = disclose(tables)
    own = [
        _shock(SHOCK.under(params), tables, shown),
        _nowcast_check(NOWCAST_CHECK.under(params), tables),
        _reporting_delay(REPORTING_DELAY.under(params), tables),
        _nowcast(tables),
        _seasonality(tables, shown),
        _level(tables, shown),
    ]
    return audit_findings.in_order(own, audit_findings.check_findings(params, tables), tables)


def _untested(name: str, headline: str, detail: str, rule: Rule | None = None) -> Finding:
    return Finding(id=name, status="info", headline=headline, detail=detail, tested=False, rule=rule)


def is_confirmed(run: dict[str, Any], rule: Rule) -> bool:
    """Whether the later extract's own count for the run is well above the norm, with no allowance for delay."""
    return bool((run["later_deaths"] or 0) * run["reported_share"] > rule["amber_ratio"] * run["expected"])


def _shock(rule: Rule, tables: Tables, shown: Tables) -> Finding:
    if tables["shock"].is_empty():
        why = NO_FIT if tables["seasonality"].is_empty() else f"That needs a period of {RUN_DAYS} days or more."
        return _untested("shock", "We could not look for a shock in the deaths.", why, rule)
    run = tables["shock"].row(0, named=True)
    grades: tuple[Status, ...] = ("red", "amber")
    beyond = (g for g in grades if run["deviance_residual"] > rule[g] and run["ratio"] > rule[f"{g}_ratio"])
    status = next(beyond, "green")
    if status == "green":
        # Anscombe's residual is close to the deviance residual, and can be solved for the deaths.
        least = max(rule["amber_ratio"], (1 + 2 / 3 * rule["amber"] / run["usual_deaths"] ** 0.5) ** 1.5)
        headline = (
            "There is no sign of a shock: in no four weeks were there more deaths than the season and chance explain."
        )
        detail = f"With this many deaths, a shock of up to {figure(least, 2)} times the norm could have been missed."
    else:
        headline, detail = _shock_words(run, shown["shock"], rule)
    return Finding(
        id="shock", status=status, headline=headline, detail=detail, rule=rule, chart="timeline", table="shock"
    )


def _shock_words(run: dict[str, Any], shown: pl.DataFrame, rule: Rule) -> tuple[str, str]:
    when = f"in {month(run['date'])}" if run["deaths"] < RUN_DAYS else f"around {full_date(run['date'])}"
    times = "twice" if round(run["ratio"], 1) == 2 else f"{figure(run['ratio'], 2)} times"
    late = run["reported_share"] < 0.9
    headline = f"deaths in the four weeks {when} ran at {times} the seasonal norm."
    headline = f"Allowing for late reports, {headline}" if late else sentence_case(headline)
    details = [
        f"The file has {about(deaths)} deaths in those weeks, where about {figure(expected, 2)} would be usual"
        + (f" by now, with only {share(run['reported_share'])} yet reported." if late else ".")
        for deaths, expected in shown.select("deaths", "expected").rows()
    ]
    if run["later_deaths"] is not None:
        headline += f" A later extract {'confirms it' if is_confirmed(run, rule) else 'does not bear this out'}."
        details.append(f"The later extract has {about(run['later_deaths'])}.")
    advice = "The norm absorbs part of a shock, so this understates it. Do not set long-term rates on these weeks."
    return headline, " ".join([*details, advice])


def _reporting_delay(rule: Rule, tables: Tables) -> Finding:
    if "delay" not in tables:
        headline = "We cannot tell how late deaths are reported, so recent death rates may look lower than they are."
        return _untested("reporting_delay", headline, NEEDS_DELAY, rule)
    shares = tables["delay"]["reported_share"]
    source, deaths = tables["delay_source"].row(0)
    status = rule.grade(round(shares[91], 12))
    basis = (
        "from the dates reported, allowing for the slowest reports not having arrived"
        if source == "date_reported"
        else "from two extracts; if they are only months apart, the true delay is longer"
    )
    return Finding(
        id="reporting_delay",
        status=status,
        headline=f"{sentence_case(share(shares[91]))} of deaths are reported within three months."
        if status == "green"
        else f"{sentence_case(share(1 - shares[91]))} of deaths are still unreported after three months, so recent "
        "death rates look lower than they are.",
        detail=f"Within a month {share(shares[30])} are reported, and within a year {share(shares[365])}. This rests "
        f"on {about(deaths)} deaths, {basis}. All are taken to be reported within two years.",
        rule=rule,
        chart="delay" if deaths >= FEWEST_LIVES else None,
        table="delay",
    )


@dataclass(frozen=True)
class Recent:
    """Totals over those of the last six months that are reported well enough to estimate."""

    period: str
    reported: int
    nowcast: float
    error: float
    later: int | None


def _recent(tables: Tables) -> Recent | None:
    months = tables["nowcast"].tail(6).filter(pl.col("reported_share") >= LEAST_REPORTED)
    if months.is_empty():
        return None
    first, last = (date.fromisoformat(f"{months['month'][end]}-01") for end in (0, -1))
    return Recent(
        period(first, last),
        int(months["reported"].sum()),
        float(months["nowcast_deaths"].sum()),
        float((months["std_error"] ** 2).sum()) ** 0.5,
        int(months["later_deaths"].sum()) if months["later_deaths"].count() else None,
    )


def _nowcast(tables: Tables) -> Finding:
    recent = _recent(tables)
    if not recent or recent.reported < FEWEST_LIVES:
        why = "Too few of the latest deaths have been reported." if "delay" in tables else NEEDS_DELAY
        return _untested("nowcast", "We could not estimate the deaths that are still to be reported.", why)
    return Finding(
        id="nowcast",
        status="info",
        headline=f"For {recent.period} the file has {about(recent.reported)} deaths. With those not yet reported, "
        f"we estimate {about(recent.nowcast)}.",
        detail=f"Chance could move the estimate by {figure(round(Z_95 * recent.error), 2)} either way (95% range), "
        f"and a change in the delay by more. A month with under {percent(LEAST_REPORTED)} reported is left out.",
        chart="nowcast",
        table="nowcast",
    )


def _nowcast_check(rule: Rule, tables: Tables) -> Finding:
    recent = _recent(tables)
    if not recent or recent.later is None:
        why = "Add a later extract of the same portfolio." if recent else "There is no estimate to check."
        headline = "The estimate of unreported deaths has not been checked against a later extract."
        return _untested("nowcast_check", headline, why, rule)
    miss = abs(recent.nowcast - recent.later)
    close = miss <= max(rule["share"] * recent.later, rule["errors"] * recent.error)
    status: Status = "green" if close else "amber" if miss < abs(recent.reported - recent.later) else "red"
    verdict = {"green": "held", "amber": "helped, but missed"}.get(status, "did not help")
    return Finding(
        id="nowcast_check",
        status=status,
        headline=f"The allowance for late reports {verdict}: it raised recent deaths from {about(recent.reported)} to "
        f"{about(recent.nowcast)}, and a later extract shows {about(recent.later)}.",
        detail=f"These are the deaths of {recent.period}. The later extract is taken as complete, so it should be "
        "taken a year or more on. A miss can also mean that reporting has sped up or slowed down.",
        rule=rule,
        use="monitoring",
        chart="nowcast" if recent.reported >= FEWEST_LIVES else None,
        table="nowcast",
    )


def _seasonality(tables: Tables, shown: Tables) -> Finding:
    if shown["seasonality"].is_empty() or tables["hazard"].height < 365:
        why = NO_FIT if tables["seasonality"].is_empty() else "That needs a year of data, and ten deaths."
        return _untested("seasonality", "We could not measure the seasons.", why)
    (_, amplitude, error), (_, peak_day, _), (_, trend, trend_error) = tables["seasonality"].rows()
    peak = date(2000, 1, 1) + timedelta(peak_day)
    part = "early " if peak.day <= 10 else "mid-" if peak.day <= 20 else "late "
    excess = share(math.expm1(min(amplitude, 20)))
    low, high = (_change(trend + z * trend_error) for z in (-Z_95, Z_95))
    return Finding(
        id="seasonality",
        status="info",
        headline=f"Death rates peak in {part}{peak:%B}, {excess} above the year's average."
        if amplitude > CHANCE_AMPLITUDE * error
        else "No season stands out from chance in these deaths.",
        detail=f"Age for age, the trend is {_change(trend)} a year (95% range {low} to {high}). A shock in the "
        "period distorts both. Seasons matter for staffing and as the baseline of a shock, and hardly for reserves.",
        table="seasonality",
    )


def _change(log_ratio: float) -> str:
    return f"{math.expm1(min(log_ratio, 20)):+z,.1%}".replace("-", "−")


def clearest_peak(level: pl.DataFrame) -> tuple[date, float, float, float] | None:
    """The row with the highest lower limit, since the highest estimate is often a loose end.

    It must be three standard errors above average: somewhere in a long period, chance alone gives two.
    """
    f, low = pl.col("multiplier").log(), pl.col("lower").log()
    above = level.drop_nulls().filter(f > 3 * (f - low) / Z_95).sort("lower", "multiplier", maintain_order=True)
    return above.row(-1) if above.height else None


def _level(tables: Tables, shown: Tables) -> Finding:
    asked, intervals, knots, converged = tables["spline"].row(0)
    details = []
    if intervals < asked:
        details.append(
            f"The curve has fewer bends (knots) than asked for, {figure(knots, 2)} a year: "
            f"{'the period is too long' if intervals == MOST_INTERVALS else 'there are too few deaths'} for more. "
            "A later start may allow them."
        )
    if not converged:
        headline = "We could not fit a curve to the level of mortality through time, so no figures are given."
        return _untested(
            "level", headline, " ".join([*details, "The fit did not converge: try fewer bends or columns."])
        )
    compared = tables["knots"].sort("bic")
    if compared.height > 1:
        best = count(int(compared["knots_per_year"][0]), "bend", words=True)
        details.append(
            f"Of {spelt(compared.height)} curves, that with {best} a year best balances fit and simplicity (BIC)."
        )
    level = shown["level"].drop_nulls()
    if level.is_empty():
        headline = "There are too few deaths to show the level of mortality through time."
    elif peak := clearest_peak(level):
        day, multiplier, lower, upper = peak
        headline = f"Age for age, mortality peaked in {month(day)}, at {multiplier:.1f} times the period's average."
        details.insert(0, f"The 95% range there is {lower:.1f} to {upper:.1f}. Fewer bends flatten a short peak.")
    else:
        headline = "Age for age, mortality was at no time clearly above the period's average."
    chart = "level" if level.height else None
    return Finding(id="level", status="info", headline=headline, detail=" ".join(details), chart=chart, table="level")
