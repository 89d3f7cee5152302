"""What one history can say about its own extreme percentile, and what it cannot."""

from typing import Any

import polars as pl

from engine import wording
from engine.ersatz import series
from engine.ersatz.loss_fit import backtest_findings, rules, words
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.tail import LEAST_EXCESSES
from engine.ersatz.loss_fit.words import Row, Words
from engine.findings import NOISE_REACH, Finding
from engine.study import Tables

# Below this many points a pass says little; from the larger number on, a failure says little.
FEW_POINTS, MANY_POINTS = 100, 500
# The families tested that a method relies on, where its own name for them differs.
ASSUMED = {"student_t": ("t4",), "symmetric": ("normal", "logistic", "t4")}


def judge(params: LossFitParams, tables: Tables) -> list[Finding]:
    say = Words(params, tables)
    fits = [_fit(say, row) for row in tables["fit_tests"].iter_rows(named=True)]
    findings = [_spread(say), *backtest_findings.judge(say), _short_history(say), _tail(say), _start_date(say), *fits]
    return sorted([*findings, series.data_read(tables["series"])], key=lambda finding: finding.for_comparison)


def _spread(say: Words) -> Finding:
    rule, every = rules.SPREAD.under(say.params), say.tables["percentiles"]
    compared = every.filter("compared")
    common: dict[str, Any] = {"id": "method_spread", "rule": rule, "use": "capital", "table": "percentiles"}
    notes = [
        f"{wording.sentence_case(say.the_method(name))} could not be fitted, so the empirical percentile stood in."
        for name in every.filter("failed")["method"]
    ]
    if compared.height < every.height:
        notes.append(f"The empirical estimate is left out: it is only the worst {say.noun} seen.")
    if compared.height < 2:
        alone = compared.row(0, named=True) if compared.height else say.in_use
        headline = f"By {say.the_method(alone['method'])}, the {say.target} is {say.size(alone)}."
        detail = " ".join([*notes, "Add another method to see how much the choice matters."])
        return Finding(status="info", tested=False, headline=headline, detail=detail, chart="methods", **common)

    low, high = words.ends(compared)
    span = f"between {say.size(low)} and {say.size(high)}"
    detail = f"The lowest is from {say.the_method(low['method'])} and the highest from {say.the_method(high['method'])}"
    if low["percentile"] <= 0:
        headline = f"The methods put the {say.target} {span}; some see no {say.noun} at all, so this is not graded."
        return Finding(status="info", headline=headline, detail=" ".join([f"{detail}.", *notes]), **common)
    status = rule.grade(high["percentile"] / low["percentile"])
    headline = (
        f"The methods agree: {say.history} put the {say.target} {span}."
        if status == "green"
        else f"The same {say.history} put the {say.target} anywhere from {say.size(low)} to {say.size(high)}: "
        "it depends on the method we choose."
    )
    advice = (
        "Methods that share an assumption can agree and still be wrong."
        if status == "green"
        else "The choice is a judgement that should be recorded: the tests of fit show which curves the data rule out."
    )
    in_use = f"The one in use, {say.the_method(say.in_use['method'])}, gives {say.size(say.in_use)}."
    return Finding(
        status=status,
        headline=headline,
        detail=" ".join([f"{detail}.", in_use, *notes, advice]),
        amount=say.params.amount(high["percentile"] - low["percentile"]) if say.in_money else None,
        chart="methods",
        **common,
    )


def _short_history(say: Words) -> Finding:
    rule, alpha, count = rules.SHORT_HISTORY.under(say.params), say.params.alpha, say.series["observations"]
    expected = round(count * alpha, 9)
    status, history = rule.grade(expected), wording.sentence_case(say.history)
    headline = {
        "red": f"{history} are too few to show the {say.target}: the estimate rests on the curve assumed.",
        "amber": f"{history} barely reach the {say.target}: only about {wording.figure(expected, 2)} "
        "that large can be expected among them.",
        "green": f"{history} are enough to show the {say.target}: about {wording.figure(expected, 2)} "
        "that large can be expected among them.",
    }[status]
    return Finding(
        id="short_history",
        status=status,
        headline=headline,
        detail=f"A history this long includes a {say.noun} that large {words.times_in_100(1 - (1 - alpha) ** count)}. "
        f"The worst here is {say.size(say.tables['observed'].row(-1, named=True), 'loss')}. "
        + (
            "Length helps only while the past resembles the future."
            if status == "green"
            else "Test the method on generated histories of this length to see what that costs."
        ),
        rule=rule,
        use="capital",
        chart="curves",
        table="observed",
    )


def _fit(say: Words, row: Row) -> Finding:
    rule, p_value, curve = rules.FIT.under(say.params), row["p_value"], words.curve(row["family"])
    count, assumes = say.series["observations"], say.in_use["assumes"]
    common: dict[str, Any] = {
        "id": f"fit_{row['family']}",
        "rule": rule,
        "use": "capital",
        "for_comparison": row["family"] not in ASSUMED.get(assumes, (assumes,)),
        "chart": "fits",
        "table": "fit_tests",
    }
    if p_value is None:
        headline = f"{wording.sentence_case(curve)} could not be fitted to these data."
        return Finding(status="info", tested=False, headline=headline, **common)
    status = rules.grade_fit(rule, p_value)
    empirical = say.size(row, "empirical")
    seen = f"the worst seen is {empirical}" if say.series["only_the_maximum"] else f"the data alone give {empirical}"
    gap = f"puts the {say.target} at {say.size(row)}, where {seen}"
    details = [
        f"Data truly from such a curve would fit it this badly {words.times_in_100(p_value)}.",
        f"A test that forgets the curve was fitted to these data would say {words.times_in_100(row['p_value_naive'])}."
        if row["p_value_naive"] > p_value + 0.01
        else "",
        f"The curve {gap}." if status == "green" else _gap(say, row),
    ]
    if status == "green":
        caution = f", but {say.history} can rule out very little" if count < FEW_POINTS else ""
        headline = f"The data are consistent with {curve}{caution}."
        details.append("The test weighs the middle of the data most, so a pass says little about the far tail.")
    else:
        headline = f"The data {'rule out' if status == 'red' else 'cast doubt on'} {curve}, which {gap}."
        if count >= MANY_POINTS:
            details.append("With this much data almost any curve fails, so judge by the size of that gap.")
    reach, least = NOISE_REACH * row["p_value_se"], 1 / (say.params.trials + 1)
    open_to_noise = rules.grade_fit(rule, max(p_value - reach, least)) != rules.grade_fit(rule, p_value + reach)
    if open_to_noise:
        details.append("Simulation noise could change this grade: generate more samples to settle it.")
    detail = " ".join(filter(None, details))
    return Finding(status=status, headline=headline, detail=detail, open_to_noise=open_to_noise, **common)


