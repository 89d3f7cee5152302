from datetime import date, timedelta

import pytest

import engine
from engine.errors import InputError

YEAR = date.today().year


def months(count, last_year=YEAR - 1, step=1):
    end = 12 * last_year + 11
    return [date(month // 12, month % 12 + 1, 1) for month in range(end - step * (count - 1), end + 1, step)]


@pytest.fixture
def dates_read(tmp_path):
    def read(days, spelling, **params):
        path = tmp_path / "history.csv"
        path.write_text("date,a,b\n" + "".join(f"{d:{spelling}},{n * n % 7},{n % 5}\n" for n, d in enumerate(days)))
        return engine.read("dependence", path, **params).loaded.dates.tolist()

    return read


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%b-%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y"])
@pytest.mark.parametrize(
    "days",
    [months(24), months(600), months(60)[::-1], months(40, step=3), months(60)[:30] + months(29)],
    ids=["short", "across 2000", "newest first", "quarterly", "a gap"],
)
def test_a_monthly_history_needs_no_question(dates_read, days, spelling):
    assert dates_read(days, spelling) == sorted(days)


@pytest.mark.parametrize(
    ("days", "spelling", "cause"),
    [
        ([date(year, 7, 1) for year in range(1990, 2020)], "%d/%m/%Y", "ambiguous"),
        (months(12), "%d/%m/%Y", "ambiguous"),
        (months(60, YEAR - 40), "%b-%y", "two-digit"),
        (months(60, YEAR + 10), "%b-%y", "two-digit"),
        (months(1100), "%b-%y", "two-digit"),
        ([date(2021, 12, 1) + timedelta(day) for day in range(24)], "%b-%d", "two-digit"),
    ],
    ids=["annual", "one year", "long ago", "future", "about a century", "days with no year"],
)
def test_a_history_with_two_credible_readings_is_refused(dates_read, days, spelling, cause):
    with pytest.raises(InputError, match=cause):
        dates_read(days, spelling)


def test_what_the_user_says_overrules_the_spacing(dates_read):
    days = months(24, 2021)

    assert dates_read(days, "%b-%y", earliest_year={"date": 1900}) == months(24, 1921)
    assert dates_read(days, "%d/%m/%Y", date_format="mdy") == [date(day.year, 1, day.month) for day in days]
