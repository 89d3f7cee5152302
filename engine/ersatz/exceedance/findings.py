"""Does each method keep its promise, cover the worst losses, and get the average loss right?"""

from engine import wording
from engine.ersatz import words
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import Remedy, assumption, is_wrong_model, remedies, world, worst_share
from engine.ersatz.own_methods import is_own
from engine.ersatz.rules import BIAS, PROMISE, SHORTFALL
from engine.findings import NOISE_REACH, UNSETTLED, Finding
from engine.study import Row, Tables

# A bias with a larger standard error than this is not graded.
NOISY_BIAS = 0.02
BASES = {"whole": "the whole estimate", "margin": "its margin over the average loss"}


def judge(params: ExceedanceParams, tables: Tables) -> list[Finding]:
    findings = []
    for index, row in enumerate(tables["results"].iter_rows(named=True)):
        promise = _promise(params, row)
        findings.append(promise)
        if "shortfall" in tables:
            findings.append(_shortfall(params, tables["shortfall"].row(index, named=True)))
        findings.append(_bias(params, row, keeps_promise=promise.status == "green"))
    return [*findings, _trade_off(findings)]


def _subject(params: ExceedanceParams, name: str) -> str:
    """A director knows the method in use as ours, and not by its name."""
    return "Our method" if name == params.methods[0] else wording.sentence_case(params.the_method(name))


def _promise(params: ExceedanceParams, row: Row) -> Finding:
    rule, name = PROMISE.under(params), row["method"]
    ratio, in_use = row["exceedance"] / params.alpha, name == params.methods[0]
    status = rule.grade(ratio)
    whose = "our" if in_use else f"{params.the_method(name)}'s"
    headline = (
        f"With {world(params, in_full=False)}, {whose} {params.promise} estimate "
        f"is beaten {words.delivered(row, params.alpha, params.period)}"
    )
    details = [_frequency(params, row)]
    if world(params) != world(params, in_full=False):
        details.append(f"That is with {world(params)}.")
    if status == "green":
        headline += words.kept(row, params.alpha)
        details += [_prudence(params, row) * (ratio < words.OVER_PRUDENT), "This pass holds for this world alone."]
    else:
        cures = remedies(row) if ratio > 1 else []
        headline += f"; {_cure(params, cures[0])}" if cures else ""
        # The sum first, since it is the amount that a review shows beside the headline.
        details += [_other_cure(params, remedy) for remedy in reversed(cures[1:])]
        details += [_adjusted_confidence(params, row), _cause(params, name)]
    open_to_noise = rule.open_to_noise(ratio, row["exceedance_se"] / params.alpha)
    return Finding(
        id=f"promise_{name}",
        status=status,
        headline=f"{headline}.",
        detail=wording.sentences(*details, words.failures(row["failed_fits"]), UNSETTLED * open_to_noise),
        rule=rule,
        use="capital",
        for_comparison=not in_use,
        amount=None if status == "green" else params.amount(row["residual_var"]),
        open_to_noise=open_to_noise,
        chart="exceedance",
        table="results",
    )


def _frequency(params: ExceedanceParams, row: Row) -> str:
    capital = f"Capital set by {params.the_method(row['method'])}"
    if words.is_negligible(row["exceedance"], params.alpha):
        return f"{capital} would almost never run out."
    return f"{capital} would run out {words.frequency(row, params.alpha, params.period)}."


def _cure(params: ExceedanceParams, remedy: Remedy) -> str:
    if remedy.multiplier is None:
        return f"adding a fixed {params.money(remedy.amount or 0, 2)} to every estimate would keep the promise"
    return f"{BASES[remedy.base]} would have to be {words.higher(remedy.multiplier)}"


def _other_cure(params: ExceedanceParams, remedy: Remedy) -> str:
    if remedy.multiplier is None:
        shortfall = params.money(remedy.amount or 0, 2)
        return f"The shortfall is {shortfall}: adding that sum to every estimate is another way to keep the promise."
    return f"If only part of the estimate were raised, {_cure(params, remedy)}."


def _prudence(params: ExceedanceParams, row: Row) -> str:
    for remedy in remedies(row):
        if remedy.multiplier is not None:
            return f"The method is over-prudent here: {BASES[remedy.base]} could be {words.higher(remedy.multiplier)}."
    return f"The method is over-prudent here: it holds far more than a {params.promise} promise needs."


def _adjusted_confidence(params: ExceedanceParams, row: Row) -> str:
    level = row["adjusted_confidence"]
    if level is None or not 1e-9 < 1 - level < params.alpha:
        return ""
    asked = wording.about(1 / (1 - level), 2)
    return f"Asking the method for about 1 in {asked} would deliver {wording.one_in(params.alpha)}."


