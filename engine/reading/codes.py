"""Codes such as M and F to their meanings. Nothing is guessed: "D" may be dead or deferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from engine import wording
from engine.errors import Choice, ParamError, Question
from engine.reading import headers
from engine.reading.cells import BLANK, Cells, Distinct, Parsed, Remarks, shorten
from engine.reading.spec import Column

UNKNOWN = "unknown"
_MOST_QUESTIONS = 12
_MOST_LISTED = 50


def _keys(spellings: pl.Series) -> pl.Series:
    """Case and spacing do not count, and nor does the ".0" of a number that went through a float."""
    return spellings.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+|\b-\b|\.0*$", "")


def _keyed(meanings: Mapping[str, str]) -> dict[str, str]:
    return dict(zip(_keys(pl.Series(list(meanings), dtype=pl.String)), meanings.values(), strict=True))


def code_books(
    columns: Sequence[Column], found: Mapping[str, str], values: Mapping[str, Mapping[str, str]]
) -> dict[str, dict[str, str]]:
    """A book for each column of codes. The user's `values` may name it as expected, or as `found` in the file."""
    coded = {column.name: column for column in columns if column.kind == "code"}
    aliases = {header: name for name, header in found.items() if name in coded} | {name: name for name in coded}
    given: dict[str, dict[str, str]] = {name: {} for name in coded}
    for said, meanings in values.items():
        alias = next((alias for alias in aliases if headers.key(alias) == headers.key(said)), None)
        if alias is None:
            known = f"Those are {wording.listing(coded)}." if coded else "This input has none."
            raise ParamError(f"values: {said} is not a column of codes. {known}")
        given[aliases[alias]] |= meanings
    return {name: _code_book(column, given[name]) for name, column in coded.items()}


def _code_book(column: Column, given: Mapping[str, str]) -> dict[str, str]:
    """Each known spelling's meaning, with those that the user has `given`."""
    usual = _keyed({spelling: meaning for meaning, more in column.codes.items() for spelling in (meaning, *more)})
    if not given:
        return usual
    allowed = usual | {UNKNOWN: UNKNOWN}
    meant = _keys(pl.Series(list(given.values()), dtype=pl.String)).to_list()
    if not allowed.keys() >= set(meant):
        raise ParamError(f"values: a code of {column.name} can mean {wording.listing([*column.codes, UNKNOWN], 'or')}.")
    return usual | _keyed({written: allowed[key] for written, key in zip(given, meant, strict=True)})


@dataclass(frozen=True)
class Codes:
    """A column's spellings, with the `key`, `meaning` and number of `rows` of each, and whether it is `filled`."""

    distinct: Distinct
    spellings: pl.DataFrame

    @classmethod
    def of(cls, distinct: Distinct, book: Mapping[str, str]) -> "Codes":
        keys = _keys(distinct.spellings)
        meaning = keys.replace_strict(book, default=None, return_dtype=pl.String)
        filled = meaning.is_not_null() | ~distinct.spellings.str.contains(BLANK).fill_null(True)
        spellings = {"written": distinct.spellings, "key": keys, "meaning": meaning, "filled": filled}
        return cls(distinct, pl.DataFrame(spellings))

    def tally(self) -> pl.DataFrame:
        """One row a code, commonest first, under its commonest spelling."""
        return (
            self.spellings.with_columns(rows=self.distinct.rows)
            .filter("filled")
            .sort("rows", "written", descending=[True, False])
            .group_by("key", maintain_order=True)
            .agg(pl.first("written", "meaning"), pl.sum("rows"))
            .sort("rows", descending=True, maintain_order=True)
        )

    def counts(self) -> list[tuple[str, str | None, int]]:
        return self.tally().head(_MOST_LISTED).select("written", "meaning", "rows").rows()


def parse(cells: Cells, codes: Codes, column: Column, remarks: Remarks) -> Parsed:
    meaning, filled = codes.spellings["meaning"], codes.spellings["filled"]
    if (filled & meaning.is_null()).any():
        _ask(cells, codes, column, remarks)
    return codes.distinct.spread(meaning.cast(pl.Enum(list(column.codes)), strict=False), filled)


def _ask(cells: Cells, codes: Codes, column: Column, remarks: Remarks) -> None:
    tally = codes.tally()
    unknown = tally.filter(pl.col("meaning").is_null())
    # A code on one row is a slip, which costs only that row.
    if unknown["rows"][0] < 2:
        return
    listed = [f'"{shorten(written)}" ({wording.count(rows, "row")})' for written, _, rows in codes.counts()]
    if tally.height > len(listed):
        listed.append(f"{tally.height - len(listed):,} more")
    choices = (
        *(Choice(value=meaning, label=wording.sentence_case(meaning.replace("_", " "))) for meaning in column.codes),
        Choice(value=UNKNOWN, label="Not known: leave these rows out"),
    )
    row = codes.distinct.first_row(codes.spellings["key"] == unknown["key"][0])
    remarks.doubt(
        f"{cells.example(row)}, which is not a known code. The column's codes are {wording.listing(listed)}.",
        *(
            Question(
                text=f'What does "{shorten(written)}" mean in "{cells.header}" ({wording.count(rows, "row")})?',
                param=("values", column.name, written),
                choices=choices,
            )
            for written, rows in unknown.select("written", "rows").head(_MOST_QUESTIONS).rows()
        ),
    )
