"""The audit in plain words. Viewers read these, so none quotes an id, a postcode, a birth date or a small group."""

from collections.abc import Callable, Sequence
from datetime import date

from engine.findings import SEVERITY, Finding, Rule, worst
from engine.mortality import rules
from engine.mortality.accounting import FAULTS
from engine.mortality.audit import Check
from engine.mortality.disclosure import FEWEST_LIVES, about, shown_rows
from engine.params import Params
from engine.study import Tables
from engine.wording import count, figure, full_date, listing, percent, sentence_case, spelt

Words = tuple[str, str]
# What each check looks for, and what it needs.
SUBJECTS = {
    "sex_gap": ("faults in the sex column", "a sex column"),
    "missing_deaths": ("missing early deaths", "dates, not ages"),
    "postcode_on_deaths": ("postcodes changed at death", "postcodes"),
    "pension_on_deaths": ("pensions wiped at death", "pension amounts"),
    "default_birth_dates": ("made-up dates of birth", "dates, not ages"),
    "duplicates": ("repeated records", "dates, not ages"),
    "rejected_rows": ("faulty rows", ""),
    "date_order": ("dates out of order", ""),
    "bulk_transfer": ("bulk transfers", "dates, not ages"),
}
REASON_WORDS = {
    "used": "used",
    "unreadable": "unreadable",
    "duplicate": "repeated",
    "missing_end_date": "with no end date",
    "date_order": "out of order",
    "implausible_age": "with an impossible age",
    "merged": "merged as second pensions",
    "no_exposure": "outside the ages or period",
}
CHARTS = {"bulk_transfer": "in_force", "missing_deaths": "in_force"} | dict.fromkeys(
    ("duplicates", "rejected_rows", "date_order"), "rows"
)
LISTED = "Analysts will find each row in the table of rows not used."


def _sex_gap(check: Check) -> Words:
    deaths = f"{about(check.rows or 0)} deaths"
    if check.sign == "few_deaths":
        return (
            "There are too few deaths of each sex to tell whether the sex column is believable.",
            f"The rows used hold {deaths}; a smaller file can hide the usual gap by chance.",
        )
    # A multiple just outside the usual range must not round into it.
    multiple = f"{figure(check.value or 0, 3 if check.status == 'amber' else 2)} times"
    headline = {
        "no_gap": f"Men and women in this file die at much the same rate. With {deaths} that is not believable: "
        "check the sex column.",
        "reversed": f"Men outlive women in this file. With {deaths} that is not believable: check whether the sex "
        "codes are swapped.",
        "reversed_young": "Men outlive women up to age 75 in this file, which is very unusual. Check how sex was "
        "recorded for younger members.",
    }.get(check.sign or "")
    verdict = (
        "as is usual among pensioners" if check.status == "green" else "outside the usual range: check the sex column"
    )
    return (
        headline or f"Age for age, men die at {multiple} the rate of women, {verdict}.",
        f"Over all ages men die at {multiple} the rate of women, on {deaths} (log-rank comparison). A smaller gap than "
        "usual can mean that sex was defaulted, or that widows are recorded under their husbands' details.",
    )


def _missing_deaths(check: Check) -> Words:
    if check.status == "green":
        return (
            "Deaths are recorded throughout the period: no run of early years is short of them.",
            "This finds a loss of half the early deaths or more, given enough of them. It would miss a smaller loss.",
        )
    day = date.fromisoformat(check.subject or "")
    level = (
        "almost no deaths are recorded"
        if (check.value or 0) < 0.05
        else (f"deaths run at only {percent(check.value or 0, 1)} of their later rate")
    )
    return (
        f"Before {day.year} {level}, so pensioners seem to live longer than they do. "
        f"Start the study on {full_date(day)}.",
        "Records of the dead are often left behind at a change of system, while survivors keep their start dates. "
        "The comparison allows for age. Life expectancies are withheld until the study starts later.",
    )