def _cause(params: ExceedanceParams, name: str) -> str:
    reference, assumes = params.reference, params.method(name).assumes
    if reference.future_scale > 1 or reference.future_shift > 0:
        return "No method can foresee a change that the history does not show; this measures the damage."
    if assumes and is_wrong_model(assumes, reference):
        return f"The method takes losses to be {assumption(assumes)}, so more data may not cure this."
    if reference.rho > 0 and not is_own(params.method(name)):
        return f"The method takes the {params.period}s to be independent, so it trusts a short history too much."
    if assumes is None and name != "empirical":
        return "Try a longer history: if the gap stays, the cause is the method's curve and not scarce data."
    return "The cause is scarce data, not a wrong model: the estimate takes too little account of its own error."


def _shortfall(params: ExceedanceParams, row: Row) -> Finding:
    rule, name, residual = SHORTFALL.under(params), row["method"], row["residual_es"]
    method = _subject(params, name)
    blank = Finding(
        id=f"shortfall_{name}",
        status="info",
        headline=f"{method} gives no finite average for {worst_share(params)}, so it cannot set capital that way.",
        detail="That average is the expected shortfall, and the fitted tail is too fat to have one.",
        rule=rule,
        use="capital",
        for_comparison=name != params.methods[0],
        chart="shortfall",
        table="shortfall",
    )
    margin = row["true_es"] - params.reference.future_mean
    if residual is None or not margin > 0:
        return blank
    status, error = rule.grade(residual / margin), row["residual_es_se"] or 0
    verdict = f"falls {params.money(residual, 2)} short of covering"
    if status == "green":
        verdict = "covers" if residual <= NOISE_REACH * error else "very nearly covers"
    details = [
        f"That average, the expected shortfall, is truly {params.money(row['true_es'])}, with {world(params)}.",
        f"The method puts it at {params.money(row['es_mean'])} on average." if row["es_mean"] is not None else "",
        f"It could hold a fixed {params.money(-residual, 2)} less." if residual < -NOISE_REACH * error else "",
    ]
    if status != "green" and row["es_multiplier"]:
        details.append(f"Its margin over the average loss would have to be {words.higher(row['es_multiplier'])}.")
    open_to_noise = rule.open_to_noise(residual / margin, error / margin)
    details += [f"Simulation noise is within {params.money(NOISE_REACH * error, 1)}.", UNSETTLED * open_to_noise]
    return blank.model_copy(
        update={
            "status": status,
            "headline": f"{method} {verdict} the average loss in {worst_share(params)}.",
            "detail": wording.sentences(*details),
            "amount": None if status == "green" else params.amount(residual),
            "open_to_noise": open_to_noise,
        }
    )


def _bias(params: ExceedanceParams, row: Row, *, keeps_promise: bool) -> Finding:
    rule, name = BIAS.under(params), row["method"]
    bias, error = row["relative_mean_bias"], row["relative_mean_bias_se"]
    method = _subject(params, name)
    finding = Finding(
        id=f"bias_{name}",
        status="info",
        headline=f"{method} gives a model with no finite average loss, so its average cannot be judged.",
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
        headline = f"{method} gives an average loss that swings too widely between histories to be judged."
        detail = "A few extreme histories dominate the average. More histories may settle it, unless it is infinite."
        return finding.model_copy(update={"headline": headline, "detail": detail})

    # An exact bias can sit on a pass mark, and rounding must not push it over.
    status, reference = rule.grade(round(abs(bias), 12)), params.reference
    base = " of a standard deviation" if reference.signed else " of its past level" if reference.changes else ""
    effect = f"{'overstates' if bias > 0 else 'understates'} the average loss by {wording.percent(abs(bias))}{base}"
    if abs(bias) <= max(NOISE_REACH * error, 0.0005) and status == "green":
        effect = "gets the average loss right"
    if bias >= 2 and not base:
        effect = f"makes the average loss {words.higher(1 + bias)} as it really is"
    link = "and" if keeps_promise == (status == "green") else "but"
    promise = f"{'keeps' if keeps_promise else 'breaks'} the {params.promise} promise"
    first, second = (effect, promise) if status == "green" else (promise, effect)
    headline = f"{method} {first}, {link} {second}."
    noise = f"Simulation noise is within {wording.percent(NOISE_REACH * error, 1)}." if error else "This is exact."
    fitted, true = params.money(reference.future_mean + row["mean_bias"]), params.money(reference.future_mean)
    detail = (
        f"With {world(params)}, its fitted models average {fitted} per {params.period}, against a true {true}. "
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
