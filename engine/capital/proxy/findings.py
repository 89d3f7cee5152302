"""Verdicts on the proxy's average error: in the SCR, in each region, and along the range of losses."""

import polars as pl

from engine import wording
from engine.capital.proxy import checks, comparison_findings, refinement_findings, rules
from engine.capital.proxy.evidence import WHERE, Evidence, misstates
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.sample import LEAST_IN_REGION
from engine.findings import Finding, Rule, Use
from engine.study import Tables


def judge(params: ProxyParams, tables: Tables) -> list[Finding]:
    run = Evidence(params, tables)
    power, noise = _power(run), checks.noise(run)
    graded = [
        _scr_error(run),
        _region(run, "capital", rules.CAPITAL_FIT, "capital"),
        _region(run, "origin", rules.ORIGIN_FIT, "monitoring"),
        checks.outliers(run),
        _trend(run),
        _region(run, "all", rules.BIAS, run.bearing(pl.col("error").mean().abs() > params.limit("all"))),
        checks.tolerance(run, noise_explains=noise.status == "green"),
        checks.enough_scenarios(run),
        checks.ranking(run),
        noise,
        checks.error_driver(run),
        *comparison_findings.judge(run),
        *refinement_findings.judge(run),
    ]
    # The SCR leads. After it a red is heard before any amber.
    return [graded[0], *sorted(graded[1:], key=lambda finding: finding.status != "red"), power]


def _too_few(run: Evidence, region: str, rule: Rule, use: Use, subject: str) -> Finding:
    size = run.row("fit", region)["n"]
    place = {"capital": WHERE["capital"], "origin": "near the unstressed position", "all": "in the file"}[region]
    if size < LEAST_IN_REGION:
        found = f"only {wording.count(size, 'scenario lies', 'scenarios lie')}" if size else "no scenario lies"
        reason = f"{found} {place}, and {LEAST_IN_REGION} are needed"
    else:
        reason = f"the proxy gives almost the same loss in every scenario {place}"
    return Finding(
        id=rule.id,
        status="amber",
        tested=False,
        headline=f"{subject} was not tested: {reason}.",
        detail="Choose a spread of scenarios there on purpose, and run them through both models.",
        rule=rule,
        use=use,
        chart="scatter",
        table="fit",
    )


def _scr_error(run: Evidence) -> Finding:
    params, row, size = run.params, run.row("scr_error", "capital"), run.row("fit", "capital")["n"]
    rule, scr, limit = rules.SCR_ERROR.under(params), params.of_scr(1), params.limit("capital")
    if size < LEAST_IN_REGION or row["low"] is None:
        return _too_few(run, "capital", rule, "capital", "The error in the SCR")
    local, error, low, high = (row[name] for name in ("local_error", "scr_error", "low", "high"))
    # Enough digits to tell the two ends of the range apart.
    digits = 4 if high - low < scr / 50 else 3
    stated, implied, least, most = (params.money(scr - gap, digits) for gap in (0, error, high, low))
    span = least if least == most else f"{least} to {most}"
    status = run.against_limit(rule, low, high)
    if status == "green":
        headline = f"The proxy's SCR of {stated} holds: the full model would probably give {span}."
    elif status == "red":
        headline = (
            f"The proxy {misstates(error)} the SCR by {run.share(error)}: it is probably {implied} ({span}), "
            f"not {stated}."
        )
    else:
        headline = (
            f"We cannot rule out a material error in the SCR: it is probably {implied} ({span}), against {stated}."
        )
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"At the SCR the proxy {misstates(local)} the loss by {run.money(abs(local))}, "
        f"and its scatter adds {run.money(row['scatter_allowance'])} to the true figure. The limit is "
        f"{run.sized(limit)}. The range is 95%, and holds only if the {size:,} scenarios tested near the SCR are "
        "typical of those there." + (" Refit the proxy there, or adjust the SCR until then." * (status == "red")),
        rule=rule,
        use="capital",
        amount=params.amount(error),
        chart="scatter",
        table="scr_error",
    )


def _region(run: Evidence, region: str, declared: Rule, use: Use) -> Finding:
    rule, row = declared.under(run.params), run.row("fit", region)
    if row["n"] < LEAST_IN_REGION:
        return _too_few(
            run, region, rule, use, f"The fit for {'setting capital' if region == 'capital' else 'monitoring'}"
        )
    error, where, limit = row["mean_error"], wording.sentence_case(WHERE[region]), run.params.limit(region)
    status = run.graded(rule, row["bias_p"], error, row["mean_low"], row["mean_high"])
    verdict = {"capital": ": unfit for setting capital", "origin": ": unfit for daily monitoring", "all": ""}[region]
    headline = {
        "green": f"{where} the proxy is right on average, to within the limit of {run.sized(limit)}.",
        "amber": f"{where} we cannot rule out a material error: the proxy {misstates(error)} losses by about "
        f"{run.sized(error)}.",
        "red": f"{where} the proxy {misstates(error)} losses by {run.sized(error)} on average{verdict}.",
    }[status]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"In {row['n']:,} scenarios the average error is {run.money(error)} (95% range "
        f"{run.money(row['mean_low'])} to {run.money(row['mean_high'])}), against a limit of {run.money(limit)} either "
        "way. A negative error understates the loss, which is the unsafe side."
        + (f" {_detectable(run, region)}" if status == "green" else ""),
        rule=rule,
        use=use,
        amount=run.params.amount(error),
        chart="regions",
        table="fit",
    )


def _detectable(run: Evidence, region: str) -> str:
    bias = run.row("power", region)["detectable_error"]
    return (
        f"These {run.row('fit', region)['n']:,} tests {WHERE[region]} would have shown a bias of {run.sized(bias)} "
        "red 4 times in 5."
    )


def _power(run: Evidence) -> Finding:
    tested = run.row("fit", "capital")["n"] >= LEAST_IN_REGION
    return Finding(
        id="power",
        status="info",
        tested=tested,
        headline=_detectable(run, "capital")
        if tested
        else "Too few scenarios lie near the 1-in-200 loss to say how large a bias would have been caught.",
        detail="A smaller bias could have been missed. More scenarios near the SCR bring this down towards the limit.",
        use="capital",
        table="power",
    )


def _trend(run: Evidence) -> Finding:
    rule, row, scr = rules.TREND.under(run.params), run.row("trend", "slope"), run.params.of_scr(1)
    if row["se"] is None:
        return _too_few(run, "all", rule, "capital", "The drift in the error")
    drift, low, high = (row[name] * scr for name in ("estimate", "low", "high"))
    status = run.graded(rule, row["p_value"], drift, low, high)
    headline = {
        "green": "The proxy's error does not drift materially as losses grow.",
        "amber": f"We cannot rule out a material drift in the error as losses grow: about {run.sized(drift)} by the "
        "1-in-200 loss.",
        "red": f"The larger the loss, the further the proxy leans {'low' if drift < 0 else 'high'}: by "
        f"{run.sized(drift)} between no loss and the 1-in-200 loss.",
    }[status]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"A straight line through the errors moves by {run.money(drift)} (95% range {run.money(low)} to "
        f"{run.money(high)}) between no loss and the SCR, against a limit of {run.money(run.params.limit('all'))}.",
        rule=rule,
        use="capital",
        chart="scatter",
        table="trend",
    )
