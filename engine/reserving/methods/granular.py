"""A reserve for each claim, from its age: a discrete form of Norberg (1993) and Antonio & Plat (2014)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.reserving.counts import Reporting, reporting, signed_gamma
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.triangle import Claims, Triangle
from engine.wording import count

STAYS, CLOSES = 0, 1


@dataclass(frozen=True)
class Experience:
    """By age since report, then by whether the claim stays open or closes: claims, and the payment to each."""

    claims: Ints
    mean: Floats
    variance: Floats

    def values(self) -> Floats:
        """V = m + (1 - h) V at the next age, for a claim entering each age, and 0 past the oldest seen."""
        shares = self.claims / self.claims.sum(axis=1, keepdims=True)
        values = np.zeros(len(shares) + 1)
        for age in reversed(range(len(shares))):
            values[age] = shares[age] @ self.mean[age] + shares[age, STAYS] * values[age + 1]
        return values

    def run_off(self, entering: Ints, unreported: Ints, rng: np.random.Generator) -> Floats:
        """Total payments in each draw, following every claim until it closes.

        Each claim's payment is a gamma. Claims of one age are alike, so their closures add to a binomial and their
        payments to a gamma: a draw costs the same however many claims there are.
        """
        totals = np.zeros(len(unreported))
        alive = unreported
        for age, seen in enumerate(self.claims):
            alive = alive + entering[age]
            rate = rng.beta(seen[CLOSES], seen[STAYS], alive.size) if seen.all() else seen[CLOSES] / seen.sum()
            closing = rng.binomial(alive, rate)
            alive = alive - closing
            for fate, claims in ((STAYS, alive), (CLOSES, closing)):
                mean, variance = np.full(alive.size, self.mean[age, fate]), self.variance[age, fate]
                mean = signed_gamma(mean, variance / max(seen[fate], 1), rng)
                totals += signed_gamma(claims * mean, claims * variance, rng)
        return totals


def fit(triangle: Triangle, choices: Choices, rng: np.random.Generator) -> Estimate:
    claims = triangle.claims
    if claims is None or not len(claims.origin):
        raise CannotFitError("It needs the transactions of single claims.")
    experience, late_payments = _experience(claims, triangle.periods)
    values = experience.values()
    reports = reporting(triangle)

    still_open = np.flatnonzero(claims.closed < 0)
    origins, next_ages = claims.origin[still_open], triangle.periods - claims.reported[still_open]
    reported = np.bincount(origins, values[next_ages], len(triangle.origins))
    unreported = reports.development.ultimates - reports.counts.latest
    draws = None
    if choices.with_error:
        entering = np.bincount(next_ages, minlength=len(values))
        draws = experience.run_off(entering, _unreported_counts(reports, choices.draws, rng), rng)

    tables = {}
    if claims.ids is not None:
        tables["open_claims"] = pl.DataFrame(
            {
                "claim_id": claims.ids.gather(still_open),
                "origin": pl.Series(triangle.origins).gather(origins),
                "age": next_ages - 1,
                "paid": np.bincount(claims.payment_claim, claims.payment_amount, len(claims.ids))[still_open],
                "reserve": values[next_ages],
            }
        )
    return Estimate(
        reported + unreported * values[0],
        None if draws is None else float(draws.std(ddof=1)),
        draws=draws,
        parameters={
            "reported_reserve": (float(reported.sum()), None),
            "unreported_reserve": (float(unreported.sum() * values[0]), None),
            "unreported_claims": (float(unreported.sum()), None),
        },
        notes=_notes(int(experience.claims[-1, STAYS]), late_payments),
        tables=tables,
    )


def _experience(claims: Claims, periods: int) -> tuple[Experience, int]:
    """What the claims did at each age, and how many payments came later than any claim was open."""
    is_closed = claims.closed >= 0
    last_age = np.maximum(np.where(is_closed, claims.closed, periods - 1) - claims.reported, 0)
    ages = last_age.max() + 1
    exposed = np.bincount(last_age)[::-1].cumsum()[::-1]
    closures = np.bincount(last_age[is_closed], minlength=ages)
    counts = np.column_stack([exposed - closures, closures])

    payment_age = np.maximum(claims.payment_period - claims.reported[claims.payment_claim], 0)
    within = payment_age < ages
    cells, cell = np.unique((claims.payment_claim * ages + payment_age)[within], return_inverse=True)
    paid = np.bincount(cell, claims.payment_amount[within])
    claim, age = np.divmod(cells, ages)
    # A payment after closure counts with the claims that closed at that age, if any did.
    closes = is_closed[claim] & (age >= last_age[claim]) & (closures[age] > 0)
    mean, square = (
        np.bincount(2 * age + closes, paid**power, 2 * ages).reshape(ages, 2) / np.maximum(counts, 1)
        for power in (1, 2)
    )
    return Experience(counts, mean, np.maximum(square - mean**2, 0.0)), int(np.count_nonzero(~within))


def _unreported_counts(reports: Reporting, draws: int, rng: np.random.Generator) -> Ints:
    ultimates = [reports.simulate(size, rng)[:, :, -1].sum(axis=1) for size in reports.batches(draws)]
    unreported = np.maximum(np.concatenate(ultimates) - reports.counts.latest.sum(), 0.0)
    # Rounded at random, which keeps the mean.
    return np.asarray(unreported + rng.random(draws), dtype=np.int64)


def _notes(unfinished: int, late_payments: int) -> tuple[str, ...]:
    notes = []
    if unfinished:
        notes.append(f"Nothing is held beyond the oldest age seen, with {count(unfinished, 'claim')} still open at it.")
    if late_payments:
        notes.append(f"It leaves out {count(late_payments, 'payment')} made later than any claim stayed open.")
    return tuple(notes)


METHOD = Method(
    one_by_one(fit),
    seconds=lambda origins, lags, draws: 0.003 + (3e-8 * origins + 5e-7) * lags * draws,
    needs=("claims",),
    own_tail=True,
    simulates=True,
)
