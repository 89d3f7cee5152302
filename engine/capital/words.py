"""How the capital studies speak of risks, copulas and sizes."""

from engine import wording

FAMILIES = {"gaussian": "Gaussian: extremes do not cluster", "t": "Student t: extremes cluster"}


def in_words(factor: str) -> str:
    return factor.replace("_", " ")


def copula(df: float | None) -> str:
    """In full, for a detail. `df` None is the Gaussian."""
    if df is None:
        return "a Gaussian copula"
    degrees = wording.figure(round(df, 1))
    return f"a t copula with {degrees} degree{'s' * (degrees != '1')} of freedom"


def copula_tag(df: float | None) -> str:
    """For brackets, after plain words have said what it means: "t, 4 df"."""
    return "Gaussian" if df is None else f"t, {wording.figure(round(df, 1))} df"


def correlation(rho: float) -> str:
    """To the whole per cent."""
    return wording.percent(round(rho, 2), 3)


def points(gap: float) -> str:
    """The size of a gap between correlations: "10 percentage points"."""
    size = wording.figure(100 * abs(gap), 2)
    return f"{size} percentage point{'s' * (size != '1')}"


def size(share: float) -> str:
    """A change without its sign: "8.7%", "under 0.1%"."""
    return "under 0.1%" if 0 < abs(share) < 0.001 else wording.percent(abs(share), 1 if abs(share) < 0.01 else 2)


def period(chance: float) -> str:
    """The N of "1 in N": a whole number, with no more than three figures that count."""
    return wording.about(round(1 / chance))
