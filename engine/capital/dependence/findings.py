"""Verdicts on the copula and the matrix."""

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.dependence import notes, overview_findings, price_findings, rules
from engine.capital.dependence.evidence import Evidence, about
from engine.capital.dependence.params import DependenceParams
from engine.capital.fitting import MOST_DF
from engine.capital.matrices import LEAST_VALID_EIGENVALUE
from engine.capital.words import in_words
from engine.findings import Finding, Rule, Status
from engine.study import Tables


def judge(params: DependenceParams, tables: Tables) -> list[Finding]:
    run = Evidence(params, tables)
    findings: list[Finding] = []
    if "history" in tables:
        findings += [_tail_fit(run), _copula_choice(run), _direction(run), *notes.on_history(run)]
    if "all_pairs" in tables:
        findings.insert(2, overview_findings.all_pairs(run))
    if "capital_model" in tables:
        findings.append(price_findings.capital_model(run))
    if "matrix_check" in tables:
        findings.insert(2, _matrix_valid(run))
    if "model" in tables:
        findings.append(notes.joint_exceedance(run))
    # With the signs wrong no other verdict means much, so that comes first. Then reds, then the rest as listed.
    ordered = sorted(findings, key=lambda f: (not (f.id == "direction" and f.is_weakness), f.status != "red"))
    return [price_findings.priced(run, finding).model_copy(update={"use": "capital"}) for finding in ordered]


def _not_independent(run: Evidence, rule: Rule, subject: str) -> Finding:
    return Finding(
        id=rule.id,
        status="amber",
        tested=False,
        headline=f"{subject} was not tested: rows are not independent.",
        detail=f"Both {wording.listing(run.names)} stay near their previous values, as levels and overlapping changes "
        "do, and the test would then fail too many sound models. Use changes over periods that do not overlap.",
        rule=rule,
        table="history",
    )


def _tail_fit(run: Evidence) -> Finding:
    rule, row, (first, second) = rules.TAIL_FIT.under(run.params), run.tested, run.names
    if not run.history["independent"]:
        return _not_independent(run, rule, f"How often bad {run.period}s coincide")
    p_value, alone, expected = row["p_value"], row["tail_count"], run.row("power")["expected_count"]
    by_chance: Status = "green" if p_value is None else rule.grade(p_value)
    too_little = p_value is None or alone < rule["least_count"]
    one, other = ("fell" if run.history[flipped] else "rose" for flipped in ("flipped_1", "flipped_2"))
    moves = wording.sentence_case(f"{first}{f' {one}' * (one != other)} and {second} {other} sharply together")
    together, expects = run.during(row["joint_count"]), f"{run.model} expects {about(expected)}"
    if by_chance != "green":
        headline = f"{moves} too often: {together}, where {expects}."
    elif too_little:
        bad = wording.count(int(alone), f"very bad {run.period}", words=True)
        headline = f"There is too little history to judge whether {first} and {second} go wrong together: it holds "
        headline += f"{'only ' * (alone >= 1)}{bad} for each."
    else:
        headline = f"{moves} {together}, no more than chance allows: {expects}."
    status = "amber" if too_little and by_chance == "green" else by_chance
    detail = [f"The test counts {run.worst} for each risk, about {alone:,.0f} of {run.history['n']:,}."]
    if p_value is not None:
        detail.append(
            f"Chance alone gives {row['envelope_low'] * alone:,.0f} to {row['envelope_high'] * alone:,.0f} together in "
            f"95 histories of 100. It gives as many as were seen in {wording.percent(p_value)} of histories "
            f"(simulation error {wording.percent(row['p_value_se'], 1)})."
        )
    if "capital_model" in run.tables and run.given.rho is None:
        detail.append(
            f"The correlation tested is the capital model's own, {words.correlation(run.row('capital_model')['rho'])}."
        )
    if run.is_fitted:
        detail.append("The copula was fitted to the same history, which makes the test lenient.")
    if status == "green":
        detail.append(notes.detectable(run))
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=" ".join(detail),
        rule=rule,
        open_to_noise=p_value is not None and rule.open_to_noise(p_value, row["p_value_se"]),
        chart="tail_curve",
        table="tail_curve",
    )


