"""Does the projection keep its promise, and is its mean reversion real?"""

from engine import wording
from engine.ersatz import series
from engine.ersatz.projection import words
from engine.ersatz.projection.params import ProjectionParams
from engine.ersatz.rules import PROMISE, REVERSION
from engine.ersatz.words import OVER_PRUDENT, delivered, frequency, is_negligible, kept, odds
from engine.findings import UNSETTLED, Finding
from engine.study import Row, Tables


def judge(params: ProjectionParams, tables: Tables) -> list[Finding]:
    walk = words.walk_row(tables)
    if "fitted" not in tables:
        return [_promise(params, tables), _reversion_by_chance(walk)]
    return [_promise(params, tables), _own_reversion(params, walk), series.data_read(tables["series"])]


def _promise(params: ProjectionParams, tables: Tables) -> Finding:
    rule, row = PROMISE.under(params), words.worst_row(tables)
    ratio = row["exceedance"] / params.alpha
    status = rule.grade(ratio)
    subject, ends = words.SUBJECTS[row["measure"]]
    headline = wording.sentence_case(
        f"{f'after {words.shift(params)}, ' * bool(params.mean_shift)}{subject} projected "
        f"{words.years(row['horizon'])} ahead from {words.years(row['history'])} of data {ends} "
        f"{words.beyond(params)} the {words.bound(params)} {delivered(row, params.alpha, 'time')}"
        f"{kept(row, params.alpha) * (status == 'green')}."
    )
    details = [_frequency(params, row), _unshifted(params, row)]
    if status == "green":
        prudent = "The bound is wider than the promise needs." * (ratio < OVER_PRUDENT)
        details += [prudent, "This pass holds only if inflation really follows this model."]
    else:
        details += [_cure(params, tables, row), _cause(params, tables, row)]
    open_to_noise = rule.open_to_noise(ratio, row["exceedance_se"] / params.alpha)
    return Finding(
        id="projection_promise",
        status=status,
        headline=headline,
        detail=wording.sentences(*details, UNSETTLED * open_to_noise),
        rule=rule,
        use="capital",
        open_to_noise=open_to_noise,
        chart="coverage",
        table="coverage",
    )


def _frequency(params: ProjectionParams, row: Row) -> str:
    if is_negligible(row["exceedance"], params.alpha):
        return "In every case tested, the bound would almost never be broken."
    return f"This is the worst case tested: the bound is broken {frequency(row, params.alpha, 'future')}."


def _unshifted(params: ProjectionParams, row: Row) -> str:
    chance = row.get("exceedance_unshifted")
    return "" if chance is None else f"Without the shift it would be broken {odds(chance, params.alpha, 'time')}."


def _cure(params: ProjectionParams, tables: Tables, row: Row) -> str:
    factor = row["sd_factor"]
    if factor is None or factor <= 1:
        return ""
    wider = f"{wording.figure(factor, 2)} times as wide" if factor >= 2 else f"{wording.percent(factor - 1)} wider"
    cure = f"To keep the promise, the projection's range would have to be {wider}."
    if "fan" not in tables or row["history"] != tables["fitted"]["observations"][0]:
        return cure
    fan = tables["fan"].filter(horizon=row["horizon"], measure=row["measure"]).row(0, named=True)
    subject, told = ("prices", words.price_change) if row["measure"] == "index" else ("inflation of", words.growth)
    return (
        f"{cure} On this file, the {params.tail} bound would then be {subject} {told(fan['widened'])}, "
        f"and not {told(fan['percentile'])}."
    )


def _cause(params: ProjectionParams, tables: Tables, row: Row) -> str:
    if row.get("exceedance_unshifted", 1) < min(row["exceedance"], PROMISE.under(params)["amber"] * params.alpha):
        return "No calibration can foresee a change that the history does not show; this measures the damage."
    truth = tables["fitted"]["persistence"][0] if "fitted" in tables else params.persistence
    found = tables["calibration"].filter(history=row["history"])["mean_persistence"][0]
    return (
        f"{'Apart from the shift, the' if params.mean_shift else 'The'} cause is scarce data, not a wrong model: the "
        f"projection takes its fitted figures as known. From {words.years(row['history'])}, a true persistence of "
        f"{wording.figure(truth, 2)} is fitted as {wording.figure(found, 2)} on average."
    )


def _scores(walk: Row) -> str:
    return (
        f"The usual test asks for a score below {wording.figure(walk['naive_critical_t'])}, but with "
        f"{words.years(walk['history'])} it should ask for {wording.figure(walk['critical_t'])}, "
        "which a random walk reaches 1 time in 20."
    )


def _reversion_by_chance(walk: Row) -> Finding:
    return Finding(
        id="spurious_reversion",
        status="info",
        headline=f"Given {words.years(walk['history'])} of figures that only drift, the usual test wrongly finds them "
        f"returning to a long-run level {wording.percent(walk['share_significant'])} of the time.",
        detail="Such figures are a random walk, and the test is for mean reversion. "
        f"{_scores(walk)} A random walk's persistence is 1, and is fitted as "
        f"{wording.figure(walk['mean_persistence'], 2)} on average. Mean reversion that is not there makes a long "
        "projection far too narrow. Give an inflation history to test your own.",
        chart="reversion",
        table="random_walk",
    )


def _own_reversion(params: ProjectionParams, fitted: Row) -> Finding:
    rule, shortfall = REVERSION.under(params), fitted["reversion_t"] - fitted["critical_t"]
    status, span = rule.grade(shortfall), words.years(fitted["history"])
    if status != "green":
        headline = f"These {span} cannot show that inflation returns to a long-run level, as the projection assumes."
        meaning = "If inflation only drifts, as a random walk does, the projection is far narrower than it should be."
    else:
        strength = "more firmly than chance would explain" if shortfall < 0 else "though it could be chance"
        headline = f"These {span} show inflation returning towards {words.growth(fitted['mean'])} a year, {strength}."
        meaning = "That is evidence of mean reversion in the past, and not that the mean will stay where it was."
    open_to_noise = rule.open_to_noise(shortfall, fitted["critical_t_se"])
    detail = (
        f"The fitted persistence is {wording.figure(fitted['persistence'], 2)}, where 1 is a random walk, and the "
        f"history scores {wording.figure(fitted['reversion_t'])}. {_scores(fitted)} {meaning}"
    )
    return Finding(
        id="spurious_reversion",
        status=status,
        headline=headline,
        detail=wording.sentences(detail, UNSETTLED * open_to_noise),
        rule=rule,
        use="capital",
        open_to_noise=open_to_noise,
        chart="reversion",
        table="fitted",
    )
