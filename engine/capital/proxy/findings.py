"""Verdicts on the proxy's average error: in the SCR, in each region, and along the range of losses."""

from engine import wording
from engine.capital.proxy import checks, comparison_findings, refinement_findings, rules
from engine.capital.proxy.evidence import WHERE, Evidence, may_misstate, misstates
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
        _region(run, "all", rules.BIAS, run.bearing(lambda error, _: abs(error.mean()) > params.limit("all"))),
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
    stated, implied = params.told_apart(scr, scr - error)
    span = " to ".join(dict.fromkeys(params.told_apart(scr - high, scr - low)))
    status, (verb, furthest) = run.against_limit(rule, low, high), may_misstate(low, high)
    differ = f"differ by no more than {run.money(abs(furthest))}" if furthest else "give the same"
    headline = {
        "green": f"The proxy's SCR of {params.money(scr)} holds: the full model would probably {differ}.",
        "amber": f"We cannot rule out a material error: the proxy may {verb} the SCR of {params.money(scr)} by up to "
        f"{run.money(abs(furthest))} ({run.share(furthest)}).",
        "red": f"The proxy {misstates(error)} the SCR by about {run.money(abs(error))} ({run.share(error)}): the full "
        f"model would probably give {implied}, not {stated}.",
    }[status]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"The full model would give {span} (95% range), if the {size:,} scenarios tested near the SCR are "
        f"typical of those there. At the SCR the proxy {misstates(local)} the loss by {run.money(abs(local))}, and its "
        f"scatter adds {run.money(row['scatter_allowance'])} to the true figure. The limit is {run.sized(limit)}."
        + " Refit the proxy there, or adjust the SCR until then."
        * (status == "red"),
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
    verb, furthest = may_misstate(row["mean_low"], row["mean_high"])
    verdict = {"capital": ": unfit for setting capital", "origin": ": unfit for daily monitoring", "all": ""}[region]
    headline = {
        "green": f"{where} the proxy is right on average, to within the limit of {run.sized(limit)}.",
        "amber": f"{where} we cannot rule out a material error: the proxy may {verb} losses by up to "
        f"{run.sized(furthest)} on average.",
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
        f"These {run.row('fit', region)['n']:,} tests {WHERE[region]} would catch an average error of "
        f"{run.sized(bias)} 4 times in 5."
    )


def _power(run: Evidence) -> Finding:
    tested = run.row("fit", "capital")["n"] >= LEAST_IN_REGION
    return Finding(
        id="power",
        status="info",
        tested=tested,
        headline=_detectable(run, "capital")
        if tested
        else "Too few scenarios lie near the 1-in-200 loss to say how large an error would have been caught.",
        detail="A smaller error might not have turned the test red. More scenarios near the SCR bring this down "
        "towards the limit.",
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
        "amber": f"We cannot rule out that the proxy's error drifts as losses grow, by up to "
        f"{run.sized(max(-low, high))}.",
        "red": f"The larger the loss, the more the proxy drifts towards {'under' if drift < 0 else 'over'}stating it: "
        f"by {run.sized(drift)} at the 1-in-200 loss.",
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
