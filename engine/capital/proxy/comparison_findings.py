"""Verdicts on the error that is added: from calibration to fresh scenarios, and by rolling the proxy forward."""

from engine import wording
from engine.capital.proxy import rules
from engine.capital.proxy.evidence import WHERE, Evidence, measure_words
from engine.capital.proxy.sample import LEAST_IN_REGION
from engine.findings import SEVERITY, Finding, Rule, Status, Use
from engine.study import Row


def judge(run: Evidence) -> list[Finding]:
    findings = []
    if "roll_forward" in run.tables:
        findings += [
            _roll(run, "capital", rules.ROLL_CAPITAL, "capital"),
            _roll(run, "origin", rules.ROLL_ORIGIN, "monitoring"),
        ]
    return [*findings, _overlap(run), _overfit(run)] if "overfit" in run.tables else findings


def _worst(run: Evidence, rule: Rule, rows: list[Row]) -> tuple[Status, Row]:
    """The first of the measures with the worst light."""
    limit = run.params.of_scr(rule["limit"])

    def grade(row: Row) -> Status:
        if row["added"] > limit and row["p_value"] < rule["significance"]:
            return "red"
        return "green" if row["high"] <= limit else "amber"

    return max(((grade(row), row) for row in rows), key=lambda graded: SEVERITY[graded[0]])


def _change(run: Evidence, row: Row) -> str:
    before, after, added, low, high = (run.money(row[name]) for name in ("before", "after", "added", "low", "high"))
    what = wording.sentence_case(measure_words(row))
    return f"{what} goes from {before} to {after}: {added} added (95% range {low} to {high})."


def _roll(run: Evidence, region: str, declared: Rule, use: Use) -> Finding:
    rule, where = declared.under(run.params), WHERE[region]
    rows = run.tables["roll_forward"].filter(region=region).to_dicts()
    common: Row = {"id": rule.id, "rule": rule, "use": use, "chart": "roll_forward", "table": "roll_forward"}
    if any(row["high"] is None for row in rows):
        return Finding(
            status="amber",
            tested=False,
            headline=f"Rolling forward was not tested {where}: each date needs {LEAST_IN_REGION} varied scenarios "
            "there.",
            detail=f"The earlier test has {rows[0]['n_before']:,} there, and today's {rows[0]['n_after']:,}.",
            **common,
        )
    status, row = _worst(run, rule, rows)
    what = measure_words(row)
    headline = {
        "green": f"Rolling the proxy forward added no material error {where}.",
        "amber": f"We cannot rule out that rolling the proxy forward added up to {run.sized(row['high'])} to {what}.",
        "red": f"Rolling the proxy forward added {run.sized(row['added'])} to {what}.",
    }[status]
    return Finding(
        status=status,
        headline=headline,
        detail=" ".join(_change(run, each) for each in rows)
        + " Earlier errors are restated as the same share of today's SCR."
        + " Recalibrate the proxy at today's date." * (status == "red"),
        amount=run.params.amount(row["added"]),
        **common,
    )


def _overfit(run: Evidence) -> Finding:
    rule = rules.OVERFIT.under(run.params)
    rows = run.tables["overfit"].drop_nulls("high").to_dicts()
    status, row = _worst(run, rule, rows)
    typical = f"typically {run.money(row['after'])} out {WHERE[row['region']]}, not {run.money(row['before'])}"
    headline = {
        "green": "The proxy does not do materially worse on fresh scenarios than on those it was fitted to.",
        "amber": f"The proxy may do materially worse on fresh scenarios than on those it was fitted to: {typical}.",
        "red": f"The proxy does worse on fresh scenarios than on those it was fitted to: {typical}.",
    }[status]
    r2 = ["undefined" if r2 is None else f"{r2:.4f}" for r2 in run.tables["in_sample"].filter(region="all")["r2"]]
    noisy = rows[-1]["high"] < 0
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"R² is {r2[0]} in calibration and {r2[1]} out of sample. "
        + " ".join(_change(run, each) for each in rows)
        + " The proxy may have too many terms, or the calibration may not cover these scenarios." * (status == "red")
        + " The calibration errors are the larger: noise in those runs could hide overfitting." * noisy,
        rule=rule,
        use="capital",
        amount=run.params.amount(row["added"]),
        chart="overfit",
        table="overfit",
    )


def _overlap(run: Evidence) -> Finding:
    rule, row = rules.OVERLAP.under(run.params), run.row("overlap", "out_of_sample")
    repeated, size = row["also_in_calibration"], row["n"]
    status = rule.grade(repeated / size)
    some = "All" if repeated == size else f"{repeated:,} of the"
    counted = f"{some} {size:,} test scenarios {'was' if repeated == 1 else 'were'} used to fit the proxy"
    return Finding(
        id=rule.id,
        status=status,
        headline=f"{counted}{', so every result here may flatter it' * (status == 'red')}."
        if repeated
        else "No test scenario was used to fit the proxy.",
        detail="A scenario counts as repeated if it has the same name and the same two results in both files.",
        rule=rule,
        table="overlap",
    )
