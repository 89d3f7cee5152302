"""A world of single claims, in which counts and claim files hold something that the amounts alone do not.

A claim happens at a uniform time in its origin period, is reported after an exponential delay, and needs a Gamma(2)
time to settle. Its size rises with that time. Each later origin settles the same claims `strength` faster.
"""

import numpy as np

from engine.reserving.triangle import Claims, Triangle
from engine.reserving.worlds import Book, Square, origin_names

CLAIMS_AN_ORIGIN = 200
# Mean delays, as shares of the number of lags.
REPORTING_DELAY, SETTLEMENT_DELAY = 0.05, 0.22
# The part of a claim's mean size that does not depend on how long it takes.
FIXED_SIZE = 0.3
# Sizes vary uniformly this far either side of their mean.
SIZE_SPREAD = 0.8
# Paid on account halfway to settlement. The rest is paid on settlement.
ON_ACCOUNT = 0.25


def generate(book: Book, strength: float, rng: np.random.Generator) -> Square:
    origins, lags = book.means.shape
    ultimates = book.means.sum(axis=1)
    mean_size = ultimates.mean() / CLAIMS_AN_ORIGIN
    origin = np.repeat(np.arange(origins), rng.poisson(ultimates / mean_size))
    count = len(origin)
    waits = rng.standard_exponential((3, count))
    report_time = rng.random(count) + REPORTING_DELAY * lags * waits[0]
    slowness = (waits[1] + waits[2]) / 2
    duration = SETTLEMENT_DELAY * lags * slowness * ((1 - strength) ** np.arange(origins))[origin]
    size = mean_size * (FIXED_SIZE + (1 - FIXED_SIZE) * slowness) * (1 + rng.uniform(-SIZE_SPREAD, SIZE_SPREAD, count))

    # Whatever would come after the last lag comes in it, so the square has no tail.
    reported, part_paid, closed = (
        np.minimum(report_time + share * duration, lags - 1).astype(np.int64) for share in (0, 0.5, 1)
    )
    payer, paid_lag = np.tile(np.arange(count), 2), np.concatenate([part_paid, closed])
    amount = np.concatenate([ON_ACCOUNT * size, (1 - ON_ACCOUNT) * size])
    paid_in = origin[payer] + paid_lag
    seen, paid = origin + reported < book.periods, paid_in < book.periods

    claims = Claims(
        ids=None,
        origin=origin[seen],
        reported=(origin + reported)[seen],
        closed=np.where(origin + closed < book.periods, origin + closed, -1)[seen],
        payment_claim=(seen.cumsum() - 1)[payer[paid]],
        payment_period=paid_in[paid],
        payment_amount=amount[paid],
    )
    payments, reports, closures = claims.accumulated(origins, lags, book.periods)
    triangle = Triangle(
        origins=origin_names(origins),
        cumulative=payments,
        periods=book.periods,
        periods_a_year=book.periods_a_year,
        premium=book.premium,
        reported=reports,
        finalised=closures,
        claims=claims,
    )
    return Square(triangle, float(amount[~paid].sum()))