def _postcode_on_deaths(check: Check) -> Words:
    if check.status == "green":
        return "No postcode is used only for the dead.", "A care home has living residents too, and passes this check."
    where = (
        "have no postcode, though almost every living member has one"
        if check.sign == "blank"
        else ("share one postcode, where almost no living member is recorded")
    )
    return (
        f"{_deaths(check.value)} {where}: do not use postcode as a risk factor.",
        "The address was probably replaced at death, often by the administrator's own. The results here do not use it. "
        "Analysts will find the postcode in the audit table.",
    )


def _deaths(number: float | None) -> str:
    return f"{int(number):,} deaths" if number and number >= 10 else "A few deaths"


def _pension_on_deaths(check: Check) -> Words:
    if check.status == "green":
        return "The dead keep their pension amounts on file about as often as the living do.", ""
    return (
        f"{_deaths(check.rows)} show a zero or blank pension, which is rarer among the living: results by pension size "
        f"{'would be wrong' if check.status == 'red' else 'may be biased'}.",
        f"The share with no pension is {figure(100 * (check.value or 0), 2)} percentage points higher among the dead. "
        "Amounts were probably wiped at death; ask for the last pension paid.",
    )


def _default_birth_dates(check: Check) -> Words:
    if check.status == "green":
        return "No date of birth is suspiciously common.", ""
    shared = (
        "share one date of birth, far more than"
        if check.status == "red"
        else ("give new year's day as the date of birth, more than")
    )
    return (
        f"{int(check.value or 0):,} records {shared} chance allows: their ages are probably made up.",
        "Systems fill in a standard date when the real one is unknown. These rows are still in the study. Analysts "
        "will find the date in the audit table.",
    )


def _duplicates(check: Check) -> Words:
    repeats, matches = check.rows or 0, int(check.value or 0) - (check.rows or 0)
    alike = f"{sentence_case(about(matches))} rows match another in date of birth, sex and postcode"
    detail = f"{alike}. They are kept, as they may be second pensions or neighbours." if matches else ""
    if repeats and (repeats >= matches or matches < FEWEST_LIVES):
        verb = (
            "repeats another in every column, and was" if repeats == 1 else "repeat another in every column, and were"
        )
        return f"{count(repeats, 'row')} {verb} left out. Check how the extract was put together.", f"{detail} {LISTED}"
    if check.status == "green":
        return "No row repeats another.", detail
    exact = f"{count(repeats, 'exact repeat')} {'was' if repeats == 1 else 'were'} left out. {LISTED}" * bool(repeats)
    advice = "The matches are kept. Give each person one number to merge them."
    return f"{alike}: some people may be counted twice.", f"{advice} {exact}"


def _rejected_rows(check: Check) -> Words:
    if not check.value:
        return "No row had to be left out for a fault.", ""
    return (
        f"Faults kept {_of_rows(check)} out of the study.",
        f"Faulty rows are seldom typical of the rest, so losing many can bias the results. {LISTED}",
    )


def _date_order(check: Check) -> Words:
    if not check.value:
        return "No row has dates or ages in an impossible order.", ""
    return (
        f"Dates or ages are in an impossible order on {_of_rows(check)}, such as an end before the start.",
        f"They were left out. {LISTED}",
    )


def _of_rows(check: Check) -> str:
    assert check.value
    assert check.rows
    return f"{int(check.value):,} of {count(check.rows, 'row')} ({percent(check.value / check.rows)})"


def _bulk_transfer(check: Check) -> Words:
    if check.status == "green":
        return "No large block of members joined or left on one day.", ""
    moved = "were transferred in" if check.sign == "in" else "transferred out or left"
    return (
        f"{sentence_case(about(check.value or 0))} members {moved} on one day, "
        f"{full_date(date.fromisoformat(check.subject or ''))}, so the people studied may differ before and after.",
        "The study counts each life only while it is on file, so it allows for this unless those who moved were "
        "healthier or frailer than the rest.",
    )


