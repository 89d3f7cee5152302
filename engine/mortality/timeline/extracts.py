"""Up to three extracts of one portfolio: the questions that they raise, and what they say of late reports."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np

from engine import wording
from engine.arrays import Ints
from engine.errors import InputError
from engine.mortality import accounting, factors, identity, refusals
from engine.mortality.accounting import Ledger
from engine.mortality.columns import DEAD
from engine.mortality.dates import NEVER, as_date, day_number
from engine.mortality.design import Design
from engine.mortality.experience import Experience, experience
from engine.mortality.extract import Dates, Extract
from engine.mortality.timeline import delay
from engine.mortality.timeline.days import Daily, daily
from engine.mortality.timeline.delay import Delay
from engine.mortality.timeline.params import TimelineParams
from engine.study import Loaded

FURTHER = ("earlier", "later")
# With fewer deaths than this we cannot tell whether two files are of one portfolio.
ENOUGH_TO_MATCH = 20


@dataclass(frozen=True)
class Work:
    experience: Experience
    design: Design
    extract_day: int
    delay: Delay | None
    # Deaths by band in the earlier extract and in the main one.
    bands: tuple[Ints, Ints] | None
    later: Daily | None
    delay_source: str | None


def prepare(params: TimelineParams, loaded: Loaded) -> Work:
    """Remembered, so that a slider never accounts for the files again."""
    files = tuple((role, file.token) for role, file in loaded.items())
    key = files, params.model_dump_json(exclude={"bandwidth_days", "knots_per_year"})
    work: Work = loaded["extract"].timelines.recall(key, lambda: _prepare(params, loaded))
    return work


def _prepare(params: TimelineParams, loaded: Loaded) -> Work:
    _ask(params, loaded)
    assert params.extract_date
    extract, extract_day = loaded["extract"], day_number(params.extract_date)
    seen = _experience(extract, params)
    ledger, calendar = seen.ledger, seen.ledger.calendar
    assert calendar
    window = {"study_start": as_date(calendar.first_day), "study_end": as_date(calendar.last_day)}
    further = {role: _further(role, loaded[role], params, window, ledger) for role in FURTHER if role in loaded}

    died = calendar.exit[ledger.spells.dead]
    reported = delay.from_reports(_reported(ledger) - died, extract_day - died)
    bands = None
    if "earlier" in further:
        assert params.earlier_extract_date
        then = day_number(params.earlier_extract_date)
        earlier, now = (delay.by_band(then - _deaths(file)[1]) for file in (further["earlier"], ledger))
        bands = earlier, now
    known = reported or (delay.from_bands(*bands) if bands else None)
    _raise_together(_window_doubts(seen, params, delay_known=bool(known)))
    later = daily(further["later"]) if "later" in further else None
    source = "date_reported" if reported else "earlier" if known else None
    return Work(seen, factors.design(seen, params, params.factors, 0), extract_day, known, bands, later, source)


def _experience(extract: Extract, params: TimelineParams) -> Experience:
    """With an end date given, few recent deaths are no refusal: the delay may yet account for them."""
    return experience(extract, params.model_copy(update={"study_end": params.study_end or params.extract_date}))


def _dates(extract: Extract) -> Dates:
    if not isinstance(extract.times, Dates):
        raise InputError(
            f"The deaths in {extract.name} cannot be placed in time: it holds ages, not dates. The timeline needs "
            "date_of_birth, commencement_date and the dates of death."
        )
    return extract.times


def _as_of(role: str, params: TimelineParams) -> TimelineParams:
    return params.model_copy(update={"extract_date": getattr(params, refusals.date_param(role))})


def _ask(params: TimelineParams, loaded: Loaded) -> None:
    """Every file's date at once, with any question about the window that the suggested date would lead to."""
    doubts = []
    for role in filter(loaded.__contains__, ("extract", *FURTHER)):
        file = loaded[role]
        doubts += _doubt(refusals.check_dates, file, _dates(file), accounting.screen(file), _as_of(role, params), role)
    if not doubts:
        return
    main, dates = loaded["extract"], _dates(loaded["extract"])
    likely = params.model_copy(update={"extract_date": params.extract_date or refusals.likely_extract_date(dates)})
    delay_known = "earlier" in loaded or bool((dates.reported != NEVER).any())
    # Any other refusal may only be an effect of the guess.
    with suppress(InputError):
        doubts += _window_doubts(_experience(main, likely), params, delay_known)
    _raise_together(doubts)


