"""What the capital study found."""

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.scr.evidence import Evidence, alternative_words, in_sentence, move, signed
from engine.capital.scr.params import YOUR_SCENARIO, CapitalParams
from engine.capital.scr.proxy_findings import extrapolation, proxy_error
from engine.capital.scr.rules import COPULA_SENSITIVITY, MATRIX_GAP, SIMULATION_ERROR
from engine.capital.words import size
from engine.findings import NOISE_REACH, Finding, Rule, Status
from engine.study import Row, Tables

MOVES_IN_HEADLINE, MOVES_IN_DETAIL = 3, 8
# An average scenario whose own loss is this far from the SCR does not stand for the year.
UNLIKE = 0.1


def judge(params: CapitalParams, tables: Tables) -> list[Finding]:
    run = Evidence(params, tables)
    findings = [_copula_sensitivity(run), proxy_error(run), _matrix_gap(run), _simulation_error(run)]
    findings += [*extrapolation(run), _representative(run), *_named_scenario(run), *_repair(run)]
    return [finding.model_copy(update={"use": "capital"}) for finding in findings]


def _no_scale(run: Evidence, rule: Rule, subject: str) -> Finding:
    headline = f"{subject} was not tested: the model shows no loss even in a {run.params.rarity} year."
    detail = f"The SCR comes out at {run.money(run.scr)}. Check the model's convention and its unstressed value."
    return Finding(
        id=rule.id, status="amber", tested=False, headline=headline, detail=detail, rule=rule, table="capital"
    )


def _copula_sensitivity(run: Evidence) -> Finding:
    rule, df = COPULA_SENSITIVITY.under(run.params), run.tables["copula"]["df"][0]
    tried = [row for row in run.rows("sensitivity") if row["alternative"] != "independent"]
    if not tried:
        why = (
            "Name some among the alternatives to try."
            if "sensitivity" in run.tables
            else "The scenarios were supplied."
        )
        headline = "No other way of joining the risks was tried."
        return Finding(id=rule.id, status="info", tested=False, headline=headline, detail=why, rule=rule)
    if run.scr <= 0:
        return _no_scale(run, rule, "The way that risks are joined")
    largest = max(tried, key=lambda row: abs(row["change_pct"]))
    share, amount = largest["change_pct"] / 100, largest["change"]
    subject = alternative_words(largest["alternative"], df)[1]
    effect = f"{'raise' if amount > 0 else 'lower'} the SCR of {run.money(run.scr)} by {run.money(abs(amount), 2)}"
    every = "; ".join(
        f"{in_sentence(alternative_words(row['alternative'], df)[0])}, {run.money(row['scr'])} "
        f"({signed(row['change_pct'] / 100)})"
        for row in run.rows("sensitivity")
    )
    return Finding(
        id=rule.id,
        status=rule.grade(abs(share)),
        headline=f"{subject} would {effect}, or {size(share)}."
        if amount
        else f"None of the alternatives tried moves the SCR of {run.money(run.scr)}.",
        detail=f"The risks are joined by {words.copula(df)}. With each risk's own distribution unchanged, the SCR "
        f"would be: {every}. History can seldom tell such choices apart, so the one in use is a judgement.",
        rule=rule,
        amount=run.params.amount(amount),
        open_to_noise=rule.open_to_noise(abs(share), largest["change_pct_se"] / 100),
        chart="choices",
        table="sensitivity",
    )


def _matrix_gap(run: Evidence) -> Finding:
    rule, formula = MATRIX_GAP.under(run.params), run["correlation_matrix"]
    if run.scr <= 0:
        return _no_scale(run, rule, "The simple formula")

    def grade(gap: float) -> Status:
        return "red" if gap < -rule["red"] else "green" if abs(gap) <= rule["amber"] else "amber"

    gap = formula / run.scr - 1
    reach = NOISE_REACH * abs(formula) * (run.measures["scr"]["se"] or 0) / run.scr**2
    versus = f"{size(gap)} {'less' if gap < 0 else 'more'} than" if abs(gap) >= 0.001 else "about the same as"
    saved = run["diversification"]
    return Finding(
        id=rule.id,
        status=grade(gap),
        headline=f"The simple correlation formula gives {run.money(formula)}, {versus} the simulated SCR of "
        f"{run.money(run.scr)}.",
        detail="The formula stresses each risk alone and joins the results by their correlations. It is exact only "
        "where losses are straight lines in risks that are jointly normal or jointly t, so a gap shows what it "
        f"misses. The risks taken one by one add to {run.money(run['undiversified'])}"
        + (f", of which diversification removes {wording.percent(saved)}." if saved and saved > 0 else "."),
        rule=rule,
        amount=run.params.amount(formula - run.scr),
        open_to_noise=len({grade(gap - reach), grade(gap), grade(gap + reach)}) > 1,
        chart="diversification",
        table="effects",
    )


