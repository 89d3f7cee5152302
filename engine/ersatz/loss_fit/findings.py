"""What one history can say about its own extreme percentile, and what it cannot."""

import math
from typing import Any

from engine import wording
from engine.ersatz import series
from engine.ersatz.loss_fit import backtest_findings, rules, words
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.tail import LEAST_EXCESSES
from engine.ersatz.loss_fit.words import Words
from engine.findings import NOISE_REACH, SEVERITY, UNSETTLED, Finding
from engine.study import Row, Tables

# Below this many points a pass says little; from the larger number on, a failure says little.
FEW_POINTS, MANY_POINTS = 100, 500
# The families tested that a method relies on, where its own name for them differs.
ASSUMED = {"student_t": ("t4",), "symmetric": ("normal", "logistic", "t4")}


def judge(params: LossFitParams, tables: Tables) -> list[Finding]:
    say = Words(params, tables)
    fits = [_fit(say, row) for row in tables["fit_tests"].iter_rows(named=True)]
    fits, backtests = (_whichever_is_used(say, group) for group in (fits, backtest_findings.judge(say)))
    findings = [_spread(say), *backtests, _short_history(say), _tail(say), _start_date(say), *fits]
    return sorted([*findings, series.data_read(tables["series"])], key=lambda finding: finding.for_comparison)


def _whichever_is_used(say: Words, findings: list[Finding]) -> list[Finding]:
    """With no method in use these are all for comparison, but a test that every one fails is still a weakness."""
    tested = [finding for finding in findings if finding.tested]
    if say.in_use or not tested or any(finding.status not in ("amber", "red") for finding in tested):
        return findings
    mildest = min(tested, key=lambda finding: SEVERITY[finding.status])
    detail = wording.sentences(mildest.detail, "None of those tested passes, so this counts whichever is in use.")
    counted = mildest.model_copy(update={"for_comparison": False, "detail": detail})
    return [counted if finding is mildest else finding for finding in findings]


