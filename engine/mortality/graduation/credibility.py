"""Does a factor predict death too well? A column that was rewritten at death looks like the best factor of all."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from engine.findings import SEVERITY, Finding, Rule, Status
from engine.mortality.graduation.params import GraduationParams
from engine.mortality.graduation.rules import FACTOR_CREDIBILITY
from engine.mortality.words import factor_name, quoted
from engine.study import Tables
from engine.wording import figure, listing, sentence_case

ENOUGH_DEATHS = 20
# Above this share of deaths among the other records, the whole file is of people long dead.
MOSTLY_DEAD = 0.8
ADVICE = "A column that is rewritten at death, or derived from one, does this. Find out before using it in a basis."


def factor_credibility(params: GraduationParams, tables: Tables) -> Finding:
    rule, levels = FACTOR_CREDIBILITY.under(params), tables["effects"].drop_nulls("level")
    by_factor = [(str(name), rows) for (name,), rows in levels.partition_by("factor", as_dict=True).items()]
    verdicts = [verdict for name, rows in by_factor for verdict in _verdicts(name, rows, rule)]
    verdicts.sort(key=lambda verdict: -SEVERITY[verdict[0]])
    common: dict[str, Any] = {"id": rule.id, "rule": rule, "table": "effects", "chart": "factors"}
    if not verdicts:
        headline = "There are too few deaths to judge whether any risk factor predicts death suspiciously well."
        if tables["effects"].is_empty():
            headline = "No risk factor is in the model yet: every life of one age has the same death rate."
        return Finding(status="info", tested=False, headline=headline, **common)
    (status, headline), *others = verdicts
    if status != "green":
        detail = " ".join([*(words for other, words in others if other != "green"), ADVICE])
        return Finding(status=status, headline=headline, detail=detail, **common)
    names = listing(factor_name(name) for name, _ in by_factor) if len(by_factor) <= 3 else "each risk factor"
    return Finding(
        status="green",
        headline=f"The differences in mortality by {names} are of a believable size.",
        detail=" ".join([*(words for _, words in verdicts), "A column corrupted on only a few deaths would pass."]),
        **common,
    )


def _verdicts(name: str, levels: pl.DataFrame, rule: Rule) -> Iterator[tuple[Status, str]]:
    lives, deaths = pl.col("lives"), pl.col("deaths")
    too_well = f"{sentence_case(factor_name(name))} predicts death too well"
    elsewhere = (deaths.sum() - deaths) / (lives.sum() - lives)
    lethal = levels.filter(deaths >= ENOUGH_DEATHS, deaths / lives >= rule["share"], elsewhere < MOSTLY_DEAD)
    for level, everyone in lethal.select("level", deaths == lives).rows():
        yield "red", f"{too_well}: {'everyone' if everyone else 'almost everyone'} in {quoted(level)} is dead."
    if levels.filter(factor="sex", level="male").select((pl.col("z") <= -2).any()).item():
        yield "amber", "Men outlive women in this model, which is very unusual. Check how sex was recorded."
    ratios = levels.filter(deaths >= ENOUGH_DEATHS).select("ratio", "level", "z").drop_nulls("ratio").sort("ratio")
    if ratios.height > 1 and ratios["z"].count():
        (least, lightest, _), (most, heaviest, _) = ratios.row(0), ratios.row(-1)
        status = rule.grade(multiple := most / max(least, 1e-300))
        times = f"{figure(multiple, 2)} times" if multiple < 100 else "over 100 times"
        gap = f"the death rate for {quoted(heaviest)} is {'about' if multiple < 1.05 else times} that for"
        opening = {"red": too_well, "amber": f"{sentence_case(factor_name(name))} has a suspiciously large effect"}
        yield status, f"{opening.get(status, f'By {factor_name(name)}')}: {gap} {quoted(lightest)} of the same age."