def _simulation_error(run: Evidence) -> Finding:
    rule, row, noise = SIMULATION_ERROR.under(run.params), run.measures["scr"], run.noise
    count, rarity = int(run["scenario_count"]), run.params.rarity
    if run.scr <= 0:
        return _no_scale(run, rule, "Simulation noise")
    if noise is None:
        too_few = wording.count(count, "scenario is", "scenarios are")
        headline = f"The SCR is put at {run.money(run.scr)}, but {too_few} too few to measure a {rarity} loss."
        return Finding(id=rule.id, status="red", headline=headline, rule=rule, chart="losses", table="capital")
    share, status = noise / run.scr, rule.grade(noise / run.scr)
    headline = f"The SCR is {run.money(run.scr)}, give or take {run.money(noise, 2)} from simulation alone"
    headline += "." if status == "green" else f": {size(share)}, so it needs more scenarios."
    if (own := run["own_copula_scr"]) and own > 0:
        way = f"{size(run.scr / own - 1)} {'above' if run.scr > own else 'below'} the model's own {run.money(own)}"
        headline = f"{_supposing(run)}, the SCR is {run.money(run.scr)}, give or take {run.money(noise, 2)}: {way}."
    low, high = run.params.told_apart(row["low"], row["high"])
    detail = (
        f"From {count:,} scenarios, the {rarity} loss lies between {low} and {high} with 95% confidence, if the "
        f"model is right. Worse years lose {run.money(run['expected_shortfall'])} on average."
    )
    if status != "green" and rule["amber"] > 0:
        needed = wording.about(count * (share / rule["amber"]) ** 2, 2)
        detail += f" About {needed} scenarios would narrow that to {wording.percent(rule['amber'])}."
    noise_se = run.tables["effects"].row(by_predicate=pl.col("effect") == rule.id, named=True)["amount_se"]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=detail,
        rule=rule,
        amount=run.params.amount(noise),
        open_to_noise=rule.open_to_noise(share, noise_se / run.scr),
        chart="losses",
        table="effects",
    )


def _supposing(run: Evidence) -> str:
    """The copula that a what-if has put in place of the model's own."""
    df, own = run.tables["copula"]["df", "own_df"].row(0)
    cluster = "do not cluster" if df is None else f"cluster{'' if own is None else ' more' if df < own else ' less'}"
    return f"If extremes {cluster} ({words.copula_tag(df)})"


def _representative(run: Evidence) -> Finding:
    moves = [f"{in_sentence(factor['label'])} {move(factor)}" for factor in run.year[:MOVES_IN_DETAIL]]
    if run.tables["representative"]["most_likely"].has_nulls():
        detail = "This is the average of the scenarios nearest the SCR: no single likeliest one was found."
    else:
        detail = "This is the likeliest of the many ways to lose that much."
    chief = wording.listing(moves[:MOVES_IN_HEADLINE])
    if others := moves[MOVES_IN_HEADLINE:]:
        detail += f" In the same year: {wording.listing(others)}."
    detail += f" The average of the scenarios nearest the SCR loses {run.money(run['smoothed_loss'])}"
    unlike = abs(run["smoothed_loss"] - run.scr) > UNLIKE * abs(run.scr)
    return Finding(
        id="representative",
        status="info",
        headline=f"A {run.params.rarity} year, losing {run.money(run.scr)}: {chief}.",
        detail=detail + (", so it does not stand for them: they differ too much. See those listed." if unlike else "."),
        chart="year",
        table="representative",
    )


def _named_scenario(run: Evidence) -> list[Finding]:
    named = sorted(run.rows("named_scenarios"), key=lambda row: (row["scenario"] != YOUR_SCENARIO, -row["loss"]))
    if not named:
        return []
    first, *others = (_scenario_words(run, row) for row in named[:MOVES_IN_DETAIL])
    meaning = (
        "The second odds are the scenario's half-space depth, which needs no proxy: they hold for any portfolio whose "
        "losses are straight lines in the risks, measured on the copula's own scale."
    )
    detail = " ".join([*others, meaning])
    return [
        Finding(
            id="named_scenario", status="info", headline=first, detail=detail, chart="odds", table="named_scenarios"
        )
    ]


def _scenario_words(run: Evidence, row: Row) -> str:
    name = YOUR_SCENARIO if row["scenario"] == YOUR_SCENARIO else f"“{row['scenario']}”"
    chance, depth, loss = row["probability"], row["depth"], row["loss"]
    if not chance:
        odds = f"under 3 years in {int(run['scenario_count']):,} are as bad"
    elif chance > 0.55:
        odds = f"{min(round(100 * chance), 99)} years in 100 are worse"
    else:
        odds = f"about 1 year in {wording.about(round(1 / chance), 2)} is as bad or worse"
    if not depth:
        remote = "The model holds these moves to be impossible."
    elif depth > 1e-9:
        remote = f"No simple portfolio would find it rarer than 1 in {wording.about(round(1 / depth), 2)}."
    else:
        remote = "Some portfolios would find it rarer than 1 in a billion."
    return f"{name} {'gains' if loss < 0 else 'loses'} {run.money(abs(loss))}: {odds}. {remote}"


def _repair(run: Evidence) -> list[Finding]:
    if not (moved := run.tables["copula"]["largest_repair"][0]):
        return []
    headline = (
        "The model's correlations contradict each other, so the nearest valid set was used. It moves none by more "
        f"than {words.points(moved)}."
    )
    return [Finding(id="repair", status="info", headline=headline, table="copula")]
