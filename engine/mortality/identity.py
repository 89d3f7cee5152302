"""Which rows repeat one another, and which belong to one life.

Sorting 64-bit fingerprints finds the few rows worth comparing, far sooner than grouping every row by its text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Ints


@dataclass(frozen=True)
class Repeats:
    # Rows that repeat an earlier one in every column.
    duplicates: Ints
    # Rows of the lives that have several, and a number for the life of each.
    rows: Ints
    lives: Ints


NO_REPEATS = Repeats(*[np.array([], np.intp)] * 3)


def postcode_prints(postcodes: pl.Series) -> Ints:
    """A fingerprint of each postcode, whatever its case and spacing; 0 where blank."""
    plain = pl.first().str.to_uppercase().str.replace_all(" ", "", literal=True)
    hashed = postcodes.to_frame().lazy().select(plain.hash()).collect(engine="streaming").to_series()
    prints: Ints = hashed.to_numpy() * postcodes.is_not_null().to_numpy()
    return prints


def with_birth_and_sex(prints: Ints, birth: Ints, sex: Ints) -> Ints:
    return prints + (2 * birth + sex).astype(np.uint64)


def recurring(prints: Ints, times: int = 2) -> Ints:
    """The values that occur at least `times` times, each once for every further occurrence."""
    ordered = np.sort(prints)
    later = ordered[times - 1 :]
    return np.asarray(later[later == ordered[: len(later)]])


def rows_among(prints: Ints, wanted: Ints) -> Ints:
    if not len(wanted):
        return np.array([], np.intp)
    return np.flatnonzero(pl.Series(prints).is_in(pl.Series(wanted).implode()).to_numpy())


def repeats(ids: pl.Series, birth: Ints, sex: Ints, read: Sequence[NDArray[Any]], others: pl.DataFrame) -> Repeats:
    """A life is an id with a birth date and sex; a blank id matches none. `read` and `others` are the other columns."""
    prints = with_birth_and_sex(ids.hash().to_numpy(), birth, sex)
    rows = rows_among(prints, recurring(prints))
    if not len(rows):
        return NO_REPEATS
    life = {"id": ids.gather(rows), "birth": birth[rows], "sex": sex[rows]}
    rest = [*(column[rows] for column in read), *(column.gather(rows) for column in others)]
    marked = pl.DataFrame(life | {str(number): column for number, column in enumerate(rest)}).select(
        duplicate=~pl.struct(pl.all()).is_first_distinct(),
        life=pl.struct(*life).rank("dense"),
        named=pl.col("id").is_not_null(),
    )
    duplicate, lives, named = (column.to_numpy() for column in marked)
    return Repeats(rows[duplicate], rows[named], lives[named])