WORDS: dict[str, Callable[[Check], Words]] = {
    "sex_gap": _sex_gap,
    "missing_deaths": _missing_deaths,
    "postcode_on_deaths": _postcode_on_deaths,
    "pension_on_deaths": _pension_on_deaths,
    "default_birth_dates": _default_birth_dates,
    "duplicates": _duplicates,
    "rejected_rows": _rejected_rows,
    "date_order": _date_order,
    "bulk_transfer": _bulk_transfer,
}


def check_findings(params: Params, tables: Tables) -> list[Finding]:
    checks = {name: Check(*rest) for name, *rest in tables["audit"].rows()}
    return [_finding(rule.under(params), checks[rule.id]) for rule in rules.CHECKS]


def _finding(rule: Rule, check: Check) -> Finding:
    subject, needs = SUBJECTS[rule.id]
    absent = (f"We could not check for {subject}: that needs {needs}.", "")
    headline, detail = absent if check.sign == "no_columns" else WORDS[rule.id](check)
    tested = check.status != "info"
    return Finding(
        id=rule.id,
        status=check.status,
        headline=headline,
        detail=detail.strip(),
        tested=tested,
        rule=rule,
        chart=CHARTS.get(rule.id) if tested else None,
        table="row_accounting" if CHARTS.get(rule.id) == "rows" else "audit",
    )


def data_quality(checks: list[Finding]) -> Finding:
    status = worst(finding.status for finding in checks)
    made = [finding for finding in checks if finding.tested]
    failed = [SUBJECTS[finding.id][0] for finding in made if finding.is_weakness]
    skipped = [SUBJECTS[finding.id][0] for finding in checks if not finding.tested]
    every = "both checks" if len(made) == 2 else f"all {spelt(len(made))} checks"
    of_made = every if len(failed) == len(made) else f"{spelt(len(failed))} of {spelt(len(made))} checks"
    headline = {
        "red": f"The data cannot be trusted as it stands: {of_made} found a problem.",
        "amber": f"The data can be used with care: {of_made} raised a doubt.",
    }.get(status, f"The data passed {every} that we made.")
    if skipped:
        headline += f" {sentence_case(spelt(len(skipped)))} more could not be made."
    parts = (("There are signs of", failed), ("We could not check for", skipped))
    detail = " ".join(f"{opening} {listing(subjects)}." for opening, subjects in parts if subjects)
    return Finding(
        id="data_quality", status=status, headline=headline, detail=detail, rule=rules.DATA_QUALITY, table="audit"
    )


def file_reading(tables: Tables) -> Finding:
    rows, total = shown_rows(tables), int(tables["row_accounting"]["rows"].sum())
    unused = [f"{rows[reason]:,} {REASON_WORDS[reason]}" for reason in (*FAULTS, "merged") if rows[reason]]
    if rows["no_exposure"]:
        unused.append(f"{about(rows['no_exposure'])} {REASON_WORDS['no_exposure']}")
    # A count rounded to tens may pass the total.
    used = "all or nearly all" if (rows["used"] or 0) >= 0.995 * total else about(rows["used"] or 0)
    return Finding(
        id="file_reading",
        status="info",
        headline=f"The file has {count(total, 'row')}. Each is accounted for, and {used} are used.",
        detail=" ".join([*[f"Not used: {listing(unused)}."] * bool(unused), *tables["reading"]["note"]]),
        chart="rows",
        table="row_accounting",
    )


def in_order(own: Sequence[Finding], checks: list[Finding], tables: Tables) -> list[Finding]:
    """The weaknesses, worst first, then the rest of a study's `own` findings, then the rest of the audit.

    A fault in the data comes before a finding of the same status, which it may have caused.
    """
    weaknesses = sorted((f for f in (*checks, *own) if f.is_weakness), key=lambda f: -SEVERITY[f.status])
    rest = [finding for finding in own if not finding.is_weakness]
    passed = [finding for finding in checks if not finding.is_weakness]
    return [*weaknesses, *rest, data_quality(checks), *passed, file_reading(tables)]
