"""What each spelling of a date could mean, before the file's day order, century or epoch is known."""

import polars as pl

from engine.reading.cells import BLANK

# English, then German, French, Dutch, Spanish and Italian where they differ.
_MONTH_NAMES = (
    "jan january januar jän janv janvier januari ene enero gen gennaio",
    "feb february februar févr fév février februari febrero febbraio",
    "mar march mär mrz märz mars mrt maart marzo",
    "apr april avr avril abr abril aprile",
    "may mai mei mayo mag maggio",
    "jun june juni juin junio giu giugno",
    "jul july juli juil juillet julio lug luglio",
    "aug august août augustus ago agosto",
    "sep sept september septembre septiembre set settembre",
    "oct october okt oktober octobre octubre ott ottobre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre dicembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
# A quarter stands for its first month.
_MONTHS |= {"q1": 1, "q2": 4, "q3": 7, "q4": 10}
_PLAIN = r"^0*[1-9][0-9]*[-/.][0-9]+[-/.][0-9]+$"
_YEAR_MONTH = r"^((?:19|20)[0-9]{2})m?(0[1-9]|1[0-2])$"
# These steps leave up to three parts, divided by "-", "/" or ".".
_TIDYING = {
    r"(?:t|,?\s+|:)[0-9]{1,2}:[0-9]{2}(?::[0-9.,]+)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[-+][0-9:]+)?$": "",
    r"^'|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+": "",
    r"([0-9])(?:st|nd|rd|th)\b(?: of)?": "$1",
    r"^9{8}$": "9999-12-31",
    r"^([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0+|t?[0-9]{6})?$": "$1-$2-$3",
    _YEAR_MONTH: "$1-$2",
    r"^([0-9]{4})\W*(?:q|qtr|quarter)\W*([1-4])$": "$1-q$2",
    r"^(?:(?:q|qtr|quarter) ?([1-4])|([1-4])q)\W*([0-9]{2}|[0-9]{4})$": "q$1$2-$3",
    r"^([0-9]+)([a-z]{3})([0-9]+)$": "$1-$2-$3",
    r"[-./]*[\s,–‐‑][-./\s,]*": "-",
}
_SERIAL = r"^-?(?:[0-9]{1,7}(?:[.,]0)?|[0-9]{5}[.,][0-9]+|[0-9]{1,4}[.,][0-9]{3,})$"
_ZEROS = r"^[-0./ :]+$"


def meanings(spellings: pl.Series) -> pl.DataFrame:
    """One row a spelling, with these columns:

    filled: it is neither blank nor zeros only. serial: its value if it is a bare number of days.
    year, and short if that has two digits. open: the day and month are numbers that come before the year.
    dmy, mdy: 100 x month + day under each order, which agree unless `open`.
    fits_dmy, fits_mdy: it has the form of a date under that order.
    """
    tidied = _tidied(spellings)
    parts = (
        tidied["text"].str.replace_many({"/": "-", ".": "-"}).str.splitn("-", 3).struct.rename_fields(["a", "b", "c"])
    )
    a, b, c = (pl.col(part) for part in "abc")
    year_first, no_day = a.str.len_bytes() == 4, c.is_null()
    named_first = pl.col("a_name").is_not_null()
    is_open = ~year_first & ~no_day & ~named_first & pl.col("b_name").is_null()
    year_first &= ~named_first
    year = pl.when(year_first).then(a).when(no_day).then(b).otherwise(c)
    first, second = pl.coalesce("a_name", _small(a)), pl.coalesce("b_name", _small(b))
    month_day = (
        pl.when(year_first)
        .then(100 * second + pl.when(no_day).then(1).otherwise(_small(c)))
        # "Jan-20" is a month, but "01/20" could be anything.
        .when(no_day)
        .then(pl.when(named_first | (b.str.len_bytes() == 4)).then(100 * first + 1))
        .when(named_first)
        .then(100 * first + _small(b))
        .otherwise(100 * second + first)
    )
    return (
        tidied.hstack(parts.struct.unnest())
        .lazy()
        .with_columns(a_name=_month(a), b_name=_month(b))
        .with_columns(digits=year, dmy=month_day, open=is_open.fill_null(False))
        .select(
            "filled",
            "serial",
            "open",
            "dmy",
            mdy=pl.when("open").then(100 * first + second).otherwise("dmy"),
            year=pl.when(pl.col("digits").str.len_bytes().is_in([2, 4]) & pl.col("serial").is_null() & pl.col("filled"))
            .then("digits")
            .cast(pl.Int32, strict=False),
            short=(pl.col("digits").str.len_bytes() == 2).fill_null(False),
        )
        .with_columns(fits_dmy=_fits("dmy"), fits_mdy=_fits("mdy"))
        .collect()
    )


def _fits(order: str) -> pl.Expr:
    month, day = pl.col(order) // 100, pl.col(order) % 100
    return (month.is_between(1, 12) & day.is_between(1, 31) & pl.col("year").is_not_null()).fill_null(False)


def _tidied(spellings: pl.Series) -> pl.DataFrame:
    """Columns text, filled and serial. Spellings that are three numbers already are left as they are."""
    odd = (~spellings.str.contains(_PLAIN)).arg_true()
    frame = pl.DataFrame({"text": spellings, "filled": spellings.is_not_null()})
    frame = frame.with_columns(serial=pl.lit(None, pl.Float64))
    if odd.is_empty():
        return frame
    text = pl.col("text")
    tidy = text.str.normalize("NFKC").str.to_lowercase()
    for pattern, replacement in _TIDYING.items():
        tidy = tidy.str.replace_all(pattern, replacement)
    filled = ~text.str.contains(f"{BLANK}|{_ZEROS}")
    bare = filled & text.str.contains(_SERIAL) & ~text.str.contains(_YEAR_MONTH)
    serial = pl.when(bare).then(text).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).floor()
    mended = frame[odd].select(text=tidy, filled=filled, serial=serial)
    return pl.DataFrame([frame[column.name].scatter(odd, column) for column in mended])


def month_numbers(text: pl.Series) -> pl.Series:
    """1 to 12 for a month's name, else null."""
    return text.to_frame().select(_month(pl.first().str.to_lowercase().str.strip_chars(". "))).to_series()


def _month(part: pl.Expr) -> pl.Expr:
    return pl.when(part >= "a").then(part).replace_strict(_MONTHS, default=None, return_dtype=pl.Int32)


def _small(part: pl.Expr) -> pl.Expr:
    return pl.when(part.str.len_bytes() <= 2).then(part).cast(pl.Int32, strict=False)


def calendar(year: pl.Series, month_day: pl.Series) -> pl.Series:
    """Dates, null where there is no such day."""
    digits = (year * 10_000 + month_day).cast(pl.String).str.zfill(8)
    return digits.str.to_date("%Y%m%d", strict=False, cache=False).set(year < 1, None)
