"""Does each method keep its promise, and does it get the average loss right?"""

from engine import wording
from engine.ersatz.exceedance import shortfall, words
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import Remedy, Row
from engine.ersatz.own_methods import is_own
from engine.ersatz.rules import BIAS, PROMISE
from engine.findings import NOISE_REACH, Finding
from engine.study import Tables

# Under this share of the promised breaches, a method is called over-prudent.
OVER_PRUDENT = 0.5
# A bias with a larger standard error than this is not graded.
NOISY_BIAS = 0.02
BASES = {"whole": "the whole estimate", "margin": "its margin over the average loss"}


def judge(params: ExceedanceParams, tables: Tables) -> list[Finding]:
    findings = []
    for index, row in enumerate(tables["results"].iter_rows(named=True)):
        promise = _promise(params, row)
        findings.append(promise)
        if "shortfall" in tables:
            findings.append(shortfall.finding(params, tables["shortfall"].row(index, named=True)))
        findings.append(_bias(params, row, keeps_promise=promise.status == "green"))
    return [*findings, _trade_off(findings)]


def _promise(params: ExceedanceParams, row: Row) -> Finding:
    rule, name = PROMISE.under(params), row["method"]
    ratio = row["exceedance"] / params.alpha
    status = rule.grade(ratio)
    headline = (
        f"With {words.world(params)}, the {params.method(name).name_in_text} method's {words.promise(params)} estimate "
        f"is beaten {words.odds(params, row, params.period)}"
    )
    details = [_frequency(params, row)]
    if status == "green":
        headline += ": the promise is kept"
        details += [_prudence(params, row) if ratio < OVER_PRUDENT else "", "This pass holds for this world alone."]
    else:
        cures = [_cure(params, remedy) for remedy in words.remedies(row)] if ratio > 1 else []
        headline += f"; {cures[0]}" if cures else ""
        details += [f"{wording.sentence_case(cure)}." for cure in cures[1:]]
        details += [_adjusted_confidence(params, row), _cause(params, name)]
    if row["failed_fits"]:
        details.append(words.failures(row["failed_fits"]))
    open_to_noise = rule.open_to_noise(ratio, row["exceedance_se"] / params.alpha)
    if open_to_noise:
        details.append(words.UNSETTLED)
    return Finding(
        id=f"promise_{name}",
        status=status,
        headline=f"{headline}.",
        detail=" ".join(filter(None, details)),
        rule=rule,
        use="capital",
        for_comparison=name != params.methods[0],
        amount=None if status == "green" else params.amount(row["residual_var"]),
        open_to_noise=open_to_noise,
        chart="exceedance",
        table="results",
    )


def _frequency(params: ExceedanceParams, row: Row) -> str:
    found, promised = (wording.figure(1000 * chance, 2) for chance in (row["exceedance"], params.alpha))
    if words.is_negligible(params, row["exceedance"]):
        return (
            f"Capital set this way would almost never run out, where {promised} in 1,000 {params.period}s is promised."
        )
    noise = wording.figure(1000 * max(NOISE_REACH * row["exceedance_se"], row["exceedance"] / 1000), 1)
    return (
        f"Capital set this way would run out in {words.in_1000(params, found)}, "
        f"against {promised} promised (simulation noise: within {noise})."
    )


def _cure(params: ExceedanceParams, remedy: Remedy) -> str:
    if remedy.multiplier is None:
        return f"adding a fixed {params.money(remedy.amount or 0)} to every estimate would keep the promise"
    return f"{BASES[remedy.base]} would have to be {words.higher(remedy.multiplier)}"


def _prudence(params: ExceedanceParams, row: Row) -> str:
    for remedy in words.remedies(row):
        if remedy.multiplier is not None:
            return f"The method is over-prudent here: {BASES[remedy.base]} could be {words.higher(remedy.multiplier)}."
    return f"The method is over-prudent here: it holds far more than a {words.promise(params)} promise needs."


