"""Verdicts on single scenarios, on where the error comes from, and on the test set itself."""

import math

import polars as pl
from scipy import special

from engine import wording
from engine.capital.proxy import rules
from engine.capital.proxy.evidence import Evidence
from engine.capital.words import in_words
from engine.findings import Finding, Rule, Status


def breach_status(rule: Rule, size: int, breaches: int, *, noise_explains: bool) -> Status:
    if breaches <= (1 - rule["coverage"] + 1e-12) * size:
        return "green"
    unlikely = special.bdtrc(breaches - 1, size, 1 - rule["coverage"]) < rule["significance"]
    return "red" if unlikely and not noise_explains else "amber"


def tolerance(run: Evidence, *, noise_explains: bool) -> Finding:
    rule, row = rules.TOLERANCE.under(run.params), run.row("fit", "all")
    size, breaches, allowed = row["n"], row["breaches"], 1 - rule["coverage"] + 1e-12
    status = breach_status(rule, size, breaches, noise_explains=noise_explains)
    limit, most = run.sized(run.params.of_scr(rule["tolerance"])), math.floor(allowed * size)
    if status == "green":
        headline = (
            f"The proxy is within {limit} in {f'{size - breaches:,} of' if breaches else 'all'} {size:,} scenarios."
        )
    else:
        allow = f"{most:,}" if most else "none"
        headline = f"The proxy misses by more than {limit} in {breaches:,} of {size:,} scenarios; we allow {allow}."
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"The largest error is {run.sized(row['max_abs_error'])}, and a typical one {run.money(row['rmse'])}."
        + " The full model's own noise may account for the misses." * (noise_explains and status != "green"),
        rule=rule,
        use=run.bearing(lambda _, missed: missed.mean() > allowed, ("breach", "outlier")),
        chart="scatter",
        table="scatter",
    )


def outliers(run: Evidence) -> Finding:
    params, rule, scatter = run.params, rules.OUTLIERS.under(run.params), run.tables["scatter"]
    if not (far_out := scatter["flag"] == "outlier").any():
        return Finding(
            id=rule.id,
            status="green",
            headline="No scenario has an error that stands far out from the rest.",
            detail="An outlier is outside tolerance and over five robust standard deviations from the median.",
            rule=rule,
            chart="scatter",
            table="scatter",
        )
    found = scatter.filter(far_out).sort(pl.col("error").abs(), descending=True)
    grave = found.filter(
        pl.col("error") < -params.of_scr(rule["multiple"] * rule["tolerance"]),
        pl.max_horizontal("heavy_loss", "proxy_loss") >= params.of_scr(1 - params.band),
    )
    counted = wording.count(found.height, "scenario", words=True)
    harm = f", and understates a severe loss by {run.sized(grave['error'][0])}" if grave.height else ""
    worst = [f"{name} ({run.money(error)})" for name, error in found.select("scenario", "error").head(5).rows()]
    return Finding(
        id=rule.id,
        status="red" if grave.height else "amber",
        headline=f"The proxy is far out in {counted}{harm}. Check the full model's runs first.",
        detail=f"Furthest out: {wording.listing(worst)}. A failed run looks just like this. Outliers stay in every "
        "other figure.",
        rule=rule,
        # A red rests on a severe loss alone.
        use="capital" if grave.height else run.bearing(lambda _, outlier: outlier.any(), ("outlier",)),
        chart="scatter",
        table="scatter",
    )


def ranking(run: Evidence) -> Finding:
    rule, spearman = rules.RANKING.under(run.params), run.row("ranking", "spearman")["value"]
    overlap = wording.percent(run.row("ranking", "tail_overlap")["value"])
    by_rank = rule.grade(spearman or 0)
    status = "green" if run.row("fit", "all")["rmse"] <= run.params.limit("all") else by_rank
    if status != "green":
        headline = f"The proxy ranks scenarios differently from the full model, and finds {overlap} of its worst tenth."
    elif by_rank == "green":
        headline = "Both models agree on which scenarios are worst."
    else:
        headline = "The two models order some scenarios differently, but only where the losses are close."
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"The rank correlation is {'undefined' if spearman is None else wording.percent(spearman, 3)}. Of the "
        f"worst tenth of scenarios in the full model, {overlap} are among the proxy's worst tenth too.",
        rule=rule,
        use="capital",
        table="ranking",
    )