def _copula_choice(run: Evidence) -> Finding:
    rule = rules.COPULA_CHOICE.under(run.params)
    if not run.history["independent"]:
        return _not_independent(run, rule, "Whether extreme moves cluster")
    gaussian, t = (run.row("fits", copula=copula, method="mpl") for copula in ("gaussian", "t"))
    gain = 2 * (t["loglik"] - gaussian["loglik"])
    grade, both = rule.grade(gain), wording.listing(run.names)
    verdict = {"red": "clearly favours", "amber": "leans towards", "green": "gives no clear reason to prefer"}[grade]
    missed = "; the one tested has no such clustering" * (grade != "green" and run.params.reference != "t")
    headline = f"History {verdict} a model in which extreme moves in {both} cluster{missed}."
    if grade == "green" and t["df"] >= MOST_DF:
        headline = f"History shows no sign of tail dependence, that is, of extreme moves in {both} clustering."
    best = f"The best fit of its kind is {words.copula(t['df'])}{', the most tried,' * (t['df'] >= MOST_DF)}"
    if run.params.reference == "t":
        next_step = " The copula under test is a t already, so this sets no light."
    elif grade == "green":
        next_step = " A short history can miss real clustering."
    else:
        next_step = " Consider a t copula, or a higher correlation in the tail."
    return Finding(
        id=rule.id,
        status="info" if run.params.reference == "t" else grade,
        headline=headline,
        detail=f"{best} and a correlation of {words.correlation(t['rho'])}. Twice its gain in log-likelihood over "
        f"the best Gaussian copula is {wording.figure(round(gain, 2))}.{next_step}",
        rule=rule,
        chart="tail_curve",
        table="fits",
    )


def _direction(run: Evidence) -> Finding:
    pair, rho, (first, second) = run.pair, run.params.rho, run.names
    low, high = pair["spearman_low"], pair["spearman_high"]
    measured = f"The rank correlation is {words.correlation(pair['spearman'])}"
    measured += "." if low is None else f" (95% range {words.correlation(low)} to {words.correlation(high)})."
    hurts = [f"a {'fall' if run.history[f'flipped_{i}'] else 'rise'} in {name}" for i, name in enumerate(run.names, 1)]
    status: Status = "amber"
    if high is not None and high < 0:
        headline = (
            f"As set, {first} hurts when {second} helps. Check which factors are marked as hurting when they fall."
        )
    elif low is not None and low > 0 and rho is not None and rho < 0:
        headline = f"History has {first} and {second} hurting together, yet the model's correlation is negative."
    else:
        status, headline = "info", f"{wording.sentence_case(hurts[0])} and {hurts[1]} are taken to hurt."
    return Finding(
        id="direction",
        status=status,
        headline=headline,
        detail=f"{measured} It is measured with {hurts[0]} and {hurts[1]} both counted as bad, and "
        "the model's correlation must be signed in the same way."
        + " Check both settings (flip and rho)."
        * (status == "amber"),
        rule=rules.DIRECTION.under(run.params),
        chart="ranks",
        table="pairs",
    )


def _matrix_valid(run: Evidence) -> Finding:
    rule, check = rules.MATRIX_VALID.under(run.params), run.row("matrix_check")
    whose = "in the capital model" if "capital_model" in run.tables else "measured from this history"
    whose = "given" if run.params.matrix else whose
    status: Status = "green"
    headline = f"The correlations {whose} can all be true at once."
    detail = "A simulation can use the matrix as it stands."
    if check["least_eigenvalue"] < LEAST_VALID_EIGENVALUE:
        status = "red" if rule.grade(check["largest_move"]) == "red" else "amber"
        entries = run.tables["correlation_matrix"]
        most = entries.row(entries.select((pl.col("repaired") - pl.col("raw")).abs().arg_max()).item(), named=True)
        raw, repaired = (words.correlation(most[name]) for name in ("raw", "repaired"))
        move = f"from {raw} to {repaired}" if raw != repaired else "by under a percentage point"
        headline = (
            f"The correlations {whose} cannot all be true at once. Repairing them moves the one between "
            f"{in_words(most['factor_1'])} and {in_words(most['factor_2'])} {move}."
        )
        detail = "That is the largest change in the nearest valid matrix. Review the judgements behind it."
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=f"{detail} Over {check['factors']} factors the least eigenvalue is "
        f"{wording.figure(round(check['least_eigenvalue'], 10), 2)}; a valid matrix has none below zero.",
        rule=rule,
        chart="matrix",
        table="correlation_matrix",
    )