def _gap(say: Words, row: Row) -> str:
    fitted, empirical = row[say.shown()], row[say.shown("empirical")]
    if fitted is None or empirical is None:
        return ""
    gap = abs(fitted - empirical)
    size = say.params.money(gap) if say.in_money else f"{wording.figure(100 * gap, 2)} percentage points"
    share = f" ({wording.percent(gap / empirical)})" if empirical > 0 and say.in_money else ""
    side = "above" if fitted > empirical else "below"
    return f"Its estimate of {say.size(row)} is {size}{share} {side} the empirical one, {say.size(row, 'empirical')}."


def _tail(say: Words) -> Finding:
    rule, peaks = rules.TAIL.under(say.params), say.tables["tail_threshold"].row(0, named=True)
    common: dict[str, Any] = {"id": "tail_interval", "rule": rule, "use": "capital"}
    count, threshold = peaks["excesses"], say.size(peaks, "threshold")
    above = f"{wording.count(count, say.period, words=True)} had a {say.noun} above {threshold}"
    if say.tables["tail"].is_empty():
        reason, remedy = (
            (f"{above}, and at least {LEAST_EXCESSES} are needed", "A longer history or a lower threshold gives more.")
            if count < LEAST_EXCESSES
            else (f"the {say.target} is not above the threshold of {threshold}", "Choose a lower threshold.")
        )
        headline = f"The tail cannot be fitted on its own: {reason}."
        return Finding(status="info", tested=False, headline=headline, detail=remedy, table="tail_threshold", **common)

    row = say.tables["tail"].row(0, named=True)
    estimate, lower, upper = (say.size(row, column) for column in ("percentile", "lower", "upper"))
    headline = f"Judged by the tail alone, the {say.target} is about {estimate}, but could be {lower} to {upper}."
    details = [
        f"{wording.sentence_case(above)}, and a generalised Pareto curve was fitted to those.",
        f"The range is a 95% interval, if the {say.period}s are independent and alike.",
    ]
    status = rule.grade(row["upper"] / row["lower"]) if row["lower"] > 0 else "info"
    if row["at_bound"]:
        status = "red"
        headline = f"The tail is too heavy to fit: the {say.target} comes out at {estimate}, and may be far more."
        details[1] = (
            "Its shape is held at the limit of 1, where the average loss becomes infinite. "
            f"That lowers the estimate and narrows its range of {lower} to {upper}."
        )
    elif status == "info":
        details.append(f"The range reaches down to no {say.noun} at all, so its width is not graded.")
    elif say.in_money:
        details.append(f"Losses beyond the estimate would average {say.params.money(row['expected_shortfall'])}.")
    return Finding(status=status, headline=headline, detail=" ".join(details), chart="tail", table="tail", **common)


def _start_date(say: Words) -> Finding:
    rule, table = rules.START_DATE.under(say.params), say.tables["start_dates"]
    common: dict[str, Any] = {"id": "start_date", "rule": rule, "use": "capital", "table": "start_dates"}
    moved = words.most_moved(table)
    if moved.height < 2:
        headline = "The effect of the start date was not measured, since that takes at least two starts."
        return Finding(status="info", tested=False, headline=headline, **common)
    low, high = words.ends(moved)
    status = rule.grade(high["percentile"] / low["percentile"]) if (table["percentile"] > 0).all() else "info"
    change = "Starting the history later"
    if say.params.block > 1 and (table["start"] < say.params.block).all():
        change = f"Moving the {say.period.split()[-1].replace('observation', 'period')}-end"
    effect = f"the {say.target} between {say.size(low)} and {say.size(high)}"
    headline = (
        f"{change} matters little: even the method that moves most keeps {effect}."
        if status == "green"
        else f"{change} can put the {say.target} anywhere from {say.size(low)} to {say.size(high)}, "
        f"under {say.the_method(low['method'])}."
    )
    details = [f"Each method was refitted from {wording.spelt(table['start'].n_unique())} starting points."]
    own = table.filter(pl.col("method") == say.in_use["method"]).drop_nulls("percentile")
    if say.in_use["method"] != low["method"] and own.height:
        least, most = (say.size(row) for row in words.ends(own))
        stays = f"stays at {least}" if least == most else f"runs from {least} to {most}"
        details.append(f"The one in use, {say.the_method(say.in_use['method'])}, {stays}.")
    if status == "info":
        details.append(f"Some estimates are no {say.noun} at all, so the movement is not graded.")
    elif status != "green":
        details.append("The start is an arbitrary choice, so fix it before seeing the results.")
    return Finding(status=status, headline=headline, detail=" ".join(details), chart="start_dates", **common)