def _window_doubts(seen: Experience, params: TimelineParams, delay_known: bool) -> list[InputError]:
    ledger, early = seen.ledger, _doubt(factors.require_whole_history, seen, params)
    if delay_known or params.study_end:
        return early
    return _doubt(refusals.check_recent_deaths, ledger, _dates(ledger.extract), ledger.calendar) + early


def _doubt(check: Callable[..., None], *arguments: object) -> list[InputError]:
    try:
        check(*arguments)
    except InputError as doubt:
        return [doubt]
    return []


def _raise_together(doubts: list[InputError]) -> None:
    if doubts:
        questions = {question.param: question for doubt in doubts for question in doubt.questions}
        raise InputError(" ".join(doubt.problem for doubt in doubts), list(questions.values()))


def _further(role: str, extract: Extract, params: TimelineParams, window: dict[str, date], main: Ledger) -> Ledger:
    own = _as_of(role, params).model_copy(update=window if role == "later" else dict.fromkeys(window))
    assert own.extract_date
    assert params.extract_date
    if (own.extract_date - params.extract_date).days * (1 if role == "later" else -1) <= 0:
        raise InputError(
            f"{extract.name} is dated {wording.full_date(own.extract_date)}, which is not {role} than the main "
            f"extract, of {wording.full_date(params.extract_date)}. Correct {role}_extract_date, or swap the files."
        )
    ledger = accounting.account_by_date(extract, _dates(extract), accounting.screen(extract), own)
    refusals.check_losses(ledger, params)
    older, newer = (main, ledger) if role == "later" else (ledger, main)
    _require_one_portfolio(older, newer, day_number(min(own.extract_date, params.extract_date)))
    return ledger


def _require_one_portfolio(older: Ledger, newer: Ledger, older_day: int) -> None:
    """A death that is in one extract is in the next. Matched on dates, since systems renumber their members."""
    (born, died), (born_since, died_since) = _deaths(older), _deaths(newer)
    recent = died >= older_day - delay.LONGEST
    sought = (died * NEVER + born)[recent]
    found = identity.rows_among(sought, died_since * NEVER + born_since)
    if len(sought) >= ENOUGH_TO_MATCH and len(found) < len(sought) / 2:
        raise InputError(
            f"Most of the recent deaths in {older.extract.name} are not in {newer.extract.name}, which was taken "
            "after it. They must be extracts of one portfolio, with the dead kept on file."
        )


def _deaths(ledger: Ledger) -> tuple[Ints, Ints]:
    """The days of birth and of death of every sound death in the file, whatever the window."""
    assert ledger.calendar
    payments, sound = ledger.calendar.payments, np.isin(ledger.reasons.codes, [accounting.USED, accounting.NO_EXPOSURE])
    dead = np.flatnonzero(sound & (payments.status == DEAD) & (payments.end > payments.begin))
    return _dates(ledger.extract).birth[dead].astype(np.int64), payments.end[dead].astype(np.int64)


def _reported(ledger: Ledger) -> Ints:
    """When each death in the window was reported. For a life with several pensions, on the first to report it."""
    extract = ledger.extract
    reported, rows = _dates(extract).reported.copy(), extract.repeats.rows
    _, life = np.unique(extract.repeats.lives, return_inverse=True)
    first = np.full(len(rows), NEVER)
    np.minimum.at(first, life, np.where(extract.status[rows] == DEAD, reported[rows], NEVER))
    reported[rows] = first[life]
    return reported[ledger.spells.dead]
