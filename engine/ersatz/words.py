"""Promises, and how often they are broken, in words that the four studies share."""

from engine import wording
from engine.findings import NOISE_REACH
from engine.study import Row

# Rarer chances than this are beyond what the histories can resolve.
RAREST = 1e-6
# Under this share of the promised breaches, an estimate is called over-prudent.
OVER_PRUDENT = 0.5
LONGEST_LABEL = 18


def promise(alpha: float) -> str:
    """Such as "1-in-200"."""
    return wording.one_in(alpha).replace(" ", "-")


def _rarest(promised: float) -> float:
    return min(RAREST, promised / 100)


def is_negligible(chance: float, promised: float) -> bool:
    return chance < _rarest(promised)


def _leeway(row: Row, promised: float) -> float:
    """A method that keeps its promise exactly should not be shown as 1 in 201 through noise alone."""
    return float(min(NOISE_REACH * row["exceedance_se"], 0.025 * promised))


def is_within(row: Row, promised: float) -> bool:
    """A green may lie a little beyond the promise, and must not then be said to keep it."""
    return bool(row["exceedance"] <= promised + _leeway(row, promised))


def kept(row: Row, promised: float) -> str:
    """How the headline of a green ends."""
    return ": the promise is kept" if is_within(row, promised) else ", which is close to the promise"


def odds(chance: float, promised: float, unit: str = "") -> str:
    """A chance to the precision that it has: "1 in 70", or with a unit "1 year in 70"."""
    one = f"1 {unit} in" if unit else "1 in"
    if chance == promised:
        return f"{one} {wording.return_period(promised)}"
    if is_negligible(chance, promised):
        return f"under {one} {wording.return_period(_rarest(promised))}"
    if chance > 0.3:
        return f"{'over 99' if chance > 0.99 else round(100 * chance)} {unit and unit + 's '}in 100"
    period = 1 / chance
    nearly_whole = abs(round(period) / period - 1) < 0.04 and period < 300
    return f"{one} {round(period) if nearly_whole else wording.about(period, 2)}"


def delivered(row: Row, promised: float, unit: str = "") -> str:
    """A row's exceedance as odds."""
    as_promised = abs(row["exceedance"] - promised) <= _leeway(row, promised)
    return odds(promised if as_promised else row["exceedance"], promised, unit)


def frequency(row: Row, promised: float, unit: str, verb: str = "promised") -> str:
    """Such as "in 14 years in 1,000, against 5 promised (simulation noise: within 0.1)"."""
    chance = row["exceedance"]
    base = 1000 if promised >= 0.001 else 1_000_000
    found, target = (wording.figure(wording.rounded(base * each, 3), 2) for each in (chance, promised))
    noise = wording.about(base * max(NOISE_REACH * row["exceedance_se"], chance / 1000), 1)
    return (
        f"in {found} {unit}{'s' * (found != '1')} in {base:,}, against {target} {verb} "
        f"(simulation noise: within {noise})"
    )


def higher(multiplier: float) -> str:
    """Such as "32% higher" or "3.4 times as large"."""
    if multiplier >= 2:
        return f"{wording.figure(multiplier, 2)} times as large"
    return f"{wording.percent(abs(multiplier - 1))} {'higher' if multiplier >= 1 else 'lower'}"


def failures(failed: int, singular: str = "history", plural: str = "histories") -> str:
    stood_in = f"The fit failed on {wording.count(failed, singular, plural)}, where the empirical percentile stood in."
    return stood_in if failed else ""


def ways_of_fitting(methods: int) -> str:
    """How a subtitle opens, before it names the history."""
    return "Fitted to" if methods == 1 else f"{wording.spelt(methods).capitalize()} ways of fitting the same"


def label(title: str, *, in_use: bool = False) -> str:
    """A method's title on a chart. A firm's own may be long, and must leave room for the rest."""
    return (title if len(title) <= LONGEST_LABEL else f"{title[: LONGEST_LABEL - 1].rstrip()}…") + " (in use)" * in_use