def _adjusted_confidence(params: ExceedanceParams, row: Row) -> str:
    level = row["adjusted_confidence"]
    if level is None or not 1e-9 < 1 - level < params.alpha:
        return ""
    asked = wording.figure(float(f"{1 / (1 - level):.2g}"), 2)
    return f"Asking the method for about 1 in {asked} would deliver {wording.one_in(params.alpha)}."


def _cause(params: ExceedanceParams, name: str) -> str:
    reference, assumes = params.reference, params.method(name).assumes
    if reference.changes:
        return "No method can foresee a change that the history does not show; this measures the damage."
    if assumes and words.is_wrong_model(assumes, reference):
        return f"The method takes losses to be {words.assumption(assumes)}, so more data may not cure this."
    if reference.rho and not is_own(params.method(name)):
        return f"The method takes the {params.period}s to be independent, so it trusts a short history too much."
    if assumes is None and name != "empirical":
        return "Try a longer history: if the gap stays, the cause is the method's curve and not scarce data."
    return "The cause is scarce data, not a wrong model: the estimate takes too little account of its own error."


def _bias(params: ExceedanceParams, row: Row, *, keeps_promise: bool) -> Finding:
    rule, name = BIAS.under(params), row["method"]
    bias, error = row["relative_mean_bias"], row["relative_mean_bias_se"]
    method = f"The {params.method(name).name_in_text} method"
    finding = Finding(
        id=f"bias_{name}",
        status="info",
        headline=f"{method} gives a model with no finite average loss, so its bias cannot be measured.",
        detail="Its percentiles can still be used, but not its average.",
        rule=rule,
        for_comparison=name != params.methods[0],
        chart="bias",
        table="results",
    )
    if is_own(params.method(name)):
        headline = f"{method} gives percentiles only, so its average loss is not tested."
        return finding.model_copy(update={"headline": headline, "detail": "", "tested": False, "chart": None})
    if bias is None:
        return finding
    if error is None or error > NOISY_BIAS:
        headline = f"{method} gives an average loss that swings too widely between histories to measure its bias."
        detail = "A few extreme histories dominate the average. More histories may settle it, unless it is infinite."
        return finding.model_copy(update={"headline": headline, "detail": detail})

    # An exact bias can sit on a pass mark, and rounding must not push it over.
    status, reference = rule.grade(round(abs(bias), 12)), params.reference
    base = " of a standard deviation" if reference.signed else " of its past level" if reference.changes else ""
    effect = f"{'overstates' if bias > 0 else 'understates'} the average loss by {wording.percent(abs(bias))}{base}"
    if abs(bias) <= max(NOISE_REACH * error, 0.0005) and status == "green":
        effect = "gets the average loss right"
    link = "and" if keeps_promise == (status == "green") else "but"
    promise = f"{'keeps' if keeps_promise else 'breaks'} the {words.promise(params)} promise"
    first, second = (effect, promise) if status == "green" else (promise, effect)
    headline = f"{method} {first}, {link} {second}."
    noise = f"Simulation noise is within {wording.percent(NOISE_REACH * error, 1)}." if error else "This is exact."
    fitted, true = params.money(reference.future_mean + row["mean_bias"]), params.money(reference.future_mean)
    detail = (
        f"With {words.world(params)}, its fitted models average {fitted} per {params.period}, against a true {true}. "
        f"{noise} A bias matters where the same model also sets prices or best estimates."
    )
    open_to_noise = rule.open_to_noise(abs(bias), error)
    return finding.model_copy(
        update={"status": status, "headline": headline, "detail": detail, "open_to_noise": open_to_noise}
    )


def _trade_off(findings: list[Finding]) -> Finding:
    all_green = all(finding.status == "green" for finding in findings)
    return Finding(
        id="trade_off",
        status="info",
        headline="No method passes every test: even for exponential losses, none both gets the average right "
        "and keeps its promise exactly at every level.",
        detail=f"{'Every result here is green, which' if all_green else 'A page of greens'} may mean that too little "
        "was tested. Choose a method for its use, and try it with less data, a fatter tail or clustered losses.",
        chart="bias",
        table="results",
    )