def error_driver(run: Evidence) -> Finding:
    rule = rules.ERROR_DRIVER.under(run.params)
    if "drivers" not in run.tables:
        return Finding(
            id=rule.id,
            status="info",
            tested=False,
            headline="What drives the error was not tested: no risk factors were chosen.",
            detail="Choose the columns that hold each scenario's risk factors, and run again.",
            rule=rule,
            use="capital",
        )
    drivers = run.tables["drivers"]
    best = drivers.row(0, named=True)
    share = best["r2"] or 0
    size = math.sqrt(share) * run.row("fit", "all")["sd_error"]
    stands_out = (
        share >= rule["share"]
        and size > run.params.of_scr(rule["limit"])
        and best["p_value"] * drivers.height < rule["significance"]
    )
    factors, how_much = in_words(best["term"]).split("*"), "Most" if share > 0.5 else "Part"
    cause = wording.listing(factors) + " moving together" * (len(factors) > 1)
    return Finding(
        id=rule.id,
        status="amber" if stands_out else "green",
        headline=f"{how_much} of the proxy's error ({wording.percent(share)}) comes from {cause}."
        if stands_out
        else "No risk factor, alone or with another, drives a material part of the error.",
        detail=f"Of {wording.count(drivers.height, 'term')} tried, the best ({cause}) explains "
        f"{wording.percent(share)} of the variation in the error, typically {run.sized(size)}."
        + " Add it to the proxy, then test on fresh scenarios."
        * stands_out,
        rule=rule,
        use="capital",
        chart="drivers",
        table="drivers",
    )


def noise(run: Evidence) -> Finding:
    rule = rules.NOISE.under(run.params)
    if "noise" not in run.tables:
        return Finding(
            id=rule.id,
            status="info",
            tested=False,
            headline="The full model's own noise was not tested: the file gives no standard errors.",
            detail="If the full model is itself simulated, add a column heavy_se, so that its noise is not blamed on "
            "the proxy.",
            rule=rule,
            use="capital",
        )
    row, limit = run.row("noise", "all"), run.params.limit("all")
    beyond_chance, net = row["p_value"] < rule["significance"], run.sized(row["rmse_net"])
    status: Status = "green" if row["rmse_net"] <= limit else "red" if beyond_chance else "amber"
    headline = {
        "green": f"Allowing for the full model's own noise, the proxy's typical error is only {net}.",
        "amber": "The full model is too noisy to tell whether the proxy's own error is material.",
        "red": f"The full model's noise does not explain the gaps: the proxy's own typical error is {net}.",
    }[status]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"The typical gap is {run.money(run.row('fit', 'all')['rmse'])} before allowing for noise and "
        f"{run.money(row['rmse_net'])} after, against a limit of {run.money(limit)}. The gaps are "
        f"{'larger' if beyond_chance else 'not clearly larger'} than noise alone would give.",
        rule=rule,
        use=run.bearing(lambda error, _: math.sqrt((error**2).mean()) > limit),
        table="noise",
    )


def enough_scenarios(run: Evidence) -> Finding:
    rule = rules.ENOUGH_SCENARIOS.under(run.params)
    worst, rate, bias = (run.row("sample_size", name) for name in ("worst_error", "breach_rate", "capital_bias"))
    size, coverage = worst["available"], wording.percent(rule["coverage"], 6)
    few_near_scr = bias["required"] is None or bias["available"] < bias["required"]
    near_scr = f"{bias['required']:,}" if bias["required"] else "at least 10"
    status: Status = "amber"
    if size < worst["required"]:
        status = "red"
        headline = f"{size:,} test scenarios are too few to judge the proxy; it takes at least {worst['required']:,}."
    elif few_near_scr:
        headline = (
            f"It takes {near_scr} test scenarios near the 1-in-200 loss to see a material error there, and the test "
            f"has {bias['available']:,}."
        )
    elif size < rate["required"]:
        headline = (
            f"{size:,} tests cannot show that {coverage} of all scenarios are within tolerance: with this many "
            f"misses, it would take {rate['required']:,}."
        )
    else:
        status, headline = "green", f"{size:,} test scenarios are enough to judge the proxy."
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"Drawn at random, it takes {worst['required']:,} for the worst error seen to bound {coverage} of all "
        f"scenarios, and {rate['required']:,} to vouch for the share within tolerance with no further miss. Seeing a "
        f"material error 9 times in 10 takes {near_scr} near the SCR, where few land unless chosen on purpose.",
        rule=rule,
        use="capital" if status == "amber" and not run.row("fit", "origin")["breaches"] else "all",
        table="sample_size",
    )
