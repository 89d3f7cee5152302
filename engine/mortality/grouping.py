"""Splitting the lives by columns of the extract, but never by one that would identify them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Ints
from engine.errors import InputError, LimitError, ParamError
from engine.mortality.accounting import Ledger
from engine.mortality.columns import IDENTIFIERS, SEXES, STATUSES
from engine.mortality.extract import Extract

MOST_GROUPS = 100
UNKNOWN = "unknown"
FULL_POSTCODE = r"(?i)^[a-z]{1,2}\d[a-z\d]? *\d[a-z]{2}$"


@dataclass(frozen=True)
class Groups:
    """`codes` gives each row's position in `labels`."""

    codes: Ints
    labels: Sequence[str]


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


IDENTIFYING = {_plain(name) for column in IDENTIFIERS for name in (column.name, column.title, *column.synonyms)}


def is_anonymous(header: str) -> bool:
    return _plain(header) not in IDENTIFYING


def choices(extract: Extract) -> list[str]:
    """The columns worth grouping by."""
    offered = []
    for name in dict.fromkeys(["sex", "pension_band", *extract.table.others]):
        with suppress(InputError):
            if column := _column_name(extract, name):
                if column not in ("sex", "pension_band"):
                    _levels(extract, column, "group_by")
                offered.append(name)
    return offered


def resolve(extract: Extract, name: str, param: str = "group_by") -> str:
    """The expected name of a column, or else its header. A refusal names `param`, the setting that asked for it."""
    if column := _column_name(extract, name, param):
        return column
    offered = wording.listing(choices(extract), "or") or "nothing"
    raise InputError(f"{param}: {extract.name} has no column {name!r}. Its lives can be split by {offered}.")


def _column_name(extract: Extract, name: str, param: str = "group_by") -> str | None:
    derived = _plain(name) == "pensionband" and "pension" in extract.found
    header = extract.found["pension"] if derived else extract.table.header(name)
    # A column is known by its header as well as by its part, so giving it another part does not free it.
    identifying = {extract.found.get(column.name) for column in IDENTIFIERS}
    if not is_anonymous(name) or (header and (header in identifying or not is_anonymous(header))):
        raise ParamError(f"{param}: {name} would identify people. No id, postcode or date_of_birth can be used.")
    parts = (part for part, found in extract.found.items() if found == header)
    return "pension_band" if derived else next(parts, header)


def group(ledger: Ledger, columns: Sequence[str], pension_bands: Sequence[float]) -> Groups:
    """One group for each combination of the resolved `columns`, labelled as in "male, band_2"."""
    if not columns:
        return Groups(np.zeros(ledger.extract.rows, np.int8), ["all"])
    groups, *rest = (levels_of(ledger, name, pension_bands) for name in columns)
    for levels in rest:
        codes = groups.codes * np.int16(len(levels.labels)) + levels.codes
        groups = Groups(codes, [f"{first}, {second}" for first in groups.labels for second in levels.labels])
        if len(groups.labels) > MOST_GROUPS:
            present = np.flatnonzero(np.bincount(codes, ledger.observed))
            if len(present) > MOST_GROUPS:
                raise _too_many(wording.listing(columns), "group_by")
            position = np.zeros(len(groups.labels), np.int8)
            position[present] = range(len(present))
            groups = Groups(position[codes], [groups.labels[code] for code in present.tolist()])
    return groups


def _too_many(name: str, param: str) -> LimitError:
    return LimitError(f"{param}: {name} would make more than {MOST_GROUPS} groups, the limit. Choose broader ones.")


def levels_of(ledger: Ledger, name: str, pension_bands: Sequence[float], param: str = "group_by") -> Groups:
    if name == "sex":
        return Groups(ledger.extract.sex.clip(0), SEXES)
    if name == "status" and "died" not in ledger.extract.found:
        return Groups(ledger.status.clip(0), STATUSES)
    if name == "pension_band" and ledger.pension is not None:
        bands = np.isnan(ledger.pension) * np.int8(len(pension_bands) + 1)
        for cut in pension_bands:
            bands += ledger.pension >= cut
        return Groups(bands, [*(f"band_{number + 1}" for number in range(len(pension_bands) + 1)), UNKNOWN])
    return _levels(ledger.extract, name, param)


def _levels(extract: Extract, name: str, param: str) -> Groups:
    return extract.levels.recall(name, lambda: _read_levels(extract, name, param))


def _read_levels(extract: Extract, name: str, param: str) -> Groups:
    """Spellings that differ only in case and spacing are one level, labelled by the commonest."""
    text = extract.table.text(name).fill_null(UNKNOWN).rename("text")
    # The first rows settle most refusals, and leave room for several spellings of each level.
    if text.head(5000).n_unique() > 10 * MOST_GROUPS:
        raise _too_many(name, param)
    spellings = text.value_counts().sort("count", "text", descending=[True, False])
    plain = pl.col("text").str.to_lowercase().str.replace_all(r"\s", "")
    spellings = spellings.with_columns(label=pl.col("text").first().over(plain))
    labels = spellings["label"].unique().sort()
    if len(labels) > MOST_GROUPS:
        raise _too_many(name, param)
    if len(labels) > max(5, extract.rows / 2) or labels.str.contains(FULL_POSTCODE).sum() > len(labels) / 2:
        raise ParamError(f"{param}: {name} could identify people: it holds postcodes, or a value for each life.")
    position = spellings["label"].cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.int8)
    return Groups(position.take(text.cast(pl.Enum(spellings["text"])).to_physical().to_numpy()), labels.to_list())
