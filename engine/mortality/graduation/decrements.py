"""The chance of having left by each cause, where the causes compete (Aalen and Johansen 1978)."""

import numpy as np
import polars as pl

from engine.mortality.accounting import Ledger
from engine.mortality.columns import DEAD, STATUSES
from engine.mortality.dates import in_years
from engine.mortality.design import Design
from engine.mortality.experience import Experience
from engine.mortality.risk_sets import RiskSet, Tally, kaplan_meier, merged

SCHEMA = {"cause": str, "age": int, "probability": float}


def decrements(seen: Experience, model: Design) -> pl.DataFrame:
    """The sum of S(t-) d/n for each cause that occurs, all lives pooled, where S counts exits of every cause."""
    lives, start_age = seen.pooled, model.lives.start_age
    causes = {STATUSES[DEAD]: lives.deaths} | _leavers(seen.ledger)
    staying = kaplan_meier(RiskSet(lives.entries, lives.exits, merged(list(causes.values()))), start_age)
    chance_each = staying.survival[:-1] / staying.at_risk
    whole_ages = np.arange(int(np.ceil(start_age)), int(lives.exits.ages[-1]) + 1)
    tables = []
    for cause, exits in causes.items():
        ages, counts = exits.between(start_age)
        if len(ages):
            running = np.append(0, np.cumsum(counts * chance_each[np.searchsorted(staying.ages, ages)]))
            probability = running[np.searchsorted(ages, whole_ages, "right")]
            tables.append(
                pl.DataFrame(
                    {"cause": [cause] * len(whole_ages), "age": whole_ages, "probability": probability}, SCHEMA
                )
            )
    return pl.concat(tables)


def _leavers(ledger: Ledger) -> dict[str, Tally]:
    """Those who leave alive inside the window, by cause."""
    rows = np.flatnonzero(ledger.observed & (ledger.outcome > DEAD))
    ages, status = in_years(ledger.spells.exit[rows]), ledger.status[rows]
    return {
        STATUSES[code]: Tally(*np.unique(ages[status == code], return_counts=True))
        for code in range(DEAD + 1, len(STATUSES))
    }
