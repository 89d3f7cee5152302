"""F(k), the share of deaths reported within k days, for k from 0 to LONGEST."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.timeline.days import ratio

LONGEST = 730
BAND = 30
DELAYS = np.arange(LONGEST + 1)


@dataclass(frozen=True)
class Delay:
    shares: Floats
    # The deaths that it rests on.
    deaths: int

    def after(self, days: Ints) -> Floats:
        return self.shares[np.minimum(days, LONGEST)]


def from_reports(delays: Ints, waited: Ints) -> Delay | None:
    """Kaplan-Meier in reversed time: a death is in the file only if its delay k is at most the T days `waited` since.

    F(k) is the product over j > k of 1 - n_j/R_j, where n_j counts k = j and R_j counts k <= j <= T.
    """
    waited = np.minimum(waited, LONGEST)
    usable = (delays >= 0) & (delays <= waited)
    if not usable.any():
        return None
    n, last_chance = (np.bincount(days[usable], minlength=LONGEST + 1) for days in (delays, waited))
    r = np.cumsum(n) - np.cumsum(last_chance) + last_chance
    kept = 1 - n / np.maximum(r, 1)
    return Delay(np.append(np.cumprod(kept[:0:-1])[::-1], 1), int(n.sum()))


def by_band(waited: Ints) -> Ints:
    """Deaths in each band of days before an extract was taken."""
    bands = LONGEST // BAND + 1
    return np.bincount(waited[waited >= 0] // BAND, minlength=bands)[:bands]


def from_bands(earlier: Ints, later: Ints) -> Delay | None:
    """Each band's deaths in an earlier extract over those in a later one, never falling, joined through midpoints."""
    bands = np.flatnonzero(later)
    if not len(bands):
        return None
    shares = np.minimum(np.maximum.accumulate(ratio(earlier, later)[bands]), 1)
    joined = np.interp(DELAYS, np.append(-1, BAND * bands + (BAND - 1) / 2), np.append(0, shares))
    return Delay(np.append(joined[:-1], 1), int(later.sum()))