def _spread(say: Words) -> Finding:
    rule, every = rules.SPREAD.under(say.params), say.methods
    compared = [row for row in every.values() if row["compared"]]
    common: dict[str, Any] = {"id": "method_spread", "rule": rule, "use": "capital", "table": "percentiles"}
    notes = [
        f"{wording.sentence_case(say.params.the_method(name))} could not be fitted, "
        "so the empirical percentile stood in."
        for name, row in every.items()
        if row["failed"]
    ]
    if len(compared) < len(every):
        notes.append(f"The empirical estimate is left out: it is only the worst {say.noun} seen.")
    if len(compared) < 2:
        alone = compared[0] if compared else next(iter(every.values()))
        headline = f"Only one method was compared: it puts the {say.target} at {say.size(alone)}."
        advice = "Add another to see how much the choice matters."
        detail = wording.sentences(f"That is {say.params.the_method(alone['method'])}.", *notes, advice)
        return Finding(status="info", tested=False, headline=headline, detail=detail, chart="methods", **common)

    low, high = words.ends(compared)
    span, data = say.span(low, high), "data" if say.series["period"] == "observation" else say.history
    lowest, highest = (say.params.the_method(row["method"]) for row in (low, high))
    detail = f"The lowest is from {lowest} and the highest from {highest}"
    if low["percentile"] <= 0:
        headline = f"The methods put the {say.target} at {span}; some see no {say.noun} at all, so this is not graded."
        return Finding(status="info", headline=headline, detail=" ".join([f"{detail}.", *notes]), **common)
    status = rule.grade(high["percentile"] / low["percentile"])
    headline = (
        f"The methods agree: they put the {say.target} at {span}."
        if status == "green"
        else f"Depending on the method, the same {data} put the {say.target} "
        f"at {say.span(low, high, 'anything from ')}."
    )
    advice = (
        "Methods that share an assumption can agree and still be wrong."
        if status == "green"
        else "The choice is a judgement that should be recorded: the tests of fit show which curves the data rule out."
    )
    in_use = (
        f"The one in use, {say.params.the_method(say.in_use)}, gives {say.size(every[say.in_use])}."
        if say.in_use
        else "No method was named as the one in use: list yours first, and others to compare after it."
    )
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
    held = f"about {wording.spelt(round(expected))}" if expected >= 0.5 else "less than one"
    headline = {
        "red": f"{history} are too few to show the {say.target}: the estimate rests mainly on assumption.",
        "amber": f"{history} barely reach the {say.target}: expect only {held} that large among them.",
        "green": f"{history} are enough to show the {say.target}: expect {held} that large among them.",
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
    count, assumes = say.series["observations"], say.methods[say.in_use]["assumes"] if say.in_use else ""
    assumed = ASSUMED.get(assumes, (assumes,))
    # A director knows the curve in use as ours, and not by its name.
    named = "the curve that we assume" if assumed == (row["family"],) else curve
    common: dict[str, Any] = {
        "id": f"fit_{row['family']}",
        "rule": rule,
        "use": "capital",
        "for_comparison": row["family"] not in assumed,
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
        f"Data truly from {curve} would fit it this badly {words.times_in_100(p_value)}.",
        f"A test that forgets the curve was fitted to these data would say {words.times_in_100(row['p_value_naive'])}."
        if row["p_value_naive"] > p_value + 0.01
        else "",
        f"The curve {gap}." if status == "green" else _gap(say, row),
    ]
    if status == "green":
        caution = f", but {say.history} can rule out very little" if count < FEW_POINTS else ""
        headline = f"The data are consistent with {named}{caution}."
        details.append("The test weighs the middle of the data most, so a pass says little about the far tail.")
    else:
        headline = f"The data {'rule out' if status == 'red' else 'cast doubt on'} {named}: it {gap}."
        if count >= MANY_POINTS:
            details.append("With this much data almost any curve fails, so judge by the size of that gap.")
    reach, least = NOISE_REACH * row["p_value_se"], 1 / (say.params.trials + 1)
    open_to_noise = rules.grade_fit(rule, max(p_value - reach, least)) != rules.grade_fit(rule, p_value + reach)
    if open_to_noise:
        details.append(UNSETTLED)
    detail = wording.sentences(*details)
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
    above = f"{say.periods(count)} had a {say.noun} above {threshold}"
    if say.tables["tail"].is_empty():
        reason, remedy = (
            (f"{above}, and at least {LEAST_EXCESSES} are needed", "A longer history or a lower threshold gives more.")
            if count < LEAST_EXCESSES
            else (f"the {say.target} is not above their threshold of {threshold}", "Choose a lower threshold.")
        )
        headline = f"The worst {say.nouns} cannot be judged on their own: {reason}."
        return Finding(status="info", tested=False, headline=headline, detail=remedy, table="tail_threshold", **common)

    row = say.tables["tail"].row(0, named=True)
    estimate, lower, upper = (say.size(row, column) for column in ("percentile", "lower", "upper"))
    doubt = f"and could be {lower} to {upper}" if lower != upper else "with little room for doubt"
    headline = f"On the worst {say.nouns} alone, the {say.target} is about {estimate}, {doubt}."
    details = [
        f"{wording.sentence_case(above)}, and a generalised Pareto curve was fitted to those.",
        f"The range is a 95% interval, if the {say.period}s are independent and alike.",
    ]
    status = rule.grade(row["upper"] / row["lower"]) if row["lower"] > 0 else "info"
    if row["at_bound"]:
        status = "red"
        headline = f"The worst {say.nouns} are too extreme for any fit: the {say.target} may be far above {estimate}."
        details[1] = (
            "The curve's shape is held at the limit of 1, where the average loss becomes infinite. "
            f"That lowers the estimate and narrows its range of {lower} to {upper}."
        )
    elif status == "info":
        details.append(f"The range reaches down to no {say.noun} at all, so its width is not graded.")
    elif say.in_money:
        details.append(f"Losses beyond the estimate would average {say.params.money(row['expected_shortfall'])}.")
    return Finding(status=status, headline=headline, detail=" ".join(details), chart="tail", table="tail", **common)


def _start_date(say: Words) -> Finding:
    rule, starts, in_use = rules.START_DATE.under(say.params), say.tables["start_dates"]["start"], say.in_use
    common: dict[str, Any] = {"id": "start_date", "rule": rule, "use": "capital", "table": "start_dates"}
    if len(say.most_moved) < 2:
        headline = "The effect of the start date was not measured, since that takes at least two starts."
        return Finding(status="info", tested=False, headline=headline, **common)
    low, high = words.ends(say.most_moved)
    status = rule.grade(high["percentile"] / low["percentile"]) if say.starts_positive else "info"
    change = "Starting the history later"
    if say.params.block > 1 and (starts < say.params.block).all():
        change = f"Moving the {say.period.replace('observation', 'period')}-end"
    if status == "green":
        most = max(1, math.ceil(round(100 * (high["percentile"] / low["percentile"] - 1), 9)))
        headline = f"{change} matters little: no estimate of the {say.target} moves by more than {most}%."
    else:
        whose = "our estimate" if low["method"] == in_use else "one method's estimate"
        headline = f"{change} can put {whose} of the {say.target} at {say.span(low, high, 'anything from ')}."
    details = [
        f"Each method was refitted from {wording.spelt(starts.n_unique())} starting points.",
        f"The one that moves most, {say.params.the_method(low['method'])}, gives {say.span(low, high)}.",
    ]
    if in_use and in_use != low["method"] and in_use in say.starts:
        own = say.span(*words.ends(say.starts[in_use]))
        details.append(f"The one in use, {say.params.the_method(in_use)}, gives {own}.")
    if status == "info":
        details.append(f"Some estimates are no {say.noun} at all, so the movement is not graded.")
    elif status != "green":
        details.append("The start is an arbitrary choice, so fix it before seeing the results.")
    return Finding(status=status, headline=headline, detail=" ".join(details), chart="start_dates", **common)
